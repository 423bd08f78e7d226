"""A store: a directory of descriptions, with its caches (the catalog, the fingerprint and embedding indexes)."""
