"""A program's syntax, through its language's tree-sitter grammar or else by its tokens."""

import re
from functools import cache

from treekernels._core import Grammar, Syntax
from treekernels.source.languages import LANGUAGES
from treekernels.source.lexers import byte_classes, from_extra

# Raise it whenever any program gets another tree. Kept indices then read their files again.
NORMALISATION = 3

_SPACE = re.compile("[\xa0\u2000-\u200a\u202f\u205f\u3000]")
_INVISIBLE = re.compile("[\xad\u200b\u200e\u200f\u2060\ufeff]")


def with_plain_spaces(text: str) -> str:
    """Code from a web page or a document has others. Those without a width become zeros."""
    return text if text.isascii() else _INVISIBLE.sub("\0", _SPACE.sub(" ", text))


def syntax_of(text: str, language: str) -> Syntax:
    """Without what a copier changes first: comments, layout and names."""
    code = with_plain_spaces(text).replace("\0", "").encode(errors="replace")
    if language in LANGUAGES:
        return Syntax(code, grammar_of(language))
    return Syntax.of_tokens(code, byte_classes(code.decode(), language))


@cache
def grammar_of(language: str) -> Grammar:
    module, _, function = LANGUAGES[language].grammar.partition(".")
    return Grammar(getattr(from_extra(module), function)(), LANGUAGES[language])


@cache
def version_of(language: str) -> str | None:
    """Of all that decides its trees, as in "c 0.24.2 3". None if its grammar is not installed."""
    from importlib.metadata import PackageNotFoundError, version

    package = LANGUAGES[language].grammar.partition(".")[0] if language in LANGUAGES else "pygments"
    try:
        return f"{language} {version(package)} {NORMALISATION}"
    except PackageNotFoundError:
        return None
