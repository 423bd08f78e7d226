"""The filters of a search. `filter_registry` lists them, and `filter_set` combines those that one search uses."""
