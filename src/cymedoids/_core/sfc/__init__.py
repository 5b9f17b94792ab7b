"""The sums over clusters that SFC's Python steps ask for."""
