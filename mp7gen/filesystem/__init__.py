"""File access: paths and URIs, atomic writes, locks, overwrite protection, tables and subtitle sidecars."""
