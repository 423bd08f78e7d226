"""The audio fingerprint: its binary format, its computation, its index keys, and the alignment of two fingerprints."""
