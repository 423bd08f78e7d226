"""Derive each shot's subjects from its stored image embeddings and a thesaurus."""
