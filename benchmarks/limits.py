"""Time and memory at ten times the usual sizes, and how quickly larger input is refused."""

import random
import re
import resource
from collections.abc import Callable
from pathlib import Path

import treekernels as tk
from harness import cpu_time, in_fresh_process, print_header, print_row

# The package imports these on first use, which must not be timed.
SVC, SVMTagger = tk.SVC, tk.SVMTagger
SST, PTK = tk.SubsetTreeKernel(), tk.PartialTreeKernel()
MAX_BYTES, MAX_SECONDS = 3 << 30, 20


def chain(depth: int) -> str:
    return "(A " * depth + "x" + ")" * depth


def fan(width: int) -> tk.Tree:
    return tk.Tree("A", ["x"] * width)


def text(length: int) -> str:
    return "".join(random.Random(0).choices("acgt", k=length))


def fit(count: int, classes: int) -> None:
    """Random trees, each with a word that gives its class."""
    rng = random.Random(0)

    def phrase(depth: int) -> str:
        below = (phrase(depth - 1) for _ in range(rng.randint(1, 3)))
        return f"(P{rng.randrange(5)} {' '.join(below)})" if depth else f"(T w{rng.randrange(999)})"

    labels = [number % classes for number in range(count)]
    SVC(PTK, C=10, n_jobs=1).fit([f"(S (C c{y}) {phrase(2)})" for y in labels], labels)


GROWING: dict[str, tuple[int, Callable[[int], object]]] = {
    "Depth of two chains of one label, PTK": (1000, lambda n: PTK([chain(n)], [chain(n - 1)], 1)),
    "Width of two nodes over one label, PTK": (1000, lambda n: PTK([fan(n)], [fan(n - 1)], 1)),
    "Length of two strings, subsequence kernel": (
        1000,
        lambda n: tk.SubsequenceKernel()([text(n)], [text(n - 1)], 1),
    ),
    "Examples, in a fit of six classes, PTK": (2000, lambda n: fit(n, 6)),
    "Classes, in a fit of 2,000 examples, PTK": (6, lambda n: fit(2000, n)),
}
REFUSED: dict[str, Callable[[], object]] = {
    "A tree of 2 million nodes": lambda: tk.Tree.parse(chain(2_000_000)),
    "Chains 150,000 deep": lambda: SST([chain(150_000)]),
    "Nodes 150,000 wide": lambda: PTK([fan(150_000)]),
    "Strings of 100,000 symbols": lambda: tk.SubsequenceKernel()([text(100_000)]),
    "All n-grams of 5,000 symbols": lambda: tk.SpectrumKernel(5000, min_length=1)([text(5000)]),
    "A matrix of 30,000 × 30,000": lambda: SST([tk.Tree("a")] * 30_000),
    "10⁹ features per token": lambda: SVMTagger("/".join(["F:-90..90:0"] * 4)).fit(
        [["a"]], [["O"]]
    ),
}


def grow(name: str, factor: int) -> float:
    usual, job = GROWING[name]
    return cpu_time(lambda: job(usual * factor))[0]


def refuse(name: str) -> float:
    resource.setrlimit(resource.RLIMIT_AS, (MAX_BYTES, MAX_BYTES))
    resource.setrlimit(resource.RLIMIT_CPU, (MAX_SECONDS, MAX_SECONDS))

    def attempt() -> str:
        try:
            REFUSED[name]()
        except ValueError as error:
            return str(error)
        return "accepted"

    seconds, message = cpu_time(attempt)
    assert "limit" in message, message
    return seconds


def predict_fresh_labels() -> list[int]:
    """Resident megabytes after each 100,000 of a million trees whose labels never recur."""
    model, resident = SVC(PTK).fit(["(S (A a))", "(S (B b))"], [0, 1]), []
    for start in range(0, 1_000_000, 100_000):
        model.predict(f"(S (A w{n}) (X{n} y{n}))" for n in range(start, start + 100_000))
        found = re.findall(r"VmRSS:\s*(\d+) kB", Path("/proc/self/status").read_text())
        resident.append(round(int(found[0]) * 1024 / 1e6))
    return resident


def main() -> None:
    print_header(
        "", "What grows", "Size", "Seconds", "Peak MB", "Ten times the size: seconds", "Peak MB"
    )
    for name, (usual, _) in GROWING.items():
        small, large = (in_fresh_process(grow, name, factor) for factor in (1, 10))
        print_row(name, f"{usual:,}", *small, *large)
    slowest = max(in_fresh_process(refuse, name)[0] for name in REFUSED)
    first, *_, last = in_fresh_process(predict_fresh_labels)[0]
    print(
        f"\nEach of {len(REFUSED)} inputs past the limits is refused within {slowest:.2f} s. "
        "Over a million trees whose labels never recur, "
        f"the memory of `predict` goes from {first} to {last} MB."
    )


if __name__ == "__main__":
    main()
