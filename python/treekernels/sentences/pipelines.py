"""spaCy's pipelines: loading one, and telling it from any other."""

import hashlib
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

if TYPE_CHECKING:
    from spacy.language import Language

# Named entities take time, and are not used.
UNUSED = ["ner"]

_fingerprints: "WeakKeyDictionary[Language, tuple[object, str]]" = WeakKeyDictionary()


@lru_cache(maxsize=4)
def load_pipeline(name: str, may_be_folder: bool) -> "Language":
    try:
        import spacy
    except ImportError:
        raise ImportError("parsing text needs spaCy: pip install 'treekernels[text]'") from None
    # spaCy would import any package by the name, which may come from a model file.
    if name in spacy.util.get_installed_models():
        return spacy.load(name)
    if may_be_folder and Path(name).is_dir():
        return spacy.load(Path(name))
    advice = f"python -m spacy download {name}"
    if not may_be_folder:
        advice += (
            f". A folder is opened only if you name it: load(path, models={{{name!r}: folder}}), "
            "or --parse FOLDER"
        )
    raise ValueError(f"the spaCy model {name!r} is missing: {advice}")


def name_of(nlp: "str | Path | Language") -> str:
    return str(nlp) if isinstance(nlp, str | Path) else f"{nlp.meta['lang']}_{nlp.meta['name']}"


def fingerprint_of(nlp: "Language", is_fresh: bool = False) -> str:
    """A digest of the tokenizer, and of the names and weights of the components that run.

    That takes a while. So unless it must be fresh, it is kept until the pipeline's outline changes.
    """
    steps = [("tokenizer", nlp.tokenizer), *(s for s in nlp.pipeline if s[0] not in UNUSED)]
    rules = ("prefix_search", "suffix_search", "infix_finditer", "token_match", "url_match")
    outline = (
        [(name, id(step), len(getattr(step, "patterns", ()))) for name, step in steps],
        [getattr(nlp.tokenizer, rule, None) for rule in rules],
        len(getattr(nlp.tokenizer, "rules", None) or ()),
    )
    if is_fresh or nlp not in _fingerprints or _fingerprints[nlp][0] != outline:
        digest = hashlib.sha256(repr(nlp.vocab.vectors.shape).encode())
        for name, step in steps:
            digest.update(name.encode())
            digest.update(step.to_bytes(exclude=["vocab"]) if hasattr(step, "to_bytes") else b"")
        _fingerprints[nlp] = outline, digest.hexdigest()[:16]
    return _fingerprints[nlp][1]
