"""Faro's shuffle for PySpark.

    spark = faro_shuffle.configure(SparkSession.builder).getOrCreate()

The package also installs the `faro` command.
"""

from __future__ import annotations

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pyspark import SparkConf
    from pyspark.sql import SparkSession

__all__ = ["SHUFFLE_MANAGER", "configure", "jar_path"]

SHUFFLE_MANAGER = "org.apache.spark.shuffle.faro.FaroShuffleManager"
"""The value for `spark.shuffle.manager`."""


def jar_path() -> Path:
    """Return the path of faro-spark.jar, for `spark-submit --jars`."""
    return Path(__file__).absolute().with_name("faro-spark.jar")


def configure(builder: SparkSession.Builder) -> SparkSession.Builder:
    """Make the session that `builder` creates shuffle with Faro, and return `builder`.

    Faro's jar joins the user's own jars and class path, whether those are set on the builder
    (before or after this call), in spark-defaults.conf or on spark-submit's command line.

    `getOrCreate` and `create` then raise RuntimeError if they cannot turn Faro on: when Spark is
    already running with another shuffle manager, or when the session is a client of Spark Connect.
    """

    # A setting on the builder replaces, rather than adds to, the same one from anywhere else. So
    # the jar is added at the last moment, to the values that Spark itself has worked out.
    def with_faro(start: Callable[[], SparkSession]) -> SparkSession:
        _add_faro(builder)
        return start()

    builder.getOrCreate = partial(with_faro, builder.getOrCreate)
    builder.create = partial(with_faro, builder.create)
    return builder


def _add_faro(builder: SparkSession.Builder) -> None:
    if _uses_connect(builder._options):
        raise RuntimeError(
            "A Spark Connect client cannot choose the shuffle manager. Start the server with "
            f"--jars {jar_path()} --conf spark.shuffle.manager={SHUFFLE_MANAGER}"
        )

    # Not any earlier: pyspark-client, which is only for Spark Connect, has no SparkContext.
    from pyspark import SparkConf, SparkContext, __version__

    if running := SparkContext._active_spark_context:
        if running.getConf().get("spark.shuffle.manager") != SHUFFLE_MANAGER:
            raise RuntimeError(
                "Spark is already running without Faro, and chooses its shuffle manager only at "
                "start. Call spark.stop() first."
            )
        return

    options = list(builder._options.items())
    SparkContext._ensure_initialized(conf=SparkConf().setAll(options))  # Starts the JVM.
    settings = SparkConf().setAll(options)  # Now with the JVM's settings beneath the builder's.

    # The driver's jars were loaded when the JVM started, which under spark-submit was long ago.
    java = SparkContext._jvm.java
    jar_url = jar_path().as_uri()
    java.lang.Thread.currentThread().getContextClassLoader().addURL(java.net.URL(jar_url))

    builder.config("spark.shuffle.manager", SHUFFLE_MANAGER)
    _append(builder, settings, "spark.jars", ",", jar_url)
    if __version__.startswith("3."):  # Its executors need the manager before they fetch any jar.
        _append(builder, settings, "spark.executor.extraClassPath", os.pathsep, str(jar_path()))


def _uses_connect(options: dict[str, str]) -> bool:
    """Decide as SparkSession.Builder.getOrCreate does.

    A Connect server that Spark starts for itself counts too. Spark has to launch that JVM, as it
    chooses the class path and puts the server's secret in the environment.
    """
    from pyspark import __version__, util

    mode = options.get("spark.api.mode", os.environ.get("SPARK_API_MODE", "")).lower()
    if mode not in ("classic", "connect") and not __version__.startswith("3."):
        mode = util.default_api_mode()
    variables = os.environ.keys() & {"SPARK_REMOTE", "SPARK_CONNECT_MODE_ENABLED"}
    return mode == "connect" or "spark.remote" in options or bool(variables)


def _append(
    builder: SparkSession.Builder, settings: SparkConf, key: str, separator: str, entry: str
) -> None:
    entries = [*settings.get(key, "").split(separator), entry]
    builder.config(key, separator.join(dict.fromkeys(filter(None, entries))))
