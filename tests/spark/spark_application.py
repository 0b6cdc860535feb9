"""A running Spark application, as the tests see it."""

import collections
import contextlib
import dataclasses
import json
import re
import time
from pathlib import Path

from bench.spark_driver import MANAGER, Tally, setting_text

DEFAULTS = {
    "spark.master": "local[2]",
    "spark.shuffle.manager": MANAGER,
    "spark.sql.shuffle.partitions": 8,
    "spark.unsafe.exceptionOnMemoryLeak": True,
}

KRYO = {"spark.serializer": "org.apache.spark.serializer.KryoSerializer"}

# A table like real ones, of about 100 bytes a row, in four maps.
ORDERS = """
    SELECT id, id % 1000 AS customer, CAST(hash(id) % 10000 / 100 AS DECIMAL(12, 2)) AS price,
           date_add(DATE '2020-01-01', CAST(id % 900 AS INT)) AS day,
           elt(CAST(id % 3 + 1 AS INT), 'open', 'shipped', 'returned') AS state,
           concat('note ', hex(xxhash64(id % 50000))) AS note
    FROM range(0, {rows}, 1, 4)"""


def orders(rows, partitions=None):
    """The table, shuffled into `partitions` by id if given."""
    table = ORDERS.format(rows=rows)
    return f"SELECT /*+ REPARTITION({partitions}, id) */ * FROM ({table})" if partitions else table


@dataclasses.dataclass
class Run:
    """One run of a query."""

    query: object  # The Dataset.
    partitions: list  # Each one's [rows, digest in order, digest in any order].
    tasks: collections.Counter  # Spark's task metrics.
    faro: collections.Counter  # The change in Faro's metrics on the driver.

    @property
    def rows(self):
        """A summary that depends neither on the order of rows nor on their partitions."""
        return sum(p[0] for p in self.partitions), sum(p[2] for p in self.partitions)


class Application:
    def __init__(self, driver, settings):
        self.driver = driver
        self.jvm = driver.jvm
        driver.stop()
        self._older_directories = set(driver.folder.glob("**/blockmgr-*"))
        self._log_start = driver.log.stat().st_size
        self.session = driver.start(DEFAULTS | settings)
        self.context = self.session.sparkContext()
        tally = Tally(driver, self.session)
        self.tasks, self.metrics = tally.tasks, tally.faro
        self.services = self.jvm.faro.harness.Services
        self._has_mischief = False

    def sql(self, text):
        if "mischief" in text and not self._has_mischief:
            boolean = self.jvm.org.apache.spark.sql.types.DataTypes.BooleanType
            self.session.udf().registerJava("mischief", "faro.test.Mischief", boolean)
            self._has_mischief = True
        return self.session.sql(text)

    @contextlib.contextmanager
    def setting(self, settings):
        for key, value in settings.items():
            self.sql(f"SET {key}={setting_text(value)}")
        try:
            yield
        finally:
            for key in settings:
                self.sql(f"RESET {key}")

    def without_faro(self):
        return self.setting({"spark.faro.enabled": False})

    def run(self, query):
        """Run a query, given as text or as a Dataset."""
        query = self.sql(query) if isinstance(query, str) else query
        self.tasks()
        before = self.metrics()
        partitions = json.loads(self.jvm.faro.harness.Rows.digest(query))
        return Run(query, partitions, self.tasks(), self.metrics() - before)

    def run_both(self, text):
        """Run a query with Faro and then with Spark's writer, and make sure of which ran."""
        ours = self.run(text)
        with self.without_faro():
            sparks = self.run(text)
        assert ours.faro["shufflesTaken"] > 0
        assert ours.faro["shufflesLeft"] == 0
        assert sparks.faro["shufflesTaken"] == sparks.faro["mapOutputs"] == 0
        return ours, sparks

    def exchange(self, query):
        (exchange,) = self.jvm.faro.harness.Rows.exchanges(query)
        return exchange

    def shuffle_id(self, query):
        return self.exchange(query).shuffleDependency().shuffleId()

    def map_statuses(self, query):
        statuses = self.services.mapOutputs().shuffleStatuses()
        return list(statuses.apply(self.shuffle_id(query)).mapStatuses())

    def remove_shuffle(self, query):
        """Do what Spark does once nothing refers to a query."""
        self.context.cleaner().get().doCleanupShuffle(self.shuffle_id(query), True)

    def directories(self):
        manager = self.services.disk()
        return [Path(directory.getPath()) for directory in manager.localDirs()]

    def files(self, pattern="*"):
        """The block files of the driver and of every executor."""
        directories = set(self.driver.folder.glob("**/blockmgr-*")) - self._older_directories
        return sorted(path for directory in directories for path in directory.glob(f"*/{pattern}"))

    def shuffle_files(self, query, suffix=""):
        return self.files(f"shuffle_{self.shuffle_id(query)}_*{suffix}")

    def leftovers(self):
        """Block files that are not part of a committed map output."""
        committed = re.compile(r"shuffle_\d+_\d+_0\.(data|index|checksum\.[A-Z0-9]+)")
        return [path for path in self.files() if not committed.fullmatch(path.name)]

    def open_files(self):
        links = []
        for descriptor in Path(f"/proc/{self.driver.pid}/fd").iterdir():
            with contextlib.suppress(FileNotFoundError):
                links.append(str(descriptor.readlink()))
        return [link for link in links if "/blockmgr-" in link]

    def log(self):
        return self.driver.log.read_bytes()[self._log_start :].decode(errors="replace")

    def assert_nothing_leaked(self):
        wait_until(lambda: self.metrics()["openWriters"] == self.metrics()["openBlocks"] == 0)
        wait_until(lambda: self.services.memory().executionMemoryUsed() == 0)
        assert self.leftovers() == []
        assert self.open_files() == []


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.1)
