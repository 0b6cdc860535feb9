import shutil
import subprocess

import pytest

from scripts.locations import ROOT


@pytest.fixture(scope="session")
def dist():
    """Finds a file that `make dist` built, by its pattern."""
    if not shutil.which("micromamba"):
        pytest.skip("`make dist` needs micromamba")
    subprocess.run(["make", "dist"], cwd=ROOT, check=True)

    def find(pattern):
        (path,) = (ROOT / "dist").glob(pattern)
        return path

    return find


@pytest.fixture(scope="session")
def git_url(tmp_path_factory):
    """The URL of a repository that holds the checkout as it is now, committed or not."""
    repository = tmp_path_factory.mktemp("faro.git")
    git = ["git", f"--git-dir={repository}", f"--work-tree={ROOT}"]
    author = ["-c", "user.name=test", "-c", "user.email=test@localhost"]
    subprocess.run(["git", "init", "-q", "--bare", "--initial-branch=main", repository], check=True)
    subprocess.run([*git, "add", "--all"], cwd=ROOT, check=True)
    subprocess.run([*git, *author, "commit", "-q", "--no-gpg-sign", "-m", "Snapshot"], check=True)
    return repository.as_uri()
