"""The OAI-PMH 2.0 repository that `serve` offers at `/oai`. This package does not depend on HTTP."""
