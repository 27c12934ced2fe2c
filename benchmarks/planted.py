"""Classes of independent Java programs from Code Jam, with disguised copies planted among them."""

from collections.abc import Callable, Iterator
from pathlib import Path
from random import Random
from typing import NamedTuple

from treekernels import Tree
from treekernels.source.reading import parse_source_with_spans

# The problems that have the most solutions.
PROBLEMS = ("1", "3", "6", "8", "2")
JUNK = (
    "int unused{0} = {1};",
    "double spare{0} = Math.sqrt({1}) + {2};",
    'if ({1} < 0) {{ System.err.println("trace {2}"); }}',
    'String note{0} = "step" + {1};',
    "for (int k{0} = 0; k{0} < 0; k{0}++) {{ long t{0} = k{0} * {1}; }}",
)


class Node(NamedTuple):
    label: str
    start: int
    stop: int
    size: int
    children: list["Node"]


class Class(NamedTuple):
    """Each student's files, and the pairs of students in which one copied from the other."""

    students: list[list[str]]
    copies: set[tuple[int, int]]


def nodes_of(text: str) -> list[Node]:
    tree, spans = parse_source_with_spans(text, "java")
    places, nodes = iter(spans), []

    def visit(subtree: Tree) -> Node:
        span, children = next(places), list(map(visit, subtree.children))
        nodes.append(Node(subtree.label, *span, 1 + sum(one.size for one in children), children))
        return nodes[-1]

    visit(tree)
    return nodes


def inserted(text: str, additions: list[tuple[int, str]]) -> str:
    for place, addition in sorted(additions, reverse=True):
        text = f"{text[:place]}{addition}\n{text[place:]}"
    return text


def dead_code(text: str, random: Random) -> str:
    """A statement without effect before every second statement."""
    blocks = (node for node in nodes_of(text) if node.label == "block")
    places = sorted(child.start for block in blocks for child in block.children)[::2]
    junk = (random.choice(JUNK).format(at, *random.sample(range(99), 2)) for at in places)
    return inserted(text, list(zip(places, junk, strict=True)))


def loops_rewritten(text: str, random: Random) -> str:
    """Every `for (a; b; c)` becomes a `while`."""
    for start in sorted(n.start for n in nodes_of(text) if n.label == "for_statement")[::-1]:
        loop = next(n for n in nodes_of(text) if (n.label, n.start) == ("for_statement", start))
        opening = closing = text.index("(", start)
        while text.count("(", opening, closing + 1) > text.count(")", opening, closing + 1):
            closing += 1
        if len(parts := text[opening + 1 : closing].split(";")) == 3:
            first, test, step = parts
            body = text[closing + 1 : loop.stop].strip()
            body = body[1:-1] if body.startswith("{") else body
            new = (
                f"{first};\nwhile ({test.strip() or 'true'}) {{{body}\n{step.replace(',', ';')};}}"
            )
            is_alone = text[:start].rstrip().endswith((")", "else"))
            text = text[:start] + (f"{{{new}}}" if is_alone else new) + text[loop.stop :]
    return text


def with_member(text: str, member: str) -> str:
    return inserted(text, [(text.rindex("}"), member)])


def padding(text: str, random: Random) -> str:
    """An unused array of 300 numbers."""
    numbers = ", ".join(map(str, random.sample(range(100_000), 300)))
    return with_member(text, f"static int[] table = {{{numbers}}};")


def methods(text: str) -> list[str]:
    """Those of 60 nodes or more, the largest first."""
    found = (n for n in nodes_of(text) if n.label == "method_declaration" and n.size >= 60)
    return [text[node.start : node.stop] for node in sorted(found, key=lambda node: -node.size)]


# From the source's files and the copier's own, the files that the copier hands in.
DISGUISES: dict[str, Callable[[list[str], list[str], Random], list[str]]] = {
    "Dead code": lambda source, _, random: [dead_code(source[0], random)],
    "Loops rewritten": lambda source, _, random: [loops_rewritten(source[0], random)],
    "Padding": lambda source, _, random: [padding(source[0], random)],
    "One function, the largest": lambda source, honest, _: [
        with_member(honest[0], methods(source[0])[0])
    ],
    "One function, any of 60 nodes or more": lambda source, honest, random: [
        with_member(honest[0], random.choice(methods(source[0])))
    ],
    "One file of five": lambda source, honest, random: (
        [*honest[: (at := random.randrange(5))], source[at], *honest[at + 1 :]]
    ),
}


class Solutions:
    """Every second solution is for choosing settings, and the others are for the test."""

    def __init__(self, folder: Path, is_test: bool) -> None:
        paths = (sorted((folder / problem).iterdir())[is_test::2] for problem in PROBLEMS)
        texts = ((path.read_text("utf-8", "replace") for path in some) for some in paths)
        self.by_problem = [[text for text in some if methods(text)] for some in texts]

    def independent(self, size: int, random: Random, files: int = 1) -> Class:
        problems = [texts for texts in self.by_problem if len(texts) >= size]
        chosen = [random.sample(texts, size) for texts in random.sample(problems, files)]
        return Class(list(map(list, zip(*chosen, strict=True))), set())

    def with_copies(self, disguise: str, size: int, copies: int, random: Random) -> Class:
        """The last students each copy from one of the first."""
        students = self.independent(size, random, 5 if "five" in disguise else 1).students
        pairs = [(source, size - 1 - source) for source in range(copies)]
        for source, copier in pairs:
            students[copier] = DISGUISES[disguise](students[source], students[copier], random)
        return Class(students, set(pairs))

    def with_ring(self, size: int, ring: int, random: Random) -> Class:
        """The first students all hand in one source, each under one or two disguises."""
        students = self.independent(size - ring + 1, random).students
        [source] = students.pop()

        def copies() -> Iterator[list[str]]:
            rewritten = loops_rewritten(source, random)
            for _ in range(ring):
                text = random.choice([source, rewritten])
                yield [random.choice([dead_code, dead_code, padding])(text, random)]

        pairs = {(first, second) for second in range(ring) for first in range(second)}
        return Class([*copies(), *students], pairs)
