"""Draws speed.png from the table below it in docs/benchmarks.md. Run it from the top folder."""

from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

section = Path("docs/benchmarks.md").read_text().split("(images/speed.png)")[1]
table = section.strip().split("\n\n")[0]
(_, *columns), _, *rows = (line.strip("| ").split(" | ") for line in table.splitlines())
speed_ups = {
    (data, k): float(cell.split(", ")[1].rstrip("×"))
    for data, *cells in rows
    for k, cell in zip(columns, cells, strict=True)
}
datasets, ks = (list(dict.fromkeys(keys)) for keys in zip(*speed_ups, strict=True))

figure, ax = plt.subplots(figsize=(8, 4.6), layout="constrained")
for place, (k, colour) in enumerate(zip(ks, ("#56b4e9", "#0072b2", "#003a5c"), strict=True)):
    heights = np.arange(len(datasets)) + 0.27 * (place - 1)
    widths = [speed_ups[data, k] for data in datasets]
    bars = ax.barh(heights, widths, 0.25, color=colour, label=k)
    ax.bar_label(bars, fmt="%g×", padding=3, fontsize=8)
ax.axvline(1, color="white", linewidth=1)
ax.set_yticks(range(len(datasets)), datasets)
ax.invert_yaxis()
ax.set_xlabel("times as fast as the fastest peer at its best")
ax.set_title("The swap search on a distance matrix, on two cores", loc="left")
ax.spines[["top", "right"]].set_visible(False)
ax.legend(frameon=False, loc="upper right")
figure.savefig("docs/images/speed.png", dpi=110)
