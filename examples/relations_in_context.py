"""SemEval's relations from trees and DistilBERT's contextual vectors. Needs transformers and torch.

python examples/relations_in_context.py semeval/train.conllu.gz semeval/test.conllu.gz
"""

import sys
from typing import Any

import torch
from transformers import AutoModel, AutoTokenizer

import treekernels as tk

MODEL = "distilbert/distilbert-base-uncased"
tokenizer, network = AutoTokenizer.from_pretrained(MODEL), AutoModel.from_pretrained(MODEL)


@torch.inference_mode()
def views(sentence: tk.Sentence) -> dict[str, Any]:
    pieces = tokenizer(list(sentence.words), is_split_into_words=True, return_tensors="pt")
    vectors = network(**pieces, output_hidden_states=True).hidden_states[-2][0, 1:-1]
    words = torch.tensor(pieces.word_ids()[1:-1])
    first, second = sorted(sentence.marks.values())
    middle = (first[1], second[0]) if first[1] < second[0] else (first[0], second[1])
    spans = [sentence.marks["e1"], sentence.marks["e2"], middle]
    means = [vectors[(start <= words) & (words < stop)].mean(0) for start, stop in spans]
    context = torch.cat([mean / mean.norm() for mean in means]).numpy()
    between = ["<", *sentence.lemmas[first[1] : second[0]], ">"]
    return {"path": sentence.tree(keep="path"), "between": between, "context": context}


kernel = tk.PartialTreeKernel(0.8, leaf_weight=3).on("path") + 5 * tk.RBFKernel(0.5).on("context")
kernel += 0.5 * tk.SpectrumKernel(3, min_length=1).on("between")
train, test = (tk.read_examples(path) for path in sys.argv[1:3])
model = tk.SVC(kernel).fit(list(map(views, train.X)), train.y)
print(f"F1 {tk.relation_f1(test.y, model.predict(map(views, test.X))):.2%}")
