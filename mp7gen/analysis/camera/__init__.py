"""Classify the camera motion within a shot, and compute its motion activity."""
