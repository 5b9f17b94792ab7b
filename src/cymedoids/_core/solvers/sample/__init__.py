"""Clustering a weighted sample, and refining the answer against all the points."""
