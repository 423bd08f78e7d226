"""Read what accompanies the video frames: audio, subtitles, timecode and recording dates."""
