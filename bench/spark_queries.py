"""TPC-H and TPC-DS for Spark: generated tables, and the query texts in Spark's own test jar."""

import re
import zipfile
from pathlib import Path
from typing import Any, Literal

from bench import data
from bench.spark_driver import maven_jars
from scripts.locations import NEWEST_SPARK

type Suite = Literal["tpch", "tpcds"]


def queries(suite: Suite) -> dict[str, str]:
    """Return the text of each query by name, such as "q14a", in order."""
    (jar,) = maven_jars([f"org.apache.spark:spark-sql_2.13:{NEWEST_SPARK}:tests"], ["*"])
    with zipfile.ZipFile(jar) as archive:
        files = [name for name in archive.namelist() if re.fullmatch(rf"{suite}/q\w+\.sql", name)]
        texts = {Path(name).stem: archive.read(name).decode() for name in files}
    return dict(sorted(texts.items(), key=lambda item: (int(item[0].strip("qab")), item[0])))


def create_views(session: Any, tables: dict[str, Path]) -> None:
    for name, path in tables.items():
        session.read().parquet(str(path)).createOrReplaceTempView(name)


def tpch_tables(scale: float) -> dict[str, Path]:
    return {table: data.tpch_table(table, scale) for table in data.TPCH_TABLES}
