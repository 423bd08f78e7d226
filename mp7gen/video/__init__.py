"""Decode video files into small, normalized frames with exact times. No other package may use PyAV."""
