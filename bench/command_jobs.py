"""The jobs on which the commands are timed."""

import dataclasses
from pathlib import Path
from typing import Literal


@dataclasses.dataclass(frozen=True)
class Job:
    kind: Literal["sort", "hash", "by-value", "aggregate"]
    keys: tuple[str, ...]
    numeric: bool = False
    partitions: int = 0
    summed: str = ""

    @property
    def command(self) -> str:
        return "partition" if self.kind in {"hash", "by-value"} else self.kind

    def arguments(self) -> list[str]:
        more = {
            "hash": ["-n", str(self.partitions)],
            "by-value": ["--by-value"],
            "aggregate": ["--count", "--sum", self.summed],
        }
        return [self.command, "-k", ",".join(self.keys), *more.get(self.kind, [])]

    def __str__(self) -> str:
        return " ".join(self.arguments()).partition(" --count")[0]


LINEITEM_JOBS = [
    Job("sort", ("l_partkey",), numeric=True),
    Job("sort", ("l_shipdate", "l_shipmode")),
    Job("hash", ("l_orderkey",), partitions=200),
    Job("by-value", ("l_shipmode",)),
    Job("aggregate", ("l_returnflag", "l_linestatus"), summed="l_extendedprice"),
    Job("aggregate", ("l_partkey",), numeric=True, summed="l_extendedprice"),
    Job("aggregate", ("l_orderkey",), numeric=True, summed="l_extendedprice"),
]
ORDERS_JOBS = [
    Job("sort", ("o_clerk",)),
    Job("hash", ("o_custkey",), partitions=2000),
    Job("aggregate", ("o_comment",), summed="o_totalprice"),
]
FLIGHTS_JOBS = [
    Job("sort", ("tailnum",)),
    Job("by-value", ("dest",)),
    Job("aggregate", ("origin", "dest"), summed="distance"),
]
SMALL_JOBS = [LINEITEM_JOBS[0], LINEITEM_JOBS[3], LINEITEM_JOBS[4]]


def column_names(table: Path) -> list[str]:
    with table.open() as file:
        return file.readline().rstrip().split(",")
