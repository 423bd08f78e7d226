"""Find the pairs of stored videos that share footage. `duplicate_finder` is the entry point."""
