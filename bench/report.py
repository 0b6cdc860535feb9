"""Measures contenders fairly, and prints and saves the results.

Contenders take turns within each round, so that whatever else the machine is doing falls on all
of them alike. A ratio is taken within each round; its median is reported with the lowest and
highest.
"""

import dataclasses
import json
import os
import platform
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import IO

from scripts.locations import BUILD

type Sample = Mapping[str, float]
"""The figures of one run by name, such as {"wall_s": 0.8, "cpu_s": 1.5}."""


@dataclasses.dataclass(frozen=True)
class Ratio:
    """A peer's cost over Faro's, so that more is better, with its spread over the rounds."""

    median: float
    low: float
    high: float

    def __str__(self) -> str:
        spread = f" ({self.low:.2f}-{self.high:.2f})" if self.low != self.high else ""
        return f"{self.median:.2f}x{spread}"


type Cell = str | int | float | Ratio | None


@dataclasses.dataclass(frozen=True)
class Rounds:
    """The samples of each contender, one for each round."""

    samples: Mapping[str, Sequence[Sample]]

    def values(self, contender: str, figure: str) -> list[float]:
        return [sample[figure] for sample in self.samples[contender]]

    def median(self, contender: str, figure: str) -> float:
        return statistics.median(self.values(contender, figure))

    def ratio(self, peer: str, faro: str, figure: str) -> Ratio:
        return ratio(self.values(peer, figure), self.values(faro, figure))


def interleave(
    contenders: Mapping[str, Callable[[], Sample]], rounds: int, warmups: int = 1
) -> Rounds:
    """Run every contender once in each round, with a different one going first each time."""
    names = list(contenders)
    samples: dict[str, list[Sample]] = {name: [] for name in names}
    for number in range(-warmups, rounds):
        first = number % len(names)
        for name in names[first:] + names[:first]:
            sample = contenders[name]()
            if number >= 0:
                samples[name].append(sample)
    return Rounds(samples)


def time_command(
    command: Sequence[str | Path],
    stdout: IO[bytes] | int = subprocess.DEVNULL,
    env: Mapping[str, str] | None = None,
) -> Sample:
    """Run a command and return its `wall_s` and `cpu_s`, those of its children included."""
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=stdout, env=env) as process:
        _, status, usage = os.wait4(process.pid, 0)
        wall_s = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode != 0:
        raise subprocess.CalledProcessError(process.returncode, command)
    return {"wall_s": wall_s, "cpu_s": usage.ru_utime + usage.ru_stime}


def ratio(peer: Sequence[float], faro: Sequence[float]) -> Ratio:
    """Compare two costs round by round."""
    ratios = [theirs / ours for theirs, ours in zip(peer, faro, strict=True)]
    return Ratio(statistics.median(ratios), min(ratios), max(ratios))


def geometric_mean(ratios: Iterable[Ratio]) -> Ratio:
    """Average ratios, and their lows and highs likewise."""
    columns = zip(*map(dataclasses.astuple, ratios), strict=True)
    return Ratio(*map(statistics.geometric_mean, columns))


def with_means(rows: Iterable[Sequence[Cell]]) -> Iterator[Sequence[Cell]]:
    """Yield the rows, and then one with the geometric mean of each column of ratios."""
    seen = []
    for row in rows:
        seen.append(row)
        yield row
    ratios = (
        [cell for cell in column if isinstance(cell, Ratio)] for column in zip(*seen, strict=True)
    )
    yield ["Geometric mean", *[geometric_mean(each) if each else "" for each in ratios][1:]]


class Report:
    """The tables of one suite. Each is printed as Markdown and saved in build/results/."""

    def __init__(self, suite: str) -> None:
        self._path = BUILD / "results" / f"{suite}.json"
        self._machine = _describe_machine()
        print(f"\n## {suite}: {self._machine}", flush=True)

    def table(self, title: str, columns: Sequence[str], rows: Iterable[Sequence[Cell]]) -> None:
        """Print a table, and save it in place of any earlier one of that title.

        Rows may take minutes to come, so each is also shown on standard error when it does.
        """
        cells = []
        for row in rows:
            print(" ", *map(_format, row), sep="  ", file=sys.stderr, flush=True)
            cells.append(row)
        print(f"\n### {title}\n\n{_markdown(columns, cells)}", flush=True)
        tables = json.loads(self._path.read_text())["tables"] if self._path.exists() else {}
        tables[title] = [dict(zip(columns, row, strict=True)) for row in cells]
        results = {"machine": self._machine, "tables": tables}
        self._path.parent.mkdir(parents=True, exist_ok=True)
        self._path.write_text(json.dumps(results, indent=1, default=dataclasses.asdict) + "\n")


def _describe_machine() -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    models = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    return f"{next(models, platform.machine())}, {os.process_cpu_count()} cores"


def _format(cell: Cell) -> str:
    match cell:
        case None:
            return "-"
        case float() if abs(cell) < 100:
            return f"{cell:#.3g}"
        case int() | float():
            return f"{cell:,.0f}"
        case _:
            return str(cell)


def _markdown(columns: Sequence[str], rows: Sequence[Sequence[Cell]]) -> str:
    padded = []
    for index, heading in enumerate(columns):
        cells = [row[index] for row in rows]
        texts = [heading, *map(_format, cells)]
        width = max(3, *map(len, texts))
        pad = str.ljust if all(isinstance(cell, str) for cell in cells) else str.rjust
        padded.append([pad(text, width) for text in (heading, "-" * width, *texts[1:])])
    return "\n".join(f"| {' | '.join(line)} |" for line in zip(*padded, strict=True))
