"""Draws the whole models of a benchmark run: chart.py BENCH_JSON IMAGE"""

import json
import sys
from pathlib import Path

from matplotlib import pyplot
from run import STOCK, is_in_suite

PEERS = {
    "torchc": ("torchc", "#d9480f"),
    "onnxruntime": ("ONNX Runtime", "#4c78a8"),
    "aoti": ("AOTInductor", "#9ecae9"),
}
BAR = 0.27


def draw(source: str, image: str) -> None:
    rows = [row for row in json.loads(Path(source).read_text()) if is_in_suite(row)]
    pyplot.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "torchc"})
    figure, axes = pyplot.subplots(figsize=(7.5, 6.5), layout="constrained")
    for place, row in enumerate(rows):
        seconds = row["seconds"]
        stock = min(seconds[name] for name in STOCK if name in seconds)
        present = [name for name in PEERS if name in seconds]
        for order, name in enumerate(present):
            label, colour = PEERS[name]
            centre = place + (order - (len(present) - 1) / 2) * BAR
            bar = axes.barh(centre, stock / seconds[name], BAR, color=colour)
            axes.bar_label(bar, fmt="%.1f", padding=2, fontsize=8)
            if place == 0:
                bar.set_label(label)
    names = [row["name"] + (" step" if row["kind"] == "train" else "") for row in rows]
    axes.set_yticks(range(len(rows)), names)
    axes.invert_yaxis()
    axes.axvline(1, color="grey", linewidth=1, zorder=0)
    axes.set_xlabel("Speed against the faster of stock C++ and Python (longer is faster)")
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)
    figure.savefig(image, metadata={"Date": None})


if __name__ == "__main__":
    draw(*sys.argv[1:])
