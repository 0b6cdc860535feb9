"""Files as people save them give the clean file's result, or a message that names the cause."""

import csv
import gzip
import io
import os
import random
import re
from compression import zstd

import pytest

CLEAN = "id,name,amount\n1,Ann,10.5\n2,Bob,-3\n3,Ann,2.25\n"
SUMS = "name,sum_amount\nAnn,12.75\nBob,-3\n"
SUM = "aggregate in.csv --key name --sum amount"
LARGE = ["--test-stretch-size=1K", "--threads=3"]


@pytest.mark.parametrize(
    "content",
    [
        "\ufeff" + CLEAN,
        CLEAN.rstrip(),
        "\n \n" + CLEAN.replace("\n2", "\n\n  \n,,\n2") + "\n\n",
        "\n" * 300 + CLEAN,
        CLEAN.replace(",", ", "),
        CLEAN.replace(",", ", ").replace("Ann", '"Ann"'),
        CLEAN.replace("10.5", " 10.5 ").replace("-3", "\u22123").replace("2.25", "225e-2"),
        CLEAN.replace("name,", "name ,"),
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace("1,", '5" disk,', 1).replace("2,", '"Big" Al,', 1),
        "".join('"' + line.replace(",", '","') + '"\n' for line in CLEAN.splitlines()),
    ],
)
def test_harmless_differences(shell, content):
    shell.write("in.csv", content)
    assert shell.output(SUM) == SUMS


@pytest.mark.parametrize("delimiter", ",;\t|")
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_output_keeps_the_delimiter_and_line_end(shell, delimiter, line_end):
    def saved(text):
        return text.replace(",", delimiter).replace("\n", line_end)

    shell.write("in.csv", saved(CLEAN).rstrip())
    assert shell.output(SUM) == saved(SUMS)
    assert shell.output("sort in.csv -k amount") == saved(
        "id,name,amount\n2,Bob,-3\n3,Ann,2.25\n1,Ann,10.5\n"
    )


@pytest.mark.parametrize("columns", ["--key name --sum amount", "--key 2 --sum 3"])
@pytest.mark.parametrize(
    ("title", "lines"),
    [
        ("Sales\n", 1),
        ("Sales, 2024\n\n", 1),
        ("Sales,,\n,,\n", 1),
        ("sep=,\n", 1),
        ('"Sales; by name"\nExported,2024-01-31\n\n', 2),
    ],
)
def test_titles_are_skipped_and_reported(shell, columns, title, lines):
    shell.write("in.csv", title + CLEAN)
    result = shell.run(f"aggregate in.csv {columns}")
    assert result.stdout.decode() == SUMS
    assert f"in.csv: skipped {lines} title line" in result.stderr.decode()


def test_no_title_is_skipped_without_a_header(shell):
    shell.write("in.csv", "Sales\n1,Ann\n2,Bob\n")
    assert "in.csv, line 1: the row has 1 field" in shell.error("sort in.csv -k 1 --no-header")


@pytest.mark.parametrize("key", ["a", "1"])
def test_a_short_header_is_not_taken_for_a_title(shell, key):
    shell.write("in.csv", "a,b\n1,x,5\n2,y,6\n3,z,7\n")
    assert "line 2: the row has 3 fields" in shell.error(f"sort in.csv -k {key}")


def test_a_cell_is_not_taken_for_a_header(shell):
    shell.write("in.csv", CLEAN)
    assert "which has 'id', 'name', 'amount'" in shell.error("sort in.csv -k Bob", code=2)


@pytest.mark.parametrize(
    ("values", "total"),
    [
        (["10,5", "-3", "2,25"], "9,75"),
        (["1.234,5", "1.000", "0,125"], "2234,625"),
        (["1\u00a0234,5", "1"], "1235,5"),
        (["1,234.5", "1,000"], "2234.5"),
        (["1.234", "0.500"], "1.734"),
        (["1,234"] * 3000 + ["0,5"], "3702,500"),
    ],
)
def test_decimal_marks(shell, values, total):
    shell.write("in.csv", "k;v\n" + "".join(f"a;{value}\n" for value in values))
    assert shell.output("aggregate in.csv -k k --sum v") == f"k;sum_v\na;{total}\n"


