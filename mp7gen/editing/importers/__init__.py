"""Import edits from a shot list, an EDL or an OpenTimelineIO file (`mp7gen edit apply`)."""
