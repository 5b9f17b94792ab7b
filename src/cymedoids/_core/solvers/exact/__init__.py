"""The exact solver: a Lagrangian bound, and branch and bound on top of it."""
