"""Align videos in time by their fingerprints, without a store or a video file."""
