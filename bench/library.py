"""Times the C API: a writer and a reader with frames, beside Spark's two codecs and memcpy.

The peers are Spark's lz4 and zstd streams as Faro itself writes them, so only the format differs.
"""

import dataclasses
import functools
import json
import os
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from typing import Any

from bench.report import Cell, Report, Rounds, Sample, geometric_mean, interleave, with_means
from bench.tables import TABLES, Table
from scripts.locations import BUILD

PROGRAM = BUILD / "bench/native/shuffle_bench"
MIB = 1 << 20
ALL = 1 << 40


@dataclasses.dataclass(frozen=True)
class Shape:
    partitions: int
    table_bytes: int = ALL
    map_rows: int = ALL
    memory_bytes: int = 64 * MIB
    hot_percent: int = 0


@dataclasses.dataclass(frozen=True)
class Contender:
    format: str
    kernels: str = ""
    """The best that the CPU runs, unless a lesser set is named."""


type Field = Mapping[str, Contender]

PEERS = {"lz4": Contender("lz4"), "zstd": Contender("zstd")}
COLUMNS = {"faro": Contender("columns"), **PEERS, "memcpy": Contender("memcpy")}
OPAQUE = {"faro": Contender("opaque"), "lz4": Contender("lz4")}

SHAPES = {
    "8 partitions": Shape(8),
    "20,000 partitions": Shape(20_000),
    "maps of 1,000 rows, 200 partitions": Shape(200, table_bytes=4 * MIB, map_rows=1_000),
    "maps of 20,000 rows, 200 partitions": Shape(200, table_bytes=32 * MIB, map_rows=20_000),
    "4 MiB of memory, 200 partitions": Shape(200, memory_bytes=4 * MIB),
    "half the keys in one of 200 partitions": Shape(200, hot_percent=50),
}


def run(contender: Contender, table: Table, shape: Shape) -> dict[str, Any]:
    columns = table.columns()
    settings = {"fields": len(columns), "key_field": columns.index(table.key)}
    arguments = [f"{name}={n}" for name, n in (settings | dataclasses.asdict(shape)).items()]
    with tempfile.TemporaryDirectory() as directory:
        output = subprocess.check_output(
            [PROGRAM, contender.format, table.unsafe_rows(), directory, *arguments],
            env=os.environ | {"FARO_KERNELS": contender.kernels},
        )
    return dict(json.loads(output))


def kernel_sets() -> list[str]:
    """Return the sets that this CPU runs, the best last."""
    sets = ["baseline", "avx2", "avx512"]
    best = run(Contender("memcpy"), TABLES[0], Shape(1, table_bytes=MIB))["kernels"]
    return sets[: sets.index(best) + 1]


@dataclasses.dataclass(frozen=True)
class Bench:
    report: Report
    rounds: int
    most_bytes: int

    def measure(self, field: Field, table: Table, shape: Shape) -> Rounds:
        shape = dataclasses.replace(shape, table_bytes=min(shape.table_bytes, self.most_bytes))

        def sample(contender: Contender) -> Sample:
            figures = run(contender, table, shape)
            return {name: figures[name] for name in ("write_ns", "read_ns", "cpu_ns", "bytes")}

        runs = {name: functools.partial(sample, contender) for name, contender in field.items()}
        return interleave(runs, self.rounds, warmups=0)

    def by_table(self, title: str, field: Field, shape: Shape, tables: Sequence[Table]) -> None:
        """Print Faro's figures for each table, and how many times more each peer takes."""
        own = ["write_ns", "read_ns", "bytes"]
        pairs = [(peer, figure) for figure in ("cpu_ns", "bytes") for peer in field]
        pairs = [pair for pair in pairs if pair[0] != "faro" and pair != ("memcpy", "bytes")]

        def row(table: Table) -> list[Cell]:
            rounds = self.measure(field, table, shape)
            ratios = (rounds.ratio(peer, "faro", figure) for peer, figure in pairs)
            return [table.label, *(rounds.median("faro", figure) for figure in own), *ratios]

        headings = [f"{peer} {'CPU' if figure == 'cpu_ns' else figure}" for peer, figure in pairs]
        columns = ["table", "write ns", "read ns", "bytes", *headings]
        self.report.table(title, columns, with_means(map(row, tables)))

    def by_shape(self, tables: Sequence[Table]) -> None:
        field = {"faro": COLUMNS["faro"], **PEERS}
        rows: list[list[Cell]] = []
        for name, shape in SHAPES.items():
            measured = {table.name: self.measure(field, table, shape) for table in tables}
            rows.append([name])
            for peer, figure in (("lz4", "cpu_ns"), ("lz4", "bytes"), ("zstd", "bytes")):
                ratios = {t: rounds.ratio(peer, "faro", figure) for t, rounds in measured.items()}
                worst = min(ratios, key=lambda table: ratios[table].median)
                rows[-1] += [
                    geometric_mean(ratios.values()),
                    f"{ratios[worst].median:.2f}x {worst}",
                ]
        headings = ["lz4 CPU", "lz4 bytes", "zstd bytes"]
        columns = ["shape", *(text for h in headings for text in (h, f"worst {h}"))]
        self.report.table(f"Other shapes, over {len(tables)} tables", columns, rows)

    def by_kernels(self, tables: Sequence[Table]) -> None:
        sets = kernel_sets()
        field = {name: Contender("columns", name) for name in sets} | {"lz4": PEERS["lz4"]}

        def row(table: Table) -> list[Cell]:
            rounds = self.measure(field, table, Shape(200))
            if len({rounds.median(name, "bytes") for name in sets}) != 1:
                raise RuntimeError(f"the kernel sets store {table.name} in different sizes")
            return [table.label, *(rounds.ratio("lz4", name, "cpu_ns") for name in sets)]

        title = "lz4's CPU over each kernel set's, 200 partitions"
        self.report.table(title, ["table", *sets], with_means(map(row, tables)))


def main(quick: bool) -> None:
    bench = Bench(
        Report("library"), rounds=1 if quick else 3, most_bytes=32 * MIB if quick else ALL
    )
    print(
        f"\nKernels: {kernel_sets()[-1]}. Figures are for one row, and times are CPU. A ratio is"
        " the peer's cost over Faro's.\nTables marked * were held out from tuning."
    )
    few = [table for table in TABLES if table.name in {"lineitem", "narrow"}] if quick else TABLES
    for partitions in (200, 2_000):
        bench.by_table(f"Rows, {partitions:,} partitions", COLUMNS, Shape(partitions), TABLES)
    lighter = dataclasses.replace(bench, most_bytes=min(bench.most_bytes, 64 * MIB))
    lighter.by_table("The same rows as opaque records, 200 partitions", OPAQUE, Shape(200), few)
    lighter.by_kernels(few)
    dataclasses.replace(lighter, rounds=1).by_shape(few)
