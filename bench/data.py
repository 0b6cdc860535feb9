"""Tables for benchmarks and tests, generated on first use and kept in $FARO_CACHE/data."""

import fcntl
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Literal

from scripts.locations import CACHE

type Format = Literal["parquet", "csv"]

TPCH_TABLES = ["customer", "lineitem", "nation", "orders", "part", "partsupp", "region", "supplier"]


def cached(name: str, generate: Callable[[Path], object]) -> Path:
    """Return the file or folder `name` in the cache, calling `generate(path)` if it is not there.

    `path` is in a scratch folder and is renamed into place afterwards, so a run that is
    interrupted, or that races with another, never finds half a table.
    """
    target = CACHE / "data" / name
    if target.exists():
        return target
    target.parent.mkdir(parents=True, exist_ok=True)
    with target.with_name(f".{target.name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not target.exists():
            print(f"Generating {target}", file=sys.stderr)
            with tempfile.TemporaryDirectory(dir=target.parent, prefix=".") as scratch:
                path = Path(scratch, target.name)
                generate(path)
                path.rename(target)
    return target


def _tpc_table(benchmark: str, table: str, scale: float, file_format: Format) -> Path:
    def generate(path: Path) -> None:
        tpcgen = Path(sys.executable).with_name("tpcgen-cli")
        options = [f"--scale-factor={scale:g}", f"--tables={table}", f"--output-dir={path.parent}"]
        subprocess.run([tpcgen, benchmark, file_format, "--quiet", *options], check=True)

    return cached(f"{benchmark}-{scale:g}/{table}.{file_format}", generate)


def tpch_table(table: str, scale: float, file_format: Format = "parquet") -> Path:
    """Return the file of one TPC-H table. CSV files have a header."""
    return _tpc_table("tpch", table, scale, file_format)


def tpcds_table(table: str, scale: float, file_format: Format = "parquet") -> Path:
    """Return the file of one TPC-DS table."""
    return _tpc_table("tpcds", table, scale, file_format)


def tpch(scale: float, file_format: Format = "parquet") -> Path:
    """Return a folder that holds all of TPC-H, as <table>.parquet or <table>.csv."""
    files = [tpch_table(table, scale, file_format) for table in TPCH_TABLES]
    return files[0].parent
