"""Checks any contender's output against the input, whatever quotes and order it chose."""

import functools
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import duckdb

from bench.command_jobs import Job, column_names


def is_right(job: Job, source: Path, output: Path) -> bool:
    files = [output] if output.is_file() else sorted(output.rglob("*.csv"))
    if job.kind == "aggregate":
        return _has_right_totals(job, source, files)
    return _has_rows_in_place(job, source, files)


def _has_right_totals(job: Job, source: Path, files: Sequence[Path]) -> bool:
    keys = ", ".join(job.keys)
    totals = f"sum(hash({keys}) % 997 * n::BIGINT), sum({job.summed}::DOUBLE)"
    found = _ask(f"SELECT count(*), {totals} FROM {_table(files, [*job.keys, 'n', job.summed])}")
    rows = f"(SELECT *, 1 AS n FROM {_table([source], column_names(source))})"
    expected = _ask_once(f"SELECT count(DISTINCT ({keys})), {totals} FROM {rows}")
    return found[:2] == expected[:2] and math.isclose(found[2], expected[2])


def _has_rows_in_place(job: Job, source: Path, files: Sequence[Path]) -> bool:
    names = column_names(source)
    keys = ", ".join(job.keys)
    digest = f"hash({', '.join(names)})"
    if job.kind == "sort":
        key = f"{keys}::BIGINT" if job.numeric else f"({keys})"
        faults = f"SELECT {key} < lag({key}) OVER () AS fault FROM output"
    else:
        faults = f"SELECT min(part) <> max(part) AS fault FROM output GROUP BY {keys}"
    # A part is a file or, as DuckDB and Polars may write several files for one, a folder.
    has_folders = "=" in files[0].parent.name
    part = "parse_dirpath(filename)" if has_folders else "filename"
    parts = len({file.parent for file in files}) if has_folders else len(files)
    kept = f"SELECT {keys}, {digest} AS digest, hash({part}) AS part FROM {_table(files, names)}"
    found = _ask(
        f"CREATE TABLE output AS {kept};"
        f"SELECT count(*), sum(digest), (SELECT bool_or(fault) FROM ({faults})) FROM output"
    )
    wanted = f"count(DISTINCT ({keys}))" if job.kind == "by-value" else job.partitions or 1
    return (*found, parts) == _ask_once(
        f"SELECT count(*), sum({digest}), false, {wanted} FROM {_table([source], names)}"
    )


def _table(files: Sequence[Path], names: Sequence[str]) -> str:
    """GNU sort moves the header, so a row is data unless its first cell is the first name."""
    columns = dict.fromkeys(names, "VARCHAR")
    options = "header = false, auto_detect = false, hive_partitioning = false, filename = true"
    rows = f"read_csv({list(map(str, files))}, columns = {columns}, {options})"
    return f"(FROM {rows} WHERE {names[0]} IS DISTINCT FROM '{names[0]}')"


def _ask(query: str) -> tuple[Any, ...]:
    with duckdb.connect() as connection:
        connection.execute("SET enable_progress_bar = false")
        return connection.execute(query).fetchall()[0]


_ask_once = functools.cache(_ask)
