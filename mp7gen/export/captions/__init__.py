"""Divide the cues of a track into captions that can be read while the video plays."""
