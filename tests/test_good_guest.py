"""Threads, forks, signals and silence."""

import copy
import os
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

import treekernels as tk
from samples import labelled_trees
from treekernels import _core, eigen, memory, running
from treekernels.running import thread_count

PRELUDE = "import os, signal, threading; import treekernels as tk; from samples import *\n"
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs fork and signals")


def run_python(code, **environment):
    # The timeout only keeps a hang from stalling the suite.
    done = subprocess.run(
        [sys.executable, "-c", PRELUDE + code],
        cwd=Path(__file__).parent,
        env=os.environ | environment,
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_threads_share_a_model(model, questions):
    fresh = pickle.loads(pickle.dumps(model))  # So that they also race to build its scorer.
    with ThreadPoolExecutor(8) as pool:
        for scores in pool.map(fresh.decision_function, [questions[0]] * 16):
            assert_array_equal(scores, model.decision_function(questions[0]))


@posix_only
def test_fit_fork_predict():
    code = """
X, y = labelled_trees(600)
model = tk.SVC(tk.PartialTreeKernel(), n_jobs=2).fit(X, y)
expected = model.decision_function(X)
if os.fork() == 0:
    os._exit(7 if (model.fit(X, y).decision_function(X) == expected).all() else 1)
print(os.waitstatus_to_exitcode(os.wait()[1]))
"""
    assert run_python(code) == "7\n"


@posix_only
def test_ctrl_c_stops_calls_that_would_take_hours():
    # The timer's thread can only send the signal if the call has released the GIL.
    code = """
signal.signal(signal.SIGINT, signal.default_int_handler)
X, y = [chain(90_000)] * 300, [0, 1] * 150
raw = tk.SVC(tk.PartialTreeKernel(normalize=False)).kernel  # So that no import is left to do.
for call in (
    lambda: tk.SVC(tk.PartialTreeKernel(), n_jobs=2).fit(X, y),
    lambda: tk.SVC(raw, n_jobs=1).fit(X, y),
    lambda: raw(X, n_jobs=2),
):
    threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT)).start()
    try:
        call()
    except KeyboardInterrupt:
        print("stopped")
"""
    assert run_python(code) == "stopped\n" * 3


def test_the_portable_path_gives_the_same_bits():
    code = """
X, y = labelled_trees(400)
print(tk._core.instruction_set())
for kernel in (tk.SubsetTreeKernel(), tk.PartialTreeKernel()):
    print(tk.SVC(kernel).fit(X, y).decision_function(X).tolist())
"""
    portable = run_python(code, TREEKERNELS_SIMD="portable").splitlines()
    assert portable[0] == "portable"
    assert portable[1:] == run_python(code).splitlines()[1:]


def test_thread_counts(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "5,2")
    assert [thread_count(n) for n in (None, 3, -1, -999)] == [5, 3, _core.usable_cores(), 1]
    monkeypatch.delenv("OMP_NUM_THREADS")
    assert thread_count(None) == _core.usable_cores()


def test_cores_are_counted_for_each_large_batch_and_each_second(model, questions, monkeypatch):
    threads, counts, cores, clock = [], [], [3], [-10.0]
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    monkeypatch.setattr(running, "monotonic", lambda: clock[0])
    monkeypatch.setattr(_core, "usable_cores", lambda: counts.append(1) or cores[0])
    real, model = _core.Run, copy.copy(model).set_params(n_jobs=None)
    monkeypatch.setattr(_core, "Run", lambda count, *rest: threads.append(count) or real(count))

    def threads_for(count):
        model.predict(questions[0][:count])
        return threads[-1]

    assert [threads_for(1), threads_for(2), threads_for(1), len(counts)] == [3, 3, 3, 1]
    cores[0] = 4
    assert threads_for(17) == 4
    monkeypatch.setenv("OMP_NUM_THREADS", "5")
    assert threads_for(17) == 5
    monkeypatch.setenv("OMP_NUM_THREADS", "6")
    clock[0] += 1
    assert threads_for(1) == 6
    model.set_params(n_jobs=2)
    assert threads_for(1) == 2
    for wrong in (0, 2.0, [2]):
        with pytest.raises(ValueError, match="n_jobs must be"):
            model.set_params(n_jobs=wrong).predict(questions[0][:1])


@pytest.mark.parametrize(
    ("kernel", "name", "value", "X"),
    [
        (tk.SubsetTreeKernel(), "lam", 0.9, ["(a (b c) (d e))", "(a (b c) (d f))"]),
        (tk.SpectrumKernel(), "length", 1, ["abcd", "abdc"]),
        (tk.SubsequenceKernel(), "lam", 0.9, ["abcd", "abdc"]),
        (tk.MismatchKernel(), "length", 2, ["ACDEFG", "ACDEGF"]),
        (tk.PolynomialKernel(), "gamma", 3.0, [[1.0], [2.0]]),
    ],
)
def test_a_kernel_that_was_used_still_follows_its_parameters(kernel, name, value, X):
    unused, before = pickle.dumps(kernel), kernel(X)
    assert pickle.dumps(kernel) == unused
    after = kernel.set_params(**{name: value})(X)
    assert_array_equal(after, clone(kernel)(X))
    assert not np.allclose(after, before)
    setattr(kernel, name, -1)
    for _ in range(2):
        with pytest.raises(ValueError, match=name):
            kernel(X)


def test_only_verbose_prints(model, questions, capfd):
    clone(model).fit(*questions).predict(questions[0])
    assert capfd.readouterr() == ("", "")
    clone(model).set_params(verbose=True).fit(*questions).predict(questions[0])
    out, err = capfd.readouterr()
    assert out == ""
    assert "training: 100%" in err
    assert "scoring: 100%" in err


def test_threads_that_add_lose_nothing():
    trees, labels = labelled_trees(300)
    index = tk.KernelIndex(tk.SubsetTreeKernel())
    perceptron = tk.KernelPerceptron(tk.SubsetTreeKernel())
    learner = tk.ActiveLearner(tk.SVC(tk.SubsetTreeKernel()))

    def add(start):
        X, y = trees[start : start + 10], labels[start : start + 10]
        index.add(X)
        perceptron.partial_fit(X, y, classes=labels[:3])
        learner.teach(X, y)

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(add, range(0, 300, 10)))
    assert index.n_examples_ == perceptron.mistakes_.examples_seen == len(learner.y_) == 300


