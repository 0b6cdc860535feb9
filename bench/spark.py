"""The plugin beside Spark's own shuffle, with lz4 and with zstd, and beside Comet's.

`python -m bench.spark --help` shows how to run single parts.
"""

import argparse
from collections.abc import Sequence

from bench import spark_exchanges, spark_jobs
from bench.report import Report
from bench.spark_contenders import Options
from bench.tables import TABLES

PARTS = {
    "rows": spark_exchanges.rows,
    "shapes": spark_exchanges.shapes,
    "records": spark_exchanges.records,
    "jobs": spark_jobs.jobs,
    "comet": spark_jobs.comet,
    "tpch": spark_jobs.tpch,
}

QUICK = ["--parts=rows", "--rounds=2", "--tables", "lineitem", "flights", "random"]


def run(arguments: Sequence[str] | None) -> None:
    tables = {table.name: table for table in TABLES}
    parser = argparse.ArgumentParser(prog="python -m bench.spark")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--tables", nargs="+", choices=tables, default=tables)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--scale", type=float, default=10, help="of TPC-H")
    given = parser.parse_args(arguments)
    options = Options([tables[name] for name in given.tables], given.rounds, given.scale)
    report = Report("spark")
    for part in given.parts:
        PARTS[part](report, options)


def main(quick: bool) -> None:
    run(QUICK if quick else [])


if __name__ == "__main__":
    run(None)
