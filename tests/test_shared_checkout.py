"""run.sh, for a second Unix account in a checkout that is not theirs."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from support.checkout import copy_checkout
from support.commands import ROOT, Finished, local_env

PYTHON_FOR_ALL = "/usr/bin/python3"
NEEDS_THE_EXTRA = ("pv", "hdfs:///logs", "--engine", "local")
HAS_THE_EXTRA = "names no NameNode"  # which only hdfs-native can have found


@pytest.fixture
def folder(stranger):
    """With an empty `checkout` and the stranger's `home`. pytest's own folders are closed to others."""
    umask = os.umask(0o022)
    with tempfile.TemporaryDirectory() as name:
        os.chmod(name, 0o755)
        for inner in ("checkout", "home"):
            Path(name, inner).mkdir()
        os.chown(f"{name}/home", stranger["user"], stranger["group"])
        yield Path(name)
    os.umask(umask)


def run(folder, *arguments, user=None, **more_env):
    env = local_env(PYTHON=PYTHON_FOR_ALL)
    if user:
        env = {
            name: value for name, value in env.items() if not name.startswith(("XDG_", "PYDOOP_JOBS_CACHE"))
        }
        env |= {"HOME": str(folder / "home"), "PATH": "/usr/bin:/bin"}
    command = ["/bin/bash", folder / "checkout/run.sh", *arguments]
    done = subprocess.run(command, env=env | more_env, capture_output=True, text=True, **(user or {}))
    return Finished(done.returncode, done.stdout, done.stderr)


def refusal(finished):
    [message] = finished.stderr.splitlines()
    assert (finished.status, finished.stdout) == (1, "") and message.startswith("run.sh: ")
    return message


def state_of(folder):
    return {path: path.lstat().st_mtime_ns for path in folder.rglob("*")}


def test_a_checkout_that_is_not_built_is_left_to_its_owner(folder, stranger):
    shutil.copy(ROOT / "run.sh", folder / "checkout")
    message = refusal(run(folder, "uv", user=stranger))
    assert "is not built" in message and f"Have its owner run {folder}/checkout/run.sh" in message


def test_a_checkout_that_was_built_on_a_private_python(folder, stranger):
    shutil.copy(ROOT / "run.sh", folder / "checkout")
    (folder / "private").mkdir(mode=0o700)
    (folder / "private/python").symlink_to(PYTHON_FOR_ALL)
    (folder / "checkout/.venv/bin").mkdir(parents=True)
    (folder / "checkout/.venv/bin/python").symlink_to(folder / "private/python")
    assert "is out of your reach" in refusal(run(folder, "uv", user=stranger))


@pytest.mark.slow
def test_a_missing_extra_goes_to_the_users_own_cache(folder, stranger):
    checkout, cache = copy_checkout(folder / "checkout"), folder / "home/.cache/pydoop-jobs"
    rows = run(folder, "uv").rows
    before = state_of(checkout)
    assert run(folder, "uv", user=stranger).rows == rows and not list(cache.glob("extras-*"))

    first = run(folder, *NEEDS_THE_EXTRA, user=stranger | {"umask": 0})
    assert "installing the extra 'hdfs' for you" in first.stderr and HAS_THE_EXTRA in first.error()
    again = run(folder, *NEEDS_THE_EXTRA, user=stranger)
    assert "run.sh:" not in again.stderr and HAS_THE_EXTRA in again.error()
    assert state_of(checkout) == before
    [own] = filter(Path.is_dir, cache.glob("extras-*"))
    packages = {path.name for path in own.glob("lib/*/site-packages/*")}
    assert "hdfs_native" in packages and "numpy" not in packages
    assert not [
        path for path in [own, *own.rglob("*")] if not path.is_symlink() and path.stat().st_mode & 0o022
    ]

    closed = run(folder, *NEEDS_THE_EXTRA, user=stranger, PYDOOP_JOBS_CACHE=str(folder))
    assert "Name a folder of your own in $PYDOOP_JOBS_CACHE" in refusal(closed)
    os.chown(own, 0, 0)
    own.chmod(0o755)  # as if another account had left it there
    assert "Name a folder of your own" in refusal(run(folder, *NEEDS_THE_EXTRA, user=stranger))

    assert HAS_THE_EXTRA in run(folder, *NEEDS_THE_EXTRA).error()
    assert HAS_THE_EXTRA in run(folder, *NEEDS_THE_EXTRA, user=stranger).error()  # now from the checkout
    (checkout / "pyproject.toml").touch()
    assert "has changed since" in refusal(run(folder, "uv", user=stranger))
