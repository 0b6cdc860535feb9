"""Runs `faro serve` on loopback, and writes map outputs for it. Benchmarks and tests share it."""

import itertools
import os
import signal
import socket
import struct
import subprocess
import urllib.request
from collections.abc import Sequence
from pathlib import Path
from typing import Self

from scripts import locations

HARNESS = Path(__file__).with_name("service_harness")
"""Java that drives Spark's own client and service."""


def free_ports(count: int) -> list[int]:
    sockets = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
    ports = [s.getsockname()[1] for s in sockets]
    for s in sockets:
        s.close()
    return ports


def block_path(directories: Sequence[Path], name: str, subdirectories: int = 64) -> Path:
    """Return where Spark keeps the file called `name`, having made its folder."""
    java_hash = 0
    for unit in name:
        java_hash = (31 * java_hash + ord(unit)) % 2**32
    number = min(java_hash, 2**32 - java_hash) % 2**31
    rest, root = divmod(number, len(directories))
    path = directories[root] / f"{rest % subdirectories:02x}" / name
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def write_index(directories: Sequence[Path], stem: str, sizes: Sequence[int]) -> None:
    offsets = struct.pack(f">{len(sizes) + 1}q", 0, *itertools.accumulate(sizes))
    block_path(directories, f"{stem}.index").write_bytes(offsets)


def write_map_output(
    directories: Sequence[Path], shuffle: int, map_id: int, partitions: Sequence[bytes]
) -> None:
    stem = f"shuffle_{shuffle}_{map_id}_0"
    write_index(directories, stem, [len(partition) for partition in partitions])
    data = block_path(directories, f"{stem}.data")
    data.unlink(missing_ok=True)
    if any(partitions):
        data.write_bytes(b"".join(partitions))


def resident_mib(pid: int) -> float:
    pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
    return pages * os.sysconf("SC_PAGESIZE") / 2**20


class Service:
    """A service whose directories are in `folder`. It keeps its ports when started again."""

    def __init__(
        self,
        folder: Path,
        *options: str | Path,
        secret: str | None = None,
        ports: Sequence[int] = (),
        launcher: Sequence[str | Path] = (),
    ) -> None:
        self.root = folder / "local"
        self.log = folder / "service.log"
        self.secret = secret
        self.port, self.metrics_port = ports or free_ports(2)
        self.address = f"127.0.0.1:{self.port}"
        self.command: list[str | Path] = [*launcher, locations.FARO, "serve", f"--port={self.port}"]
        self.command += [f"--metrics-port={self.metrics_port}", f"--local-dir={self.root}"]
        self.command += [f"--state-dir={folder / 'state'}", *options]
        self.command += [] if secret else ["--no-auth"]
        folder.mkdir(parents=True, exist_ok=True)
        self.start()

    def start(self) -> None:
        environment = os.environ | {"FARO_SECRET": self.secret or ""}
        with self.log.open("a") as log:
            self.process = subprocess.Popen(
                self.command, stdout=subprocess.PIPE, stderr=log, env=environment, text=True
            )
        assert self.process.stdout is not None
        with self.process.stdout as output:
            if output.readline() != f"Listening on {self.address}\n":
                self.process.wait()
                raise RuntimeError(f"the service did not start: {self.log.read_text()}")

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    def stop(self) -> None:
        if self.process.poll() is None:
            self.process.terminate()
            self.process.wait()
        if self.process.returncode not in {0, -signal.SIGKILL}:
            raise RuntimeError(f"the service failed: {self.log.read_text()[-4000:]}")

    def page(self, path: str) -> str:
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with opener.open(f"http://127.0.0.1:{self.metrics_port}{path}", timeout=60) as response:
            return str(response.read().decode())

    def metric(self, name: str) -> int:
        lines = (line.split() for line in self.page("/metrics").splitlines())
        return next(int(words[1]) for words in lines if words[0] == f"faro_{name}")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()
