"""Format the results of `show`, `search`, `match`, `duplicates` and `compare` for output."""
