"""The plugin beside Spark's own shuffle, with lz4 and with zstd, inside the newest Spark.

Each contender has a JVM of its own, so that none spoils another's compiled code, and they take
turns. `python -m bench.spark --help` shows how to run single parts.
"""

import argparse
import contextlib
import dataclasses
import functools
import json
import os
import pickle
import re
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import duckdb

from bench import data, spark_queries
from bench.report import Cell, Ratio, Report, Rounds, Sample, geometric_mean, interleave, ratio
from bench.spark_driver import HARNESS, MANAGER, Driver, Tally, compile_java, maven_jars
from bench.tables import TABLES, Table
from scripts.locations import NEWEST_SPARK

CORES = os.process_cpu_count() or 1

CONTENDERS: dict[str, dict[str, object]] = {
    "faro": {"spark.shuffle.manager": MANAGER},
    "lz4": {},
    "zstd": {"spark.io.compression.codec": "zstd"},
}

COMET = "org.apache.datafusion:comet-spark-spark4.0_2.13:1.1.0"
COMET_SPARK = "4.0.5"
_COMET: dict[str, object] = {
    "spark.plugins": "org.apache.spark.CometPlugin",
    "spark.shuffle.manager": "org.apache.spark.sql.comet.execution.shuffle.CometShuffleManager",
    "spark.memory.offHeap.enabled": True,
    "spark.memory.offHeap.size": "2g",
}
COMET_CONTENDERS = {
    "Comet, under Spark's engine": _COMET
    | {"spark.comet.scan.enabled": False, "spark.comet.shuffle.mode": "jvm"},
    "Comet, under its own engine": _COMET,
}

QUICK_TABLES = ["numeric", "lineitem", "orders", "flights", "random"]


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
        return cls(table.name, table.unsafe_rows(), "ROWS", len(columns), columns.index(table.key))


@dataclasses.dataclass(frozen=True)
class Shape:
    name: str
    partitions: int
    maps: int = 1
    map_records: int | None = None
    """By default each map takes the whole input."""
    tasks: int = 1
    skewed: bool = False


USUAL_SHAPES = [Shape("200", 200), Shape("2,000", 2000)]

OTHER_SHAPES = [
    Shape("8", 8),
    Shape("20,000", 20_000),
    Shape("200, maps of 1,000 rows", 200, maps=50, map_records=1000),
    Shape("200, maps of 30,000 rows", 200, maps=10, map_records=30_000),
    Shape("200, a map of 10 million rows", 200, map_records=10_000_000),
    Shape("200, half the rows in one", 200, skewed=True),
    Shape(f"200, on {CORES} cores", 200, maps=CORES, tasks=CORES),
]

TIGHT_MEMORY = {"spark.testing.memory": 24 << 20, "spark.testing.reservedMemory": 0}


class Contender:
    def __init__(self, driver: Driver, settings: Mapping[str, object]) -> None:
        self.driver = driver
        self.harness = driver.jvm.faro.harness
        self._settings = {"spark.master": f"local[{CORES}]", **settings}
        self.restart({})

    def check_faro_ran(self) -> None:
        if self.tally.faro()["mapOutputs"] == 0:
            raise RuntimeError("Faro left the shuffles to Spark")

    def restart(self, more_settings: Mapping[str, object]) -> None:
        self.session = self.driver.start(self._settings | dict(more_settings))
        self.context = self.session.sparkContext()
        self.tally = Tally(self.driver, self.session)


type Contenders = Mapping[str, Contender]


@contextlib.contextmanager
def start(
    settings: Mapping[str, Mapping[str, object]],
    version: str = NEWEST_SPARK,
    jars: Sequence[Path] = (),
) -> Iterator[Contenders]:
    sources = HARNESS.rglob("*.java") if version == NEWEST_SPARK else HARNESS.glob("*.java")
    class_path = [compile_java(version, list(sources)), *jars]
    with contextlib.ExitStack() as stack:
        contenders = {}
        for name in settings:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="faro-bench-")))
            # The JVM picks G1 only on larger machines, and executors are such machines.
            driver = Driver(version, folder, class_path, ["-Xms4g", "-XX:+UseG1GC"])
            contenders[name] = Contender(stack.enter_context(driver), settings[name])
        yield contenders


