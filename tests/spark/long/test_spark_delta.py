"""Delta Lake, whose optimized write fetches shuffle blocks without asking the shuffle manager."""

import pytest
from spark_application import Application, orders

from bench import spark_driver

DELTA = {
    "3.5.10": "io.delta:delta-spark_2.12:3.3.3",
    "4.1.4": "io.delta:delta-spark_4.1_2.13:4.4.1",
}

# Spark brings these, or Delta needs them only for catalogs in the cloud.
NOT_NEEDED = ["org.scala-lang", "org.antlr", "org.slf4j", "org.apache.hadoop"]
NOT_NEEDED += ["com.fasterxml.jackson.core", "com.fasterxml.jackson.datatype"]

SETTINGS = {
    "spark.sql.extensions": "io.delta.sql.DeltaSparkSessionExtension",
    "spark.sql.catalog.spark_catalog": "org.apache.spark.sql.delta.catalog.DeltaCatalog",
    "spark.databricks.delta.snapshotPartitions": 2,
    "spark.databricks.delta.optimizeWrite.maxShufflePartitions": 20,
}


@pytest.fixture(scope="module", params=DELTA)
def spark(request, faro_jar, tmp_path_factory):
    version = request.param
    classes = spark_driver.compile_java(version, list(spark_driver.HARNESS.glob("*.java")))
    jars = spark_driver.maven_jars([DELTA[version]], NOT_NEEDED)
    folder = tmp_path_factory.mktemp("delta")
    with spark_driver.Driver(version, folder, [classes, *jars], spark_driver.QUICK_START) as driver:
        yield Application(driver, SETTINGS)


def content(spark, table):
    return spark.run(f"SELECT id, price, state, note FROM {table}").rows


@pytest.mark.parametrize("layout", ["", "PARTITIONED BY (state)"], ids=["plain", "partitioned"])
def test_optimized_write_stays_with_spark(spark, tmp_path, layout):
    table = f"delta.`{tmp_path}`"
    before = spark.metrics()
    shuffled = orders(20_000, 5) + " WHERE rand() >= 0"
    with spark.setting({"spark.databricks.delta.optimizeWrite.enabled": True}):
        spark.sql(f"CREATE TABLE {table} USING delta {layout} AS {shuffled}")
    change = spark.metrics() - before
    assert change["shufflesLeft"] == 1
    assert change["shufflesTaken"] > 0
    assert spark.log().count("DeltaOptimizedWriterExec reads its blocks by itself") == 1
    assert content(spark, table) == content(spark, f"({orders(20_000)})")


def test_merge_and_optimize_go_through_faro(spark, tmp_path):
    table = f"delta.`{tmp_path}`"
    spark.sql(f"CREATE TABLE {table} USING delta AS {orders(10_000)} WHERE id % 2 = 0")
    before = spark.metrics()
    with spark.setting({"spark.sql.autoBroadcastJoinThreshold": -1}):
        spark.sql(f"""
            MERGE INTO {table} AS t USING ({orders(20_000)}) AS s ON t.id = s.id
            WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *""")
        spark.sql(f"OPTIMIZE {table} ZORDER BY (customer, day)")
    assert (spark.metrics() - before)["shufflesTaken"] > 3
    assert content(spark, table) == content(spark, f"({orders(20_000)})")
