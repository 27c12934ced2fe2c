"""Wherever a tree is expected, a bracket string, a `Sentence` or an `nltk.Tree` works too."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from treekernels import _core
from treekernels._core import Tree
from treekernels.batches import is_instance
from treekernels.sentences.sentence import Sentence

_FOR_RAW_TEXT = "; for raw text, use kernel.of(encoders.Parse()) or --parse"


def _expand_nltk(node: Any) -> tuple[str, Iterable[Any]]:
    if isinstance(node, tuple) and len(node) == 2:
        word, tag = node  # The leaves of NLTK's chunk trees.
        return str(tag), [str(word)]
    if not is_instance(node, "nltk", "Tree"):
        return str(node), ()
    return str(node.label()), node


def from_nltk(root: Any) -> Tree:
    tree = _core.build_tree(root, _expand_nltk)
    # As when parsing, drop the unlabelled bracket that treebanks put around a tree.
    return tree.children[0] if tree.label == "" and len(root) == 1 else tree


def to_trees_or_brackets(examples: list[Any], numbers: Sequence[int], run: _core.Run) -> list[Any]:
    """For a call into the core that parses for itself, and so makes no Python trees."""
    types = set(map(type, examples))
    is_ready = types <= {Tree} or (
        types <= {Tree, str} and all("(" in x for x in examples if isinstance(x, str))
    )
    return examples if is_ready else to_trees(examples, numbers, run)


def to_trees(examples: list[Any], numbers: Sequence[int], run: _core.Run) -> list[Tree]:
    trees = list(examples)
    if (types := set(map(type, trees))) <= {Tree}:
        return trees

    try:
        if types == {str}:
            texts: Sequence[int] = range(len(trees))
            return _core.parse_trees(trees, run)
        texts = [index for index, example in enumerate(trees) if isinstance(example, str)]
        parsed = _core.parse_trees([trees[index] for index in texts], run)
    except _core.TreeSyntaxError as error:
        hint = "" if "(" in trees[texts[error.index]] else _FOR_RAW_TEXT
        raise ValueError(f"example {numbers[texts[error.index]]}, {error}{hint}") from None
    for index, tree in zip(texts, parsed, strict=True):
        trees[index] = tree

    for index, example in enumerate(trees):
        if isinstance(example, Sentence):
            trees[index] = example.tree()
        elif is_instance(example, "nltk", "Tree"):
            try:
                trees[index] = from_nltk(example)
            except ValueError as error:
                raise ValueError(f"example {numbers[index]}: {error}") from None
        elif not isinstance(example, Tree):
            hint = "; choose a view with kernel.on(name)" if isinstance(example, Mapping) else ""
            raise TypeError(
                f"example {numbers[index]}: expected a Tree, a bracket string or an nltk.Tree, "
                f"not {type(example).__name__}{hint}"
            )
    return trees
