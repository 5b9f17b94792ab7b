"""The swap search. docs/architecture.md explains how its parts work together."""
