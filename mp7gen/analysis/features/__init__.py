"""Per-frame features: motion vectors, frame differences, histograms and the transition network's inputs."""
