"""The distance source: tiles of d(point, candidate) from any input."""
