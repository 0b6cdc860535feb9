"""TPC-H and TPC-DS give the same answers, by the same joins, with and without Faro."""

import pytest
from spark_application import Application

from bench import data, spark_driver, spark_queries
from scripts.locations import NEWEST_SPARK

TPCDS_TABLES = [
    "call_center",
    "catalog_page",
    "catalog_returns",
    "catalog_sales",
    "customer",
    "customer_address",
    "customer_demographics",
    "date_dim",
    "household_demographics",
    "income_band",
    "inventory",
    "item",
    "promotion",
    "reason",
    "ship_mode",
    "store",
    "store_returns",
    "store_sales",
    "time_dim",
    "warehouse",
    "web_page",
    "web_returns",
    "web_sales",
    "web_site",
]

# With Spark's 10 MB, most of the tables at this scale would be broadcast and never shuffled.
SETTINGS = {"spark.sql.shuffle.partitions": 200, "spark.sql.autoBroadcastJoinThreshold": "1m"}


@pytest.fixture(scope="module")
def spark(faro_jar, tmp_path_factory):
    sources = list(spark_driver.HARNESS.glob("*.java"))
    classes = spark_driver.compile_java(NEWEST_SPARK, sources)
    folder = tmp_path_factory.mktemp("tpc")
    with spark_driver.Driver(NEWEST_SPARK, folder, [classes], spark_driver.QUICK_START) as driver:
        yield Application(driver, SETTINGS)


def run(spark, text):
    """Return the answer, the final joins, and the change in Faro's metrics."""
    before = spark.metrics()
    query = spark.sql(text)
    answer = spark.jvm.faro.harness.Rows.answer(query)
    return answer, spark.jvm.faro.harness.Rows.joins(query), spark.metrics() - before


def assert_same_queries(spark, suite, count):
    queries = spark_queries.queries(suite)
    assert len(queries) == count
    differences = {}
    for name, text in queries.items():
        answer, joins, faro = run(spark, text)
        with spark.without_faro():
            their_answer, their_joins, without = run(spark, text)
        assert faro["shufflesLeft"] == without["shufflesTaken"] == 0
        assert faro["mapOutputs"] > 0, name
        if answer != their_answer:
            differences[f"{name} answer"] = (answer, their_answer)
        if joins != their_joins:
            differences[f"{name} joins"] = (joins, their_joins)
        print(name, faro["shufflesTaken"], "shuffles,", answer.count("\n"), "rows,", joins)
    assert differences == {}


def test_tpch(spark):
    spark_queries.create_views(spark.session, spark_queries.tpch_tables(1))
    assert_same_queries(spark, "tpch", 22)


def test_tpcds(spark):
    tables = {table: data.tpcds_table(table, 0.2) for table in TPCDS_TABLES}
    spark_queries.create_views(spark.session, tables)
    assert_same_queries(spark, "tpcds", 103)
