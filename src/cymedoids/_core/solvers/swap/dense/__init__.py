"""The swap search for few medoids, where most pairs of a point and a candidate matter."""
