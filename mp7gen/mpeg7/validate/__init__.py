"""Validate a document against an XML schema, and against the profile's rules that a schema cannot express."""
