"""`faro block` against clusters of services on loopback."""

import concurrent.futures
import itertools
import os
import random
import signal
import subprocess
import threading

import pytest
from wire_client import Client, frame, i64, string, wait_until

from bench.faro_service import free_ports
from scripts.locations import FARO


def content(name, size):
    return random.Random(name).randbytes(size)


def command_for(services, *arguments):
    return [FARO, "block", *arguments, *(f"--server={service.address}" for service in services)]


def block(services, *arguments, data=None, code=0, secret=None):
    """Returns the output if `code` is 0, and the complaint if not. None allows any code."""
    environment = os.environ | {"FARO_SECRET": secret or services[0].secret or ""}
    command = command_for(services, *arguments)
    result = subprocess.run(command, input=data, capture_output=True, env=environment, check=False)
    if code is None:
        return result
    assert result.returncode == code, result.stderr
    return result.stderr.decode() if code else result.stdout


def listing(services):
    rows = (line.split(maxsplit=3) for line in block(services, "ls").decode().splitlines()[1:])
    return {name: (level, int(copies), int(size)) for level, copies, size, name in rows}


def files_of(service, name="*"):
    return sorted(service.root.glob(f"faro-store/*/{name}"))


@pytest.fixture
def cluster(serve):
    """cluster(n) starts n services that all have the same list of peers, and a secret."""

    def cluster(count, *options, secret="the cluster's secret"):
        ports = free_ports(2 * count)
        peers = [f"--peer=127.0.0.1:{port}" for port in ports[::2]]
        pairs = itertools.batched(ports, 2, strict=True)
        return [serve(*peers, *options, secret=secret, ports=pair) for pair in pairs]

    return cluster


@pytest.mark.parametrize("level", ["DISK_ONLY", "memory_and_disk", "MEMORY_ONLY", "OFF_HEAP"])
def test_blocks_of_every_size_come_back_and_disk_blocks_survive_a_kill(serve, tmp_path, level):
    one = [serve()]
    sizes = {f"{size} bytes é": size for size in (0, 1, 16385, 262144, 262145, 9_000_000)}
    for name, size in sizes.items():
        block(one, "put", name, "--level", level, data=content(name, size))
        assert block(one, "get", name) == content(name, size)
    one[0].kill()
    one[0].start()
    survivors = {} if level == "MEMORY_ONLY" else sizes
    assert listing(one) == {name: (level.upper(), 1, size) for name, size in survivors.items()}
    for name, size in survivors.items():
        block(one, "get", name, tmp_path / "out")
        assert (tmp_path / "out").read_bytes() == content(name, size)
        block(one, "put", name, tmp_path / "out", "--level", level)
        block(one, "rm", name)
    assert files_of(one[0]) == []


def test_mistakes_are_named_and_lose_nothing(cluster, tmp_path):
    services = cluster(2, "--memory=1K", "--disk-limit=1M")
    block(services, "put", "x", data=b"first")
    (tmp_path / "out").write_text("kept")
    for arguments, data, code, cause in [
        (["put", "x"], b"second", 1, "different bytes"),
        (["put", "a/b"], b"", 1, "without '/'"),
        (["put", "n" * 256], b"", 1, "at most 255 bytes"),
        (["put", "y", "--level=DISK"], b"", 2, "not a storage level"),
        (["put", "y", tmp_path / "none"], None, 1, "No such file"),
        (["put", "y", tmp_path], None, 1, "Is a directory"),
        (["put", "y", "--level=MEMORY_ONLY"], bytes(2000), 1, "2000 bytes of memory"),
        (["put", "y"], bytes(2_000_000), 1, "disk limit"),
        (["get", "y", tmp_path / "out"], None, 1, "there is no block y"),
        (["get", "x", "/dev/full"], None, 1, "No space left"),
        (["rm", "y"], None, 1, "there is no block y"),
        (["ls", "--server=a,b"], None, 2, "not an address"),
    ]:
        assert cause in block(services[::-1], *arguments, data=data, code=code)
    assert "secret is wrong" in block(services, "ls", secret="guess", code=1)
    assert listing(services) == {"x": ("DISK_ONLY", 1, 5)}
    assert [path.name for service in services for path in files_of(service)] == ["x"]
    assert [path.read_text() for path in tmp_path.glob("out*")] == ["kept"]


