"""Apply manual edits to a description, and preserve them when the video is described again."""
