"""Comments and names in the languages that we have no grammar for, as Pygments tells them."""

from functools import cache, lru_cache
from importlib import import_module
from types import ModuleType

PLAIN_TEXT = "text"

# By the start of a token's type, the class of its bytes: a comment (" "), a name ("n"), the name of
# a function where it is defined ("d"), or plain text. The first that fits counts.
_CLASSES = {
    "Token.Comment.Preproc": b".",
    "Token.Comment": b" ",
    "Token.Literal.String.Doc": b" ",
    "Token.Name.Function": b"d",
    **{f"Token.Name.{kind}": b"." for kind in ("Builtin", "Tag", "Attribute", "Entity")},
    "Token.Name": b"n",
    "Token": b".",
}


def from_extra(module: str) -> ModuleType:
    try:
        return import_module(module)
    except ImportError as error:
        raise ImportError(
            f"reading this code needs {error.name}: pip install 'treekernels[code]'"
        ) from None


def language_named(name: str) -> str | None:
    """By its usual name, such as "bash" for "sh". None if there is no such language."""
    try:
        return _usual(from_extra("pygments.lexers").find_lexer_class_by_name(name).aliases)
    except ValueError:
        return None


@lru_cache(1024)
def language_of(file_name: str) -> str:
    lexer = from_extra("pygments.lexers").find_lexer_class_for_filename(file_name)
    return _usual(lexer.aliases) if lexer and lexer.aliases else PLAIN_TEXT


def _usual(names: list[str]) -> str:
    return "r" if "r" in names else names[0]


def suffixes_of(language: str) -> list[str]:
    patterns = from_extra("pygments.lexers").find_lexer_class_by_name(language).filenames
    return [pattern[1:].lower() for pattern in patterns if pattern.startswith("*.")]


def byte_classes(text: str, language: str) -> bytes:
    """One for each byte of the text in UTF-8."""
    lexer = from_extra("pygments.lexers").find_lexer_class_by_name(language)()
    tokens = lexer.get_tokens_unprocessed(text + "\n")  # A comment must end in a line break.
    classes = b"".join(_class_of(kind, token) * len(token.encode()) for _, kind, token in tokens)
    # These lexers give an instruction, or a call, the type of a definition.
    if type(lexer).__module__.endswith((".asm", ".mips")):
        classes = classes.replace(b"d", b".")
    elif language == "r":
        classes = classes.replace(b"d", b"n")
    size = len(text.encode())
    return classes[:size].ljust(size, b".")  # A few lexers drop characters, or add some.


def _class_of(token_type: object, token: str) -> bytes:
    """A lexer that knows only ASCII gives the other letters of a name one by one."""
    is_stray_letter = len(token) == 1 and token.isalpha() and not token.isascii()
    return b"n" if is_stray_letter else _class_of_type(token_type)


@cache
def _class_of_type(token_type: object) -> bytes:
    return next(found for start, found in _CLASSES.items() if str(token_type).startswith(start))
