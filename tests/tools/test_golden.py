"""Files and values that Spark itself produced, read through the command and the shared library."""

import ctypes
import hashlib
import itertools
import json
import struct
from ctypes import byref, c_bool, c_char_p, c_int32, c_int64, c_size_t, c_uint32, c_uint64, c_void_p
from decimal import Decimal
from pathlib import Path

import pytest
from shuffle_files import report, run


class Bytes(ctypes.Structure):
    _fields_ = (("data", c_char_p), ("size", c_size_t))


class DiskOptions(ctypes.Structure):
    _fields_ = (
        ("mode", c_uint32),
        ("roots", ctypes.POINTER(c_char_p)),
        ("root_count", c_size_t),
        ("defaults", ctypes.c_char * 256),
    )


ATTACH = 2
ONE = c_size_t(1)


@pytest.fixture(scope="module")
def library(build_dir):
    library = ctypes.CDLL(build_dir / "libfaro.so")
    library.faro_map_size_encode.restype = ctypes.c_uint8
    library.faro_map_size_decode.restype = c_uint64
    return library


@pytest.fixture(scope="module")
def vectors(shared_dir):
    return json.loads((shared_dir / "golden/vectors.json").read_text())


@pytest.fixture(scope="module")
def cases(shared_dir):
    return json.loads((shared_dir / "golden/manifest.json").read_text())["cases"]


def test_every_partition_of_every_case(faro, shared_dir, cases):
    assert cases
    for case in cases:
        root = shared_dir / "golden" / case["root"]
        for output in case["maps"]:
            prefix = f"shuffle_{case['shuffle_id']}_{output['map_id']}"
            result = report(faro, "cat", root, f"{prefix}_0.data")
            assert result["length_prefixed"]
            for number, partition in enumerate(output["partitions"]):
                raw = run(faro, "cat", root, f"{prefix}_{number}", "--raw").stdout
                assert hashlib.sha256(raw).hexdigest() == partition["raw_sha256"], case["name"]
                rows = [r for r in result["records"] if r["partition"] == number]
                assert len(rows) == partition["rows"]
                assert b"".join(bytes.fromhex(f"{r['bytes']:08x}{r['hex']}") for r in rows) == raw


def test_codec_and_checksum_are_found_from_the_files(faro, shared_dir, cases):
    for case in cases:
        (shuffle,) = report(faro, "inspect", shared_dir / "golden" / case["root"])["shuffles"]
        assert shuffle["format"] == case["codec"]
        assert shuffle["checksum"] == case["checksum_algorithm"]
        by_partition = zip(*(output["partitions"] for output in case["maps"]), strict=True)
        assert shuffle["partition_bytes"] == [sum(p["length"] for p in ps) for ps in by_partition]
    result = report(faro, "verify", shared_dir / "golden")
    assert result["sound_maps"] == sum(len(case["maps"]) for case in cases)


@pytest.mark.parametrize("roots", [1, 3])
def test_block_names(library, vectors, roots):
    disk = c_void_p()
    options = DiskOptions(ATTACH, (c_char_p * 3)(b"0", b"1", b"2"), roots)
    assert library.faro_disk_open(byref(disk), byref(options), None) == 0
    out, block_id = ctypes.create_string_buffer(4096), (c_uint64 * 512)()
    for vector in vectors["block_names"]:
        name, where = vector["name"].encode(), vector[f"roots_{roots}"]
        assert library.faro_disk_find(disk, name, out, None) == 0
        assert Path(out.value.decode()).parts == (
            str(where["root"]),
            where["subdir"],
            name.decode(),
        )
        assert library.faro_block_id_parse(block_id, name, None) == 0
        assert library.faro_block_id_print(out, block_id, None) == 0
        assert out.value == name
    library.faro_disk_close(disk)


def as_bytes(data):
    return Bytes(data, len(data or b""))


