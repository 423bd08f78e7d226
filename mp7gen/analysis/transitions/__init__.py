"""Detect shot boundaries and classify their transitions."""
