"""From raw text to drugs to their interactions. Give it the folder of the DDI corpus, unpacked."""

import sys
from pathlib import Path
from xml.etree.ElementTree import parse

import treekernels as tk

texts, drugs, kinds = [], [], {}
for file in sorted(Path(sys.argv[1]).glob("Train/*/*.xml")):
    for sentence in parse(file).iter("sentence"):
        spans = {}
        for entity in sentence.iter("entity"):
            start, last = map(int, entity.get("charOffset").split(";")[0].split("-"))
            if all(end <= start or last < other for other, end, _ in spans.values()):  # No overlap.
                spans[entity.get("id")] = start, last + 1, entity.get("type")
        at = {name: number for number, name in enumerate(spans)}
        for pair in sentence.iter("pair"):
            kinds[len(texts), at.get(pair.get("e1")), at.get(pair.get("e2"))] = pair.get("type")
        texts.append(sentence.get("text"))
        drugs.append(list(spans.values()))

tagger, pairs = tk.CRFTagger().fit(texts, drugs), tk.relation_candidates(texts, drugs)
model = tk.RelationClassifier().fit(pairs, [kinds.get(pair.origin) or "Other" for pair in pairs])
new = ["Ketoconazole raises the plasma levels of midazolam, which should not be used with alcohol."]
pairs = tk.relation_candidates(new, tagger.spans(new))
for pair, kind in zip(pairs, model.predict(pairs), strict=True):
    print(kind, pair)
