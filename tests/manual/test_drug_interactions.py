import runpy
import sys
from pathlib import Path

import pytest

EXAMPLE = Path(__file__).parents[2] / "examples" / "drug_interactions.py"
DRUGS = ["Ketoconazole", "midazolam", "alcohol"]
SENTENCE = """<sentence text="{text}">{entities}
<pair e1="Ketoconazole" e2="midazolam" type="mechanism"/><pair e1="Ketoconazole" e2="alcohol"/>
<pair e1="midazolam" e2="alcohol" type="advise"/></sentence>"""


def test_the_example_goes_from_text_to_relations(tmp_path, monkeypatch, capsys):
    pytest.importorskip("en_core_web_sm", reason="spaCy's English model is absent")
    text = "Ketoconazole raises the levels of midazolam, which should not be used with alcohol."
    entities = "".join(
        f'<entity id="{drug}" type="drug" charOffset="{start}-{start + len(drug) - 1}"/>'
        for drug, start in zip(DRUGS, map(text.index, DRUGS), strict=True)
    )
    (folder := tmp_path / "Train" / "DrugBank").mkdir(parents=True)
    sentences = SENTENCE.format(text=text, entities=entities) * 5
    (folder / "a.xml").write_text(f"<document>{sentences}</document>")
    monkeypatch.setattr(sys, "argv", [str(EXAMPLE), str(tmp_path)])
    runpy.run_path(str(EXAMPLE))
    kinds = [line.split()[0] for line in capsys.readouterr().out.splitlines()]
    assert kinds == ["mechanism", "Other", "advise"]
    assert len(EXAMPLE.read_text("utf-8").splitlines()) < 30
