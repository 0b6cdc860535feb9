"""The commands agree with a simple model, whatever the budget, threads, kernels and source."""

import csv
import dataclasses
import datetime
import gzip
import io
import itertools
import os
import urllib.parse
from compression import zstd
from fractions import Fraction

import commands_model as model
from hypothesis import given, settings
from hypothesis import strategies as st

HEADER = ["id", "text", "num", "date"]
TYPES = {1: "text", 2: "num", 3: "date"}

texts = st.one_of(
    st.sampled_from(["", "a", "A", "a ", "é", "007", "7", '5" disk', "x\n1,a,2,\n2,b,3,\ny"]),
    st.text('ab,;|\t"\n\r \0é/%', max_size=8),
    st.text('ab"', min_size=60, max_size=70),
)
numbers = st.one_of(
    st.sampled_from(["", "7", "007", "7.0", "+7", "0", "-0", "0.00", "1e2", "100", ".5", "5."]),
    st.integers(-(2**70), 2**70).map(str),
    st.from_regex(r"-?[0-9]{1,45}\.[0-9]{1,45}", fullmatch=True),
    st.from_regex(r"-?[0-9]{1,9}(\.[0-9]{1,10})?", fullmatch=True),
    st.from_regex(r"-?[0-9]\.[0-9]{1,17}e-?[0-9]{1,2}", fullmatch=True),
)
dates = st.one_of(
    st.sampled_from(["", "2024-02-29", "2024-02-29 00:00", "2024-02-29T00:00:00.5"]),
    st.dates().map(datetime.date.isoformat),
    st.datetimes().map(datetime.datetime.isoformat),
)


@dataclasses.dataclass
class Job:
    header: bytes
    rows: list[model.Row]
    delimiter: str
    files: dict[str, bytes]
    options: list[str]
    kernels: str

    def run(self, shell, line):
        for name, content in self.files.items():
            shell.write(name, content)
        names = [name.replace("stdin", "-") for name in self.files]
        environment = os.environ | {"FARO_KERNELS": self.kernels}
        stdin = self.files.get("stdin", b"")
        return shell.run(line, *names, *self.options, stdin=stdin, env=environment).stdout

    def table(self, rows):
        return self.header + b"".join(row.raw for row in rows)


def field(cell, delimiter, quote):
    if quote or cell.startswith('"') or set(cell) & {delimiter, "\n", "\r"}:
        return '"' + cell.replace('"', '""') + '"'
    return cell


@st.composite
def jobs(draw):
    delimiter = draw(st.sampled_from(",;\t|"))
    line_end = draw(st.sampled_from(["\n", "\r\n"]))
    header = (delimiter.join(HEADER) + line_end).encode()
    pools = [draw(st.lists(kind, min_size=1, max_size=12)) for kind in (texts, numbers, dates)]
    random = draw(st.randoms(use_true_random=True))
    rows = []
    for number in range(random.choice([0, 1, 5, 30, 30, 120])):
        cells = [str(number), *map(random.choice, pools)]
        fields = (field(cell, delimiter, random.random() < 0.2) for cell in cells)
        rows.append(model.Row(cells, (delimiter.join(fields) + line_end).encode()))

    names = random.choice([["a.csv"], ["a.csv"], ["stdin"], ["a.gz", "b.csv", "c.zst", "d.csv"]])
    cuts = [0, *sorted(random.randint(0, len(rows)) for _ in names[1:]), len(rows)]
    files = {}
    for name, (start, end) in zip(names, itertools.pairwise(cuts), strict=True):
        blanks = [b""] * 9 + [line_end.encode()]
        content = header + b"".join(random.choice(blanks) + row.raw for row in rows[start:end])
        if random.random() < 0.3 and end > start:
            content = content.removesuffix(line_end.encode())
        files[name] = {"gz": gzip.compress, "zst": zstd.compress}.get(name[2:], bytes)(content)

    options = [
        f"--threads={random.randint(1, 8)}",
        f"--memory={random.choice(['1M', '16M', '256M'])}",
        f"--compress={random.choice(['auto', 'always'])}",
        f"--test-spill-rows={random.choice([0, 0, 1, 2, 7])}",
        f"--test-stretch-size={random.choice([0, 100, 700, 2**20])}",
        "--decimal=point",
    ]
    kernels = random.choice(["baseline", "avx2", "avx512"])
    return Job(header, rows, delimiter, files, options, kernels)


