"""Authentication, confinement, limits, and how the command starts and stops."""

import os
import resource
import socket
import subprocess
import urllib.error

import pytest
from wire_client import Client, RefusedError, frame, i32, i64, string, wait_until

from bench.faro_service import block_path, write_map_output


def run_serve(faro, folder, *options):
    defaults = {"--port": "--port=0", "--state-dir": f"--state-dir={folder / 'state'}"}
    given = {option.partition("=")[0]: option for option in options}
    command = [faro, "serve", *(defaults | given).values()]
    return subprocess.run(command, capture_output=True, text=True, env={}, timeout=60, check=False)


def test_it_refuses_to_start_unsafely_or_on_what_another_holds(faro, serve, tmp_path):
    service = serve()
    local = f"--local-dir={tmp_path / 'local'}"
    (tmp_path / "empty").write_text("\n")
    taken_state = f"--state-dir={service.root.parent / 'state'}"
    for options, code, cause in [
        ([local], 2, "give a secret"),
        (["--no-auth"], 2, "give --local-dir"),
        ([local, "--no-auth", "--secret-file=x"], 2, "contradict"),
        ([local, f"--secret-file={tmp_path / 'empty'}"], 1, "is empty"),
        ([local, "--no-auth", "--peer=a:b"], 1, "not an address"),
        ([local, "--no-auth", f"--port={service.port}"], 1, "Address already in use"),
        ([local, "--no-auth", taken_state], 1, "in use by another service"),
        ([f"--local-dir={service.root}", "--no-auth"], 1, "in use by another block store"),
        ([f"--local-dir={tmp_path / 'empty/below'}", "--no-auth"], 53, "Not a directory"),
    ]:
        result = run_serve(faro, tmp_path, *options)
        assert (result.returncode, cause in result.stderr) == (code, True), result.stderr


def test_a_bad_root_is_skipped_and_a_linked_one_is_served(serve, tmp_path):
    (tmp_path / "file").touch()
    (tmp_path / "real").mkdir()
    (tmp_path / "link").symlink_to("real")
    service = serve("--local-dir", tmp_path / "spare", f"{tmp_path}/file/dead,{tmp_path}/link,")
    assert "Failed to create local dir in" in service.log.read_text()
    write_map_output([tmp_path / "link/blockmgr-1"], 0, 0, [b"data"])
    for root in ("link", "real"):
        client = Client(service).register([tmp_path / root / "blockmgr-1"])
        assert client.fetch(0, {0: [0]}) == [b"data"]


def test_only_those_with_the_secret_are_served_and_only_their_own_application(serve, tmp_path):
    (tmp_path / "secret").write_bytes(b"from the file\r\n")
    service = serve("--secret-file", tmp_path / "secret", secret="from the environment")
    directories = [service.root / "blockmgr-1"]
    write_map_output(directories, 0, 0, [b"data"])
    client = Client(service).authenticate("from the file").register(directories)
    assert client.fetch(0, {0: [0]}) == [b"data"]

    for attempt, cause in [
        (lambda c: c.authenticate("from the environment"), "secret is wrong"),
        (lambda c: c.fetch(0, {0: [0]}), "requires authentication"),
        (lambda c: c.rpc(0x47), "requires authentication"),
    ]:
        stranger = Client(service)
        with pytest.raises(RefusedError, match=cause):
            attempt(stranger)
        assert stranger.is_closed()
    assert service.metric("auth_failures_total") == 3
    for request in (frame(0, i64(1), i32(0)), frame(10, i64(1), string(""), i64(5)), i64(5000)):
        stranger = Client(service)
        stranger.send(request)
        assert stranger.is_closed()

    neighbour = Client(service, app="other").authenticate("from the file")
    neighbour.app = "app"
    with pytest.raises(RefusedError, match="not authorized for application app"):
        neighbour.fetch(0, {0: [0]})
    with pytest.raises(RefusedError, match="already authenticated"):
        neighbour.authenticate("from the file")


def test_a_client_that_asks_for_encryption_is_disconnected_without_a_reply(serve):
    service = serve(secret="s")
    with pytest.raises(ConnectionResetError):
        Client(service).authenticate("s", protection="auth-conf")
    with pytest.raises(ConnectionResetError):
        Client(service).rpc(0xFB, string("app"), string(bytes(16)), string(bytes(60)))
    client = Client(service)
    client.send(bytes.fromhex("1603010200010001fc"))
    assert client.is_closed()
    for reason in ("by SASL", "(spark.network.crypto.enabled)", "by TLS"):
        assert f"asks for encryption {reason}" in service.log.read_text()


def test_directories_outside_the_roots_are_refused(serve, tmp_path):
    service = serve()
    (tmp_path / "outside").mkdir()
    (service.root / "link").symlink_to(tmp_path / "outside")
    for directory in [
        tmp_path / "outside",
        service.root / "link",
        f"{service.root}-sibling",
        f"{service.root}/../../outside",
        f"{service.root}/missing/../../../outside",
        f"{service.root}/\0",
        service.root / "faro-store",
        "local",
        "",
    ]:
        with pytest.raises(RefusedError, match=r"outside the service's|not an absolute path"):
            Client(service).register([service.root, directory])
    assert service.metric("registered_executors") == 0