def assert_agree(what: str, results: Iterable[object]) -> None:
    if len(set(results)) != 1:
        raise RuntimeError(f"The contenders disagree on {what}")


def time_exchanges(
    contenders: Contenders, records: Records, shapes: Sequence[Shape], rounds: int
) -> Iterator[tuple[Shape, Rounds]]:
    arguments = (str(records.file), records.kind, records.fields, records.key_field)
    inputs = {name: c.harness.Input(*arguments) for name, c in contenders.items()}

    def run(name: str, exchange: Any, verify: bool = False) -> Sample:
        figures = json.loads(exchange.run(contenders[name].context, verify))
        return dict(figures, cpu_ns=figures["write_ns"] + figures["read_ns"])

    for shape in shapes:
        runs = {}
        for name, c in contenders.items():
            size = shape.map_records or inputs[name].count()
            layout = (shape.partitions, shape.maps, size, shape.tasks, shape.skewed)
            runs[name] = functools.partial(run, name, c.harness.Exchange(inputs[name], *layout))
        checked = [go(verify=True) for go in runs.values()]  # This also warms them up.
        contenders["faro"].check_faro_ran()
        assert_agree(records.name, ((s["records"], s["digest"]) for s in checked))
        yield shape, interleave(runs, rounds, warmups=0)


def exchange_table(
    report: Report, title: str, results: Iterable[tuple[str, Shape, Rounds]]
) -> None:
    """CPU and bytes for each record, as Faro / lz4 / zstd, then the peers' costs over Faro's."""
    rows: list[list[Cell]] = []
    all_ratios: list[list[Ratio]] = []
    for name, shape, rounds in results:
        records = rounds.median("faro", "records")
        figures = [
            " / ".join(f"{rounds.median(who, figure) / records:,.{digits}f}" for who in CONTENDERS)
            for figure, digits in (("write_ns", 0), ("read_ns", 0), ("bytes", 1))
        ]
        ratios = [rounds.ratio(p, "faro", f) for f in ("cpu_ns", "bytes") for p in ("lz4", "zstd")]
        all_ratios.append(ratios)
        rows.append([name, shape.name, *figures, *ratios])
    means = map(geometric_mean, zip(*all_ratios, strict=True))
    rows.append(["Geometric mean", "", "", "", "", *means])
    columns = ["Input", "Partitions", "Write ns", "Read ns", "Bytes"]
    columns += ["CPU, lz4", "CPU, zstd", "Bytes, lz4", "Bytes, zstd"]
    report.table(f"{title} (for each record: Faro / lz4 / zstd)", columns, rows)


def time_all(
    contenders: Contenders, inputs: Iterable[Records], shapes: Sequence[Shape], rounds: int
) -> Iterator[tuple[str, Shape, Rounds]]:
    for records in inputs:
        for shape, result in time_exchanges(contenders, records, shapes, rounds):
            yield records.name, shape, result


def warm_up(contenders: Contenders, records: Records) -> None:
    """The JVM compiles the code that runs once a block only after thousands of blocks."""
    shapes = [Shape("", 200, 20, 10_000), Shape("", 2000, 2, 100_000)]
    list(time_exchanges(contenders, records, shapes, rounds=2))


def table_named(name: str) -> Table:
    return next(table for table in TABLES if table.name == name)


def rows_part(report: Report, contenders: Contenders, options: argparse.Namespace) -> None:
    inputs = [Records.of(table_named(name)) for name in options.tables]
    warm_up(contenders, inputs[0])
    results = time_all(contenders, inputs, USUAL_SHAPES, options.rounds)
    exchange_table(report, "Writer and reader, SQL rows", results)


def shapes_part(report: Report, contenders: Contenders, options: argparse.Namespace) -> None:
    inputs = [Records.of(table_named(name)) for name in ("numeric", "lineitem")]
    warm_up(contenders, inputs[0])
    results = list(time_all(contenders, inputs, OTHER_SHAPES, options.rounds))
    tight = [dataclasses.replace(s, name=f"{s.name}, 14 MB of memory") for s in USUAL_SHAPES]
    for contender in contenders.values():
        contender.restart(TIGHT_MEMORY)
    results += time_all(contenders, inputs, tight, options.rounds)
    exchange_table(report, "Writer and reader, other shapes", results)
    for contender in contenders.values():
        contender.restart({})


