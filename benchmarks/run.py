"""Runs the benchmarks, and writes what each prints into docs/benchmarks.md.

A benchmark that fails, or lacks its peer or its corpus, leaves its table as it was.
"""

import argparse
import os
import platform
import re
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

HERE = Path(__file__).resolve().parent
PAGE = HERE.parent / "docs" / "benchmarks.md"
CHART = HERE.parent / "scripts" / "benchmark_chart.py"

# By the names of their markers, in the page's order. A flag of PATHS is given the user's value.
BENCHMARKS = {
    "trees": "trees.py trec --svmlight",
    "trees-harder": "trees.py harder --svmlight",
    "threads": "trees.py threads",
    "index-work": "index_work.py",
    "compiled": "compiled.py scoring --svmlight",
    "fragments": "fragments.py questions",
    "fragments-propbank": "fragments.py roles",
    "fragments-growth": "fragments.py growth",
    "texts": "texts.py accuracy",
    "texts-speed": "texts.py speed",
    "ngrams": "ngrams.py",
    "pairs": "pairs.py accuracy",
    "answer-roles": "answer_roles.py",
    "pairs-fit": "pairs.py fit_cost",
    "pairs-scoring": "pairs.py scoring_cost",
    "relations": "relations.py",
    "roles": "roles.py",
    "chunkers": "taggers.py accuracy",
    "chunkers-embedded": "entities.py chunks",
    "yamcha": "taggers.py svm --yamcha",
    "crfsuite": "taggers.py perceptron",
    "confidence": "taggers.py confidence",
    "active-learning": "taggers.py active",
    "entities": "entities.py rare",
    "entities-speed": "entities.py speed",
    "concepts": "concepts.py",
    "frames": "frames.py",
    "frames-embedded": "entities.py slots",
    "conplag": "source_code.py --only conplag --conplag --jplag",
    "irplag": "source_code.py --only irplag --irplag --jplag",
    "planted": "source_code.py --only planted --codejam",
    "beginners": "source_code.py --only beginners --irplag",
    "similar-speed": "source_code.py --only speed --conplag --jplag",
    "poj": "source_code.py --only poj --poj",
    "poj-scale": "source_code.py --only scale --poj",
    "dna": "dna.py training --lsgkm",
    "dna-published": "dna.py published --lsgkm --gkmexplain",
    "proteins": "dna.py proteins",
    "strings": "strings_and_vectors.py strings --svmlight",
    "vectors": "strings_and_vectors.py vectors",
    "multiclass": "learners.py multiclass",
    "linear": "learners.py linear",
    "probabilities": "model_selection.py probabilities",
    "tuning": "model_selection.py tuning",
    "search": "scale.py search --svmlight",
    "large-training": "scale.py training",
    "landmarks": "scale.py landmarks",
    "explaining": "scale.py explaining --svmlight",
    "startup": "startup.py",
    "small-files": "compiled.py process --svmlight",
    "calls": "calls.py",
    "tables": "long_files.py tables",
    "long-files": "long_files.py trees_and_dna",
    "limits": "limits.py",
}
PATHS = {
    "--svmlight": "the folder of SVM-light-TK 1.5's svm_learn and svm_classify",
    "--yamcha": "the prefix that YamCha 0.33 is installed in",
    "--lsgkm": "the repository kundajelab/lsgkm, with src built",
    "--gkmexplain": "the repository kundajelab/gkmexplain",
    "--jplag": "the jar of JPlag 2.12.1",
    "--conplag": "ConPlag's folder, which holds labels.csv and version_1",
    "--irplag": "IR-Plag's folder, which holds case-01 to case-07",
    "--codejam": "googlejam4_src, with a folder per problem",
    "--poj": "POJ-104's folder, which holds codexglue and codexglue__test",
}
PEER_MODULES = {
    "texts-speed": "fasttext",
    "ngrams": "fasttext",
    "crfsuite": "pycrfsuite",
    "entities": "pycrfsuite",
    "entities-speed": "pycrfsuite",
    "concepts": "pycrfsuite",
    "strings": "strkernels",
    "vectors": "sklearnex",
}


class NotMeasured(Exception):
    """Its message says why."""


def processor() -> str:
    """With the family, since a virtual machine's model name may not tell generations apart."""
    info = Path("/proc/cpuinfo")
    text = info.read_text() if info.exists() else ""
    if found := re.search(r"(?s)cpu family\s*: (\d+).*?model name\s*: ([^\n]+)", text):
        return f"{found[2]}, family {found[1]}"
    return platform.processor() or platform.machine()


def measure(name: str, paths: dict[str, Path | None]) -> str:
    """What the benchmark prints."""
    script, *words = BENCHMARKS[name].split()
    command = [sys.executable, str(HERE / script)]
    for word in words:
        if word in PATHS and not paths[word]:
            raise NotMeasured(f"it needs {word}")
        command += [word, str(paths[word])] if word in PATHS else [word]
    if name in PEER_MODULES and not find_spec(PEER_MODULES[name]):
        raise NotMeasured(f"it needs the module {PEER_MODULES[name]}")
    # An installed package has its bytecode. Without it, each import takes several times as long.
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "", "PYTHONIOENCODING": "utf-8"}
    done = subprocess.run(command, stdout=subprocess.PIPE, encoding="utf-8", env=environment)
    print(done.stdout, flush=True)
    if done.returncode:
        raise NotMeasured(f"it failed with status {done.returncode}")
    if "| ---" not in done.stdout:
        raise NotMeasured("it printed no table")
    if "| absent " in done.stdout:
        raise NotMeasured("a peer is absent")
    return done.stdout.strip()


def rewritten(page: str, name: str, tables: str) -> str:
    opening, closing = f"<!-- table: {name} -->", "<!-- end -->"
    start = page.index(opening) + len(opening)
    stop = page.index(closing, start)
    origin = f"*Benchmark `{name}`. Processor: {processor()}.*"
    return f"{page[:start]}\n\n{tables}\n\n{origin}\n\n{page[stop:]}"


def main(arguments: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    about = f"by default all, which takes hours: {', '.join(BENCHMARKS)}"
    parser.add_argument("names", nargs="*", metavar="NAME", help=about)
    for flag, about in PATHS.items():
        parser.add_argument(flag, dest=flag, type=Path, metavar="PATH", help=about)
    paths = vars(parser.parse_args(arguments))
    names, left = paths.pop("names") or list(BENCHMARKS), []
    if unknown := [name for name in names if name not in BENCHMARKS]:
        parser.error(f"no benchmark is called {unknown[0]}; --help lists them")
    for name in names:
        print(f"Running {name}", flush=True)
        try:
            tables = measure(name, paths)
        except NotMeasured as reason:
            left.append(f"{name} is left as it was: {reason}")
            continue
        PAGE.write_text(rewritten(PAGE.read_text("utf-8"), name, tables), "utf-8")
        if name.startswith("trees") and subprocess.call([sys.executable, CHART]):
            left.append("The chart is left as it was: drawing it failed")
    print(*left, sep="\n", file=sys.stderr)
    return 1 if left else 0


if __name__ == "__main__":
    sys.exit(main())
