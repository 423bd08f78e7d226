"""Implement `usage`: list the stored sources of a finished programme, and how many seconds of each it uses."""
