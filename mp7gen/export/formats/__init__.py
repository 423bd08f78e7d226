"""One module for each export format, and the timeline and XML code that several formats share."""