def opaque_inputs() -> list[Records]:
    def cached(name: str, encode: Any) -> Path:
        def generate(path: Path) -> None:
            rows = duckdb.read_parquet(str(table_named("orders").parquet())).fetchall()
            path.write_bytes(b"".join(len(item).to_bytes(4) + item for item in encode(rows)))

        return data.cached(f"tables/orders.{name}", generate)

    def lines(rows: list[tuple[Any, ...]]) -> Iterator[bytes]:
        return (",".join(map(str, row)).encode() for row in rows)

    def pickles(rows: list[tuple[Any, ...]]) -> Iterator[bytes]:
        pairs = [(row[1], row) for row in rows]
        return (pickle.dumps(pairs[i : i + 100]) for i in range(0, len(pairs), 100))

    return [
        dataclasses.replace(Records.of(table_named("numeric")), name="Kryo longs", kind="LONGS"),
        Records("Kryo strings", cached("lines", lines), "STRINGS"),
        Records("PySpark batches", cached("pickles", pickles), "BYTES"),
    ]


def records_part(report: Report, contenders: Contenders, options: argparse.Namespace) -> None:
    inputs = opaque_inputs()
    warm_up(contenders, inputs[0])
    results = time_all(contenders, inputs, USUAL_SHAPES, options.rounds)
    exchange_table(report, "Writer and reader, Kryo and PySpark records", results)


def scan_and_exchange(contender: Contender, table: Table) -> tuple[Any, Any]:
    """A query that reads the table four times over, and the same with an exchange on its key."""
    spark_queries.create_views(contender.session, {"input": table.parquet()})
    scan = " UNION ALL ".join(["SELECT * FROM input"] * 4)
    exchange = f"SELECT /*+ REPARTITION({table.key}) */ * FROM ({scan})"
    return contender.session.sql(scan), contender.session.sql(exchange)


def run_job(contender: Contender, query: Any) -> dict[str, int]:
    contender.tally.tasks()
    query.write().format("noop").mode("overwrite").save()
    return dict(contender.tally.tasks())


def jobs_part(report: Report, contenders: Contenders, options: argparse.Namespace) -> None:
    def added(contender: Contender, scan: Any, exchange: Any) -> Sample:
        without, tasks = run_job(contender, scan), run_job(contender, exchange)
        return tasks | {"added_ns": tasks["cpuNs"] - without["cpuNs"]}

    rows: list[list[Cell]] = []
    all_ratios = []
    for table in map(table_named, options.tables):
        runs = {
            name: functools.partial(added, contender, *scan_and_exchange(contender, table))
            for name, contender in contenders.items()
        }
        rounds = interleave(runs, options.rounds, warmups=1 if rows else 3)
        contenders["faro"].check_faro_ran()
        assert_agree(table.name, (rounds.median(name, "recordsRead") for name in runs))
        count = rounds.median("faro", "recordsRead")
        ratios = [rounds.ratio(peer, "faro", "added_ns") for peer in ("lz4", "zstd")]
        all_ratios.append(ratios)
        rows.append([table.name, *(rounds.median(n, "added_ns") / count for n in runs), *ratios])
    means = map(geometric_mean, zip(*all_ratios, strict=True))
    rows.append(["Geometric mean", None, None, None, *means])
    columns = ["Table", "Faro ns", "lz4 ns", "zstd ns", "CPU, lz4", "CPU, zstd"]
    report.table("Task CPU that an exchange adds to a job, for each row", columns, rows)


