"""Includes point only downward, and the faces use only the public headers."""

import os
import re
import subprocess

import pytest

from scripts.locations import ROOT

LAYERS = ["base", "codec", "column", "storage", "shuffle", "net"]
PUBLIC = ROOT / "include"


def project_includes(folder):
    """Yields each C file under `folder` with each of the project's headers that it includes."""
    sources = sorted(folder.rglob("*.[ch]"))
    assert sources, f"{folder} has no C files"
    for source in sources:
        for name in re.findall(r'(?m)^\s*#\s*include\s*["<]([^">]+)', source.read_text()):
            candidates = (
                base / name for base in (source.parent, folder, PUBLIC, ROOT / "src", ROOT)
            )
            if header := next((path for path in candidates if path.is_file()), None):
                yield source, header.resolve()


def includes_outside(folder, allowed):
    return [
        f"{source.relative_to(ROOT)} includes {header.relative_to(ROOT)}"
        for source, header in project_includes(folder)
        if not any(header.is_relative_to(place) for place in allowed)
    ]


def test_every_layer_has_its_place():
    assert {folder.name for folder in (ROOT / "src").iterdir()} == set(LAYERS)


@pytest.mark.parametrize("layer", LAYERS)
def test_a_layer_includes_only_itself_and_those_below(layer):
    below = [ROOT / "src" / name for name in LAYERS[: LAYERS.index(layer) + 1]]
    assert includes_outside(ROOT / "src" / layer, [PUBLIC, *below]) == []


@pytest.mark.parametrize("face", ["include", "cli", "spark/native", "examples"])
def test_a_face_includes_only_itself_and_the_public_headers(face):
    assert includes_outside(ROOT / face, [PUBLIC, ROOT / face]) == []


@pytest.mark.parametrize("standard", ["c11", "c23", "c++11", "c++23"])
def test_each_public_header_compiles_alone(standard):
    language, compiler = ("c++", "CXX") if "++" in standard else ("c", "CC")
    program = os.environ.get(compiler, {"c": "cc", "c++": "c++"}[language])
    warnings = ["-Wall", "-Wextra", "-Wpedantic", "-Wconversion", "-Werror"]
    options = [f"-std={standard}", f"-x{language}-header", f"-I{PUBLIC}", "-fsyntax-only"]
    subprocess.run([program, *warnings, *options, *PUBLIC.glob("faro/*.h")], check=True)


def test_the_shared_library_exports_only_what_the_headers_declare(build_dir):
    headers = "".join(header.read_text() for header in PUBLIC.glob("faro/*.h"))
    declared = set(re.findall(r"FARO_API[^;(]*?\b(faro_\w+)\s*[(;]", headers))
    symbols = ["nm", "--dynamic", "--defined-only", "--just-symbols", build_dir / "libfaro.so"]
    exported = set(subprocess.check_output(symbols, text=True).split())
    assert "faro_writer_open" in exported
    assert exported <= declared
