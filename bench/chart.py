"""Draws CPU against bytes for Faro and its peers, from the saved results of the Spark benchmark.

Usage: python -m bench.chart OUTPUT.svg [RESULTS.json ...]
"""

import json
import statistics
import sys
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from scripts.locations import BUILD

type Row = Mapping[str, Any]
type Points = Mapping[str, Sequence[tuple[float, float]]]
"""For each contender, its bytes and CPU on each input, as fractions of Spark's with lz4."""

NAMES = {"faro": "Faro", "lz4": "Spark lz4", "zstd": "Spark zstd"}
COLOURS = {"faro": "#d1495b", "lz4": "#444444", "zstd": "#00798c"}
OTHER_COLOURS = ["#c98a00", "#6a4c93"]


def writer_and_reader(rows: Iterable[Row]) -> Points:
    def cost(row: Row, who: str, figure: str) -> float:
        over_faro = 1.0 if who == "faro" else row[f"{figure}, {who}"]["median"]
        return float(over_faro / row[f"{figure}, lz4"]["median"])

    inputs = [row for row in rows if row["Partitions"]]
    return {who: [(cost(r, who, "Bytes"), cost(r, who, "CPU")) for r in inputs] for who in NAMES}


def whole_exchange(rows: Sequence[Row]) -> Points:
    lz4 = {row["Table"]: row for row in rows if row["Shuffle"] == "lz4"}
    points = defaultdict(list)
    for row in rows:
        base = lz4[row["Table"]]
        points[row["Shuffle"]].append((row["Bytes"] / base["Bytes"], row["ns"] / base["ns"]))
    return points


PANELS = {
    "Writer and reader, SQL rows": ("Writer plus reader, inside Spark", writer_and_reader),
    "Process CPU that an exchange adds": ("What an exchange adds to a job", whole_exchange),
}


def draw(axes: Axes, title: str, points: Points) -> None:
    other_colours = iter(OTHER_COLOURS)
    for who, pairs in points.items():
        colour = COLOURS.get(who) or next(other_colours)
        sizes, times = zip(*pairs, strict=True)
        mean = statistics.geometric_mean(sizes), statistics.geometric_mean(times)
        axes.scatter(sizes, times, s=14, color=colour, alpha=0.35, linewidths=0)
        axes.scatter(*mean, s=110, color=colour, edgecolors="white", label=NAMES.get(who, who))
    axes.set(title=title, xlabel="Bytes stored (Spark lz4 = 1)", ylabel="CPU (Spark lz4 = 1)")
    axes.set_xlim(left=0)
    axes.set_ylim(bottom=0)
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.17), ncols=2, frameon=False)


def main(output: Path, results: Sequence[Path]) -> None:
    tables = [table for path in results for table in json.loads(path.read_text())["tables"].items()]
    panels = [
        (title, read(rows))
        for start, (title, read) in PANELS.items()
        for name, rows in tables
        if name.startswith(start)
    ]
    mpl.rc("svg", fonttype="none", hashsalt="faro")
    figure = Figure(figsize=(4.6 * len(panels), 4.4), layout="constrained")
    for number, (title, points) in enumerate(panels, start=1):
        draw(figure.add_subplot(1, len(panels), number), title, points)
    figure.savefig(output, metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    main(Path(sys.argv[1]), [*map(Path, sys.argv[2:])] or [BUILD / "results/spark.json"])
