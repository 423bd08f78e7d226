"""Add videos, descriptions and spreadsheet metadata to a store. The entry point is `mp7gen.ingest`."""
