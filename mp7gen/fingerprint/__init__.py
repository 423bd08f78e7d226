"""The fingerprint, a compact record of a video's image structure over time: its format, builder and index keys."""
