"""Compute per-frame features, and derive shots, camera motion, scenes and the shot index from them."""
