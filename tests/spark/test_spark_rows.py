"""SQL shuffles give the very bytes, order and metrics that Spark's own writer gives."""

import pytest
from py4j.protocol import Py4JJavaError
from spark_application import orders

COLUMNS = {
    "numbers": """
        id % 2 = 0, CAST(id % 256 - 128 AS TINYINT), CAST(-id AS SMALLINT), CAST(-id AS INT),
        xxhash64(id), CAST(id / 7 AS FLOAT), id / 100, IF(id % 3 = 0, NULL, id),
        ARRAY(double('nan'), -0.0d, double('inf'))[CAST(id % 3 AS INT)],
        shiftleft(id % 64, 32) + 8""",
    "times": """
        date_add(DATE '1969-12-01', CAST(id AS INT)), timestamp_micros(id * 86400123),
        CAST(timestamp_seconds(id) AS TIMESTAMP_NTZ), make_ym_interval(CAST(id % 9 AS INT), 1),
        make_dt_interval(0, 0, CAST(id AS INT)),
        IF(id % 3 = 0, NULL, make_interval(0, 1, 0, CAST(id AS INT)))""",
    "decimals": """
        CAST(id / 3 AS DECIMAL(18, 4)), CAST(xxhash64(id) AS DECIMAL(38, 10)),
        IF(id % 4 = 0, NULL, CAST(-id AS DECIMAL(30, 2)))""",
    "text": """
        '', IF(id % 5 = 0, NULL, repeat('é', CAST(id % 40 AS INT))), sha2(CAST(id AS STRING), 256),
        unhex(hex(id)), CAST(NULL AS STRING), NULL""",
    "nested": """
        sequence(0, id % 6), map(id, string(id), -id - 1, NULL),
        IF(id % 7 = 0, NULL, struct(id, array(struct(string(id), array(id / 2, NULL)))))""",
    "variant": """parse_json(IF(id % 2 = 0, concat('{"a": [', id, ', "x"]}'), string(id)))""",
    "rows larger than any buffer": "repeat(hex(id), IF(id % 1000 = 7, id * 200, id % 9))",
}


def shuffled(columns, rows=5000, partitions=5):
    table = f"SELECT id, {columns} FROM range(0, {rows}, 1, 2)"
    return f"SELECT /*+ REPARTITION({partitions}, id) */ * FROM ({table})"


def data_size(spark, run):
    return spark.exchange(run.query).metrics().apply("dataSize").value()


def assert_same_exchange(spark, text):
    ours, sparks = spark.run_both(text)
    assert ours.partitions == sparks.partitions
    assert data_size(spark, ours) == data_size(spark, sparks)
    for name in ("recordsWritten", "recordsRead"):
        assert ours.tasks[name] == sparks.tasks[name]
    return ours, sparks


@pytest.mark.parametrize("kind", COLUMNS)
def test_every_type_keeps_its_bytes_and_order(spark, spark_version, kind):
    if kind == "variant" and spark_version < "4":
        pytest.skip("Spark 3 has no variant type")
    ours, _ = assert_same_exchange(spark, shuffled(COLUMNS[kind]))
    assert ours.rows[0] == 5000


def test_rows_without_columns_still_count(spark):
    query = spark.sql("SELECT * FROM range(0, 70000, 1, 2)").selectExpr(no_strings(spark))
    run = spark.run(query.repartition(3))
    assert run.faro["mapOutputs"] == 2
    assert run.rows[0] == run.tasks["recordsRead"] == 70000
    assert data_size(spark, run) == 0


def no_strings(spark):
    return spark.jvm.java.lang.reflect.Array.newInstance(
        spark.jvm.java.lang.Class.forName("java.lang.String"), 0
    )


def test_thousands_of_columns(spark):
    columns = ", ".join("id" if i % 3 else f"'{i}'" for i in range(2500))
    with spark.setting({"spark.sql.codegen.factoryMode": "NO_CODEGEN"}):
        assert_same_exchange(spark, shuffled(columns, rows=100))


def test_a_row_of_hundreds_of_megabytes_needs_little_native_memory(spark):
    text = "repeat(sha2(string(id), 512), IF(id = 2, 1600000, 1))"  # 205 MB.
    ours, _ = assert_same_exchange(spark, shuffled(text, rows=6, partitions=2))
    assert ours.faro["rawBytes"] > 200e6
    assert ours.tasks["peakMemory"] < 48 << 20


def test_maps_without_rows(spark):
    ours, _ = assert_same_exchange(spark, shuffled("'x'", rows=1))
    assert len(spark.shuffle_files(ours.query, ".data")) == 1


@pytest.mark.parametrize("partitions", [1, 2, 201])
def test_partition_counts(spark, partitions):
    assert_same_exchange(spark, orders(60_000, partitions))


