"""Decode audio streams, find what each channel carries, and mix the programme."""
