"""The audio passes that run by default: classes, loudness, and the frame that feeds them one decoding."""
