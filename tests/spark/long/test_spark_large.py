"""A partition past 2 GiB, where an int overflows and Spark must fetch to disk."""

from bench.spark_driver import QUICK_START


def test_a_partition_over_two_gigabytes(start, driver):
    executors = {
        "spark.master": "local-cluster[2, 1, 1024]",
        "spark.executor.extraClassPath": driver.class_path,
        "spark.executor.extraJavaOptions": " ".join(QUICK_START),
        "spark.scheduler.minRegisteredResourcesRatio": 1,
        "spark.cores.max": 2,
        "spark.shuffle.readHostLocalDisk": False,
    }
    spark = start(executors, fresh=True)
    binary = spark.jvm.org.apache.spark.sql.types.DataTypes.BinaryType
    spark.session.udf().registerJava("noise", "faro.test.Noise", binary)
    rows = "SELECT id, noise(id) FROM range(0, 2 * 22000, 1, 2)"
    run = spark.run(f"SELECT /*+ REPARTITION(1) */ * FROM ({rows})")
    assert run.faro["shufflesTaken"] == 1
    assert all(path.stat().st_size > 1 << 31 for path in spark.shuffle_files(run.query, ".data"))
    assert run.tasks["localBytesRead"] > 1 << 31
    assert run.tasks["remoteBytesReadToDisk"] > 1 << 31
    assert run.tasks["peakMemory"] <= 96 << 20
    assert run.rows == spark.run(rows).rows
    driver.stop()
