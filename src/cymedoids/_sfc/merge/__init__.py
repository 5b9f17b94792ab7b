"""SFC's step 5. `merger.py` drives the other modules."""
