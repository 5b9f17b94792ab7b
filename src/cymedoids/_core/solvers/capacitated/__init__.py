"""Clusters with limits on their sizes: the capacitated p-median problem."""
