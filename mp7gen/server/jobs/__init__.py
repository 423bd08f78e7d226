"""Run `ingest` in the background, on the directories that the server may read."""
