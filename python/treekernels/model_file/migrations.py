"""Every change that a file of an earlier format version needs.

Each function changes one record in place. The records inside it are up to date by then.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeAlias
from unicodedata import is_normalized

import numpy as np

from treekernels import _core
from treekernels.model_file.building import Builder
from treekernels.model_file.record import Record

Migration: TypeAlias = Callable[[Record], None]

_MIGRATIONS: list[tuple[int, tuple[str, ...], Migration]] = []


def migrate(record: Record, version: int) -> None:
    for needless_from, names, migration in _MIGRATIONS:
        if version < needless_from and record.name in names:
            migration(record)


def _before(version: int, *names: str) -> Callable[[Migration], Migration]:
    """Registers a migration of the records with these names, in files before that version."""

    def register(migration: Migration) -> Migration:
        _MIGRATIONS.append((version, names, migration))
        return migration

    return register


@_before(3, "RerankingTagger")
def _keep_decomposed_affixes(tagger: Record) -> None:
    if "base_" in tagger.fitted:
        tagger.fitted["decomposes_"] = _is_decomposed(tagger.fitted["base_"])


@_before(3, "SourceIndex")
def _keep_first_weights(index: Record) -> None:
    """There were three kinds of feature, and each near-copy counted in full."""
    if index.fitted:
        index.fitted["_weighting"] = [[1, 2, 2, 0, 0, 0], [1, 2, 2, 0, 0, 0], False]


@_before(3, "Expansion", "KernelIndex")
def _keep_accents_apart(model: Record) -> None:
    """Characters were compared as they were given, and are now composed first."""
    parts = _parts(model.fitted.get("kernel_") or model.parameters.get("kernel"))
    kernels = [
        part.parameters
        for part in parts
        if isinstance(part, Record)
        and part.name in ("SpectrumKernel", "SubsequenceKernel")
        and part.parameters.get("tokens") != "words"
    ]
    if kernels and not _are_composed(_parts(model)):
        for parameters in kernels:
            parameters["tokens"] = "code points"


def _is_decomposed(value: object) -> bool:
    """Whether it learned from texts in NFD. All input is now put in NFC."""
    texts = [part for part in _parts(value) if isinstance(part, str) and not part.isascii()]
    return all(is_normalized("NFD", text) for text in texts) and not _are_composed(texts)


def _are_composed(parts: Iterable[object]) -> bool:
    return all(is_normalized("NFC", part) for part in parts if isinstance(part, str))


def _parts(value: object) -> Iterator[object]:
    """A value, and all that is inside it."""
    pending, seen = [value], set()
    while pending:
        yield (part := pending.pop())
        if isinstance(part, Record) and part not in seen:
            seen.add(part)
            pending += part.parameters, part.fitted
        elif isinstance(part, dict):
            pending += [*part, *part.values()]
        elif isinstance(part, list | tuple):
            pending += part
        elif isinstance(part, np.ndarray) and part.dtype.kind in "OU":
            pending += part.ravel().tolist()


@_before(3, "LexicalKernel")
def _split_at_white_space(kernel: Record) -> None:
    kernel.parameters["split"] = "spaces"


@_before(3, "FragmentVectorizer")
def _vocabulary_into_encoder(vectorizer: Record) -> None:
    if "fragments_" in vectorizer.fitted:
        vocabulary = vectorizer.fitted.pop("fragments_")
        vectorizer.fitted["encoder_"] = _fragments(vocabulary, vectorizer.parameters["min_count"])


@_before(3, "FragmentKernel")
def _fragment_kernel_as_encoder(kernel: Record) -> None:
    encoded = _of(kernel.parameters["kernel"], _fragments(kernel.parameters["vocabulary"], 1))
    kernel.name, kernel.parameters = encoded.name, encoded.parameters


@_before(3, "Expansion")
def _encode_support(expansion: Record) -> None:
    parameters = expansion.parameters
    parameters["examples"] = _encoded(parameters["kernel"], parameters["examples"])


@_before(3, "KernelIndex")
def _encode_segments(index: Record) -> None:
    for segment in index.fitted.get("segments_", []):
        examples = segment.parameters["examples"]
        segment.parameters["examples"] = _encoded(index.fitted["kernel_"], examples)


_CLASSIFIERS = ("SVC", "MulticlassSVC", "KernelPerceptron", "RelationClassifier")
_IMPORTED = ("SvmLightModel", "LsGkmModel")
_OTHER_SCORERS = {
    "SVR": "NumberScorer",
    "RankSVM": "RankScorer",
    "OneClassSVM": "OutlierScorer",
    "Reranker": "ListScorer",
}


@_before(3, *_CLASSIFIERS, *_IMPORTED, *_OTHER_SCORERS, "Nystroem")
def _fitted_attributes_into_scorer(model: Record) -> None:
    if (expansion := (fitted := model.fitted).pop("expansion_", None)) is None:
        return
    _move_input_into_expansion(model, expansion.parameters)
    scorer = Record(_OTHER_SCORERS.get(model.name, "ClassScorer"), {"expansion": expansion})
    for name in {"has_queries_", "base_weight_", "decoder_", "calibration_"} & fitted.keys():
        scorer.parameters[name.removesuffix("_")] = fitted.pop(name)
    if model.name in _CLASSIFIERS + _IMPORTED:
        scorer.parameters["classes_"] = fitted.pop("classes_", np.array([-1, 1]))
        has_sets, has_several = fitted.pop("has_label_sets_", 0), fitted.pop("multilabel_", 0)
        scorer.parameters["labels"] = "sets" if has_sets else "matrix" if has_several else "one"
    if "mistakes_" in fitted and fitted["mistakes_"].parameters["variant"] == "voted":
        scorer.parameters["voters"] = fitted["mistakes_"]
    if model.name == "Nystroem":
        fitted["encoder_"] = Record("Landmarks", {"expansion": expansion})
    else:
        fitted["scorer_"] = scorer


def _move_input_into_expansion(model: Record, expansion: dict[str, Any]) -> None:
    """What estimators did to X themselves is now done by encoders, and by the expansion."""
    fitted = model.fitted
    expansion["column_names"] = fitted.pop("column_names_", None)
    if "feature_names_in_" in fitted:
        expansion["column_names"] = list(fitted["feature_names_in_"])
    expansion["n_features"] = fitted.get("n_features_in_")
    if model.name == "SvmLightModel":
        expansion["kernel"] = _of(expansion["kernel"], Record("SvmLightViews"))
    if model.name == "RelationClassifier":
        views = Record("RelationViews", {}, {"marks_": fitted.pop("mark_names_")})
        views.fitted["decomposes_"] = _is_decomposed(expansion["examples"])
        expansion["kernel"] = _of(expansion["kernel"], views)
    if "parser_" in fitted:
        name = {"nlp": fitted.pop("parser_")}
        expansion["kernel"] = _of(
            expansion["kernel"], Record("Parse", name, {"fingerprint_": None})
        )
        if model.name == "RelationClassifier":
            model.parameters["encoder"] = Record("Parse", name)
        else:
            model.parameters["kernel"] = _of(model.parameters["kernel"], Record("Parse", name))


def _of(kernel: Record, encoder: Record) -> Record:
    return Record("EncodedKernel", {"base": kernel, "encoder": encoder})


def _fragments(vocabulary: Record, min_count: int) -> Record:
    settings = {name: vocabulary.parameters[name] for name in ("depth", "binary", "idf")}
    return Record("Fragments", settings | {"min_count": min_count}, {"vocabulary_": vocabulary})


def _encoded(kernel: Record | None, examples: Any) -> Any:
    """A model held the trees that `FragmentKernel` took, and now holds their vectors."""
    if kernel is None or not _has_encoder(kernel):
        return examples
    build = Builder().build
    return build(kernel)._keep(build(kernel)._encode_all(build(examples), _core.Run(1)))


def _has_encoder(kernel: Record) -> bool:
    parts = (part for part in kernel.parameters.values() if isinstance(part, Record))
    return kernel.name == "EncodedKernel" or any(map(_has_encoder, parts))


_SCORER_OF_TAGGER = {
    "CRFTagger": "ChainScorer",
    "PerceptronTagger": "ChainScorer",
    "SVMTagger": "TokenScorer",
    "GenerativeTagger": "GenerativeScorer",
    "VotingTagger": "VotingScorer",
    "CalibratedTagger": "CalibratedScorer",
    "IntentTagger": "IntentScorer",
    "RerankingTagger": "RerankingScorer",
    "FrameParser": "FrameScorer",
}
_INNER_ESTIMATORS = ("tagger_", "taggers_", "base_", "reranker_", "intent_")


@_before(3, *_SCORER_OF_TAGGER)
def _tagger_into_scorer(tagger: Record) -> None:
    if not (fitted := tagger.fitted):
        return
    kind, given = _SCORER_OF_TAGGER[tagger.name], tagger.parameters
    if kind == "FrameScorer" and "intent_" not in fitted:
        fitted["intent_"] = fitted["tagger_"].fitted["base_"].fitted["intent_"]
    state = {name.removesuffix("_"): _as_scorers(value) for name, value in fitted.items()}
    state |= state.pop("model").parameters if "model" in state else {}
    state |= {name: given[name] for name in given.keys() & {"beam", "n_best"}}
    state["held_rows"] = _held_rows(state)
    for derived in ("dimensions", "is_chunked"):
        state.pop(derived, None)
    if kind in ("ChainScorer", "TokenScorer"):
        state.setdefault("lexicon", Record("Lexicon"))
    if kind == "ChainScorer":
        state["has_classes"] = bool(given.get("classes"))
    if "outside" in state:
        outside, tags = state.pop("outside"), state["taggers"][0].parameters.get("tags", ())
        state["outside_tag"] = "O" if outside and "O" in tags else outside  # Not a stray tag.
    if "intents" in state:
        intents = {"labels": state["intents"], "classifier": state.pop("intent")}
        state["intents"] = Record("Intents", intents)
    tagger.fitted = {name: fitted[name] for name in _INNER_ESTIMATORS if name in fitted}
    tagger.fitted["scorer_"] = Record(kind, state)


def _as_scorers(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_as_scorers, value))
    return value.fitted.get("scorer_", value) if isinstance(value, Record) else value


def _held_rows(state: dict[str, Any]) -> Any:
    """Negative rows stand for sentences whose rows the file does not give, at the most."""
    parts = [*state.get("taggers", []), *filter(None, map(state.get, ("tagger", "base")))]
    rows, unknown = [part.parameters["held_rows"] for part in parts], len(state.get("features", ()))
    if "grams" in state and state["grams"].shape[1] > 3:  # An edge ends each sentence.
        unknown = int(state["counts"][state["grams"][:, -1] == len(state["pairs"])].sum())
    if reranker := state.get("reranker"):  # Of each list, only the best has a positive coefficient.
        unknown = (reranker.parameters["expansion"].parameters["coefficients"] > 0).sum()
    if intent := state.get("intent"):
        rows.append(intent.parameters["expansion"].parameters["support"])
    return np.unique(np.concatenate([np.arange(-unknown, 0), *rows]))
