"""The vectorized inner loops, compiled once for each instruction set from the `.pxi` files."""
