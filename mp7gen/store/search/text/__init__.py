"""The query language of the text filters: parsing, term expansion, matching and excerpts."""
