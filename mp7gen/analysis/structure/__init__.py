"""Build the two trees over a video's shots: the table of contents (scenes) and the index (similar shots)."""
