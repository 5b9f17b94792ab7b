"""Covers: the smallest largest distance for k medoids, or the fewest medoids for a radius."""