@pytest.mark.parametrize("linked", ["directory", "subdirectory", "file"])
def test_links_planted_after_registration_lead_nowhere(serve, tmp_path, linked):
    service = serve()
    directory = service.root / "blockmgr-1"
    path = block_path([directory], "rdd_1_1")
    path.write_bytes(b"private")
    client = Client(service).register([directory])
    moved = {"directory": directory, "subdirectory": path.parent, "file": path}[linked]
    moved.rename(tmp_path / "outside")
    moved.symlink_to(tmp_path / "outside")
    outside = path.resolve()
    with pytest.raises(RefusedError, match="symbolic link"):
        client.drain(*client.open_names("rdd_1_1"))
    client.remove("rdd_1_1")
    assert outside.read_bytes() == b"private"


def test_only_regular_block_files_are_read_or_deleted(serve):
    service = serve()
    directories = [service.root / "blockmgr-1"]
    os.mkfifo(block_path(directories, "rdd_1_1"))
    names = ["notes.txt", "broadcast_1", "../victim", "rdd_1_1/../../victim"]
    kept = [block_path(directories, name) for name in names[:2]] + [directories[0] / "victim"]
    for path in kept:
        path.touch()
    client = Client(service).register(directories)
    with pytest.raises(RefusedError, match="not a regular file"):
        client.drain(*client.open_names("rdd_1_1"))
    assert client.remove(*names, "forged\nfaro: error: line") == 0
    assert all(path.exists() for path in kept)
    assert "\nfaro: error: line" not in service.log.read_text()


def test_a_bad_frame_closes_only_its_own_connection(serve):
    service = serve()
    bystander = Client(service)
    lengths = [i64(length) for length in (-1, 0, 8, 2**23 + 1, 2**62)]
    negative_trailer = frame(10, i64(1), string(""), i64(-1))
    for bad in [*lengths, frame(99), frame(0, b"short"), frame(4, bytes(12)), negative_trailer]:
        client = Client(service)
        client.send(bad)
        assert client.is_closed()
    bystander.register([service.root])
    assert service.metric("connections_dropped_total") == 9


def test_streams_and_connections_are_bounded(serve):
    service = serve("--max-connections=3")
    clients = [Client(service).register([service.root]) for _ in range(3)]
    assert Client(service).is_closed()
    assert service.page("/healthz") == "ok\n"
    for _ in range(4096):
        clients[0].open(0, {0: [0]})
    with pytest.raises(ConnectionResetError):
        clients[0].open(0, {0: [0]})
    clients[1].open(0, {0: [0] * 1_000_000})
    with pytest.raises(ConnectionResetError):
        clients[1].open(0, {0: [0] * 1_000_000})
    Client(service).register([service.root])


def test_running_out_of_descriptors_closes_rather_than_fails_a_fetch(serve):
    service = serve()
    write_map_output([service.root], 0, 0, [b"data"])
    client = Client(service).register([service.root])
    limits = resource.prlimit(service.process.pid, resource.RLIMIT_NOFILE)
    resource.prlimit(service.process.pid, resource.RLIMIT_NOFILE, (3, limits[1]))
    with pytest.raises(ConnectionResetError):
        client.fetch(0, {0: [0]})
    waiting = Client(service)
    wait_until(lambda: "Cannot accept" in service.log.read_text())
    resource.prlimit(service.process.pid, resource.RLIMIT_NOFILE, limits)
    assert waiting.fetch(0, {0: [0]}) == [b"data"]


def test_silent_connections_are_closed(serve):
    service = serve("--idle-timeout=1")
    with socket.create_connection(("127.0.0.1", service.metrics_port), timeout=60) as http:
        assert Client(service).is_closed()
        assert http.recv(1) == b""


def test_metrics_are_in_prometheus_format(serve):
    service = serve()
    lines = service.page("/metrics?x=1").splitlines()
    for help_line, type_line, sample in zip(lines[::3], lines[1::3], lines[2::3], strict=True):
        name, value = sample.split()
        assert help_line.startswith(f"# HELP {name} ")
        assert type_line == f"# TYPE {name} {'counter' if name.endswith('_total') else 'gauge'}"
        assert value.isdigit()
    with pytest.raises(urllib.error.HTTPError, match="404"):
        service.page("/metricsx")


def test_a_health_check_may_ask_for_the_header_alone(serve):
    with socket.create_connection(("127.0.0.1", serve().metrics_port)) as probe:
        probe.sendall(b"HEAD /healthz HTTP/1.1\r\n\r\n")
        header, _, body = probe.makefile("rb").read().partition(b"\r\n\r\n")
    assert (header.split()[1], body) == (b"200", b"")