def test_one_column_of_decimal_commas(shell):
    assert shell.output("sort -k v", stdin="v\n10,5\n9,25\n") == "v\n9,25\n10,5\n"


def test_a_number_that_reads_both_ways_needs_its_mark(shell):
    shell.write("in.csv", "k;v\na;7\na;1,234\n")
    line = "aggregate in.csv -k k --sum v"
    assert "line 3: '1,234' in column 'v' is ambiguous" in shell.error(line)
    assert shell.output(line, "--decimal=comma").endswith("a;8,234\n")
    assert shell.output(line, "--decimal=point").endswith("a;1241\n")
    shell.write("in.csv", "k;v\na;1.234\na;2.500\n")
    assert "line 2: '1.234' in column 'v' is ambiguous" in shell.error(line)
    shell.write("in.csv", "k;v;w\na;1.234;0.5\na;2.500;1\n")
    assert shell.output(line).endswith("a;3.734\n")


@pytest.mark.parametrize(
    "ordered",
    [
        ["31/12/2023", "02/01/2024", "01/02/2024"],
        ["12/31/2023", "1/2/2024", "2/1/2024"],
        ["31.12.99", "02.01.24", "01.02.24"],
        ["31 Dec 2023", "2-Jan-24", '"February 1, 2024"'],
        ["1/31/2024 12:05 AM", "1/31/2024 9:00 AM", "1/31/2024 12:05 PM", "1/31/2024 1:00 PM"],
        ["2024-01-01T00:30+01:00", "2023-12-31T23:45:00Z", "2023-12-31 19:00:00.5 -0500"],
        ["02/01/2024"] * 3000 + ["01/02/2024", "13/02/2024"],
    ],
)
def test_dates(shell, ordered):
    shell.write(
        "in.csv", "day,n\n" + "".join(f"{day},0\n" for day in ordered[-2::-1] + ordered[-1:])
    )
    assert shell.output("sort in.csv -k day") == "day,n\n" + "".join(f"{d},0\n" for d in ordered)


def test_dates_that_read_both_ways_need_their_order(shell):
    shell.write("in.csv", "day\n01/02/2024\n02/01/2024\n")
    message = shell.error("sort in.csv -k day --rejects bad.csv")
    assert "in.csv, line 2: '01/02/2024'" in message
    assert "--date-order" in message
    assert shell.output("sort in.csv -k day --date-order day-first").startswith("day\n02/01")


def test_a_value_that_does_not_fit_the_inferred_type(shell):
    shell.write("in.csv", "n\n" + "10\n9\n" * 5000 + "ten\n")
    message = shell.error("sort in.csv -k n", *LARGE)
    assert "in.csv, line 10002: 'ten' in column 'n' is not a number" in message
    assert "'n:text'" in message


def test_a_missing_marker_does_not_turn_numbers_into_text(shell):
    shell.write("in.csv", "n\nNA\n10\nNA\n9\n")
    assert "--null" in shell.error("sort in.csv -k n")
    assert shell.output("sort in.csv -k n --null NA") == "n\n9\n10\nNA\nNA\n"


@pytest.mark.parametrize("form", ["${}", "-\u20ac{}", "{} \u20ac", "{}%", "{} kg", "({})", "{}-"])
def test_numbers_with_units_are_not_sorted_as_text_unless_asked(shell, form):
    nine, ten = form.format(9), form.format(10)
    shell.write("in.csv", f"n\n{nine}\n{ten}\n")
    assert "line 2" in shell.error("sort in.csv -k n")
    assert shell.output("sort in.csv -k n:text") == f"n\n{ten}\n{nine}\n"


@pytest.mark.parametrize("source", ["in.csv", "-"])
def test_a_column_that_starts_empty_still_gets_its_type(shell, source):
    content = "id,n\n" + "0,\n" * 50_000 + "1,10\n2,9\n"
    shell.write("in.csv", content)
    assert shell.output(f"sort {source} -k n", stdin=content).startswith("id,n\n2,9\n1,10\n0,\n")


