"""Faro's blocks are smaller, but adaptive execution must plan as it does for Spark's."""

import pytest
from spark_application import orders

ADAPTIVE = "spark.sql.adaptive."

TABLES = {
    "orders": orders(200_000),
    "narrow": "SELECT id, id % 10 AS digit FROM range(0, 900000, 1, 4)",
    "random": "SELECT id, sha2(string(id), 256) FROM range(0, 100000, 1, 4)",
    "one dull hot key": """
        SELECT IF(id % 10 < 7, 0, id) AS id, price, IF(id % 10 < 7, repeat('-', 40), note)
        FROM (SELECT id, id * 7 AS price, concat('note ', id % 977, ' of ', id) AS note
              FROM range(0, 1000000, 1, 4))""",
    "repetitive": "SELECT id, repeat('abc', 100 + id % 7) FROM range(0, 300000, 1, 4)",
}

COALESCING = {
    "spark.sql.shuffle.partitions": 200,
    ADAPTIVE + "coalescePartitions.parallelismFirst": False,
    ADAPTIVE + "coalescePartitions.minPartitionSize": "1k",
    ADAPTIVE + "advisoryPartitionSizeInBytes": "400k",
}


def rebalanced(table):
    return f"SELECT /*+ REBALANCE(id) */ * FROM ({TABLES[table]})"


def joins(spark, run):
    return spark.jvm.faro.harness.Rows.joins(run.query)


@pytest.mark.parametrize(
    ("threshold", "join"), [("1m", "SortMergeJoin"), ("4m", "BroadcastHashJoin")]
)
def test_join_choice_is_the_same(spark, threshold, join):
    """The small side has 2.6 MB of rows, and would be broadcast if judged by its blocks."""
    text = f"SELECT * FROM ({orders(80_000)}) JOIN ({orders(30_000)}) USING (id)"
    settings = {"spark.sql.autoBroadcastJoinThreshold": -1}
    with spark.setting(settings | {ADAPTIVE + "autoBroadcastJoinThreshold": threshold}):
        ours, sparks = spark.run_both(text)
    assert joins(spark, ours) == joins(spark, sparks) == join
    assert ours.rows == sparks.rows


def test_clear_skew_is_still_split(spark):
    """The hot partition is past the threshold as Spark stores it, but not as Faro does."""
    facts = f"SELECT IF(id % 10 < 7, 0, id) AS k, * FROM ({orders(200_000)})"
    text = f"SELECT * FROM ({facts}) JOIN (SELECT id AS k FROM range(200000)) USING (k)"
    settings = {
        "spark.sql.autoBroadcastJoinThreshold": -1,
        ADAPTIVE + "skewJoin.skewedPartitionThresholdInBytes": "4m",
        ADAPTIVE + "advisoryPartitionSizeInBytes": "1m",
    }
    with spark.setting(settings):
        ours, sparks = spark.run_both(text)
    assert ours.tasks["bytesWritten"] * 0.7 < 4 << 20
    assert joins(spark, ours) == joins(spark, sparks) == "SortMergeJoin(skew=true)"
    assert ours.rows == sparks.rows


def assert_similar_task_counts(spark, table):
    with spark.setting(COALESCING):
        ours, sparks = spark.run_both(rebalanced(table))
    assert len(sparks.partitions) >= 5
    assert len(ours.partitions) == pytest.approx(len(sparks.partitions), rel=0.25)
    assert ours.rows == sparks.rows


@pytest.mark.parametrize("table", TABLES)
def test_coalesced_task_counts_are_within_a_quarter(spark, table):
    assert_similar_task_counts(spark, table)


@pytest.mark.parametrize(
    "settings",
    [
        {"spark.io.compression.codec": "zstd"},
        {"spark.io.compression.codec": "snappy"},
        {"spark.shuffle.compress": False},
    ],
    ids=["zstd", "snappy", "none"],
)
def test_sizes_follow_the_applications_codec(start, settings):
    assert_similar_task_counts(start(settings), "orders")


def test_true_sizes_can_be_asked_for(start):
    spark = start({"spark.faro.reportTrueSizes": True})
    run = spark.run(orders(50_000, 3))
    statuses = spark.map_statuses(run.query)
    reported = sum(status.getSizeForBlock(i) for status in statuses for i in range(3))
    assert 1 <= reported / run.tasks["bytesWritten"] <= 1.1  # Spark rounds each size up.
