"""What executors and drivers ask of a shuffle service."""

import fcntl
import random
import shutil
import signal
import struct
import subprocess
import zlib

import pytest
from wire_client import Client, RefusedError, array, frame, i32, i64, string, wait_until

from bench.faro_service import block_path, resident_mib, write_index, write_map_output

# On both sides of the size at which blocks go by sendfile, and larger than a socket's buffer.
SIZES = [5, 0, 16384, 16385, 100, 6_000_000, 1]
PARTITIONS = [random.Random(size).randbytes(size) for size in SIZES]


def executor(service, name="1"):
    """Registers an executor that has shuffle 1's map 7, and returns a client and its folders."""
    directories = [service.root / f"disk{i}/blockmgr-{name}" for i in range(3)]
    for directory in directories:
        directory.mkdir(parents=True)
    write_map_output(directories, 1, 7, PARTITIONS)
    return Client(service, executor=name).register(directories), directories


@pytest.mark.parametrize("streamed", [False, True])
@pytest.mark.parametrize("cache", ["0", "1M"])
def test_every_kind_of_fetch(serve, streamed, cache):
    service = serve("--index-cache", cache)
    client, directories = executor(service)
    write_map_output(directories, 1, 5_000_000_000, [b"a", b"bc"])
    write_map_output(directories, 1, 9, [b"", b""])
    block_path(directories, "rdd_3_4").write_bytes(PARTITIONS[3])

    singles = {7: list(range(7)), 9: [1], 5_000_000_000: [1, 0]}
    assert client.fetch(1, singles, streamed=streamed) == [*PARTITIONS, b"", b"bc", b"a"]
    assert service.metric("shuffle_bytes_served_total") == sum(SIZES) + 3
    batches = client.fetch(1, {7: [1, 5], 9: [0, 2]}, batch=True, streamed=streamed)
    assert batches == [b"".join(PARTITIONS[1:5]), b""]
    named = client.open_names("rdd_3_4", "shuffle_1_7_4")
    assert client.drain(*named, streamed) == [PARTITIONS[3], PARTITIONS[4]]
    assert client.fetch(1, {}) == []


def test_a_block_over_2_gb_is_streamed(serve):
    client, directories = executor(serve())
    size = 2**31 + 5
    write_index(directories, "shuffle_2_0_0", [size, 4])
    with block_path(directories, "shuffle_2_0_0.data").open("wb") as data:
        data.seek(size - 3)
        data.write(b"endnext")
    with pytest.raises(RefusedError, match="must be streamed"):
        client.fetch(2, {0: [0]})
    stream, _ = client.open(2, {0: [0, 1]})
    client.ask(stream, [0, 1], streamed=True)
    assert client.receive() == size
    left, buffer = size - 3, bytearray(1 << 20)
    while left:
        received = client.socket.recv_into(buffer, min(left, len(buffer)))
        assert received
        left -= received
    assert client.read(3) == b"end"
    assert client.read(client.receive()) == b"next"


