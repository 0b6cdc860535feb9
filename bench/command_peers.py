"""Runs one job in DuckDB or Polars, and prints the seconds that it took.

It is a process of its own so that its memory can be measured. Starting Python and importing the
library are not counted, which favours these peers over the commands.
"""

import json
import sys
import time
from pathlib import Path
from typing import Any

type Job = dict[str, Any]
"""The fields of command_jobs.Job, with `input`, `output`, `temp`, `memory_mib` and `threads`."""


def run_duckdb(job: Job) -> float:
    import duckdb

    config = {"threads": job["threads"], "temp_directory": job["temp"]}
    if job["memory_mib"]:
        config["memory_limit"] = f"{job['memory_mib']}MiB"
    connection = duckdb.connect(config=config)
    connection.execute("SET enable_progress_bar = false")
    connection.execute("SET preserve_insertion_order = false")
    # Columns that are only copied stay text, which is quickest and keeps their spelling.
    table = f"read_csv('{job['input']}', all_varchar = true)"
    names = ", ".join(job["keys"])
    options = "HEADER"
    match job["kind"]:
        case "sort":
            order = ", ".join(f"{key}::BIGINT" if job["numeric"] else key for key in job["keys"])
            connection.execute("SET preserve_insertion_order = true")
            query = f"FROM {table} ORDER BY {order}"
        case "hash":
            query = f"SELECT *, hash({names}) % {job['partitions']} AS part FROM {table}"
            options += ", PARTITION_BY (part)"
        case "by-value":
            query = f"FROM {table}"
            options += f", PARTITION_BY ({names}), WRITE_PARTITION_COLUMNS"
        case _:
            total = f"sum({job['summed']}::DECIMAL(18, 2))"
            query = f"SELECT {names}, count(*), {total} FROM {table} GROUP BY ALL"
    start = time.perf_counter()
    connection.execute(f"COPY ({query}) TO '{job['output']}' (FORMAT csv, {options})")
    return time.perf_counter() - start


def run_polars(job: Job) -> float:
    import polars as pl

    start = time.perf_counter()
    keys = job["keys"]
    types: dict[str, Any] = dict.fromkeys(keys, pl.Int64) if job["numeric"] else {}
    if job["summed"]:
        types[job["summed"]] = pl.Float64
    table = pl.scan_csv(job["input"], infer_schema=False, schema_overrides=types)
    output = Path(job["output"])
    match job["kind"]:
        case "sort":
            table.sort(keys).sink_csv(output)
        case "hash":
            part = {"part": pl.col(keys[0]).hash() % job["partitions"]}
            table.sink_csv(pl.PartitionBy(output, key=part, include_key=False), mkdir=True)
        case "by-value":
            table.sink_csv(pl.PartitionBy(output, key=keys, include_key=True), mkdir=True)
        case _:
            table.group_by(keys).agg(pl.len(), pl.sum(job["summed"])).sink_csv(output)
    return time.perf_counter() - start


if __name__ == "__main__":
    print({"DuckDB": run_duckdb, "Polars": run_polars}[sys.argv[1]](json.loads(sys.argv[2])))
