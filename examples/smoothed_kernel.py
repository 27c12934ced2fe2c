"""Do word vectors help? SPTK against PTK on TREC's questions, by five-fold cross-validation.

python examples/smoothed_kernel.py trec/lct.train.tsv glove-50d.txt
"""

import argparse

from sklearn.model_selection import StratifiedKFold, cross_val_score

import treekernels as tk


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trees", help="labelled dependency trees in the lct style")
    parser.add_argument("vectors", help="word vectors in GloVe's or word2vec's text format")
    arguments = parser.parse_args()

    data = tk.read_examples(arguments.trees)
    # LEX##city::n is the word "city", and is compared with other nouns only.
    pattern = r"LEX##(?P<word>.+)::(?P<group>.)"
    similarity = tk.WordSimilarity.from_vectors(arguments.vectors, pattern)
    folds = StratifiedKFold(5, shuffle=True, random_state=0)

    # The leaves of these trees are tags and relations, which say less than the words above them.
    kernels = {
        "PTK": tk.PartialTreeKernel(leaf_weight=0.2),
        "SPTK": tk.SmoothedPartialTreeKernel(similarity, leaf_weight=0.2),
    }
    for name, kernel in kernels.items():
        scores = cross_val_score(tk.SVC(kernel, C=10), data.X, data.y, cv=folds)
        print(f"{name:<4} {scores.mean():.1%} ± {scores.std():.1%}")


if __name__ == "__main__":
    main()