def test_failures_name_their_cause_and_keep_the_connection(serve):
    service = serve()
    client, directories = executor(service)
    write_index(directories, "shuffle_2_0_0", [10])
    write_index(directories, "shuffle_3_0_0", [10])
    block_path(directories, "shuffle_3_0_0.data").write_bytes(b"short")
    block_path(directories, "shuffle_4_0_0.index").write_bytes(b"odd")
    for request, cause in [
        (lambda: client.fetch(1, {8: [0]}), "shuffle_1_8_0.index: No such file"),
        (lambda: client.fetch(1, {7: [7]}), "only 7 partitions"),
        (lambda: client.fetch(1, {7: [-1]}), "not a range"),
        (lambda: client.fetch(1, {7: [-2]}), "only 7 partitions"),
        (lambda: client.fetch(1, {7: [3, 2]}, batch=True), "not a range"),
        (lambda: client.fetch(1, {7: [3]}, batch=True), "a start and an end"),
        (lambda: client.fetch(2, {0: [0]}), "missing data file"),
        (lambda: client.fetch(3, {0: [0]}, streamed=True), "shuffle_3_0_0.data has 5"),
        (lambda: client.fetch(4, {0: [0]}), "whole number of offsets"),
        (lambda: client.drain(*client.open_names("rdd_9_9")), "rdd_9_9: No such file"),
        (lambda: client.open_names("broadcast_1"), "Unexpected block id"),
        (lambda: client.drain(999, 1), "stream 999 is not open"),
        (lambda: client.drain("x", 1, streamed=True), "not the name of a chunk"),
        (lambda: client.rpc(13, b"push"), "not supported"),
        (lambda: client.rpc(9, b"cut"), "malformed"),
        (lambda: client.register([]), "1 to 256 directories"),
        (lambda: client.register(directories, 0), "at least one subdirectory"),
    ]:
        with pytest.raises(RefusedError, match=cause):
            request()
    stream, _ = client.open(1, {7: [0, 4]})
    client.ask(stream, [1])
    with pytest.raises(RefusedError, match="out-of-order"):
        client.receive()
    with pytest.raises(RefusedError, match="not open on this connection"):
        Client(service).drain(stream, 1)
    assert client.drain(stream, 2) == [PARTITIONS[0], PARTITIONS[4]]

    stranger = Client(service, executor="2")
    opened = stranger.open(1, {7: [0]})
    with pytest.raises(RefusedError, match=r"not registered \(appId=app, execId=2\)"):
        stranger.drain(*opened)


def test_push_based_shuffle_is_declined(serve):
    client, _ = executor(serve())
    client.send(frame(9, string(b"\x13ignored")))
    client.send(frame(10, i64(1), string(b"\x0cpush"), i64(300_000)) + bytes(300_000))
    client.send(frame(11, i64(2), string("app"), i32(1), i32(0), i32(0)))
    for cause in ("no uploads", "no push-based"):
        with pytest.raises(RefusedError, match=cause):
            client.receive()
    assert client.fetch(1, {7: [0]}) == PARTITIONS[:1]


def test_requests_may_arrive_a_byte_at_a_time(serve):
    client, _ = executor(serve())
    send = client.send
    client.send = lambda data: [send(bytes([byte])) for byte in data]
    assert client.fetch(1, {7: [0, 4]}) == [PARTITIONS[0], PARTITIONS[4]]


def test_a_rewritten_map_output_is_not_served_by_its_old_index(serve):
    client, directories = executor(serve())
    for partitions in ([b"a", b"bcd"], [b"abcd", b"e"], [b"", b""], [b"x", b"y"]):
        write_map_output(directories, 2, 0, partitions)
        assert client.fetch(2, {0: [0, 1]}) == partitions


def test_the_index_cache_is_bounded(serve):
    service = serve("--index-cache", "32K")
    client, directories = executor(service)
    for map_id in range(100):
        write_map_output(directories, 2, map_id, [bytes([map_id])] * 100)
    for _ in range(2):
        assert client.fetch(2, {m: [99] for m in range(100)}) == [bytes([m]) for m in range(100)]
    assert 24 << 10 < service.metric("index_cache_bytes") <= 32 << 10


