import os
import re
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

import treekernels as tk
from samples import COLUMNS_TAKEN, MINILM, labelled_trees
from treekernels.cli import main

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=int(os.environ.get("TREEKERNELS_EXAMPLES", 100)),
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

NO_CORPORA = "the public corpora are absent"


class Corpora:
    """Their folder, which may hold only some of them."""

    def __init__(self, folder):
        self._folder = folder

    def __truediv__(self, name):
        if not (self._folder / (corpus := Path(name).parts[0])).exists():
            pytest.skip(f"{NO_CORPORA}: {corpus}")
        return self._folder / name


def pytest_terminal_summary(terminalreporter):
    """A run without the corpora checks much less, which a mere count of skips would hide."""
    skipped = terminalreporter.stats.get("skipped", [])
    if count := sum(NO_CORPORA in str(report.longrepr) for report in skipped):
        terminalreporter.section(f"tests skipped for want of real data: {count}", yellow=True)
        terminalreporter.line(
            "They are the checks of accuracy, and those against other tools' real output.\n"
            "The corpora's licences keep them out of this repository. The section Data of\n"
            "docs/benchmarks.md says where to get each. Set TREEKERNELS_DATA to their folder."
        )


@pytest.fixture(scope="session")
def data():
    default = Path(__file__).resolve().parents[2] / "shared" / "data"
    folder = Path(os.environ.get("TREEKERNELS_DATA", default))
    if not folder.is_dir():
        pytest.skip(NO_CORPORA)
    return Corpora(folder)


@pytest.fixture(scope="session")
def minilm():
    """The name of a real embedding model, which is then in the cache."""
    try:
        tk.encoders.Embedding(MINILM).learn([])
    except (ImportError, ValueError) as error:
        if os.environ.get("TREEKERNELS_NEEDS_MODELS"):
            raise
        pytest.skip(str(error))
    return MINILM


@pytest.fixture(scope="session")
def questions():
    return labelled_trees(120)


@pytest.fixture(scope="session")
def model(questions):
    """Shared, so no test may change it."""
    return tk.SVC(tk.PartialTreeKernel(), C=10).fit(*questions)


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def cli(capsys):
    """Runs a command that must succeed, saying no more than which columns it read."""

    def cli(command):
        status = main(command.split())
        out, err = capsys.readouterr()
        # A command must say which columns of a table it took, so that a wrong choice shows.
        # That line alone may stand on standard error: any warning still fails.
        assert (status, re.sub(COLUMNS_TAKEN, "", err)) == (0, "")
        return out

    return cli