def comet_part(report: Report, options: argparse.Namespace) -> None:
    """Comet has no writer to call by itself, and works on threads that tasks do not count."""

    def process_ns(contender: Contender, query: Any) -> tuple[int, dict[str, int]]:
        start = contender.harness.Recorder.processCpuNs()
        tasks = run_job(contender, query)
        return contender.harness.Recorder.processCpuNs() - start, tasks

    def added(contender: Contender, scan: Any, exchange: Any) -> Sample:
        (without, _), (cpu_ns, tasks) = process_ns(contender, scan), process_ns(contender, exchange)
        return tasks | {"added_ns": cpu_ns - without}

    settings = {name: CONTENDERS[name] for name in ("faro", "lz4")} | COMET_CONTENDERS
    rows: list[list[Cell]] = []
    with start(settings, COMET_SPARK, maven_jars([COMET], ["*"])) as contenders:
        for table in map(table_named, options.tables):
            queries = {name: scan_and_exchange(c, table) for name, c in contenders.items()}
            for name in COMET_CONTENDERS:
                plan = queries[name][1].queryExecution().executedPlan().toString()
                if not re.search(r"Comet\w*Exchange", plan):
                    raise RuntimeError(f"Comet left the exchange to Spark:\n{plan}")
            runs = {n: functools.partial(added, c, *queries[n]) for n, c in contenders.items()}
            rounds = interleave(runs, options.rounds, warmups=1 if rows else 3)
            contenders["faro"].check_faro_ran()
            count = rounds.median("faro", "recordsRead")
            for name in runs:
                figures = ("added_ns", "bytesWritten")
                for_each_row = (rounds.median(name, figure) / count for figure in figures)
                ratios = (rounds.ratio(name, "faro", figure) for figure in figures)
                rows.append([table.name, name, *for_each_row, *ratios])
    columns = ["Table", "Shuffle", "ns", "Bytes", "CPU over Faro's", "Bytes over Faro's"]
    title = f"Process CPU that an exchange adds to a job in Spark {COMET_SPARK}, for each row"
    report.table(title, columns, rows)


def tpch_part(report: Report, contenders: Contenders, options: argparse.Namespace) -> None:
    pair = {name: contenders[name] for name in ("faro", "lz4")}
    for contender in pair.values():
        spark_queries.create_views(contender.session, spark_queries.tpch_tables(options.scale))

    def run(contender: Contender, text: str) -> Sample:
        contender.tally.tasks()
        answer = contender.harness.Rows.answer(contender.session.sql(text))
        return dict(contender.tally.tasks()) | {"digest": hash(answer)}

    def row(name: str, rounds: Sequence[Rounds]) -> list[Cell]:
        def totals(who: str, figure: str) -> list[float]:
            return [sum(x) for x in zip(*(r.values(who, figure) for r in rounds), strict=True)]

        seconds = [sum(r.median(who, "cpuNs") for r in rounds) / 1e9 for who in pair]
        ratios = [ratio(totals("lz4", f), totals("faro", f)) for f in ("cpuNs", "bytesWritten")]
        return [name, *seconds, *ratios]

    results = {}
    for name, text in spark_queries.queries("tpch").items():
        runs = {who: functools.partial(run, contender, text) for who, contender in pair.items()}
        results[name] = interleave(runs, options.rounds)
        assert_agree(name, (d for who in pair for d in results[name].values(who, "digest")))
    pair["faro"].check_faro_ran()
    rows = [row(name, [rounds]) for name, rounds in results.items()]
    rows.append(row("All", list(results.values())))
    columns = ["Query", "Faro s", "lz4 s", "CPU, lz4", "Bytes, lz4"]
    report.table(f"TPC-H at scale {options.scale:g}, task CPU", columns, rows)


PARTS = {
    "rows": rows_part,
    "shapes": shapes_part,
    "records": records_part,
    "jobs": jobs_part,
    "tpch": tpch_part,
}


def run(arguments: Sequence[str] | None) -> None:
    names = [table.name for table in TABLES]
    parts = [*PARTS, "comet"]
    parser = argparse.ArgumentParser(prog="python -m bench.spark")
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    parser.add_argument("--tables", nargs="+", choices=names, default=names)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--scale", type=float, default=1, help="of TPC-H")
    options = parser.parse_args(arguments)
    report = Report("spark")
    if chosen := [part for name, part in PARTS.items() if name in options.parts]:
        with start(CONTENDERS) as contenders:
            for part in chosen:
                part(report, contenders, options)
    if "comet" in options.parts:
        comet_part(report, options)


def main(quick: bool) -> None:
    run(["--parts", "rows", "--rounds=3", "--tables", *QUICK_TABLES] if quick else [])


if __name__ == "__main__":
    run(None)
