"""Trace a query to the fingerprints that it comes from. `query_tracing` is the entry point.

The query is split into windows (`query_window`, `fingerprint_windows`). `window_search` samples each window through
candidate crops (`view_candidates`) and looks it up in the index (`seeds`). Each seed is aligned in space and time
(`aligner`) and verified (`evidence`). `query_tracing` joins the verified runs of consecutive windows into parts.
"""
