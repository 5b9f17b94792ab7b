"""Threaded passes over tiles, from which the solvers are made."""
