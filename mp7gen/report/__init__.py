"""Write self-contained HTML pages for a description, search hits, match results or a version comparison."""
