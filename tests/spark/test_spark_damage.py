"""Whatever happens to a map output, Spark runs the map again and the answer is right."""

import dataclasses
import os
import struct
from pathlib import Path

import pytest
from spark_application import KRYO, orders

PARTITIONS = 4


@dataclasses.dataclass
class Output:
    data: Path
    index: Path
    other_data: Path

    @classmethod
    def first_of(cls, spark, pattern):
        data, other_data, *_ = sorted(spark.files(pattern + ".data"), key=lambda path: path.name)
        (index,) = spark.files(data.with_suffix(".index").name)
        return cls(data, index, other_data)

    @property
    def offsets(self):
        return struct.unpack(f">{PARTITIONS + 1}q", self.index.read_bytes())

    def set_offset(self, partition, offset):
        offsets = list(self.offsets)
        offsets[partition] = offset
        self.index.write_bytes(struct.pack(f">{PARTITIONS + 1}q", *offsets))


def flip(path, position):
    content = bytearray(path.read_bytes())
    content[position] ^= 0x10
    path.write_bytes(content)


DAMAGE = {
    "first byte flipped": lambda o: flip(o.data, 0),
    "middle byte flipped": lambda o: flip(o.data, o.offsets[4] // 2),
    "last byte flipped": lambda o: flip(o.data, -1),
    "cut to nothing": lambda o: os.truncate(o.data, 0),
    "cut by one byte": lambda o: os.truncate(o.data, o.offsets[4] - 1),
    "cut between blocks": lambda o: os.truncate(o.data, o.offsets[3]),
    "zeroed": lambda o: o.data.write_bytes(bytes(o.offsets[4])),
    "deleted": lambda o: o.data.unlink(),
    "replaced by another map's": lambda o: o.data.write_bytes(o.other_data.read_bytes()),
    "index deleted": lambda o: o.index.unlink(),
    "index cut": lambda o: os.truncate(o.index, 20),
    "index skips a block": lambda o: o.set_offset(0, o.offsets[1]),
    "index drops the last block": lambda o: o.set_offset(4, o.offsets[3]),
    "index gives a negative length": lambda o: o.set_offset(0, 1 << 40),
}

# Each partition alone, and all of them as one batch.
QUERIES = {
    "blocks": orders(8000, PARTITIONS),
    "batch": f"SELECT /*+ REPARTITION(id) */ * FROM ({orders(8000)})",
}


def assert_heals(spark, text, damage):
    with spark.setting({"spark.sql.shuffle.partitions": PARTITIONS}):
        sound = spark.run(text)
    damage(Output.first_of(spark, f"shuffle_{spark.shuffle_id(sound.query)}_*"))
    healed = spark.run(sound.query)
    assert healed.partitions == sound.partitions
    assert healed.tasks["FetchFailed"] > 0
    assert healed.tasks["ExceptionFailure"] == 0
    assert healed.faro["mapOutputs"] > 0
    spark.assert_nothing_leaked()
    return sound


@pytest.mark.parametrize("reading", QUERIES)
@pytest.mark.parametrize("damage", DAMAGE)
def test_damage_heals(start, damage, reading):
    spark = start({"spark.master": "local[1]"})
    sound = assert_heals(spark, QUERIES[reading], DAMAGE[damage])
    assert len(sound.partitions) == (1 if reading == "batch" else PARTITIONS)


@pytest.mark.parametrize("in_one_batch", [False, True], ids=["blocks", "batch"])
def test_every_cut_and_every_flipped_byte_is_a_fetch_failure(start, in_one_batch):
    """Spilling often gives each block several frames, so there are cuts between those too."""
    spark = start({"spark.shuffle.spill.numElementsForceSpillThreshold": 8})
    rows = "SELECT id, string(id) AS text FROM range(0, 48, 1, 2)"
    query = spark.run(f"SELECT /*+ REPARTITION({PARTITIONS}, id) */ * FROM ({rows})").query
    output = Output.first_of(spark, f"shuffle_{spark.shuffle_id(query)}_*")
    sweep = spark.jvm.faro.test.DamageSweep(spark.exchange(query).shuffleDependency(), in_one_batch)
    assert sweep.sweep(str(output.data)) == 2 * output.data.stat().st_size
    # Some flips in the index do no harm: a batch uses only two offsets, and the file has an end.
    assert sweep.sweep(str(output.index)) > output.index.stat().st_size
    spark.assert_nothing_leaked()


def test_damage_heals_when_spark_decodes_ahead(start):
    spark = start({"spark.shuffle.detectCorrupt.useExtraMemory": True})
    assert_heals(spark, QUERIES["blocks"], DAMAGE["last byte flipped"])


@pytest.mark.parametrize(
    "damage", ["middle byte flipped", "cut between blocks", "index gives a negative length"]
)
def test_damage_to_kryo_records_heals(start, damage):
    spark = start(KRYO | {"spark.master": "local[1]"}, fresh=True)
    records = spark.jvm.faro.test.Records
    rdd = records.sorted(spark.context)
    sound = records.summary(rdd)
    DAMAGE[damage](Output.first_of(spark, "shuffle_0_*"))
    assert records.summary(rdd) == sound
    assert spark.tasks()["FetchFailed"] > 0
    assert spark.metrics()["shufflesTaken"] == 1
    spark.assert_nothing_leaked()
