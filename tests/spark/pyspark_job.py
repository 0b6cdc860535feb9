"""Three shuffles from PySpark: combined in Python, abandoned early, and of SQL rows."""

import json
import operator
import sys
from pathlib import Path

from pyspark.sql import SparkSession

spark = SparkSession.builder.getOrCreate()
pairs = spark.sparkContext.parallelize(range(30_000), 2).map(lambda n: (n % 7, n))
result = {
    "sums": sorted(pairs.reduceByKey(operator.add, 2).collect()),
    "first": pairs.partitionBy(7).values().take(3),
    "rows": spark.range(100).repartition(2, "id").rdd.map(lambda row: 1).sum(),
}
Path(sys.argv[1]).write_text(json.dumps(result))
spark.stop()
