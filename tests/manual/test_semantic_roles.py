"""The example of semantic roles, on a grammar small enough to learn without error."""

import runpy
from itertools import permutations
from pathlib import Path

import treekernels as tk

EXAMPLE = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "semantic_roles.py"))


def predicates(nouns):
    for a, b in permutations(nouns, 2):
        active = f"(S (NP (NN {a})) (VP (VBD saw) (NP (NN {b}))) (. .))"
        passive = f"(S (NP (NN {b})) (VP (VBD was) (VP (VBN seen) (PP (IN by) (NN {a})))) (. .))"
        for tree, at, agent, patient in [(active, 1, (0, 1), (2, 3)), (passive, 2, (3, 5), (0, 1))]:
            roles = {agent: "ARG0", patient: "ARG1"}
            yield EXAMPLE["Predicate"](tk.Tree.parse(tree), at, "see", roles)


def test_both_voices_give_one_frame():
    model = EXAMPLE["RoleLabeller"](list(predicates("abcd")))
    new = list(predicates("xy"))
    roles = model.predict(new)
    assert EXAMPLE["f1"](new, roles) == 1
    frames = list(map(EXAMPLE["frame"], new, roles))
    assert frames[0] == frames[1]
    assert tk.ShallowSemanticTreeKernel().pair(frames[0], frames[2]) < 0.5


def test_of_overlapping_spans_the_surer_stays():
    scores = {(0, 3): 0.5, (2, 4): 0.9, (0, 1): 0.1, (5, 6): -0.1}
    assert EXAMPLE["apart"](scores) == [(0, 1), (2, 4)]
