"""Identify footage by its content: the implementation of `match`, `duplicates` and `compare`."""
