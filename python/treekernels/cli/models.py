"""Loading the model that a command names."""

from argparse import Namespace
from pathlib import Path
from typing import Any

from treekernels.formats.text import TextFile
from treekernels.learners.base import KernelEstimator
from treekernels.learners.composites import as_one_model
from treekernels.learners.ranking.reranker import Reranker
from treekernels.learners.svm.lsgkm_model import load_lsgkm_model
from treekernels.learners.svm.svmlight_model import load_svmlight_model
from treekernels.model_file.container import load
from treekernels.tagging.base import Tagger
from treekernels.tagging.frames.parser import FrameParser


def load_any(path: str) -> Any:
    """One of our models, or one of SVM-light-TK's or LS-GKM's."""
    with Path(path).open("rb") as file:
        start = file.read(12)
    if start.startswith(b"\x1f\x8b\x08"):  # Gzipped, as ours never are.
        start = next(TextFile(path).peek(), "").encode()
    if b"svm_type" in start:
        return load_lsgkm_model(path)
    return load_svmlight_model(path) if b"SVM-light" in start else load(path)


def load_model(arguments: Namespace) -> Any:
    model = as_one_model(load_any(arguments.model))
    if isinstance(model, Tagger | FrameParser):
        raise ValueError(f"{arguments.model} holds a tagger: use `treekernels tagger`")
    if (
        not isinstance(model, KernelEstimator)
        or not hasattr(model, "predict")
        or isinstance(model, Reranker)
        or model.expansion_.kernel is None
    ):
        raise ValueError(f"{arguments.model} holds no model that can score examples from a file")
    return model.set_params(n_jobs=arguments.jobs, verbose=False)
