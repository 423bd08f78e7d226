"""Export descriptions and search or match results as timelines, tables, chapters, records, clips and images."""
