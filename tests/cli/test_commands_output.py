"""Output appears whole or not at all, within the limits given, and nothing else is left."""

import os
import pty
import random
import re
import resource
import signal
import subprocess
import time

import pytest

TABLE = "k,v\nb,1\na,2\n"
SORTED = "k,v\na,2\nb,1\n"
COMMANDS = ["sort -k k -o out", "aggregate -k k --count -o out", "partition -k k -n 40 -o out"]


@pytest.fixture(scope="module")
def rows():
    generator = random.Random(1)
    return [f"{generator.randrange(10**9)},{'x' * 40}\n" for _ in range(200_000)]


@pytest.fixture(scope="module")
def large(rows):
    return ("k,v\n" + "".join(rows)).encode()


def test_the_output_may_be_the_input_and_keeps_its_mode(shell):
    path = shell.write("in.csv", TABLE)
    path.chmod(0o600)
    (shell.folder / "link.csv").symlink_to("in.csv")
    shell.run("sort in.csv -k k -o link.csv")
    assert path.read_text() == SORTED
    assert path.stat().st_mode & 0o777 == 0o600
    assert (shell.folder / "link.csv").is_symlink()


def test_a_failure_leaves_the_old_output(shell):
    path = shell.write("in.csv", TABLE + "c\n")
    shell.error("sort in.csv -k k -o in.csv")
    assert path.read_text() == TABLE + "c\n"


def test_a_device_is_written_and_not_replaced(shell):
    assert shell.output("sort -k k -o /dev/stdout", stdin=TABLE) == SORTED
    assert "No space left" in shell.error("sort -k k -o /dev/full", stdin=TABLE)


def test_closed_standard_output_is_a_failure(shell, large):
    message = shell.error("sort -k k", stdin=large, preexec_fn=lambda: os.close(1))
    assert "cannot write to standard output" in message


@pytest.mark.parametrize("clash", ["in.csv", "./in.csv", "out.csv", "./out.csv"])
def test_rejects_need_a_file_of_their_own(shell, clash):
    shell.write("in.csv", TABLE)
    assert "of its own" in shell.error(f"sort in.csv -k k -o out.csv --rejects {clash}", code=2)


def test_a_directory_that_is_not_empty_needs_overwrite(shell):
    (shell.folder / "out").mkdir(mode=0o700)
    shell.run("partition -k k -n 3 -o out", stdin=TABLE)
    assert "--overwrite" in shell.error("partition -k k -n 1 -o out", stdin=TABLE)
    shell.run("partition -k k -n 1 -o out/ --overwrite", stdin=TABLE)
    assert shell.files("out") == {"part-00000.csv": TABLE.encode()}
    assert (shell.folder / "out").stat().st_mode & 0o777 == 0o700


def test_overwrite_removes_only_parts(shell):
    shell.run("partition -k k --by-value -o out", stdin=TABLE + "c,3\n")
    foreign = ["notes.txt", "part-1.csv", "k=a/notes.txt", "k=c/notes.txt", "old/part-00000.csv"]
    (shell.folder / "out/old").mkdir()
    for name in foreign:
        shell.write(f"out/{name}", "mine")
    shell.run("partition out/k=a/part-00000.csv -k k --by-value -o out --overwrite")
    expected = dict.fromkeys(foreign, b"mine") | {"k=a/part-00000.csv": b"k,v\na,2\n"}
    assert shell.files("out") == expected
    assert not (shell.folder / "out/k=b").exists()


def test_overwrite_follows_no_link(shell):
    shell.run("partition -k k -n 1 -o elsewhere", stdin=TABLE)
    (shell.folder / "out").mkdir()
    (shell.folder / "out/k=a").symlink_to("../elsewhere")
    assert "'k=a'" in shell.error("partition -k k --by-value -o out --overwrite", stdin=TABLE)
    assert shell.files("elsewhere") == {"part-00000.csv": TABLE.encode()}


def test_the_working_directory_as_the_output(shell):
    shell.run("partition -k k -n 1 -o . --rejects bad.csv", stdin=TABLE)
    assert list(shell.files(".")) == ["bad.csv", "part-00000.csv"]


def test_a_key_too_long_for_a_file_name(shell):
    shell.run("partition -k k --by-value -o fits", stdin=f"k\n{'x' * 253}\n")
    message = shell.error("partition -k k --by-value -o out", stdin=f"k\na\n{'/' * 85}\n")
    assert "line 3" in message
    assert "too long for a file name" in message
    assert not (shell.folder / "out").exists()


@pytest.mark.parametrize("source", ["in.csv", "-"])
def test_ranges_are_balanced_even_if_the_input_is_in_order(shell, rows, source):
    content = "k,v\n" + "".join(sorted(rows))
    shell.write("in.csv", content)
    shell.run(f"partition {source} -k k:text --range -n 5 -o out", stdin=content)
    parts = [part.removeprefix(b"k,v\n") for part in shell.files("out").values()]
    assert b"k,v\n" + b"".join(parts) == content.encode()
    assert max(map(len, parts)) < 1.3 * min(map(len, parts))


