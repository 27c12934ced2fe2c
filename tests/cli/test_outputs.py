"""Every output is whole, or an error that names it."""

import io
import os
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import treekernels as tk

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs pipes and limits on files")


@pytest.fixture
def folder(tmp_path, monkeypatch, model, questions):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "trees.mrg").write_text("\n".join(map(str, questions[0])))
    tk.save(model, "model.tkm")
    return tmp_path


def run_with_a_full_disk(command, **options):
    code = (
        "import resource, sys; from treekernels.cli import main\n"
        "resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)); sys.exit(main())"
    )
    arguments = [sys.executable, "-uB", "-c", code, *command.split()]
    return subprocess.run(arguments, stderr=subprocess.PIPE, text=True, **options)


@pytest.mark.parametrize(
    "command", ["gram trees.mrg -o old.npy", "explain model.tkm trees.mrg -o old.html"]
)
def test_a_failed_write_leaves_the_old_file(command, folder):
    (old := folder / command.split()[-1]).write_text("old")
    done = run_with_a_full_disk(command)
    assert (done.returncode, done.stderr) == (
        1,
        f"treekernels: error: {old.name}: File too large\n",
    )
    assert old.read_text() == "old"
    assert len(list(folder.iterdir())) == 3


def test_a_failed_write_to_standard_output_is_an_error(folder):
    with (folder / "page.html").open("w") as page:
        done = run_with_a_full_disk("explain model.tkm trees.mrg --limit 200", stdout=page)
    assert done.returncode == 1
    assert done.stderr == "treekernels: error: standard output: File too large\n"


def test_a_named_pipe_is_written_to(folder, model, cli):
    os.mkfifo(pipe := folder / "pipe.npy")
    with ThreadPoolExecutor(1) as pool:
        received = pool.submit(pipe.read_bytes)
        tk.save(model, pipe)
        assert received.result() == (folder / "model.tkm").read_bytes()
        received = pool.submit(pipe.read_bytes)
        cli("gram trees.mrg -o pipe.npy")
        assert np.load(io.BytesIO(received.result())).shape == (120, 120)
    assert stat.S_ISFIFO(pipe.stat().st_mode)
