"""RDD shuffles: Faro carries Kryo's bytes, and leaves to Spark what needs the objects."""

import pytest
from py4j.protocol import Py4JJavaError
from spark_application import KRYO


def run(spark, job):
    before = spark.metrics()
    spark.tasks()
    summary = spark.jvm.faro.test.Records.run(spark.context, job)
    return summary, spark.tasks(), spark.metrics() - before


@pytest.mark.parametrize(
    "job",
    [
        "partitionBy",
        "manyPartitions",
        "sortByKey",
        "groupByKey",
        "join",
        "objects",
        "largeRecords",
        "empty",
    ],
)
def test_kryo_records_arrive_as_with_spark(start, job):
    spark = start(KRYO)
    ours, our_tasks, faro = run(spark, job)
    with spark.without_faro():
        sparks, spark_tasks, without = run(spark, job)
    assert faro["mapOutputs"] == our_tasks["ShuffleMapTask"] > 0
    assert without["mapOutputs"] == 0
    assert ours == sparks
    for name in ("recordsWritten", "recordsRead"):
        assert our_tasks[name] == spark_tasks[name]


def test_a_deserializer_that_stops_early_fails_the_task(start):
    spark = start(KRYO)
    with pytest.raises(Py4JJavaError, match="stopped before the end of a shuffle's records"):
        run(spark, "badReader")
    spark.assert_nothing_leaked()


def test_a_partition_out_of_range_fails_the_task_and_no_more(start):
    spark = start(KRYO)
    with pytest.raises(Py4JJavaError, match=r"Faro: .*[Pp]artition"):
        run(spark, "badPartitioner")
    spark.assert_nothing_leaked()


@pytest.mark.parametrize(
    ("settings", "job", "reason"),
    [
        (KRYO, "reduceByKey", "it combines objects on the map side"),
        ({}, "objects", "JavaSerializer writes records that cannot be reordered"),
    ],
    ids=["map-side combine", "Java serializer"],
)
def test_the_rest_stays_with_spark_and_the_reason_is_logged_once(start, settings, job, reason):
    spark = start(settings)
    for _ in range(2):
        _, tasks, faro = run(spark, job)
        assert faro == {"shufflesLeft": 1}
        assert tasks["recordsRead"] == tasks["recordsWritten"] > 0
    assert spark.log().count(reason) == 1


def test_other_readers_of_blocks_can_be_named(start):
    spark = start(KRYO | {"spark.faro.excludeCallers": "no.such.Class, faro.test.Records"})
    assert run(spark, "partitionBy")[2] == {"shufflesLeft": 1}
    assert "faro.test.Records reads its blocks by itself" in spark.log()
