"""Find the stored videos that a query comes from, with `mp7gen.alignment.tracing`. `matcher` is the entry point."""
