"""Parse the QuickTime, MXF and Matroska header fields that PyAV does not expose. Invalid headers are ignored."""
