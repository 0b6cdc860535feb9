"""What the tests of several packages check."""

import re
import subprocess
from pathlib import Path

CONSUMER = Path(__file__).with_name("consumer")
CONSUMER_OUTPUT = "two\none\nthree\n"
GLIBC = re.compile(r"(lib(c|m|pthread|dl|rt)\.so|ld-linux-[\w-]+\.so)\.\d")


def run(*command, **options):
    """Returns what a command prints, or fails the test with it."""
    result = subprocess.run(command, capture_output=True, text=True, timeout=900, **options)
    assert result.returncode == 0, f"{command}\n{result.stdout[-4000:]}\n{result.stderr[-4000:]}"
    return result.stdout


def needed_libraries(binary):
    dynamic = run("readelf", "--dynamic", binary)
    assert not re.search("RPATH|RUNPATH|TEXTREL", dynamic), dynamic
    return re.findall(r"\(NEEDED\).*\[(.*)\]", dynamic)


def assert_needs_only_glibc(binary):
    needed = needed_libraries(binary)
    assert "libc.so.6" in needed
    assert [name for name in needed if not GLIBC.fullmatch(name)] == []


def assert_command_works(faro, folder):
    """Runs the main job with no environment, and so with no compiler, Python or Java in reach."""
    assert faro.read_bytes()[:4] == b"\x7fELF"
    assert needed_libraries(faro) == []

    rows = [f"{number % 97},row {number}" for number in range(5000)]
    (folder / "table.csv").write_text("\n".join(["key,text", *rows, ""]))
    options = ["--key", "key", "--partitions", "4", "--output", "parts"]
    run(faro, "partition", "table.csv", *options, cwd=folder, env={})

    parts = [part.read_text().splitlines()[1:] for part in folder.glob("parts/part-*.csv")]
    assert len(parts) == 4
    assert sorted(row for part in parts for row in part) == sorted(rows)
    assert sum(len({row.partition(",")[0] for row in part}) for part in parts) == 97


def assert_consumer_works(folder, language, option):
    """Builds the consumer project with CMake, and runs it against both libraries."""
    run("cmake", "-GNinja", "-S", CONSUMER, "-B", folder, f"-DLANGUAGE={language}", option)
    run("cmake", "--build", folder)
    for library in ("faro", "static"):
        assert run(folder / f"shuffle-{library}", cwd=folder) == CONSUMER_OUTPUT
