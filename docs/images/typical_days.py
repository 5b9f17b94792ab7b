"""Draws typical-days.png, as docs/typical-days.md does. Run it from the project's root."""

import pandas as pd

import cymedoids as cm

readings = pd.read_csv("examples/jfk-hourly.csv")
days = readings.pivot_table("temperature", index="date", columns="hour")
days = days.interpolate(axis="columns", limit_direction="both")
cm.plot.series(days, cm.kmedoids(days, 6)).figure.savefig("docs/images/typical-days.png", dpi=90)
