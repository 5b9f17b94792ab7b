"""The solvers, and `solve`, which is the one way into them."""
