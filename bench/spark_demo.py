"""Runs one Spark job with and without Faro, and prints what it cost each way."""

import functools
import tempfile
import time
from pathlib import Path

from bench.report import Sample, interleave
from bench.spark_driver import HARNESS, MANAGER, Driver, Tally, compile_java
from scripts.locations import NEWEST_SPARK

ROWS = 4_000_000

SALES = f"""
    SELECT id, pmod(hash(id), 500000) AS customer, pmod(hash(id, 1), 20000) AS product,
           date_add(DATE '2026-01-01', CAST(id / 11000 AS INT)) AS day,
           CAST(pmod(hash(id, 2), 50000) / 100 AS DECIMAL(9, 2)) AS price,
           pmod(hash(id, 3), 12) + 1 AS quantity,
           elt(pmod(hash(id, 4), 4) + 1, 'card', 'cash', 'transfer', 'voucher') AS payment,
           concat('store-', pmod(hash(id, 5), 300)) AS store
    FROM range({ROWS})"""

JOB = """
    SELECT count(*), bit_xor(xxhash64(*))
    FROM (SELECT /*+ REPARTITION(customer) */ * FROM sales)"""

LINES = [
    ("Elapsed time", "wall_s", 1, "s"),
    ("Task CPU time", "cpuNs", 1e9, "s"),
    ("Shuffled bytes", "bytesWritten", 1e6, "MB"),
]


def compare(driver: Driver) -> None:
    session = driver.start({"spark.master": "local[*]", "spark.shuffle.manager": MANAGER})
    tally = Tally(driver, session)
    sales = str(driver.folder / "sales")
    session.sql(SALES).write().parquet(sales)
    session.read().parquet(sales).createOrReplaceTempView("sales")
    answers = set()

    def run(enabled: bool) -> Sample:
        session.sql(f"SET spark.faro.enabled={enabled}")
        tally.tasks()
        start = time.perf_counter()
        answers.add(session.sql(JOB).first().toString())
        return {"wall_s": time.perf_counter() - start, **tally.tasks()}

    ways = {"Spark": False, "Faro": True}
    runs = {name: functools.partial(run, enabled) for name, enabled in ways.items()}
    rounds = interleave(runs, rounds=3, warmups=2)
    if len(answers) != 1 or tally.faro()["mapOutputs"] == 0:
        raise SystemExit(f"The answers differ, or Faro did not run: {answers}")

    print(f"\n{'':16}{'Spark':>12}{'Faro':>12}")
    for title, figure, scale, unit in LINES:
        cells = (f"{rounds.median(name, figure) / scale:9.2f} {unit:2}" for name in ways)
        print(
            f"{title:16}{''.join(cells)}{rounds.ratio('Spark', 'Faro', figure).median:7.1f}x less"
        )
    print("\nBoth give the same answer. Each figure is the median of three runs after a warm-up.")


def main() -> None:
    print(f"Shuffling {ROWS:,} sales by customer in Spark {NEWEST_SPARK}, with and without Faro")
    classes = compile_java(NEWEST_SPARK, list(HARNESS.glob("*.java")))
    with (
        tempfile.TemporaryDirectory(prefix="faro-demo-") as folder,
        Driver(NEWEST_SPARK, Path(folder), [classes], memory="2g") as driver,
    ):
        compare(driver)


if __name__ == "__main__":
    main()