def test_eigenvalues_from_another_process_are_numpys(monkeypatch):
    factor = np.random.default_rng(0).normal(size=(40, 40))
    matrix = factor + factor.T
    values, vectors = np.linalg.eigh(matrix)
    monkeypatch.setattr(eigen, "_LARGE", 10)
    monkeypatch.delattr(np.linalg, "eigh")
    assert tk.check_mercer(matrix) == pytest.approx(values[0])
    assert_allclose(tk.make_psd(matrix, "clip"), (vectors * values.clip(0)) @ vectors.T, atol=1e-9)


@posix_only
@pytest.mark.parametrize(
    ("group", "limit"),
    [("0::/pod/job", "pod/memory.max"), ("4:memory:/job", "memory/memory.limit_in_bytes")],
)
def test_a_containers_limit_on_memory(group, limit, tmp_path, monkeypatch):
    files = {
        "proc/self/cgroup": f"7:cpu:/other\n{group}\n",
        "proc/self/statm": "9 5 2 0 0 0 0\n",
        "sys/fs/cgroup/pod/job/memory.max": "max\n",
        f"sys/fs/cgroup/{limit}": "100000000\n",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(memory, "_ROOT", tmp_path)
    assert tk.SubtreeKernel()(["(A b)"] * 2000).shape == (2000, 2000)
    with pytest.raises(ValueError, match=r"4,000 × 4,000 matrix needs 0.1 GB"):
        tk.SubtreeKernel()(["(A b)"] * 4000)
