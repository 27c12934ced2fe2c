"""A whole process that gives a first answer, beside `python -c "import numpy"`. Linux only."""

import statistics
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

import treekernels as tk
from harness import data_path, print_header, print_row, ratio

REPEATS = 9
# A child's peak memory starts from its parent's, so a small process starts each job.
LAUNCHER = """
import os, sys, time
started = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
print(time.perf_counter() - started, usage.ru_maxrss * 1024 / 1e6, status)
"""


def python(program: str) -> list[str]:
    return [sys.executable, "-c", program]


def measure(command: list[str]) -> tuple[float, float, list[str]]:
    """Seconds, peak megabytes, and the lines that it printed."""
    *lines, last = subprocess.check_output(
        [sys.executable, "-S", "-c", LAUNCHER, *command], text=True
    ).splitlines()
    seconds, megabytes, status = map(float, last.split())
    assert status == 0, command
    return seconds, megabytes, lines


def first_answers(name: str, model: object, example: object, folder: Path) -> dict[str, tuple]:
    tk.save(model, path := folder / f"{name}.tkm")
    expected = [str(model.predict([example])[0])]
    program = "import treekernels as tk; print(tk.{}({!r}).predict([{!r}])[0])"
    return {
        f"{name}, by `{load}`": (python(program.format(load, str(path), example)), expected)
        for load in ("load_scorer", "load")
    }


def jobs(folder: Path) -> dict[str, tuple[list[str], list[str] | None]]:
    """Each with the lines that it must print."""
    command = str(Path(sysconfig.get_path("scripts"), "treekernels"))
    found = {
        "`import numpy`": (python("import numpy"), []),
        "`import treekernels`": (python("import treekernels"), []),
        "`treekernels --help`": ([command, "--help"], None),
    }
    train, test = (tk.read_examples(data_path(f"trec/const.{p}.tsv")) for p in ("train", "test"))
    (trees := folder / "ten.mrg").write_text("".join(f"{tree}\n" for tree in test.X[:10]))
    for name, kernel in {"SST": tk.SubsetTreeKernel(), "PTK": tk.PartialTreeKernel()}.items():
        tk.save(model := tk.SVC(kernel, C=10).fit(train.X, train.y), folder / name)
        found[f"`treekernels predict`, ten trees, TREC's model under {name}"] = (
            [command, "predict", str(folder / name), str(trees)],
            model.predict(test.X[:10]).tolist(),
        )
    sentences, tags = tk.read_columns(data_path("conll2000/train.txt"))
    found |= first_answers(
        "A CoNLL-2000 chunker", tk.CRFTagger(recall=0).fit(sentences, tags), sentences[0], folder
    )
    atis = tk.read_utterances(data_path("atis/atis.train.w-intent.iob"))
    parser = tk.FrameParser().fit(atis.X, atis.frames)
    return found | first_answers("ATIS's frame parser", parser, "fly to boston", folder)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        commands = jobs(Path(folder))
        runs = [{name: measure(job) for name, (job, _) in commands.items()} for _ in range(REPEATS)]
    print_header("", "Process", "ms", "Times NumPy's", "Peak MB")
    medians = {name: statistics.median(run[name][0] for run in runs) for name in commands}
    for name, (_, expected) in commands.items():
        assert expected is None or runs[0][name][2] == expected, name
        times = ratio(medians[name], medians["`import numpy`"])
        peak = statistics.median(run[name][1] for run in runs)
        print_row(name, 1000 * medians[name], times, peak)


if __name__ == "__main__":
    main()
