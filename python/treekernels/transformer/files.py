"""Finding a model's files, in a folder or on the Hugging Face hub, and reading its settings."""

import hashlib
import json
import re
from dataclasses import dataclass
from functools import lru_cache
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

from treekernels.transformer.pooling import POOLINGS

_NETWORKS = ("onnx/model.onnx", "model.onnx")
# A large network keeps its weights in a file beside it, such as `model.onnx_data`.
_NEEDED = [
    *(f"{network}*" for network in _NETWORKS),
    "config.json",
    "config_sentence_transformers.json",
    "modules.json",
    "sentence_bert_config.json",
    "tokenizer.json",
    "tokenizer_config.json",
    "*Pooling/config.json",
]
# For a model that states no window of its own.
_USUAL_WINDOW = 512


def library(name: str) -> ModuleType:
    try:
        return import_module(name)
    except ImportError:
        raise ImportError(f"an embedding needs {name}: pip install 'treekernels[embed]'") from None


def is_revision(revision: object) -> bool:
    return isinstance(revision, str) and re.fullmatch("[0-9a-f]{40}", revision) is not None


@lru_cache(maxsize=16)
def snapshot(name: str, revision: str | None, may_download: bool) -> Path:
    """The hub's files in the local cache. The folder has the name of their revision."""
    hub = library("huggingface_hub")
    if revision or not may_download:
        try:
            folder = Path(hub.snapshot_download(name, **_wanted(revision), local_files_only=True))
            if _network_in(folder):
                return folder
        except (OSError, ValueError):
            pass
    if not may_download:
        raise ValueError(
            f"the embedding model {name!r} is not on this machine. A model file downloads nothing "
            f"and opens no folder, so name the model yourself: load(path, models={{{name!r}: "
            f"{name!r}}}), or --models {name}={name}. A folder can stand in the second place"
        )
    bar = library("huggingface_hub.utils").disable_progress_bars
    try:
        with bar():
            return Path(hub.snapshot_download(name, **_wanted(revision)))
    except (OSError, ValueError, hub.errors.HTTPError) as error:
        raise ValueError(
            f"the embedding model {name!r} is no folder, is not cached, and could not be "
            "downloaded from the Hugging Face hub. Check the name, as in "
            "'Xenova/all-MiniLM-L6-v2', and the connection; or copy the model's folder here, "
            "and give its path"
        ) from error


def _wanted(revision: str | None) -> dict[str, Any]:
    return {"revision": revision, "allow_patterns": _NEEDED}


def _network_in(folder: Path) -> Path | None:
    return next((folder / name for name in _NETWORKS if (folder / name).is_file()), None)


def network_of(folder: Path, name: str) -> Path:
    if (network := _network_in(folder)) is None or not (folder / "tokenizer.json").is_file():
        raise ValueError(
            f"the embedding model {name!r} needs onnx/model.onnx or model.onnx, and "
            "tokenizer.json. Choose a copy in ONNX, such as 'Xenova/all-MiniLM-L6-v2', or make "
            "one with `optimum-cli export onnx`"
        )
    return network


def read_json(path: Path) -> Any:
    """An empty mapping for a file that the model does not have."""
    try:
        return json.loads(path.read_bytes()) if path.is_file() else {}
    except ValueError as error:
        raise ValueError(f"{path} is damaged ({error}): download or copy it again") from None


@dataclass(frozen=True)
class Settings:
    """What a model's files say about its use, in the layout of sentence-transformers."""

    window: int
    poolings: tuple[str, ...]
    normalizes: bool
    lowercases: bool
    prompt: str


def settings_of(folder: Path) -> Settings:
    steps = {
        step["type"].rpartition(".")[2]: step["path"] for step in read_json(folder / "modules.json")
    }
    if others := steps.keys() - {"Transformer", "Pooling", "Normalize"}:
        raise ValueError(
            f"the embedding model in {folder} has a step {min(others)}, which cannot be run: "
            "choose a model that only pools and normalises"
        )
    stated = read_json(folder / "sentence_bert_config.json")
    window = stated.get("max_seq_length") or min(
        read_json(folder / "tokenizer_config.json").get("model_max_length", _USUAL_WINDOW),
        read_json(folder / "config.json").get("max_position_embeddings", _USUAL_WINDOW),
        _USUAL_WINDOW,
    )
    pooling = read_json(folder / Path(steps.get("Pooling", "1_Pooling")).name / "config.json")
    modes = pooling.get("pooling_mode") or [
        name for name, (flag, _) in POOLINGS.items() if pooling.get(f"pooling_mode_{flag}")
    ]
    modes = [modes] if isinstance(modes, str) else modes or ["mean"]
    prompts = read_json(folder / "config_sentence_transformers.json")
    prompt = (prompts.get("prompts") or {}).get(prompts.get("default_prompt_name")) or ""
    if not POOLINGS.keys() >= set(modes) or (prompt and not pooling.get("include_prompt", True)):
        raise ValueError(f"the embedding model in {folder} pools in an unknown way: {pooling}")
    normalizes = "Normalize" in steps or not steps
    return Settings(
        int(window), tuple(modes), normalizes, bool(stated.get("do_lower_case")), prompt
    )


def fingerprint_of(network: Path, tokenizer: object, settings: Settings) -> str:
    """A digest of all that the vectors depend on."""
    digest = hashlib.sha256(json.dumps([tokenizer, vars(settings)], sort_keys=True).encode())
    for path in sorted(network.parent.glob(f"{network.name}*")):
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()[:16]
