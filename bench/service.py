"""`faro serve` beside Spark's shuffle service, through Spark's own client; and the block store."""

import contextlib
import dataclasses
import functools
import json
import random
import subprocess
import tempfile
import time
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Self

from bench.faro_service import HARNESS, Service, resident_mib, write_map_output
from bench.report import Cell, Report, Sample, interleave
from bench.spark_driver import Driver, compile_java
from scripts import locations

REDUCERS_AT_ONCE = 4
CONNECTIONS = 1000


@dataclasses.dataclass(frozen=True)
class Shuffle:
    """Each reducer reads one block from every map's file, as real ones do."""

    title: str
    block_bytes: int
    maps: int
    partitions: int
    passes: int

    @property
    def blocks(self) -> int:
        return self.maps * self.partitions * self.passes

    def doubled(self) -> Self:
        return dataclasses.replace(self, passes=2 * self.passes)


SHUFFLES = [
    Shuffle("4 KiB", 4 << 10, maps=200, partitions=100, passes=1),
    Shuffle("64 KiB", 64 << 10, maps=50, partitions=20, passes=4),
    Shuffle("1 MiB", 1 << 20, maps=8, partitions=12, passes=4),
]


@dataclasses.dataclass(frozen=True)
class Server:
    pid: int
    port: int
    start_s: float

    def cpu_s(self) -> float:
        """Read the process's CPU clock, whose id is what clock_getcpuclockid would give."""
        return time.clock_gettime((~self.pid << 3) | 2)


@contextlib.contextmanager
def sparks_service(folder: Path, classes: Path) -> Iterator[Server]:
    """Run Spark's service with the heap that its launcher gives it."""
    command: list[str | Path] = [locations.java_home() / "bin/java", "-Xmx1g", "-cp"]
    command += [f"{classes}:{locations.spark_home()}/jars/*", "faro.service.SparkService"]
    start = time.perf_counter()
    pipe, quiet = subprocess.PIPE, subprocess.DEVNULL
    with subprocess.Popen(
        [*command, folder / "registry"], stdin=pipe, stdout=pipe, stderr=quiet, text=True
    ) as process:
        assert process.stdout is not None
        port = next(int(line) for line in process.stdout if line.strip().isdigit())
        yield Server(process.pid, port, time.perf_counter() - start)


@contextlib.contextmanager
def faros_service(folder: Path) -> Iterator[Server]:
    start = time.perf_counter()
    with Service(folder) as service:
        yield Server(service.process.pid, service.port, time.perf_counter() - start)


def write_shuffle(directories: list[Path], number: int, shuffle: Shuffle) -> int:
    """Write the map outputs, and return the sum of their blocks' CRC-32s."""
    generator = random.Random(number)
    total = 0
    for map_id in range(shuffle.maps):
        blocks = [generator.randbytes(shuffle.block_bytes) for _ in range(shuffle.partitions)]
        write_map_output(directories, number, map_id, blocks)
        total += sum(map(zlib.crc32, blocks))
    return total


def time_fetches(server: Server, client: Any, number: int, shuffle: Shuffle) -> Sample:
    shape = shuffle.maps, shuffle.partitions, shuffle.passes
    cpu_s, start = server.cpu_s(), time.perf_counter()
    fetched = client.reduce(number, *shape, REDUCERS_AT_ONCE, False)
    sample = {"wall_s": time.perf_counter() - start, "cpu_s": server.cpu_s() - cpu_s}
    if fetched != shuffle.blocks * shuffle.block_bytes:
        raise RuntimeError(f"{shuffle.title}: fetched {fetched} bytes")
    return sample


