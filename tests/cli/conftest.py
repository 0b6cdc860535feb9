import subprocess

import pytest


class Shell:
    """Runs the command in a folder of its own, and checks that it leaves no temporary file."""

    def __init__(self, program, root):
        self.program = program
        self.folder = root / "work"
        self.temp = root / "temp"
        self.folder.mkdir()
        self.temp.mkdir()

    def write(self, name, content):
        path = self.folder / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def command(self, line, *more):
        return [self.program, *line.split(), *map(str, more), "--temp-dir", self.temp]

    def leftovers(self):
        scratch = [*self.folder.rglob("blockmgr-*"), *self.folder.rglob(".faro-*")]
        return [*self.temp.iterdir(), *scratch]

    def run(self, line, *more, stdin=b"", code=0, **options):
        result = subprocess.run(
            self.command(line, *more),
            input=stdin.encode() if isinstance(stdin, str) else stdin,
            cwd=self.folder,
            capture_output=True,
            check=False,
            timeout=120,
            **options,
        )
        assert result.returncode == code, result.stderr.decode()
        assert self.leftovers() == []
        return result

    def output(self, line, *more, **options):
        return self.run(line, *more, **options).stdout.decode()

    def error(self, line, *more, code=1, **options):
        result = self.run(line, *more, code=code, **options)
        assert result.stdout == b""
        return result.stderr.decode()

    def files(self, name):
        root = self.folder / name
        paths = sorted(path for path in root.rglob("*") if path.is_file())
        return {str(path.relative_to(root)): path.read_bytes() for path in paths}


@pytest.fixture(scope="session")
def new_shell(faro, tmp_path_factory):
    return lambda: Shell(faro, tmp_path_factory.mktemp("shell"))


@pytest.fixture
def shell(new_shell):
    return new_shell()
