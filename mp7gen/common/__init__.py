"""Array helpers, frame batches, callback types, logging support and optional-dependency checks."""
