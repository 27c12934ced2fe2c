"""spaCy's pipelines: loading one, and telling it from any other."""

import hashlib
import json
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

if TYPE_CHECKING:
    from spacy.language import Language

# By pipeline, and by whether it finds entities: its outline then, and its fingerprint.
_fingerprints: "WeakKeyDictionary[Language, dict[bool, tuple[object, str]]]" = WeakKeyDictionary()


def load_pipeline(name: str, may_be_folder: bool) -> "Language":
    config = Path(name, "config.cfg")
    return _load(name, config.stat().st_mtime_ns if may_be_folder and config.exists() else None)


@lru_cache(maxsize=4)
def _load(name: str, written: int | None) -> "Language":
    """`written` is when its folder was last written; None if no folder is to be opened."""
    try:
        import spacy
    except ImportError:
        raise ImportError("parsing text needs spaCy: pip install 'treekernels[text]'") from None
    # spaCy would import any package by the name, which may come from a model file.
    if name in spacy.util.get_installed_models():
        return spacy.load(name)
    if written is not None:
        return spacy.load(Path(name))
    raise ValueError(
        f"the spaCy model {name!r} is missing: python -m spacy download {name}. A folder in a "
        f"model file is opened only if you name it: load(path, models={{{name!r}: folder}}), or "
        "--parse FOLDER"
    )


def name_of(nlp: "str | Path | Language") -> str:
    return str(nlp) if isinstance(nlp, str | Path) else f"{nlp.meta['lang']}_{nlp.meta['name']}"


def unused_steps(entities: bool) -> list[str]:
    """Finding named entities takes about as long as parsing."""
    return [] if entities else ["ner"]


def fingerprint_of(nlp: "Language", is_fresh: bool = False, entities: bool = False) -> str:
    """A digest of the tokenizer, and of the names and weights of the components that run.

    That takes a while. So unless it must be fresh, it is kept until the pipeline's outline changes.
    """
    unused, known = unused_steps(entities), _fingerprints.setdefault(nlp, {})
    steps = [("tokenizer", nlp.tokenizer), *(s for s in nlp.pipeline if s[0] not in unused)]
    rules = ("prefix_search", "suffix_search", "infix_finditer", "token_match", "url_match")
    outline = (
        [(name, id(step), len(getattr(step, "patterns", ()))) for name, step in steps],
        [getattr(nlp.tokenizer, rule, None) for rule in rules],
        len(getattr(nlp.tokenizer, "rules", None) or ()),
    )
    if is_fresh or entities not in known or known[entities][0] != outline:
        digest = hashlib.sha256(repr(nlp.vocab.vectors.shape).encode())
        for name, step in steps:
            digest.update(name.encode())
            digest.update(_state_of(nlp, name, step))
        known[entities] = outline, digest.hexdigest()[:16]
    return known[entities][1]


def _state_of(nlp: "Language", name: str, step: object) -> bytes:
    """Of a step that is only code: its name, its settings and its plain attributes."""
    if hasattr(step, "to_bytes"):
        return bytes(step.to_bytes(exclude=["vocab"]))
    settings = nlp.get_pipe_config(name) if name in nlp.pipe_names else {}
    attributes = getattr(step, "__dict__", {}).items()
    plain = {key: value for key, value in attributes if isinstance(value, str | int | float)}
    code = getattr(step, "__qualname__", type(step).__qualname__)
    return json.dumps([code, settings, plain], sort_keys=True, default=str).encode()
