"""TPC-H and TPC-DS give the same answers, by the same joins, with and without Faro."""

import functools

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

TPCDS_QUERIES = [
    f"q{n}{part}" for n in range(1, 100) for part in ("ab" if n in {14, 23, 24, 39} else [""])
]

# At a smaller scale, these find no rows to shuffle.
NEED_SCALE_1 = {"q32", "q88", "q90", "q96"}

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


def assert_same(spark, text):
    answer, joins, faro = run(spark, text)
    with spark.without_faro():
        their_answer, their_joins, without = run(spark, text)
    assert faro["shufflesLeft"] == without["shufflesTaken"] == 0
    # Adaptive execution drops every exchange above a join that it finds empty.
    assert (faro["mapOutputs"] > 0) == (without["shufflesLeft"] > 0)
    assert answer == their_answer
    assert joins == their_joins
    return faro


@pytest.fixture(scope="module")
def use(spark):
    """use(suite, scale) points the views at those tables, and returns the suite's queries."""

    @functools.lru_cache(maxsize=1)
    def use(suite, scale):
        if suite == "tpch":
            tables = spark_queries.tpch_tables(scale)
        else:
            tables = {table: data.tpcds_table(table, scale) for table in TPCDS_TABLES}
        spark_queries.create_views(spark.session, tables)
        return spark_queries.queries(suite)

    return use


@pytest.mark.parametrize("name", [f"q{n}" for n in range(1, 23)])
def test_tpch(spark, use, name):
    assert assert_same(spark, use("tpch", 1)[name])["mapOutputs"] > 0


@pytest.mark.parametrize("name", sorted(TPCDS_QUERIES, key=NEED_SCALE_1.__contains__))
def test_tpcds(spark, use, name):
    text = use("tpcds", 1 if name in NEED_SCALE_1 else 0.2)[name]
    with spark.setting({"spark.sql.shuffle.partitions": 16}):
        # Spark's texts have an older name for one column.
        assert_same(spark, text.replace("c_last_review_date", "c_last_review_date_sk"))
