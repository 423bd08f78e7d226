"""Find the time ranges in which audio fingerprints agree, with or without a store."""