def test_get_keeps_what_its_output_held_and_who_may_read_it(serve, tmp_path):
    one = [serve()]
    block(one, "put", "x", data=b"block")
    log = tmp_path / "log"
    log.write_text("earlier ")
    with log.open("a") as appending:
        command = command_for(one, "get", "x", "/dev/stdout")
        subprocess.run(command, stdout=appending, env={}, check=True)
    assert log.read_text() == "earlier block"

    longest = tmp_path / f"{'n' * 252}.gz"
    longest.touch(0o640)
    group = 12345 if os.geteuid() == 0 else os.getegid()
    os.chown(longest, -1, group)
    block(one, "get", "x", longest)
    status = longest.stat()
    assert (longest.read_text(), status.st_mode & 0o777, status.st_gid) == ("block", 0o640, group)


def test_real_disks_that_are_small_or_read_only_are_left_behind(serve, tmp_path):
    private = ["unshare", "--map-root-user", "--mount"]
    if subprocess.run([*private, "true"], check=False).returncode != 0:
        pytest.skip("cannot make a mount namespace")
    disks = {tmp_path / "small": "size=512k", tmp_path / "tiny": "size=8k", tmp_path / "ro": "ro"}
    mounts = [
        f"mkdir '{path}'; mount -t tmpfs -o {how} tmpfs '{path}'" for path, how in disks.items()
    ]
    launcher = [*private, "sh", "-ec", "; ".join([*mounts, 'exec "$@"']), "sh"]
    one = [serve("--local-dir", *disks, launcher=launcher)]
    sizes = {f"block-{number}": 1_000_000 if number % 2 else 200_000 for number in range(24)}
    for name, size in sizes.items():
        block(one, "put", name, data=content(name, size))
    assert all(block(one, "get", name) == content(name, size) for name, size in sizes.items())
    assert "No space left on device" in one[0].log.read_text()
    assert "Read-only file system" in one[0].log.read_text()


def test_a_client_with_a_secret_does_not_trust_a_service_without_one(serve):
    assert "without authentication" in block([serve()], "ls", secret="s", code=1)


def test_a_peer_with_another_secret_gets_no_copy(serve):
    peer = serve(secret="theirs")
    service = serve(f"--peer={peer.address}", secret="ours")
    assert "1 of 2 copies" in block([service], "put", "x", "--level=DISK_ONLY_2", data=b"", code=1)
    assert "secret is wrong" in service.log.read_text()


def test_one_peer_under_two_names_is_one_copy(serve):
    peer = serve()
    service = serve(f"--peer={peer.address}", f"--peer=localhost:{peer.port}")
    assert "2 of 3 copies" in block([service], "put", "x", "--level=DISK_ONLY_3", data=b"", code=1)
    assert listing([service]) == {"x": ("DISK_ONLY_3", 2, 0)}


def test_too_few_copies_are_reported_and_topped_up_and_rm_names_who_is_away(cluster):
    a, b, c = cluster(3)
    data = content("x", 1_000_000)
    c.kill()
    assert "only 2 of 3 copies" in block([a], "put", "x", "--level=DISK_ONLY_3", data=data, code=1)
    assert a.metric("store_puts_short_of_copies_total") == 1
    assert c.address in block([a], "ls", code=1)
    c.start()
    block([c], "put", "x", "--level=DISK_ONLY_3", data=data)
    assert listing([b]) == {"x": ("DISK_ONLY_3", 3, len(data))}

    b.kill()
    assert f"{b.address}: cannot connect" in block([a], "rm", "x", code=1)
    assert files_of(a) == files_of(c) == []
    b.start()
    block([a], "rm", "x")
    assert listing([a]) == {}


@pytest.mark.parametrize("size", [100, 1_000_000])
def test_get_falls_over_from_a_damaged_copy_and_put_repairs_it(cluster, size):
    a, b = cluster(2)
    data = content("x", size)
    block([a], "put", "x", "--level=DISK_ONLY_2", data=data)
    (path,) = files_of(a)
    with path.open("r+b") as file:
        file.write(b"damage")
    assert block([a], "get", "x") == data
    b.kill()
    assert f"{path} is damaged" in block([a], "get", "x", code=1)
    path.unlink()
    assert f"{path}: No such file" in block([a], "get", "x", code=1)
    block([a], "put", "x", data=data)
    assert block([a], "get", "x") == data


