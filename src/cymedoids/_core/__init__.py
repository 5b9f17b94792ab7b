"""The compiled core: distance sources, and the solvers that run on them without the GIL."""
