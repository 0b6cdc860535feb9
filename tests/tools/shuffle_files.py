"""Writes Spark's shuffle files without Faro, and runs the offline tools."""

import itertools
import json
import struct
import subprocess
import uuid
import zlib
from compression import zstd
from typing import NamedTuple


def run(faro, *arguments, code=0, launcher=()):
    command = [*launcher, faro, *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, check=False)
    assert result.returncode == code, (result.stdout, result.stderr)
    return result


def report(faro, *arguments, code=0):
    return json.loads(run(faro, *arguments, "--json", code=code).stdout.decode())


def new_blockmgr(root, scratch=False):
    name = str(uuid.uuid4())
    directory = root / f"blockmgr-{name[:14]}{8 if scratch else 4}{name[15:]}"
    directory.mkdir(parents=True)
    return directory


def place(directories, name):
    """Return the path that Spark gives `name`, with its directory made."""
    signed = 0
    for character in name:
        signed = (31 * signed + ord(character) + 2**31) % 2**32 - 2**31
    quotient, root = divmod(abs(signed), len(directories))
    path = directories[root] / f"{quotient % 64:02x}" / name
    path.parent.mkdir(exist_ok=True)
    return path


def with_lengths(records):
    return b"".join(struct.pack(">i", len(record)) + record for record in records)


class MapFiles(NamedTuple):
    data: object
    index: object
    checksum: object
    offsets: list


def write_map(directories, shuffle, map_id, streams, compress=True):
    """Write a map output whose partitions decode to `streams`."""
    blocks = [zstd.compress(stream) if stream and compress else stream for stream in streams]
    offsets = [0, *itertools.accumulate(map(len, blocks))]
    endings = ("data", "index", "checksum.CRC32")
    paths = [place(directories, f"shuffle_{shuffle}_{map_id}_0.{ending}") for ending in endings]
    files = MapFiles(*paths, offsets)
    if offsets[-1]:
        files.data.write_bytes(b"".join(blocks))
    files.checksum.write_bytes(struct.pack(f">{len(blocks)}q", *map(zlib.crc32, blocks)))
    files.index.write_bytes(struct.pack(f">{len(offsets)}q", *offsets))
    return files


def sample_streams(tag="row", partitions=6):
    """Return streams of records, of which the second is empty."""
    return [
        with_lengths(f"{tag} {p} {i}".encode() for i in range(0 if p == 1 else 5 + p))
        for p in range(partitions)
    ]


def flip_byte(path, offset):
    content = bytearray(path.read_bytes())
    content[offset] ^= 0x10
    path.write_bytes(content)


def uncommitted(path):
    return path.with_name(f"{path.name}.{uuid.uuid4()}")
