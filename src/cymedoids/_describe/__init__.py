"""What each cluster is, and which columns decide the clustering."""