def test_removal_directories_and_diagnosis(serve):
    service = serve()
    client, directories = executor(service)
    _, others = executor(service, "2")
    listing = array(["1", "2"]) + array([3, 3], i32) + array(directories + others)
    assert client.rpc(10, string("app"), array(["1", "2"])) == b"\x0b" + listing
    with pytest.raises(RefusedError, match="not registered"):
        client.rpc(10, string("app"), array(["1", "3"]))

    sums = [zlib.adler32(partition) for partition in PARTITIONS]
    stored = struct.pack(">7q", *sums[:6], 0)
    block_path(directories, "shuffle_1_7_0.checksum.ADLER32").write_bytes(stored)
    assert client.diagnose(1, 7, 6, sums[6], "ADLER32") == 0
    assert client.diagnose(1, 7, 5, 1, "ADLER32") == 1
    assert client.diagnose(1, 7, 5, sums[5], "CRC32C") == 2
    assert client.diagnose(1, 7, 5, sums[5], "ADLER32") == 3
    assert client.diagnose(1, 7, 5, sums[5], "MD5") == 4

    block_path(directories, "rdd_1_1").touch()
    assert client.remove("rdd_1_1", "rdd_1_2", "shuffle_1_7_0.index") == 2
    with pytest.raises(RefusedError, match="No such file"):
        client.fetch(1, {7: [0]})
    assert client.remove("shuffle_1_7_0.data") == 1
    assert not block_path(directories, "shuffle_1_7_0.data").exists()


def test_registrations_survive_a_kill_and_expire_with_their_directories(serve):
    service = serve()
    _, directories = executor(service)
    _, others = executor(service, "2")
    service.kill()
    for directory in others:
        shutil.rmtree(directory)
    service.start()
    assert service.metric("registered_executors") == 1
    assert Client(service).fetch(1, {7: [0]}) == PARTITIONS[:1]

    for directory in directories:
        shutil.rmtree(directory)
    wait_until(lambda: service.metric("registered_executors") == 0)
    with pytest.raises(RefusedError, match="not registered"):
        Client(service).fetch(1, {7: [0]})

    # An executor that outlives a temp cleaner makes its directories again.
    write_map_output(directories, 2, 0, [b"back"])
    assert Client(service).fetch(2, {0: [0]}) == [b"back"]


def test_a_state_directory_that_fails_or_vanishes_loses_no_registration(serve):
    service = serve()
    executor(service)
    state = service.root.parent / "state"
    shutil.rmtree(state)
    state.write_text("not a directory")
    executor(service, "2")
    assert "would not survive a restart" in service.log.read_text()
    state.unlink()
    executor(service, "3")
    service.kill()
    service.start()
    for name in "123":
        assert Client(service, executor=name).fetch(1, {7: [0]}) == PARTITIONS[:1]


def test_clients_that_stop_reading_delay_no_one_and_cost_little(serve):
    service = serve()
    client, _ = executor(service)
    before = resident_mib(service.process.pid)
    stalled = [Client(service) for _ in range(20)]
    for number, slow in enumerate(stalled):
        slow.ask(slow.open(1, {7: [5 if number % 2 else 2] * 2000})[0], range(2000))
    assert client.fetch(1, {7: [5]}) == [PARTITIONS[5]]
    assert resident_mib(service.process.pid) < before + 24
    assert all(stalled[0].receive() == PARTITIONS[2] for _ in range(2000))
    service.stop()
    assert service.process.returncode == 0


def test_a_disk_that_hangs_delays_no_one_else(serve, faro):
    """A lease makes the kernel hold up an open for as long as the test likes."""
    service = serve()
    client, _ = executor(service)
    subprocess.run([faro, "block", "put", "slow", "-s", service.address], input=b"slow", check=True)
    (path,) = service.root.glob("faro-store/*/slow")
    ignored = signal.signal(signal.SIGIO, signal.SIG_IGN)
    with path.open("rb") as leased:
        fcntl.fcntl(leased, fcntl.F_SETLEASE, fcntl.F_WRLCK)
        waiting = [Client(service) for _ in range(50)]
        for slow in waiting:
            slow.send(frame(3, i64(1), string(b"\x44" + string("slow"))))
        wait_until(lambda: service.metric("threads") > 50)
        assert client.fetch(1, {7: [5]}) == [PARTITIONS[5]]
        assert service.metric("store_gets_total") == 0
    signal.signal(signal.SIGIO, ignored)
    for slow in waiting:
        slow.receive()
        assert slow.read(slow.receive()) == b"slow"
