"""Draw clusters.png, the README's picture. Run it from the project's root."""

import matplotlib.pyplot as plt
import pandas as pd
from PIL import Image

import cymedoids as cm

days = pd.read_csv("examples/seattle-weather.csv", index_col="date", parse_dates=True)
weather = days[["temp_max", "wind"]]
result = cm.kmedoids((weather / weather.std()).to_numpy(), 6, method="exact")

figure, ax = plt.subplots(figsize=(8, 4.2), layout="constrained")
names = [f"{day.day} {day:%b %Y}" for day in days.index]
cm.plot.clusters(weather, result, names=names, ax=ax)
ax.set(xlabel="highest temperature (°C)", ylabel="wind (m/s)")
ax.set_title("Six real days that stand for four years of Seattle weather", loc="left")

path = "docs/images/clusters.png"
figure.savefig(path, dpi=130)
Image.open(path).convert("RGB").quantize(255, Image.Quantize.FASTOCTREE).save(path, optimize=True)