def start_and_stall(shell, line, large):
    """Starts a command that has spilled, and that waits for more input."""
    command = shell.command(line, "--memory=2M")
    process = subprocess.Popen(command, stdin=subprocess.PIPE, cwd=shell.folder)
    process.stdin.write(large)
    process.stdin.flush()
    while not any(shell.temp.rglob("shuffle_*")):
        assert process.poll() is None
        time.sleep(0.01)
    return process


@pytest.mark.parametrize("line", COMMANDS)
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_leaves_nothing(shell, large, line, number):
    with start_and_stall(shell, line, large) as process:
        process.send_signal(number)
        assert process.wait() == -number
    assert [*shell.folder.iterdir(), *shell.temp.iterdir()] == []


@pytest.mark.parametrize("line", COMMANDS)
def test_the_next_run_removes_what_a_killed_one_left_but_not_a_live_ones(shell, large, line):
    with start_and_stall(shell, line, large) as process:
        before = set(shell.leftovers())
        other = shell.command("sort -k k -o other")
        subprocess.run(other, input=TABLE.encode(), cwd=shell.folder, check=True)
        assert before <= set(shell.leftovers())
        process.kill()
    assert not (shell.folder / "out").exists()
    shell.run(line, stdin=TABLE)


def test_a_closed_pipe_leaves_nothing(shell, large):
    command = shell.command("sort -k k --memory 4M", shell.write("in.csv", large))
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"k,v\n"
        process.stdout.close()
        assert process.stderr.read() == b""
    assert process.returncode == -signal.SIGPIPE
    assert shell.leftovers() == []


@pytest.mark.parametrize("line", COMMANDS)
def test_the_disk_limit_fails_the_job_cleanly(shell, large, line):
    assert "limit" in shell.error(line, "--disk-limit=100K", stdin=large)
    assert list(shell.folder.iterdir()) == []
    shell.run(line, "--disk-limit=50M", stdin=large)


def test_temp_dirs_that_fail_are_skipped_until_none_is_left(shell, faro, large):
    blocked = shell.write("file", "") / "below"
    assert str(blocked) in shell.run("sort -k k -o out -T", blocked, stdin=large).stderr.decode()
    command = [faro, "sort", "-k", "k", "-T", blocked]
    assert subprocess.run(command, input=large, capture_output=True, check=False).returncode == 53


def test_many_parts_and_threads_need_few_descriptors(shell, large):
    shell.write("in.csv", large)
    shell.run(
        "partition in.csv -k k -n 2000 -o out --memory 32M --threads 16",
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64)),
    )
    parts = shell.files("out").values()
    assert len(parts) == 2000
    assert sum(map(len, parts)) == len(large) + 1999 * len("k,v\n")


@pytest.mark.parametrize(
    ("keys", "run", "most_mib"), [(1000, 1, 1), (800, 500, 1), (400_000, 1, 15)]
)
def test_rows_are_combined_before_the_shuffle_only_if_that_shrinks_them(shell, keys, run, most_mib):
    lines = (f"{i // run % keys},1,{'x' * 150}\n" for i in range(400_000))
    shell.write("in.csv", "k,v,w\n" + "".join(lines))
    stats = shell.run("aggregate in.csv -k k --sum v -o out --stats -j2").stderr.decode()
    assert re.search(rf"wrote +{keys} rows", stats)
    size, unit = re.search(r"shuffled +(\S+) (\w+)", stats).groups()
    assert unit != "MiB" or float(size) < most_mib


def test_stats(shell, large):
    stats = shell.run("sort -k v --unique --stats --memory 2M", stdin=large).stderr.decode()
    assert re.search(r"read +200000 rows.*\nwrote +1 row in", stats, re.DOTALL)


def test_progress_is_shown_only_on_a_terminal(shell, large):
    assert shell.run("sort -k k -o out", stdin=large).stderr == b""
    terminal, line = pty.openpty()
    command = shell.command("sort -k k -o", shell.folder / "out")
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=line) as process:
        time.sleep(0.2)
        process.communicate(large)
    shown = os.read(terminal, 4096)
    os.close(terminal)
    os.close(line)
    assert shown.startswith(b"reading ")
    assert shown.endswith(b"\r\x1b[K")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("sort", "--key"),
        ("sort -k k --memory lots", "a size such as 256M"),
        ("sort -k k --threads 0", "at least 1"),
        ("sort -k k --colour", "no option '--colour'"),
        ("sort -k k,", "lacks a column"),
        ("sort -k 3", "no column '3'"),
        ("sort -k k -d ab", "--delimiter"),
        ("sort -k k -o out.gz", "plain text"),
        ("aggregate -k k --sum v:date", "a column of numbers"),
        ("partition -k k -o out", "--partitions"),
        ("partition -k k -o out -n 2 --by-value", "--by-value"),
        ("partition -k k:num -o out -n 2", "as text"),
        ("shuffle", "no command 'shuffle'"),
    ],
)
def test_usage_errors(shell, line, cause):
    message = shell.error(line, stdin=TABLE, code=2)
    assert cause in message
    assert "--help" in message


@pytest.mark.parametrize("name", ["sort", "aggregate", "partition"])
def test_help_has_examples_and_no_hidden_option(shell, name):
    text = shell.output(f"{name} --help")
    assert f"\n  faro {name} " in text.partition("Examples:")[2]
    assert "--memory SIZE" in text
    assert "--test" not in text
