"""What the commands should do, written as simply as possible."""

import dataclasses
import datetime
import struct
from decimal import Decimal
from fractions import Fraction

READERS = {"text": str.encode, "num": Fraction, "date": datetime.datetime.fromisoformat}


@dataclasses.dataclass
class Row:
    cells: list[str]
    raw: bytes


def sort_rows(rows, keys):
    """`keys` holds (column, type, descending)."""
    for column, kind, descending in reversed(keys):
        filled = [row for row in rows if row.cells[column]]
        filled.sort(key=lambda row: READERS[kind](row.cells[column]), reverse=descending)
        rows = filled + [row for row in rows if not row.cells[column]]
    return rows


def group_rows(rows, keys):
    """`keys` holds (column, type). The groups are in order of their first rows."""
    groups = {}
    for row in rows:
        key = tuple(READERS[kind](row.cells[i]) if row.cells[i] else None for i, kind in keys)
        groups.setdefault(key, []).append(row)
    return list(groups.values())


def exact_sum(cells):
    """The sum as text, with as many decimals as the longest term has."""
    decimals = max(0, *(-Decimal(cell).as_tuple().exponent for cell in cells))
    total = int(sum(map(Fraction, cells)) * 10**decimals)
    digits = str(abs(total)).rjust(decimals + 1, "0")
    text = f"{digits[:-decimals]}.{digits[-decimals:]}" if decimals else digits
    return f"-{text}" if total < 0 else text


def _rotate(value, bits):
    value &= 0xFFFFFFFF
    return (value << bits | value >> (32 - bits)) & 0xFFFFFFFF


def _murmur3(data, state):
    """Spark's variant, which mixes each trailing byte as a signed word of its own."""
    whole = len(data) // 4
    for word in struct.unpack(f"<{whole}i{len(data) % 4}b", data):
        mixed = _rotate(word * 0xCC9E2D51, 15) * 0x1B873593
        state = _rotate(state ^ mixed, 13) * 5 + 0xE6546B64
    state = (state ^ len(data)) & 0xFFFFFFFF
    for shift, factor in ((16, 0x85EBCA6B), (13, 0xC2B2AE35), (16, 1)):
        state = (state ^ state >> shift) * factor & 0xFFFFFFFF
    return state


def spark_partition(cells, partitions):
    state = 42
    for cell in filter(None, cells):
        state = _murmur3(cell.encode(), state)
    return (state - (state >> 31 << 32)) % partitions
