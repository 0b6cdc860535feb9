"""The commands agree with DuckDB and Spark on real tables, and other engines read their output."""

import csv
import io
import itertools
import json

import duckdb
import polars
import pytest

from bench import data, spark_driver
from bench.commands import flights

AWKWARD_KEYS = [
    *["a", "A", "a ", " a", "a.", "007", "7", "\u00e9", "e\u0301", "\u4e2d", "", ".", "..", "../x"],
    *["/", "a/b", "a%2Fb", "a=b", "%", "*", "?", "[a]", "{a,b}", "a\\b", "a+b", 'say "a"', "a\nb"],
    *["NULL", "null", "__HIVE_DEFAULT_PARTITION__", "_a", "#a"],
]


def ask(query):
    with duckdb.connect() as connection:
        return connection.execute(query).fetchall()


@pytest.fixture(scope="module")
def lineitem():
    return data.tpch_table("lineitem", 0.02, "csv")


@pytest.mark.parametrize("memory", ["4M", "256M"])
@pytest.mark.parametrize(
    ("table", "keys", "order"),
    [
        ("lineitem", "l_extendedprice:desc", "l_extendedprice DESC"),
        ("lineitem", "l_shipdate,l_comment", "l_shipdate, l_comment"),
        ("lineitem", "l_returnflag", "l_returnflag"),
        ("flights", "dep_delay:desc,tailnum", "dep_delay DESC NULLS LAST, tailnum NULLS LAST"),
        ("flights", "time_hour:desc", "time_hour DESC"),
    ],
)
def test_sort_as_duckdb(shell, lineitem, table, keys, order, memory):
    path = lineitem if table == "lineitem" else flights()
    header, *lines = path.read_bytes().splitlines(keepends=True)
    numbered = f"SELECT *, row_number() OVER () - 1 AS n FROM read_csv('{path}', nullstr = 'NA')"
    expected = [lines[n] for (n,) in ask(f"SELECT n FROM ({numbered}) ORDER BY {order}, n")]
    output = shell.run(f"sort -k {keys} --null NA -j3 -m {memory}", path).stdout
    assert output.splitlines(keepends=True) == [header, *expected]


@pytest.mark.parametrize("memory", ["4M", "256M"])
@pytest.mark.parametrize(
    ("table", "keys", "number", "other"),
    [
        ("lineitem", "l_returnflag,l_linestatus", "l_extendedprice", "l_shipdate"),
        ("lineitem", "l_orderkey,l_partkey", "l_discount", "l_comment"),
        ("flights", "tailnum", "arr_delay", "dest"),
    ],
)
def test_aggregate_as_duckdb(shell, lineitem, table, keys, number, other, memory):
    path = lineitem if table == "lineitem" else flights()
    measures = f"--count --sum {number} --min {number} --max {other} --mean {number}"
    shell.run(f"aggregate -k {keys} {measures} --null NA -j3 -m {memory} -o out.csv", path)
    ours = f"""
        SELECT {keys}, count::BIGINT, sum_{number}::DECIMAL(38, 2), min_{number}::DECIMAL(18, 2),
            max_{other}, mean_{number}::DOUBLE
        FROM read_csv('{shell.folder}/out.csv', all_varchar = true) ORDER BY ALL"""
    value = f"{number}::DECIMAL(18, 2)"
    theirs = f"""
        SELECT {keys}, count(*), sum({value}), min({value}), max({other}), avg({value})
        FROM read_csv('{path}', all_varchar = true, nullstr = 'NA') GROUP BY ALL ORDER BY ALL"""
    for found, expected in zip(ask(ours), ask(theirs), strict=True):
        assert found[:-1] == expected[:-1]
        assert found[-1] == expected[-1] or abs(found[-1] / expected[-1] - 1) < 1e-14


@pytest.fixture
def by_value(shell):
    """A table in Hive's layout, and the key of each id. The key column is named `k`."""
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([("id", "k"), *enumerate(AWKWARD_KEYS)])
    shell.run("partition -k k --by-value -o out", stdin=text.getvalue())
    assert [path.name for path in shell.folder.iterdir()] == ["out"]
    assert len(shell.files("out")) == len(AWKWARD_KEYS)
    return shell.folder / "out", {str(i): key or None for i, key in enumerate(AWKWARD_KEYS)}


def test_duckdb_reads_the_values_from_the_directories(by_value):
    folder, expected = by_value
    options = "hive_partitioning = true, hive_types = {k: VARCHAR}, names = [id, cell]"
    rows = ask(f"SELECT id::VARCHAR, k FROM read_csv('{folder}/*/*.csv', {options})")
    assert dict(rows) == expected


def test_polars_reads_the_parts(by_value):
    folder, expected = by_value
    assert (
        dict(polars.scan_csv(folder / "*/*.csv", infer_schema=False).collect().rows()) == expected
    )


@pytest.fixture(scope="session")
def stock_spark(spark_version, tmp_path_factory):
    folder = tmp_path_factory.mktemp("spark")
    with spark_driver.Driver(spark_version, folder, [], spark_driver.QUICK_START, "1g") as driver:
        yield driver.start({"spark.master": "local[1]", "spark.shuffle.manager": "sort"})


def spark_csv(spark, **options):
    return spark.read().options({"header": "true", "multiLine": "true", "escape": '"'} | options)


def collect(frame):
    return [json.loads(row) for row in frame.toJSON().collectAsList()]


def test_spark_reads_the_values_from_the_directories(by_value, stock_spark):
    folder, expected = by_value
    frame = spark_csv(stock_spark).schema("id STRING, cell STRING").csv(str(folder))
    assert {row["id"]: row.get("k") for row in collect(frame)} == expected


@pytest.mark.parametrize("null", [None, "NA"])
def test_rows_go_where_spark_puts_them(shell, stock_spark, null):
    fields = ["", '""', "a", '"a"', " a", "a ", " ", "NA", '"NA"', "007", '5" disk', '"a,""b""\nc"']
    fields += ['"Big" Al', "\u00e9\u4e2d", "seventeen letters", "x" * 99]
    rows = (f"{i},{a},{b}\n" for i, (a, b) in enumerate(itertools.product(fields, repeat=2)))
    path = shell.write("in.csv", "id,a,b\n" + "".join(rows))
    shell.run("partition in.csv -k b,a -n 37 -o out", *([f"--null={null}"] if null else []))
    found = {
        row[0]: number
        for number, part in enumerate(shell.files("out").values())
        for row in list(csv.reader(io.StringIO(part.decode())))[1:]
    }
    options = {"nullValue": null} if null else {}
    spark_csv(stock_spark, **options).csv(str(path)).createOrReplaceTempView("input")
    placed = "SELECT /*+ REPARTITION(37, b, a) */ * FROM input"
    rows = collect(stock_spark.sql(f"SELECT *, spark_partition_id() AS part FROM ({placed})"))
    assert len(rows) == len(found) == len(fields) ** 2
    assert [row for row in rows if found[row["id"]] != row["part"]] == []
