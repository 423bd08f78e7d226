"""Serve a store as web pages and a JSON API, as a thin layer over the Python API. Requires the `serve` extra."""
