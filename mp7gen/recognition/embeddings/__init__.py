"""The `pictures` pass: image embeddings from an image-text model, and keywords derived from them."""