def typed_value(column):
    """Return the suffix of the function that hashes this column, and its argument."""
    kind, value = column["type"], column["value"]
    if kind in {"string", "binary"}:
        return "bytes", as_bytes(None if value is None else bytes.fromhex(column["hex"]))
    if kind in {"float", "double"}:
        return kind, c_uint64(int(column.get("bits", "0"), 16))
    if kind.startswith("decimal"):
        precision, scale = map(int, kind[len("decimal(") : -1].split(","))
        numerator, denominator = Decimal(value).as_integer_ratio()
        value = numerator * 10**scale // denominator
        if precision > 18:
            size = max(value, ~value).bit_length() // 8 + 1
            return "bytes", as_bytes(value.to_bytes(size, signed=True))
        return "int64", c_int64(value)
    if kind in {"bigint", "timestamp"}:
        return "int64", c_int64(value or 0)
    return "int32", c_int32(value or 0)


def partition_of(library, hashed):
    partition = c_uint32()
    library.faro_hash_partitions(byref(partition), byref(hashed), ONE, 200)
    return partition.value


def test_sql_hashes(library, vectors):
    for vector in vectors["sql_hash"]:
        hashed = c_int32()
        library.faro_sql_hash_start(byref(hashed), ONE)
        for column in vector["columns"]:
            suffix, value = typed_value(column)
            nulls = [] if suffix == "bytes" else [byref(c_bool(column["value"] is None))]
            library[f"faro_sql_hash_{suffix}"](byref(hashed), byref(value), *nulls, ONE)
        assert hashed.value == vector["hash"], vector
        assert partition_of(library, hashed) == vector["partition_200"]


def test_rdd_hashes(library, vectors):
    for vector in vectors["rdd_hash"]:
        suffix, value = typed_value(vector["key"])
        hashed = value if suffix == "int32" else c_int32()
        if suffix != "int32":
            function = library[f"faro_rdd_hash_{suffix.replace('bytes', 'utf8')}"]
            function(byref(hashed), byref(value), ONE)
        assert hashed.value == (vector["java_hash"] or 0), vector
        assert partition_of(library, hashed) == vector["partition_200"]


def reported(library, sizes):
    array = (c_uint64 * len(sizes))(*sizes)
    library.faro_map_sizes_report(array, array, len(sizes), 2000, c_uint64(100 << 20))
    return list(array)


def test_map_status_sizes(library, vectors, cases):
    def encode(size):
        return library.faro_map_size_encode(c_uint64(size))

    assert list(map(library.faro_map_size_decode, range(256))) == vectors["size_decoded_by_byte"]
    for vector in vectors["sizes"]:
        assert encode(vector["size"]) == vector["byte"]
    for code, limit in enumerate(vectors["size_limit_by_byte"]):
        assert encode(limit) <= code < encode(limit + 1)
    for vector in vectors["map_status"]:
        sizes = vector["first_sizes"] + [0] * (vector["partitions"] - 6)
        assert reported(library, sizes) == vector["reported"] + sizes[6:]
    for output in (output for case in cases for output in case["maps"]):
        sizes = reported(library, [partition["length"] for partition in output["partitions"]])
        assert sizes == [partition["reported_size"] for partition in output["partitions"]]


def test_ranges_are_as_balanced_as_sparks(library, vectors):
    for vector in vectors["range_bounds"]:
        numbers = sorted(i * 7919 % vector["modulus"] for i in range(vector["count"]))
        keys = (Bytes * len(numbers))(*(as_bytes(struct.pack(">q", n)) for n in numbers))
        count, out, ranges = c_size_t(len(keys)), (c_uint32 * len(keys))(), c_void_p()
        arguments = (vector["requested"], c_size_t(1 << 20), None)
        assert library.faro_range_partitioner_open(byref(ranges), *arguments) == 0
        assert library.faro_range_partitioner_sample(ranges, keys, count, None) == 0
        assert library.faro_range_partitioner_seal(ranges, None) == 0
        library.faro_range_partitioner_assign(ranges, out, keys, count)
        library.faro_range_partitioner_close(ranges)

        def largest(partitions):
            return max(len(list(group)) for _, group in itertools.groupby(partitions))

        assert list(out) == sorted(out)
        assert out[-1] < vector["requested"]
        sparks = [sum(bound < number for bound in vector["bounds"]) for number in numbers]
        assert largest(out) <= 1.1 * largest(sparks)
