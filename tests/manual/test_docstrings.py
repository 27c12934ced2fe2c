"""The examples in the docstrings. They know the package as `tk`."""

import doctest

import pytest

import treekernels as tk

PUBLIC = {name: getattr(module, name) for module in (tk, tk.encoders) for name in dir(module)}
WITH_EXAMPLES = sorted(name for name, thing in PUBLIC.items() if ">>> " in (thing.__doc__ or ""))
PARSING = {"PairKernel", "RelationClassifier"}


def test_the_main_class_of_each_job_has_an_example():
    kernels = {"GappedKmerKernel", "PairKernel", "PartialTreeKernel", "TextKernel"}
    models = {"CRFTagger", "FrameParser", "RankSVM", "RelationClassifier", "SourceIndex", "SVC"}
    assert kernels | models <= set(WITH_EXAMPLES)


@pytest.mark.parametrize("name", WITH_EXAMPLES)
def test_an_example_prints_what_it_shows(name, request, tmp_path, monkeypatch):
    if name in PARSING:
        pytest.importorskip("en_core_web_sm", reason="spaCy's English model is absent")
    if "MiniLM" in (text := PUBLIC[name].__doc__):
        request.getfixturevalue("minilm")
    monkeypatch.chdir(tmp_path)
    example = doctest.DocTestParser().get_doctest(text, {"tk": tk}, name, None, None)
    assert doctest.DocTestRunner(verbose=False).run(example).failed == 0
