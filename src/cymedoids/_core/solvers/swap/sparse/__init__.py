"""The swap search for many medoids, where few pairs of a point and a candidate matter."""
