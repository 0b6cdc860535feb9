"""Runs one job in Faro or in a peer."""

import dataclasses
import functools
import json
import math
import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from bench.command_check import is_right
from bench.command_jobs import Job, column_names
from bench.report import Sample, time_command
from scripts.locations import CACHE, FARO

THREADS = 2
MEMORY_MIB = 256
QSV = shutil.which("qsv") or shutil.which(CACHE / "tools/qsv/bin/qsv")
TIMED_OUT = 124
"""The exit code of `timeout`."""


@dataclasses.dataclass
class Trial:
    """One job on one file, in a scratch folder."""

    job: Job
    input: Path
    folder: Path
    memory_mib: int = MEMORY_MIB
    unbudgeted: set[str] = dataclasses.field(default_factory=set)

    @property
    def output(self) -> Path:
        return self.folder / "output"

    @functools.cached_property
    def faro(self) -> Path:
        """A copy, as installing makes. The linker's own file is slower to load from the cache."""
        return FARO.copy_into(self.folder, preserve_metadata=True)

    def _gnu_sort(self) -> list[str | Path]:
        columns = [column_names(self.input).index(key) + 1 for key in self.job.keys]
        keys = [f"-k{column},{column}{'n' * self.job.numeric}" for column in columns]
        limits = [f"-S{self.memory_mib}M", f"--parallel={THREADS}", f"-T{self.folder}"]
        return ["sort", "--stable", "-t,", *keys, *limits, self.input]

    def _qsv(self, qsv: str) -> list[str | Path] | None:
        keys = ",".join(self.job.keys)
        match self.job.kind:
            case "sort":
                return [qsv, "sort", "-s", keys, *["-N"] * self.job.numeric, self.input]
            case "by-value":
                return [qsv, "partition", keys, self.output, self.input]
            case "aggregate":
                totals = f"count(*) AS n, sum({self.job.summed}) AS total"
                query = f"SELECT {keys}, {totals} FROM _t_1 GROUP BY {keys}"
                return [qsv, "sqlp", "--quiet", self.input, query]
            case _:
                return None

    def command(self, contender: str) -> list[str | Path] | None:
        """Return None if the contender cannot do the job. A single file goes to standard output."""
        match contender:
            case "Faro":
                limits = [f"-m{self.memory_mib}M", f"-j{THREADS}", f"-T{self.folder}"]
                output = [f"-o{self.output}"] * (self.job.command == "partition")
                return [self.faro, *self.job.arguments(), self.input, *limits, *output]
            case "GNU sort":
                return self._gnu_sort() if self.job.kind == "sort" else None
            case "qsv":
                return self._qsv(QSV) if QSV else None
            case _:
                settings = dataclasses.asdict(self.job) | {
                    "input": str(self.input),
                    "output": str(self.output),
                    "temp": str(self.folder / "duckdb"),
                    "memory_mib": 0 if contender in self.unbudgeted else self.memory_mib,
                    "threads": THREADS,
                }
                peers = Path(__file__).with_name("command_peers.py")
                return [sys.executable, peers, contender, json.dumps(settings)]

    def run(self, contender: str, prefix: Sequence[str | Path] = ()) -> Sample:
        shutil.rmtree(self.output, ignore_errors=True)
        self.output.unlink(missing_ok=True)
        threads = dict.fromkeys(["POLARS_MAX_THREADS", "QSV_MAX_JOBS"], str(THREADS))
        environment = os.environ | threads | {"LC_ALL": "C"}
        is_library = contender in {"DuckDB", "Polars"}
        to_output = not is_library and self.job.command != "partition"
        printed = self.output if to_output else self.folder / "printed"
        with printed.open("wb") as stdout:
            sample = time_command([*prefix, *(self.command(contender) or [])], stdout, environment)
        return {"wall_s": float(printed.read_text())} if is_library else sample

    def run_checked(self, contender: str, limit_s: float = math.inf) -> float | None:
        """Run, measuring memory and checking the output. Return the seconds, or None if stopped."""
        # A child's own peak would include what this process held when it started the child.
        measure = ["time", "--quiet", "--format=%M", f"--output={self.folder / contender}"]
        try:
            sample = self.run(contender, [*measure, "timeout", "--foreground", str(limit_s)])
        except subprocess.CalledProcessError as failure:
            if failure.returncode == TIMED_OUT:
                return None
            if contender != "DuckDB" or contender in self.unbudgeted:
                raise
            print(f"DuckDB fails `{self.job}` in the budget, so it has none.", file=sys.stderr)
            self.unbudgeted.add(contender)
            return self.run_checked(contender, limit_s)
        if not is_right(self.job, self.input, self.output):
            raise AssertionError(f"{contender} is wrong for `{self.job}` on {self.input}")
        return sample["wall_s"]

    def peak_mib(self, contender: str) -> float:
        return int((self.folder / contender).read_text()) / 1024