@pytest.mark.parametrize("options", [[], LARGE])
@pytest.mark.parametrize(
    ("rest", "cause"),
    [
        ('4,"Cy,1\n5,Di,2\n', "line 3002: unclosed quote"),
        ('4,"Cy,1\n5,"Di",2\n', "line 3002: unclosed quote"),
        ("4,Cy\n5\n", "line 3002: the row has 2 fields, but the table has 3"),
        ("4,Cy,lots\n", "line 3002: 'lots' in column 'amount' is not a number"),
        ("4,Cy,1e5000\n", "line 3002: '1e5000' in column 'amount' is not a number"),
    ],
)
def test_a_broken_row_is_named(shell, rest, cause, options):
    shell.write("in.csv", "id,name,amount\n" + '1,"A\nn\nn",2\n' * 1000 + rest)
    assert f"in.csv, {cause}" in shell.error(SUM, "--output=out.csv", *options)
    assert not (shell.folder / "out.csv").exists()


def test_an_unclosed_quote_is_refused_at_the_row_limit(shell):
    shell.write("in.csv", CLEAN + '4,"Cy,1\n' + "5,Di,2\n" * 1_000_000)
    assert "line 5: unclosed quote" in shell.error(SUM, "--max-row-size=1M")


def test_rows_larger_than_the_budget_pass(shell):
    rows = [f'{key},"{"x,\n" * 1_500_000}"\n' for key in "cab"]
    shell.write("in.csv", "k,v\n" + "".join(rows))
    assert shell.output("sort in.csv -k k --memory 1M") == "k,v\n" + "".join(sorted(rows))
    assert "line 2: " in shell.error("sort in.csv -k k --max-row-size 4M")


def test_a_very_wide_table(shell):
    header, low, high = (",".join(f"{c}{i}" for i in range(40_000)) + "\n" for c in "cab")
    shell.write("in.csv", header + high + low)
    assert shell.output("sort in.csv in.csv -k c39999") == header + 2 * low + 2 * high


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (CLEAN.encode("utf-16"), "UTF-16"),
        (CLEAN.encode("utf-16-le"), "UTF-16"),
        (CLEAN.encode("utf-16-be"), "UTF-16"),
        (gzip.compress(CLEAN.encode()), ".gz"),
        (b"", "in.csv is empty"),
        (b'"id,name\n1,Ann\n', "line 1: unclosed quote"),
    ],
)
def test_what_is_not_a_table_is_named(shell, content, cause):
    shell.write("in.csv", content)
    assert cause in shell.error(SUM)


