"""Reading a model file. `saving.py` says how values are written."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError

from treekernels import checks
from treekernels.formats.text import FilePath
from treekernels.model_file.building import Builder
from treekernels.model_file.container import unpack
from treekernels.model_file.migrations import migrate
from treekernels.model_file.pools import PoolReader
from treekernels.model_file.record import Record
from treekernels.running import thread_count
from treekernels.scoring.base import Scorer
from treekernels.scoring.kernel import behind
from treekernels.sparse_rows import SparseRows, check_rows

# Before version 3, the only objects that were numbered, so that they could be stored once.
_SHARED_BEFORE_3 = ("WordSimilarity", "WordVectors", "Vocabulary")


def load(path: FilePath, models: Mapping[str, object] | None = None) -> Any:
    """Reads a model that `save` wrote. Nothing in the file is run as code.

    Parameters
    ----------
    path : path
    models : mapping or None
        From the names of outside models in the file, such as a parser's, to their folders or to
        loaded ones. No other folder is opened.
    """
    with _record_in(Path(path).read_bytes(), path) as record:
        model = Builder(models or {}, uses_scipy=True).build(record)
        if record.name == "Pipeline" or hasattr(model, "fit"):
            from treekernels.model_file.saving import check_parts

            check_parts(model)
        return model


def load_scorer(
    path: FilePath, n_jobs: int | None = None, models: Mapping[str, object] | None = None
) -> Any:
    """The part of a saved model that answers. It imports neither scikit-learn nor SciPy.

    It has the model's `predict`, and where the model has them `decision_function`,
    `predict_proba`, `classes_`, `parse` and `chunks`.

    Parameters
    ----------
    path, models
        As in `load`.
    n_jobs
        As in `SVC`.

    Examples
    --------
    >>> model = tk.SVC(tk.TextKernel()).fit(["Play some jazz", "Book a table"], ["music", "food"])
    >>> tk.save(model, "intents.tkm")
    >>> tk.load_scorer("intents.tkm").predict(["Play a song"]).tolist()
    ['music']
    """
    thread_count(n_jobs)
    return scorer_in(Path(path).read_bytes(), path, models).using(n_jobs)


def scorer_in(data: bytes, path: FilePath, models: Mapping[str, object] | None) -> Scorer:
    """From a file's contents. Its path is for error messages."""
    reading = _record_in(data, path)
    del data  # Building is the peak of the memory.
    with reading as record:
        *steps, last = _steps(record)
        last = last.fitted.get("estimator_", last)  # An active learner's.
        if "scorer_" not in last.fitted and not last.name.endswith("Scorer"):
            raise ValueError(f"it holds a {last.name}, which predicts nothing: read it with load")
        build = Builder(models or {}).build
        scorer = checks.part(build(last.fitted.get("scorer_", last)), Scorer)
        return behind(scorer, [build(step.fitted["encoder_"]) for step in steps])


@contextmanager
def _record_in(data: bytes, path: FilePath) -> Iterator[Record]:
    """Whatever goes wrong meanwhile is a fault of the file."""
    try:
        tensors, version = unpack(data)
        record = _decode(json.loads(tensors["structure"].tobytes()), PoolReader(tensors, version))
        del data, tensors  # Building is the peak of the memory.
        if not isinstance(record, Record):
            raise ValueError("it holds no model")
        yield record
    except (ImportError, ValueError, SafetensorError) as error:
        raise ValueError(f"cannot load {path}: {error}") from None
    except MemoryError:
        raise ValueError(f"cannot load {path}: it is beyond the limit of the memory") from None
    except (ArithmeticError, AttributeError, LookupError, RecursionError, TypeError) as error:
        raise ValueError(f"cannot load {path}: its contents are malformed ({error!r})") from None


def _steps(record: Record) -> list[Record]:
    if record.name != "Pipeline":
        return [record]
    steps = (step for _, step in record.parameters["steps"] if step not in (None, "passthrough"))
    return [inner for step in steps for inner in _steps(step)]


def _decode(value: Any, pools: PoolReader) -> Any:
    if isinstance(value, list):
        is_words = set(map(type, value)) == {str}
        return value if is_words else [_decode(member, pools) for member in value]
    match value:
        case {"scalar": array}:
            return _decode(array, pools)[()]
        case {"array": reference}:
            return pools.array(*reference)
        case {"times": [dtype, reference]} if np.dtype(dtype).kind in "Mm":
            return pools.array(*reference).astype(dtype)
        case {"items": ["O" | "S" | "U" as kind, shape, members]}:
            built = Builder(uses_scipy=True).build(_decode(members, pools))
            return np.fromiter(built, object).astype(kind).reshape(shape)
        case {"sparse": [[int(rows), int(columns)], data, indices, starts]}:
            matrix = SparseRows(*_decode([data, indices, starts], pools), shape=(rows, columns))  # type: ignore[misc]
            check_rows(matrix)
            return matrix
        case {"shared": index}:
            return checks.part(pools.shared[index], Record)
        case {"tree": offset}:
            return pools.trees(offset, 1)[0]
        case {"trees": reference}:
            return pools.trees(*reference)
        case {"tuple": members}:
            return tuple(_decode(members, pools))
        case {"label": [name, parts]}:
            from treekernels.model_file.labels import join_label

            return join_label(name, _decode(parts, pools))
        case {"set": members}:
            return set(_decode(members, pools))
        case {"frozenset": members}:
            return frozenset(_decode(members, pools))
        case {"bytes": reference}:
            return pools.array(*reference).tobytes()
        case {"dict": [keys, values]}:
            return dict(zip(_decode(keys, pools), _decode(values, pools), strict=True))
        case {"pipeline": steps}:
            named = [(str(name), _decode(step, pools)) for name, step in steps]
            return Record("Pipeline", {"steps": named})
        case {"object": [name, parameters, fitted]}:
            return _decode_record(name, parameters, fitted, pools)
        case dict():
            raise ValueError(f"it holds an unknown kind of value, {list(value)}")
    return value


def _decode_record(
    name: str, parameters: dict[str, Any], fitted: dict[str, Any], pools: PoolReader
) -> Record:
    record = Record(
        name,
        {key: _decode(value, pools) for key, value in parameters.items()},
        {key: _decode(value, pools) for key, value in fitted.items()},
    )
    if pools.version >= 3 or name in _SHARED_BEFORE_3:
        pools.shared.append(record)
    migrate(record, pools.version)
    return record
