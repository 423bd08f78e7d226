"""Decode a video stream: in parallel chunks for analysis, or by seeking for single frames."""