@pytest.mark.parametrize(("name", "pack"), [("in.gz", gzip.compress), ("in.ZST", zstd.compress)])
def test_compressed_input_must_be_whole(shell, name, pack):
    count = 600_000
    packed = pack(b"k,v\n" + b"a,1234567\n" * count) + pack(b"a,1\n")
    shell.write(name, packed)
    assert shell.output(f"aggregate {name} -k k --count -j2") == f"k,count\na,{count + 1}\n"
    for damaged in (packed[:-1], packed[: len(packed) // 2], packed + b"junk"):
        shell.write(name, damaged)
        assert "cannot be decompressed" in shell.error(f"aggregate {name} -k k --count -j2")


def test_many_files(shell):
    shell.write("a.csv", "Sales\nid,name\n2,Bob")
    shell.write("b.csv", "")
    shell.write("c.csv", "\ufeffID,Name\r\n1,Ann")
    assert shell.output("sort b.csv a.csv c.csv - -k id", stdin="id,name\n3,Cy\n") == (
        "id,name\n1,Ann\r\n2,Bob\n3,Cy\n"
    )


@pytest.mark.parametrize(
    ("other", "cause"),
    [
        ("name,id\nAnn,1\n", "column 1 is 'name', not 'id'"),
        ("id,name,age\n1,Ann,3\n", "it has 3 columns, not 2"),
        ("id;name\n1;Ann\n", "it has another delimiter"),
        ("1,Ann\n", "column 1 is '1', not 'id'"),
    ],
)
def test_files_whose_headers_differ(shell, other, cause):
    shell.write("a.csv", "id,name\n2,Bob\n")
    shell.write("b.csv", other)
    message = shell.error("sort a.csv b.csv -k id")
    assert f"b.csv, line 1: the header differs from that of a.csv: {cause}" in message


def test_columns_by_name_in_any_case_or_by_number(shell):
    shell.write("in.csv", "ÄRA,x,X,1\n2,a,d,0\n1,b,c,1\n")
    swapped = "ÄRA,x,X,1\n1,b,c,1\n2,a,d,0\n"
    for key in ("ära", "X", "x:desc", "3", "1:desc"):
        assert shell.output(f"sort in.csv -k {key}") == swapped
    shell.write("in.csv", "ab,AB\n1,2\n")
    assert "ambiguous" in shell.error("sort in.csv -k Ab", code=2)


def test_no_header_and_a_stated_delimiter(shell):
    assert shell.output("sort --no-header -d : -k 2", stdin="a,b:10\nc,d:9\n") == "c,d:9\na,b:10\n"
    assert shell.output("sort --no-header -k 2", stdin="b;1,5\na;1,25\n") == "a;1,25\nb;1,5\n"
    assert shell.output("aggregate --no-header -k 1 --count", stdin="a\na\n") == "a,2\n"
    assert shell.output("sort --no-header -k 1") == ""


@pytest.mark.parametrize("options", [[], LARGE, ["--test-stretch-size=90", "--threads=8"]])
def test_rejects_hold_each_bad_row_with_its_line(shell, options):
    generator = random.Random(1)
    good = ['1,"A\n2,B,3\n2,B,3\n2,B,3\n2,B,3\n2,B,3\nn",1\n', "2,Bob,1\n", "\n"]
    rows = generator.choices([*good, "3,Cy\n", '4,"Di",x\n'], [5, 5, 1, 1, 1], k=400)
    expected, line = [], 2
    for row in rows:
        if row not in good:
            expected.append([str(line), row.rstrip()])
        line += row.count("\n")
    shell.write("in.csv", "id,name,amount\n" + "".join(rows))
    result = shell.run("aggregate in.csv in.csv -k id --sum amount --rejects bad.csv", *options)
    totals = f"id,sum_amount\n1,{2 * rows.count(good[0])}\n2,{2 * rows.count(good[1])}\n"
    assert result.stdout.decode() == totals
    assert f"rejected {2 * len(expected)} rows" in result.stderr.decode()
    rejects = list(csv.DictReader(io.StringIO((shell.folder / "bad.csv").read_text())))
    assert [[reject["line"], reject["row"]] for reject in rejects] == 2 * expected
    assert all(reject["file"] == "in.csv" and reject["reason"] for reject in rejects)


def test_users_text_stays_text_in_messages(shell):
    shell.write("a\n\x1b[2J.csv", b"k,v\na,\x1b]0;x\x07\xff\n")
    message = shell.error("aggregate -k k --sum v", "a\n\x1b[2J.csv")
    assert r"a\x0a\x1b[2J.csv, line 2: '\x1b]0;x\x07\xff'" in message
    assert message.count("\n") == 1


def test_standard_input_is_read_from_where_it_stands(shell):
    with shell.write("in.csv", "junk\n" + CLEAN).open("rb", buffering=0) as file:
        file.seek(len("junk\n"))
        result = shell.run(
            "aggregate -k name --sum amount",
            stdin=None,
            preexec_fn=lambda: os.dup2(file.fileno(), 0),
        )
    assert (result.stdout.decode(), result.stderr) == (SUMS, b"")


@pytest.mark.parametrize("options", [[], LARGE])
def test_neighbouring_rows_are_grouped_only_if_their_keys_are_equal(shell, options):
    runs = "a,1\na,x\na,2\nab,4\nlong key 1,8\nlong key 2,16\nlong key 2,x\nb,x\nb,32\n"
    shell.write("in.csv", "k,v\n" + 100 * runs)
    result = shell.run("aggregate in.csv -k k --count --sum v --rejects bad.csv --stats", *options)
    assert result.stdout.decode().splitlines()[1:] == [
        "a,200,300",
        "ab,100,400",
        "b,100,3200",
        "long key 1,100,800",
        "long key 2,100,1600",
    ]
    assert re.search(r"read +900 rows.*\nrejected +300 rows", result.stderr.decode())