keys = st.lists(
    st.tuples(st.sampled_from([1, 2, 3]), st.booleans(), st.booleans()),
    min_size=1,
    max_size=3,
    unique_by=lambda key: key[0],
)
"""Each is (column, whether its type is stated, descending). Text always has its type stated."""


def key_option(chosen):
    specs = (
        HEADER[column] + f":{TYPES[column]}" * (stated or column == 1) + ":desc" * descending
        for column, stated, descending in chosen
    )
    return "--key " + ",".join(specs)


def ordering(chosen):
    return [(column, TYPES[column], descending) for column, _, descending in chosen]


def equality(chosen):
    return [(column, TYPES[column] if stated else "text") for column, stated, _ in chosen]


@settings(max_examples=150)
@given(jobs(), keys, st.booleans())
def test_sort(new_shell, job, chosen, unique):
    rows = job.rows
    if unique:
        rows = [group[0] for group in model.group_rows(rows, equality(chosen))]
    output = job.run(new_shell(), f"sort {key_option(chosen)}" + " --unique" * unique)
    assert output == job.table(model.sort_rows(rows, ordering(chosen)))


@settings(max_examples=150)
@given(jobs(), keys)
def test_aggregate(new_shell, job, chosen):
    measures = "--count --sum num --min num --max num --min text:text --max date --mean num"
    line = f"aggregate {key_option(chosen)} {measures}"
    output = job.run(new_shell(), line)
    assert output == dataclasses.replace(job, options=["--decimal=point"]).run(new_shell(), line)

    expected, means = [], {}
    for group in model.group_rows(job.rows, equality(chosen)):
        _, words, amounts, days = (
            list(filter(None, cells)) for cells in zip(*(row.cells for row in group), strict=True)
        )
        key = [group[0].cells[column] for column, _, _ in chosen]
        expected.append(
            [
                *key,
                str(len(group)),
                model.exact_sum(amounts) if amounts else "",
                min(amounts, key=Fraction, default=""),
                max(amounts, key=Fraction, default=""),
                min(words, key=str.encode, default=""),
                max(days, key=model.READERS["date"], default=""),
            ]
        )
        means[tuple(key)] = sum(map(Fraction, amounts)) / len(amounts) if amounts else None
    _, *rows = csv.reader(io.StringIO(output.decode(), newline=""), delimiter=job.delimiter)
    assert sorted(row[:-1] for row in rows) == sorted(expected)
    for row in rows:
        mean = means[tuple(row[: len(chosen)])]
        assert (
            row[-1] == "" if mean is None else abs(Fraction(row[-1]) - mean) <= abs(mean) / 10**16
        )


@settings(max_examples=80)
@given(jobs(), keys, st.sampled_from([1, 2, 7, 40]))
def test_partition_by_hash(new_shell, job, chosen, partitions):
    shell = new_shell()
    columns = [column for column, _, _ in chosen]
    job.run(shell, f"partition -k {','.join(str(i + 1) for i in columns)} -n {partitions} -o out")
    parts = [[] for _ in range(partitions)]
    for row in job.rows:
        parts[model.spark_partition([row.cells[i] for i in columns], partitions)].append(row)
    expected = {f"part-{i:05}.csv": job.table(rows) for i, rows in enumerate(parts)}
    assert shell.files("out") == expected


@settings(max_examples=80)
@given(jobs(), keys)
def test_partition_by_value(new_shell, job, chosen):
    shell = new_shell()
    job.run(shell, f"partition {key_option(chosen)} --by-value -o out")
    found = {
        tuple(urllib.parse.unquote(name) for name in path.split("/")): content
        for path, content in shell.files("out").items()
    }
    expected = {}
    for group in model.group_rows(job.rows, equality(chosen)):
        cells = group[0].cells
        names = (f"{HEADER[i]}={cells[i] or '__HIVE_DEFAULT_PARTITION__'}" for i, _, _ in chosen)
        expected[*names, "part-00000.csv"] = job.table(group)
    assert found == expected


@settings(max_examples=80)
@given(jobs(), keys, st.sampled_from([1, 3, 40]))
def test_partition_by_range(new_shell, job, chosen, partitions):
    shell = new_shell()
    job.run(shell, f"partition {key_option(chosen)} --range -n {partitions} -o out")
    parts = list(shell.files("out").values())
    assert len(parts) == partitions
    left = model.sort_rows(job.rows, ordering(chosen))
    for part in parts:
        rows = []
        while len(job.table(rows)) < len(part):
            rows.append(left.pop(0))
        assert part == job.table(sorted(rows, key=lambda row: int(row.cells[0])))
    assert left == []