def test_get_carries_on_from_another_replica_part_way(cluster):
    a, _ = services = cluster(2, secret=None)
    data = content("x", 40_000_000)
    block([a], "put", "x", "--level=DISK_ONLY_2", data=data)
    with subprocess.Popen(command_for(services, "get", "x"), stdout=subprocess.PIPE) as get:
        start = get.stdout.read(1000)
        a.kill()
        assert start + get.stdout.read() == data
    assert get.returncode == 0


def test_get_passes_over_a_server_that_hangs(cluster):
    a, b = cluster(2)
    block([a], "put", "x", "--level=DISK_ONLY_2", data=b"data")
    a.process.send_signal(signal.SIGSTOP)
    try:
        assert block([a, b], "get", "x", "--timeout=2") == b"data"
    finally:
        a.process.send_signal(signal.SIGCONT)


@pytest.mark.parametrize("fate", ["evicted", "removed"])
def test_a_reader_that_stalls_holds_no_lock(serve, fate):
    one = [serve("--memory=40M")]
    data = content("x", 30_000_000)
    block(one, "put", "x", "--level=MEMORY_AND_DISK", data=data)
    slow = Client(one[0])
    slow.send(frame(3, i64(1), string(b"\x44" + string("x"))))
    slow.receive()
    size = slow.receive()
    if fate == "evicted":
        put = ["put", "y", "--level=MEMORY_ONLY"]
        wait_until(lambda: block(one, *put, data=data, code=None).returncode == 0)
        assert slow.read(size) == data
    else:
        block(one, "rm", "x")
        with pytest.raises(ConnectionResetError):
            slow.read(size)


def test_an_upload_that_is_cut_off_or_damaged_leaves_nothing(serve):
    service = serve()
    put = b"\x42" + string("x") + bytes([8, 1]) + i64(10) + bytes(16)
    client = Client(service)
    client.send(frame(10, i64(1), string(put), i64(10)) + bytes(10))
    assert b"damaged on its way" in client.receive()
    client.send(frame(10, i64(1), string(put), i64(10)) + bytes(5))
    wait_until(lambda: files_of(service))
    client.socket.close()
    wait_until(lambda: not files_of(service))

    client = Client(service)
    client.send(frame(10, i64(1), string(put), i64(10)) + bytes(5))
    wait_until(lambda: files_of(service))
    service.kill()
    service.start()
    assert files_of(service) == []


def test_the_same_block_put_at_every_server_at_once(cluster):
    services = cluster(3)

    def put(job):
        name, service = job
        block([service], "put", name, "--level=MEMORY_AND_DISK_3", data=content(name, 300_000))

    with concurrent.futures.ThreadPoolExecutor(9) as pool:
        list(pool.map(put, itertools.product("abcdefgh", services)))
    assert set(listing(services).values()) == {("MEMORY_AND_DISK_3", 3, 300_000)}


@pytest.mark.parametrize("victim", range(3))
def test_killing_any_server_during_two_copy_puts_loses_no_acknowledged_block(cluster, victim):
    services = cluster(3)
    acknowledged, done = {}, threading.Event()

    def keep_putting(writer):
        for number in itertools.takewhile(lambda _: not done.is_set(), itertools.count()):
            name = f"block-{writer}-{number}"
            data = content(name, 400_000 if number % 3 == 0 else 3000)
            level = "--level=" + ("DISK_ONLY_2" if number % 2 else "MEMORY_AND_DISK_2")
            order = services[writer:] + services[:writer]
            if block(order, "put", name, level, data=data, code=None).returncode == 0:
                acknowledged[name] = data

    with concurrent.futures.ThreadPoolExecutor(3) as pool:
        writers = [pool.submit(keep_putting, writer) for writer in range(3)]
        try:
            wait_until(lambda: len(acknowledged) >= 20)
            services[victim].kill()
            wait_until(lambda: len(acknowledged) >= 40)
        finally:
            done.set()
        for writer in writers:
            writer.result()
    assert all(block(services, "get", name) == data for name, data in acknowledged.items())

    for service in services:
        service.kill()
        service.start()
    found = listing(services)
    assert all(found[name][1] >= 2 for name in acknowledged)
