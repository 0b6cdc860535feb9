"""Times the shuffle's writer and reader alone, inside Spark, on records that are in memory."""

import dataclasses
import functools
import json
import pickle
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import duckdb

from bench import data
from bench.report import Cell, Report, Rounds, Sample, interleave, with_means
from bench.spark_contenders import (
    CORES,
    FARO,
    FARO_AVX2,
    LZ4,
    ZSTD,
    Contender,
    Contenders,
    Options,
    assert_agree,
    start,
)
from bench.tables import Table, table_named


@dataclasses.dataclass(frozen=True)
class Records:
    """A file of length-prefixed records, and what the harness's Input should make of them."""

    name: str
    file: Path
    kind: str = "ROWS"
    fields: int = 0
    key_field: int = 0

    @classmethod
    def of(cls, table: Table) -> Records:
        columns = table.columns()
        return cls(table.label, table.unsafe_rows(), "ROWS", len(columns), columns.index(table.key))

    def load(self, contender: Contender) -> int:
        """Make these the contender's input, and return how many they are."""
        arguments = (str(self.file), self.kind, self.fields, self.key_field)
        return int(contender.harness.Exchange.load(*arguments))


@dataclasses.dataclass(frozen=True)
class Shape:
    name: str
    partitions: int
    maps: int = 1
    map_records: int | None = None
    """By default each map takes the whole input."""
    tasks: int = 1
    skewed: bool = False

    def runner(self, contender: Contender, input_records: int) -> Callable[..., Sample]:
        size = self.map_records or input_records
        exchange = contender.harness.Exchange(
            self.partitions, self.maps, size, self.tasks, self.skewed
        )

        def run(verify: bool = False) -> Sample:
            figures = json.loads(exchange.run(contender.context, verify))
            return dict(figures, cpu_ns=figures["write_ns"] + figures["read_ns"])

        return run


USUAL_SHAPES = [Shape("200", 200), Shape("2,000", 2000)]

TINY_BLOCKS = [
    Shape("20,000", 20_000),
    Shape("200, maps of 1,000 rows", 200, maps=50, map_records=1000),
]

OTHER_SHAPES = [
    Shape("8", 8),
    *TINY_BLOCKS,
    Shape("200, maps of 30,000 rows", 200, maps=10, map_records=30_000),
    Shape("200, a map of 10 million rows", 200, map_records=10_000_000),
    Shape("200, half the rows in one", 200, skewed=True),
    Shape(f"200, on {CORES} cores", 200, maps=CORES, tasks=CORES),
]

TIGHT_MEMORY = {"spark.testing.memory": 24 << 20, "spark.testing.reservedMemory": 0}
TIGHT_SHAPES = [dataclasses.replace(s, name=f"{s.name}, 14 MB of memory") for s in USUAL_SHAPES]

SETUPS = {"faro": FARO, "lz4": LZ4, "zstd": ZSTD}

type Result = tuple[Records, Shape, Rounds]


def warm_up(contenders: Contenders, source: Records) -> None:
    """The JVM compiles the code that runs once a block only after thousands of blocks."""

    def warm(contender: Contender) -> None:
        count = source.load(contender)
        for shape in [Shape("", 200, 10, 10_000), Shape("", 2000, 2, 100_000)] * 3:
            shape.runner(contender, count)()

    with ThreadPoolExecutor() as pool:
        list(pool.map(warm, contenders.values()))


def measure(
    contenders: Contenders, sources: Iterable[Records], layouts: Sequence[Shape], rounds: int
) -> Iterator[Result]:
    for source in sources:
        with ThreadPoolExecutor() as pool:
            (count,) = set(pool.map(source.load, contenders.values()))
            for shape in layouts:
                runs = {name: shape.runner(c, count) for name, c in contenders.items()}
                checked = list(pool.map(lambda run: run(verify=True), runs.values()))
                contenders["faro"].check_faro_ran()
                assert_agree(source.name, ((s["records"], s["digest"]) for s in checked))
                yield source, shape, interleave(runs, rounds, warmups=0)


def tabulate(report: Report, title: str, results: Iterable[Result], avx2: bool = False) -> None:
    """Faro's figures for each record, then the peers' costs over Faro's."""
    compared = {
        f"{label}, {peer}": (peer, "faro", figure)
        for label, figure in (("CPU", "cpu_ns"), ("Bytes", "bytes"))
        for peer in ("lz4", "zstd")
    }
    if avx2:
        compared["CPU, lz4 over AVX2"] = ("lz4", "avx2", "cpu_ns")

    def row(source: Records, shape: Shape, rounds: Rounds) -> list[Cell]:
        median = functools.partial(rounds.median, "faro")
        own = [median(figure) / median("records") for figure in ("write_ns", "read_ns", "bytes")]
        return [source.name, shape.name, *own, *(rounds.ratio(*c) for c in compared.values())]

    columns = ["Input", "Partitions", "Write ns", "Read ns", "Bytes", *compared]
    report.table(title, columns, with_means(row(*result) for result in results))


def rows(report: Report, options: Options) -> None:
    sources = [*map(Records.of, options.tables)]
    with start(SETUPS | {"avx2": FARO_AVX2}) as contenders:
        warm_up(contenders, sources[0])
        results = measure(contenders, sources, USUAL_SHAPES, options.rounds)
        tabulate(report, "Writer and reader, SQL rows", results, avx2=True)


def shapes(report: Report, options: Options) -> None:
    sources = [Records.of(table_named(name)) for name in ("lineitem", "floats")]
    hardest = [Records.of(table_named(name)) for name in ("sparse", "text")]

    def results(contenders: Contenders) -> Iterator[Result]:
        warm_up(contenders, sources[0])
        yield from measure(contenders, sources, OTHER_SHAPES, options.rounds)
        yield from measure(contenders, hardest, TINY_BLOCKS, options.rounds)
        for contender in contenders.values():
            contender.restart(TIGHT_MEMORY)
        yield from measure(contenders, sources, TIGHT_SHAPES, options.rounds)

    with start(SETUPS) as contenders:
        tabulate(report, "Writer and reader, other shapes", results(contenders))


type Order = tuple[Any, ...]


def _orders_as(name: str, encode: Callable[[list[Order]], Iterable[bytes]]) -> Path:
    def generate(path: Path) -> None:
        orders = duckdb.read_parquet(str(table_named("orders").parquet())).fetchall()
        path.write_bytes(b"".join(len(item).to_bytes(4) + item for item in encode(orders)))

    return data.cached(f"tables/orders.{name}", generate)


def _lines(orders: list[Order]) -> Iterator[bytes]:
    return (",".join(map(str, order)).encode() for order in orders)


def _pickles(orders: list[Order]) -> Iterator[bytes]:
    pairs = [(order[1], order) for order in orders]
    return (pickle.dumps(pairs[i : i + 100]) for i in range(0, len(pairs), 100))


def opaque_sources() -> list[Records]:
    return [
        dataclasses.replace(Records.of(table_named("numeric")), name="Kryo longs", kind="LONGS"),
        Records("Kryo strings", _orders_as("lines", _lines), "STRINGS"),
        Records("PySpark batches", _orders_as("pickles", _pickles), "BYTES"),
    ]


def records(report: Report, options: Options) -> None:
    sources = opaque_sources()
    with start(SETUPS) as contenders:
        warm_up(contenders, sources[0])
        results = measure(contenders, sources, USUAL_SHAPES, options.rounds)
        tabulate(report, "Writer and reader, Kryo and PySpark records", results)
