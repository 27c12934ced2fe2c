"""A tree kernel plus a kernel on sentence embeddings, against each alone, on TREC's questions.

pip install huggingface_hub onnxruntime "tokenizers>=1"
python examples/sentence_embeddings.py trec

It downloads the ONNX copy of sentence-transformers/all-MiniLM-L6-v2 (90 MB).
"""

import argparse
from pathlib import Path
from typing import Any

import numpy as np
from huggingface_hub import hf_hub_download
from onnxruntime import InferenceSession
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from tokenizers import Tokenizer

import treekernels as tk

MODEL = "Xenova/all-MiniLM-L6-v2"


def embed(texts: list[str]) -> list[Any]:
    """The mean of each text's token vectors, scaled to length 1."""
    tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json"))
    tokenizer.padding = None
    encode = tokenizer.compile().encode
    network = InferenceSession(hf_hub_download(MODEL, "onnx/model.onnx"))
    embeddings = []
    for text in texts:
        ids = np.array([encode(text).ids], np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": 0 * ids}
        mean = network.run(None, inputs)[0][0].mean(axis=0)
        embeddings.append(mean / np.linalg.norm(mean))
    return embeddings


def read(folder: Path, part: str) -> tuple[list[dict[str, Any]], Any]:
    trees, texts = (tk.read_examples(folder / f"{name}.{part}.tsv") for name in ("lct", "text"))
    views = zip(trees.X, embed(texts.X), strict=True)
    return [{"tree": tree, "embedding": embedding} for tree, embedding in views], trees.y


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds {lct,text}.{train,test}.tsv, row-aligned")
    folder = parser.parse_args().folder
    train, test = read(folder, "train"), read(folder, "test")

    syntax = tk.PartialTreeKernel(leaf_weight=0.2).on("tree")
    # On unit vectors this is exp(cosine − 1).
    meaning = tk.RBFKernel(gamma=0.5).on("embedding")
    candidates = {
        "trees": (syntax, {}),
        "embeddings": (meaning, {}),
        "their sum": (1.0 * syntax + meaning, {"kernel__k1__weight": [0.5, 1.0, 2.0]}),
    }
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    for name, (kernel, grid) in candidates.items():
        # Settings are chosen on the training set; the test set only scores the winner.
        search = GridSearchCV(tk.SVC(kernel), {"C": [3, 10], **grid}, cv=folds).fit(*train)
        print(
            f"{name:<11} test {search.score(*test):.1%}, "
            f"cross-validation {search.best_score_:.1%}, {search.best_params_}"
        )


if __name__ == "__main__":
    main()
