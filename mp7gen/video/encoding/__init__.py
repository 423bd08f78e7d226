"""Re-encode spans of a video as H.264 and AAC: MP4 clips, and the fragments of a viewing copy."""
