"""Has Spark write tables as it shuffles them: spark-submit dump_rows.py FOLDER PARQUET...

The data file of an uncompressed shuffle with one map and one partition is the rows themselves.
"""

import sys
import tempfile
from pathlib import Path

from pyspark.sql import SparkSession


def dump(folder: Path, tables: list[Path], scratch: Path) -> None:
    settings = {
        "spark.local.dir": str(scratch),
        "spark.log.level": "ERROR",
        "spark.ui.enabled": "false",
        "spark.shuffle.compress": "false",
        "spark.cleaner.referenceTracking": "false",
        "spark.sql.classic.shuffleDependency.fileCleanup.enabled": "false",
        "spark.sql.adaptive.enabled": "false",
        "spark.sql.files.maxPartitionBytes": "2g",
    }
    with SparkSession.builder.master("local[1]").config(map=settings).getOrCreate() as spark:
        for table in tables:
            rows = spark.read.parquet(str(table)).repartition(1)
            rows.write.format("noop").mode("overwrite").save()
            [data] = scratch.glob("blockmgr-*/*/shuffle_*.data")
            data.rename(folder / f"{table.stem}.rows")


if __name__ == "__main__":
    output, *inputs = map(Path, sys.argv[1:])
    with tempfile.TemporaryDirectory(dir=output) as directory:
        dump(output, inputs, Path(directory))
