"""Times whole Spark jobs: what one exchange adds to a scan, and the queries of TPC-H."""

import functools
import itertools
import re
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from bench import spark_queries
from bench.report import Cell, Report, Rounds, Sample, interleave, ratio, with_means
from bench.spark_contenders import (
    FARO,
    LZ4,
    ZSTD,
    Contender,
    Contenders,
    Options,
    Setup,
    assert_agree,
    start,
)
from bench.spark_driver import maven_jars
from bench.tables import Table

COMET = "org.apache.datafusion:comet-spark-spark4.0_2.13:1.1.0"
COMET_SPARK = "4.0.5"
COMET_TABLES = ["lineitem", "catalog_sales", "text", "floats"]

_COMET: dict[str, object] = {
    "spark.plugins": "org.apache.spark.CometPlugin",
    "spark.shuffle.manager": "org.apache.spark.sql.comet.execution.shuffle.CometShuffleManager",
    "spark.memory.offHeap.enabled": True,
    "spark.memory.offHeap.size": "2g",
}
COMET_SETUPS = {
    f"Comet {mode}": Setup(_COMET | {"spark.comet.shuffle.mode": mode})
    for mode in ("native", "jvm")
}


def scan(contender: Contender, table: Table) -> str:
    """Return a query that reads the table twice over."""
    spark_queries.create_views(contender.session, {"input": table.parquet()})
    return "SELECT * FROM input UNION ALL SELECT * FROM input"


def exchange(contender: Contender, table: Table, partitions: int) -> Any:
    """Return the scan with an exchange on the table's key, which Spark may coalesce as usual."""
    contender.session.conf().set("spark.sql.shuffle.partitions", str(partitions))
    text = f"SELECT /*+ REPARTITION({table.key}) */ * FROM ({scan(contender, table)})"
    return contender.session.sql(text)


def run_job(contender: Contender, query: Any) -> Sample:
    contender.tally.tasks()
    start_ns = contender.harness.Recorder.processCpuNs()
    query.write().format("noop").mode("overwrite").save()
    process_ns = contender.harness.Recorder.processCpuNs() - start_ns
    return dict(contender.tally.tasks()) | {"processNs": process_ns}


def added_by_exchange(contender: Contender, table: Table, partitions: int, clock: str) -> Sample:
    without = run_job(contender, contender.session.sql(scan(contender, table)))
    job = run_job(contender, exchange(contender, table, partitions))
    added_ns = job[clock] - without[clock]
    return {"ns": added_ns, "bytes": job["bytesWritten"], "rows": job["recordsWritten"]}


def measure_added(
    contenders: Contenders, cases: Sequence[tuple[Table, int]], clock: str, rounds: int
) -> Iterator[tuple[Table, int, Rounds]]:
    for number, (table, partitions) in enumerate(cases):
        runs = {
            name: functools.partial(added_by_exchange, contender, table, partitions, clock)
            for name, contender in contenders.items()
        }
        result = interleave(runs, rounds, warmups=1 if number else 3)
        contenders["faro"].check_faro_ran()
        assert_agree(table.name, (result.median(name, "rows") for name in runs))
        yield table, partitions, result


def for_each_row(rounds: Rounds, contender: str, figure: str) -> float:
    return rounds.median(contender, figure) / rounds.median(contender, "rows")


def jobs(report: Report, options: Options) -> None:
    def row(table: Table, partitions: int, rounds: Rounds) -> list[Cell]:
        times = [for_each_row(rounds, name, "ns") for name in ("faro", "lz4")]
        return [table.label, partitions, *times, rounds.ratio("lz4", "faro", "ns")]

    cases = [(table, partitions) for table in options.tables for partitions in (200, 2000)]
    with start({"faro": FARO, "lz4": LZ4}) as contenders:
        results = measure_added(contenders, cases, "cpuNs", options.rounds)
        report.table(
            "Task CPU that an exchange adds to a job, for each row",
            ["Table", "Partitions", "Faro ns", "lz4 ns", "CPU, lz4"],
            with_means(row(*result) for result in results),
        )


def comet(report: Report, options: Options) -> None:
    """Comet's two shuffles run under its own engine, on threads that tasks do not count."""

    def rows(contenders: Contenders) -> Iterator[list[Cell]]:
        cases = [(table, 200) for table in options.tables if table.name in COMET_TABLES]
        for name, case in itertools.product(COMET_SETUPS, cases):
            plan = exchange(contenders[name], *case).queryExecution().executedPlan().toString()
            if not re.search(r"Comet\w*Exchange", plan):
                raise RuntimeError(f"Comet left the exchange to Spark:\n{plan}")
        for table, _, rounds in measure_added(contenders, cases, "processNs", options.rounds):
            for name in contenders:
                figures = ("ns", "bytes")
                own = (for_each_row(rounds, name, figure) for figure in figures)
                yield [table.name, name, *own, *(rounds.ratio(name, "faro", f) for f in figures)]

    setups = {"faro": FARO, "lz4": LZ4, "zstd": ZSTD} | COMET_SETUPS
    with start(setups, COMET_SPARK, maven_jars([COMET], ["*"])) as contenders:
        report.table(
            f"Process CPU that an exchange adds to a job in Spark {COMET_SPARK}, for each row",
            ["Table", "Shuffle", "ns", "Bytes", "CPU over Faro's", "Bytes over Faro's"],
            rows(contenders),
        )


def run_query(contender: Contender, text: str) -> Sample:
    contender.tally.tasks()
    answer = contender.harness.Rows.answer(contender.session.sql(text))
    return dict(contender.tally.tasks()) | {"digest": hash(answer)}


def tpch_row(name: str, results: Sequence[Rounds]) -> list[Cell]:
    def totals(who: str, figure: str) -> list[float]:
        return [sum(x) for x in zip(*(r.values(who, figure) for r in results), strict=True)]

    seconds = [sum(r.median(who, "cpuNs") for r in results) / 1e9 for who in ("faro", "lz4")]
    ratios = [ratio(totals("lz4", f), totals("faro", f)) for f in ("cpuNs", "bytesWritten")]
    return [name, *seconds, *ratios]


def tpch_rows(
    contenders: Contenders, queries: Mapping[str, str], rounds: int
) -> Iterator[list[Cell]]:
    results = []
    for name, text in queries.items():
        runs = {who: functools.partial(run_query, c, text) for who, c in contenders.items()}
        results.append(interleave(runs, rounds, warmups=0))
        assert_agree(name, (d for who in runs for d in results[-1].values(who, "digest")))
        yield tpch_row(name, results[-1:])
    contenders["faro"].check_faro_ran()
    yield tpch_row("All", results)


def tpch(report: Report, options: Options) -> None:
    queries = spark_queries.queries("tpch")
    small, large = map(spark_queries.tpch_tables, (options.tpch_scale / 100, options.tpch_scale))

    def warm_up(contender: Contender) -> None:
        spark_queries.create_views(contender.session, small)
        for text in queries.values():
            run_query(contender, text)
        spark_queries.create_views(contender.session, large)

    with start({"faro": FARO, "lz4": LZ4}) as contenders:
        with ThreadPoolExecutor() as pool:
            list(pool.map(warm_up, contenders.values()))
        report.table(
            f"TPC-H at scale {options.tpch_scale:g}, task CPU",
            ["Query", "Faro s", "lz4 s", "CPU, lz4", "Bytes, lz4"],
            tpch_rows(contenders, queries, options.rounds),
        )
