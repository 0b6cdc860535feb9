"""A user's PySpark job. It prints, as JSON, what the tests of the wheel look at.

Its arguments are the builder's method that starts the session, and any settings.
"""

import json
import sys
from pathlib import Path

import faro_shuffle
from pyspark.sql import SparkSession

builder = faro_shuffle.configure(SparkSession.builder)
for setting in sys.argv[2:]:
    builder.config(*setting.split("=", 1))
builder.config("spark.ui.enabled", "false").config("spark.sql.adaptive.enabled", "false")
spark = getattr(builder, sys.argv[1])()

shuffled = spark.range(10_000).selectExpr("id % 3 AS k").repartition(4, "k")
exchange = shuffled._jdf.queryExecution().executedPlan()
settings = spark.sparkContext.getConf()
loader = spark._jvm.java.lang.Thread.currentThread().getContextClassLoader()
report = {
    "counts": sorted(map(list, shuffled.groupBy("k").count().collect())),
    "handle": exchange.shuffleDependency().shuffleHandle().getClass().getName(),
    "jars": sorted(Path(url).name for url in settings.get("spark.jars").split(",")),
    "executor_class_path": settings.get("spark.executor.extraClassPath", "").split(":"),
    "driver_sees": [name for name in ("mine.txt", "on-path.txt") if loader.getResource(name)],
    "same_session_again": faro_shuffle.configure(SparkSession.builder).getOrCreate() is spark,
}
print(json.dumps(report))
spark.stop()
