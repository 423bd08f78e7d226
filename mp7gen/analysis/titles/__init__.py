"""Derive scene titles from chapters, on-screen text, speech and subjects."""