@pytest.mark.parametrize("partitions", [2001, 100_000])
def test_very_many_partitions_read_in_batches(spark, partitions):
    with spark.setting({"spark.sql.shuffle.partitions": partitions}):
        ours, sparks = spark.run_both(f"SELECT /*+ REPARTITION(id) */ * FROM ({orders(30_000)})")
    assert ours.rows == sparks.rows
    assert ours.tasks["blocksFetched"] < 100


@pytest.mark.parametrize(
    "text",
    [
        "SELECT /*+ REPARTITION(5) */ * FROM t",
        "SELECT * FROM t ORDER BY note, id",
        "SELECT customer, first(id), collect_list(price), count(DISTINCT day) FROM t GROUP BY 1",
        "SELECT /*+ MERGE(a) */ a.id, b.note FROM t a FULL JOIN t b ON a.id = b.customer",
        "SELECT id, lag(note) OVER (PARTITION BY customer ORDER BY id) FROM t",
    ],
    ids=["round robin", "range", "aggregate", "join", "window"],
)
def test_operators_above_an_exchange(spark, text):
    with spark.setting({"spark.sql.adaptive.coalescePartitions.enabled": False}):
        ours, sparks = spark.run_both(f"WITH t AS ({orders(20_000)}) {text}")
    assert ours.rows == sparks.rows


def test_row_checksums_equal_sparks(spark, spark_version):
    if spark_version < "4.1":
        pytest.skip("row checksums came with Spark 4.1")
    with spark.setting({"spark.sql.shuffle.orderIndependentChecksum.enabled": True}):
        for text in (orders(20_000, 7), shuffled(COLUMNS["rows larger than any buffer"])):
            ours, sparks = (
                [status.checksumValue() for status in spark.map_statuses(run.query)]
                for run in spark.run_both(text)
            )
            assert ours == sparks
            assert len(set(ours)) == len(ours)


def test_metrics_are_true(spark):
    run = spark.run(orders(50_000, 4))
    on_disk = sum(path.stat().st_size for path in spark.shuffle_files(run.query, ".data"))
    assert run.tasks["bytesWritten"] == run.tasks["localBytesRead"] == on_disk
    assert run.faro["storedBytes"] == on_disk
    assert run.faro["rawBytes"] == data_size(spark, run)
    assert run.tasks["recordsWritten"] == run.tasks["recordsRead"] == 50_000
    assert spark.exchange(run.query).metrics().apply("recordsRead").value() == 50_000
    assert run.tasks["writeTimeNs"] > 0
    assert run.tasks["peakMemory"] > 0
    assert run.tasks["diskBytesSpilled"] == 0


def test_set_takes_effect_from_the_next_shuffle(spark):
    earlier = spark.run(orders(5000, 3))
    with spark.without_faro():
        again = spark.run(earlier.query)
        later = spark.run(orders(5000, 3))
    assert again.tasks["ShuffleMapTask"] == 0
    assert later.faro["shufflesLeft"] == 1
    assert again.partitions == later.partitions == earlier.partitions
    assert spark.run(later.query).partitions == earlier.partitions
    assert spark.run(orders(5000, 3)).faro["shufflesTaken"] == 1
    assert spark.log().count("because spark.faro.enabled is false") == 1


def test_a_mistyped_switch_is_named(spark):
    with (
        spark.setting({"spark.faro.enabled": "nope"}),
        pytest.raises(Py4JJavaError, match=r"spark\.faro\.enabled is 'nope': it must be true or"),
    ):
        spark.run(orders(10, 2))


def test_structured_streaming(spark, tmp_path):
    table = spark.sql(orders(8000))
    table.write().json(str(tmp_path / "in"))
    stream = spark.session.readStream().schema(table.schema()).option("maxFilesPerTrigger", "2")
    stream.json(str(tmp_path / "in")).createOrReplaceTempView("arrivals")
    totals = "SELECT state, count(*), sum(price) FROM {} GROUP BY state"
    before = spark.metrics()
    with spark.setting({"spark.sql.shuffle.partitions": 2}):
        sink = spark.sql(totals.format("arrivals")).writeStream().outputMode("complete")
        sink = sink.format("memory").queryName("totals")
        query = sink.option("checkpointLocation", str(tmp_path / "state")).start()
        query.processAllAvailable()
        query.stop()
    assert (spark.metrics() - before)["shufflesTaken"] == 2
    with spark.without_faro():
        expected = spark.sql(totals.format(f"({orders(8000)})")).collectAsList()
    found = spark.sql("SELECT * FROM totals").collectAsList()
    assert sorted(map(str, found)) == sorted(map(str, expected))
