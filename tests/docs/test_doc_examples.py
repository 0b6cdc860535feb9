"""Runs the manual's examples. docs/contributing.md describes the convention."""

import contextlib
import itertools
import os
import re
import signal
import subprocess

import pytest
from markdown_pages import PAGES, blocks, page_name


def is_example(block):
    is_program = block.language in ("c", "cpp") and "int main(" in block.code
    runnable = is_program or block.language in ("sh", "python")
    return runnable and not block.note.startswith("not run:")


def command_for(block, scratch):
    source = scratch / f"line_{block.line}.{block.language.replace('python', 'py')}"
    source.write_text(block.code)
    program = source.with_suffix("")
    build_and_run = f"-Wall -Wextra -Werror {source} -lfaro -o {program}\n{program}"
    return {
        "sh": f"source {source}",
        "python": f"python {source}",
        "c": f"cc {build_and_run}",
        "cpp": f"c++ {build_and_run}",
    }[block.language]


def run_in_one_shell(examples, folder, scratch, environment):
    """Returns what each example printed, by its line number."""
    logs = {block.line: scratch / f"line_{block.line}.log" for block in examples}
    script = "".join(f"exec &>{logs[b.line]}\n{command_for(b, scratch)}\n" for b in examples)
    with subprocess.Popen(
        ["bash", "-ec", script],
        cwd=folder,
        env=environment,
        stdin=subprocess.DEVNULL,
        start_new_session=True,
    ) as shell:
        try:
            status = shell.wait(timeout=300)
        finally:
            with contextlib.suppress(ProcessLookupError):  # Any server that the page left running.
                os.killpg(shell.pid, signal.SIGKILL)
    printed = {line: log.read_text(errors="replace") for line, log in logs.items() if log.exists()}
    last = max(printed)
    assert status == 0, f"the example at line {last} failed:\n{printed[last][-4000:]}"
    return printed


def matches(shown, printed):
    """Whether `printed` is what the page shows, but for spacing and for each `...`."""
    pieces = (re.escape(" ".join(piece.split())) for piece in shown.split("..."))
    return re.fullmatch(".*".join(pieces), " ".join(printed.split())) is not None


def test_shown_output_is_compared_strictly():
    assert matches("a  b\n... rows\n", "a b\n12 rows")
    assert not matches("a b\n", "a b\nc\n")
    assert not matches("a.b", "axb")


@pytest.mark.parametrize(
    "page", [p for p in PAGES if any(map(is_example, blocks(p.read_text())))], ids=page_name
)
def test_examples_run_and_print_what_is_shown(page, reader_environment, tmp_path, tmp_path_factory):
    found = list(blocks(page.read_text()))
    examples = list(filter(is_example, found))
    scratch = tmp_path_factory.mktemp("examples")
    printed = run_in_one_shell(examples, tmp_path, scratch, reader_environment)

    for example, shown in itertools.pairwise(found):
        if shown.note == "output" and is_example(example):
            output = printed[example.line]
            assert matches(shown.code, output), f"line {shown.line} should show:\n{output}"