def compare_fetches(
    servers: dict[str, Server], clients: dict[str, Any], directories: list[Path], quick: bool
) -> Iterator[list[Cell]]:
    for number, shuffle in enumerate(SHUFFLES if quick else map(Shuffle.doubled, SHUFFLES)):
        expected = write_shuffle(directories, number, shuffle)
        for name, client in clients.items():
            if client.reduce(number, shuffle.maps, shuffle.partitions, 1, 1, True) != expected:
                raise RuntimeError(f"{name} served wrong bytes")
        contenders = {
            name: functools.partial(time_fetches, server, clients[name], number, shuffle)
            for name, server in servers.items()
        }
        # The warm-up is for Spark's service, whose compiler would otherwise count against it.
        rounds = interleave(contenders, 3 if quick else 7, warmups=4 if quick else 8)
        megabytes = shuffle.blocks * shuffle.block_bytes / 1e6
        yield [
            shuffle.title,
            *(rounds.median(name, "cpu_s") / shuffle.blocks * 1e6 for name in servers),
            rounds.ratio("Spark", "Faro", "cpu_s"),
            *(megabytes / rounds.median(name, "wall_s") for name in servers),
            rounds.ratio("Spark", "Faro", "wall_s"),
        ]


def footprint(name: str, server: Server, client: Any) -> list[Cell]:
    client.crowd(CONNECTIONS, 0, 50)
    row: list[Cell] = [name, server.start_s * 1000, resident_mib(server.pid)]
    client.close()
    return row


def compare_services(report: Report, folder: Path, quick: bool) -> None:
    classes = compile_java(locations.NEWEST_SPARK, sorted(HARNESS.glob("*.java")))
    directories = [folder / "local/blockmgr-1"]
    directories[0].mkdir(parents=True)
    with (
        sparks_service(folder, classes) as sparks,
        faros_service(folder) as faros,
        Driver(locations.NEWEST_SPARK, folder, [classes], memory="1g") as driver,
    ):
        servers = {"Spark": sparks, "Faro": faros}
        fetcher = driver.jvm.faro.service.Fetcher
        clients = {name: fetcher(server.port, None, {}) for name, server in servers.items()}
        for client in clients.values():
            client.register([str(directory) for directory in directories])
        columns = ["Block", "Spark CPU, µs", "Faro CPU, µs", "Less CPU"]
        columns += ["Spark MB/s", "Faro MB/s", "Quicker"]
        rows = compare_fetches(servers, clients, directories, quick)
        report.table("Serving shuffle blocks: the server's CPU for each", columns, rows)
        report.table(
            f"Starting, and memory with {CONNECTIONS:,} connections that have all fetched at once",
            ["Service", "Start, ms", "Resident, MiB"],
            [footprint(name, server, clients[name]) for name, server in servers.items()],
        )


def time_store(folder: Path, who: str, kind: str, block_bytes: int, blocks: int) -> Sample:
    with tempfile.TemporaryDirectory(dir=folder) as directory:
        program = locations.BUILD / "tests/net/store_bench"
        arguments = [who, kind, directory, str(block_bytes), str(blocks)]
        return dict(json.loads(subprocess.check_output([program, *arguments])))


def measure_store(folder: Path, quick: bool) -> Iterator[list[Cell]]:
    for kind, small_blocks in [("memory", 20_000), ("disk", 2000), ("persistent", 200)]:
        for title, size, blocks in [("4 KiB", 4 << 10, small_blocks), ("1 MiB", 1 << 20, 32)]:
            contenders = {
                who: functools.partial(time_store, folder, who, kind, size, blocks)
                for who in ("faro", "floor")
            }
            rounds = interleave(contenders, 3 if quick else 9, warmups=0)
            row: list[Cell] = [kind, title]
            for figure in ("put_wall_s", "get_wall_s"):
                row += [rounds.median(who, figure) / blocks * 1e6 for who in contenders]
                row.append(rounds.ratio("faro", "floor", figure))
            yield row


def main(quick: bool) -> None:
    report = Report("service")
    locations.CACHE.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=locations.CACHE) as scratch:
        compare_services(report, Path(scratch), quick)
        report.table(
            "The block store through its C API, beside a bare copy or file, in µs for each block",
            ["Store", "Block", "Put", "Bare put", "Put / bare", "Get", "Bare get", "Get / bare"],
            measure_store(Path(scratch), quick),
        )
