import pickle
import tempfile
from collections import Counter
from itertools import count, pairwise
from math import log, sqrt
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import treekernels as tk
from programs import LANGUAGES, program, reformatted, write_files
from treekernels.search import index as kernel_index
from treekernels.source import grammars, space

STATEMENTS = [
    "a = b + 1",
    "f(a, b)",
    "b += g(c)",
    "for a in c: f(a, b)",
    "while b: c = [a]",
    "del c",
]
SHORT_AND_LONG = 10, 20  # Far less than by default, so that these scripts are of both kinds.
scripts = st.lists(st.sampled_from(STATEMENTS), min_size=1, max_size=5)


def naive_features(statements):
    """The fragments, and the contexts that docs/source-code.md defines, with their top factors."""
    text = "\n".join(statements)
    tree = tk.parse_source(text, "python")
    features = dict.fromkeys(tk.FragmentVectorizer().fit([tree]).get_feature_names_out(), 1)
    names = (x for word in text.split() for x in word.strip("(),:[]").split("(") if x in "abc")
    places, uses, numbers = {}, [], count()

    def visit(node, above, position, loops):
        number = next(numbers)
        features["label", node.label] = 8
        if node.label == "VAR":
            earlier = places.setdefault(next(names), [])
            uses.append((number, tuple(earlier[-1:]), place := (*above[-2:], position)))
            earlier.append(place)
        elif node.children and "statement" not in node.label:
            features[node.label, tuple(child.label for child in node.children), loops] = 2
        is_loop = node.label.startswith(("for_", "while_"))
        for at, child in enumerate(node.children):
            visit(child, [*above, node.label], min(at, 3), loops + is_loop)

    visit(tree, [tree.label], 0, 0)
    for run in places.values():
        features |= dict.fromkeys([*pairwise(run), *zip(run, run[1:], run[2:], strict=False)], 3)
    beside = (("beside", a[1], *b[1:]) for a, b in pairwise(uses) if b[0] - a[0] <= 3)
    return features | dict.fromkeys(beside, 3)


def naive_votes(indexed, starter):
    """And the share of the pairs that are near-copies."""
    holders = Counter(feature for unit in indexed for feature in unit)
    uses = [
        {f for f in unit.keys() - starter if unit[f] == 3 and holders[f] <= 0.95 * len(indexed)}
        for unit in indexed
    ]

    def nearness(a, b):
        return np.interp(len(a & b) / sqrt(len(a) * len(b) or 1), (0.4, 0.65), (0, 1))

    others = np.array([sum(nearness(a, b) for b in uses if b is not a) for a in uses])
    votes = 1 / (1 + others)
    return votes / votes.mean(), others.sum() / max(1, len(uses) * (len(uses) - 1))


def naive_vectors(queries, corpus, base):
    indexed, starter = list(map(naive_features, corpus)), naive_features(base) if base else {}
    holders, n = Counter(), len(corpus)
    votes, uniformity = naive_votes(indexed, starter)
    for unit, vote in zip(indexed, votes, strict=True):
        holders.update(dict.fromkeys(unit, vote))

    sizes = [len(list(tk.parse_source("\n".join(unit), "python").spans())) for unit in corpus]
    ranges = {
        1: (1, 1),
        2: (1, 2),
        3: (0.25, 3),
        8: (np.interp(uniformity, (0.12, 0.25), (0, 8)), 0),
    }
    factors = {kind: np.interp(np.median(sizes), SHORT_AND_LONG, ranges[kind]) for kind in ranges}

    def vector(features):
        rarity = {f: log((n + 20) / (0.98 * max(1, holders[f]) + 0.02 * n)) for f in features}
        lone = {f for f in features if features[f] == 8 and sum(f in unit for unit in indexed) < 2}
        counted = features.keys() - starter - lone
        return {f: factors[features[f]] * rarity[f] for f in counted}

    return [vector(naive_features(query)) for query in queries]


def dot(a, b):
    return sum(a[f] * b.get(f, 0) for f in a)


@settings(max_examples=25)
@given(st.lists(scripts, min_size=2, max_size=5), scripts, st.none() | scripts, st.booleans())
def test_searches_equal_the_definition(corpus, query, base, has_segments):
    with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        patch.setattr("treekernels.source.features._SHORT_AND_LONG", SHORT_AND_LONG)
        patch.setattr("treekernels.source.features._LEAST_UNIFORM", 2)
        if has_segments:
            patch.setattr(kernel_index, "_SEGMENT_ENTRIES", 40)
            patch.setattr(space, "_UNITS_AT_ONCE", 3)
        texts = {
            f"{at}.py": "\n".join(lines) for at, lines in enumerate([*corpus, query, base or []])
        }
        *paths, query_path, base_path = write_files(Path(folder), texts)
        index = tk.SourceIndex().fit(paths, base and base_path)
        vectors = naive_vectors([*corpus, query], corpus, base)
        *expected, of_query = np.array(
            [[dot(a, b) / sqrt(dot(a, a) * dot(b, b) or 1) for b in vectors[:-1]] for a in vectors]
        )
        a, b = vectors[:2]
        contained = min(1, dot(a, b) / (min(dot(a, a), dot(b, b)) or 1))
        assert index.containment(*paths[:2]) == pytest.approx(contained, abs=1e-12)

        values, indices = index.query(query_path, k=9)
        np.testing.assert_allclose(values[0], np.sort(of_query)[::-1], atol=1e-12)
        np.testing.assert_allclose(values[0], of_query[indices[0]], atol=1e-12)
        values, pairs = index.pairs(0)
        assert sorted(pairs.tolist()) == np.transpose(np.triu_indices(len(corpus), 1)).tolist()
        np.testing.assert_allclose(values, np.array(expected)[tuple(pairs.T)], atol=1e-12)
        assert (np.diff(values) <= 0).all()
        others = [max(np.delete(row, at)) for at, row in enumerate(expected)]
        np.testing.assert_allclose(index.nearest(1)[0][:, 0], others, atol=1e-12)
        assert index.similarity(*paths[:2]) == pytest.approx(expected[0][1], abs=1e-12)
        matches = index.matches(*paths[:2])
        assert sum(weight for *_, weight in matches) <= expected[0][1] + 1e-12
        for (first, last), (other_first, other_last), weight in matches:
            assert weight > 0
            assert 1 <= first <= last <= len(corpus[0])
            assert 1 <= other_first <= other_last <= len(corpus[1])


@pytest.mark.parametrize("language", LANGUAGES)
def test_disguises_keep_a_high_score(language, tmp_path):
    texts = {
        "original": program(language),
        "renamed": program(language, ending="X"),
        "reformatted": reformatted(program(language), language),
        "reordered": program(language, (1, 0)),
        "padded": program(language, (0, 2, 1)),
        "unrelated": program(language, (3,)),
    }
    paths = write_files(
        tmp_path, {name + LANGUAGES[language][0]: text for name, text in texts.items()}
    )
    index = tk.SourceIndex().fit(tmp_path)
    renamed, laid_out, reordered, padded, unrelated = (
        index.similarity(paths[0], path) for path in paths[1:]
    )
    assert [renamed, laid_out] == pytest.approx([1, 1])
    assert reordered > 0.9
    assert padded > 0.7
    assert unrelated < 0.15


@pytest.fixture
def paths(tmp_path):
    orders = {"a.c": (0, 1), "b.c": (1, 3, 0), "c.c": (2, 3), "d.c": (2, 0)}
    return write_files(
        tmp_path / "code", {name: program("c", order) for name, order in orders.items()}
    )


def test_matches_follow_moved_functions_and_leave_starter_code_out(paths):
    def lines(index):
        return sorted((a, b) for a, b, _ in index.matches(paths[0], paths[1]))

    assert lines(tk.SourceIndex().fit(paths)) == [((2, 10), (18, 26)), ((12, 19), (2, 9))]
    with_base = tk.SourceIndex().fit(paths, base=paths[3])
    assert lines(with_base) == [((12, 19), (2, 9))]
    assert with_base.similarity(paths[0], paths[3]) == 0


@pytest.mark.parametrize("unit", ["file", "function", "folder"])
def test_untouched_starter_code_scores_nothing(unit, tmp_path):
    starter = {"a.py": "def f(s):\n    return g(solve(s))", "b.py": "def g(s):\n    return s[0]"}
    write_files(tmp_path / "base", starter)
    write_files(tmp_path / "all/ann", starter)
    write_files(tmp_path / "all/bo", starter)
    assert tk.SourceIndex(unit).fit(tmp_path / "all", tmp_path / "base").pairs(0)[0].max() == 0
    for name, body in {"ann": "pass", "bo": "yield 1"}.items():
        write_files(tmp_path / "all" / name, {"a.py": f"{starter['a.py']}\ndef solve(): {body}"})
    index = tk.SourceIndex(unit).fit(tmp_path / "all", tmp_path / "base")
    for _, pair in zip(*index.pairs(1e-9), strict=True):
        assert all(lines[0] > 2 for lines, _, _ in index.matches(*np.array(index.names_)[pair]))


def test_a_file_is_known_however_its_path_is_spelled(paths, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    index = tk.SourceIndex().fit("code").add(paths)
    assert len(index.names_) == 4
    assert index.similarity("./code/a.c", paths[0]) == pytest.approx(1)
    [other] = write_files(tmp_path / "later", {"code/a.c": program("c", (3,))})
    monkeypatch.chdir("later")
    assert index.add("code").names_[4:] == [other]
    Path(paths[1]).write_text("// Withdrawn.")
    assert len(index.add(paths).names_) == 4


@pytest.mark.parametrize("unit", ["file", "function", "folder"])
def test_an_equal_file_of_another_year_replaces_nothing(unit, tmp_path, monkeypatch):
    index, years = tk.SourceIndex(unit), ["2025", "2026", "2027"]
    for year in years * 2:
        write_files(tmp_path / year, {"subs/07.py": program("python", (0,))})
        monkeypatch.chdir(tmp_path / year)
        index.add("subs")
    assert index.pairs(1)[1].tolist() == [[0, 1], [0, 2], [1, 2]]
    Path("subs/07.py").write_text(program("python", (1,)))
    tk.save(index.add(["subs", "../2025/subs"]), "index.tkm")
    assert len(set(tk.load("index.tkm").names_)) == 3
    assert index.pairs(1)[1].tolist() == [[0, 1]]


@pytest.mark.parametrize("unit", ["file", "function", "folder"])
@pytest.mark.parametrize("spoiled", [bytes(99), b"a;" * 1_000_001, b"a;" * 9000, b""], ids=len)
def test_a_file_that_can_no_longer_be_read_leaves_the_index(unit, spoiled, tmp_path):
    paths = write_files(tmp_path, {f"{name}/a.c": program("c", (0,)) for name in "abc"})
    index = tk.SourceIndex(unit).fit(tmp_path)
    first, _, last = index.names_
    Path(paths[1]).write_bytes(spoiled)
    Path(paths[2]).unlink()
    assert index.add(tmp_path).names_ == [first, last]
    assert sum("old entry is dropped" in reason for _, reason in index.skipped_) == 1
    Path(paths[0]).write_bytes(spoiled)
    assert index.add(tmp_path / "a").names_ == [last]


def test_what_the_base_and_the_groups_skip_is_listed(paths, tmp_path):
    texts = {"base/a.c": "int a;", "old/a.c": "int f();", "base/b.zip": "", "old/b.zip": ""}
    others = write_files(tmp_path, texts)
    index = tk.SourceIndex(n_components=2).fit(paths, tmp_path / "base", groups=[tmp_path / "old"])
    assert (index.read_, list(dict(index.skipped_))) == (sorted(paths + others[:2]), others[2:])


def test_more_components_than_units_change_nothing(paths):
    plain, projected = (
        tk.SourceIndex(n_components=count).fit(paths).pairs(-1) for count in (None, 50)
    )
    np.testing.assert_allclose(projected[0], plain[0], atol=1e-9)


def test_a_copy_is_one_match_with_the_whole_score(tmp_path):
    text = "x = [\n" + "0,\n" * 5000 + "]\n"
    index = tk.SourceIndex().fit(
        paths := write_files(tmp_path, {"a.py": text, "b.py": "\n" + text})
    )
    assert index.matches(*paths) == [((1, 5002), (2, 5003), pytest.approx(1))]


def test_no_match_runs_across_two_files(tmp_path):
    parts = [f"# Mine.\n{program('python', (number,))}" for number in (0, 1)]
    texts = {f"{name}/{at}.py": part for name in ("ann", "bo") for at, part in enumerate(parts)}
    write_files(tmp_path, texts | {"cy/all.py": "".join(parts)})
    ann, bo, cy = (index := tk.SourceIndex("folder").fit(tmp_path)).names_
    for other in (bo, cy):
        lines = sorted(ours for ours, _, _ in index.matches(ann, other))
        places = [index.locate(ann, line) for ends in lines for line in ends]
        expected = [("0", 3), ("0", 8), ("1", 3), ("1", 7)]
        assert [(Path(path).stem, line) for path, line in places] == expected


def test_a_submissions_lines_run_through_its_files(tmp_path):
    texts = {"ann/a.c": program("c", (3,)), "ann/b.c": program("c", (1,)), "bo/x.c": program("c")}
    paths = write_files(tmp_path, texts)
    index = tk.SourceIndex("folder").fit(tmp_path)
    (first, last), theirs, _ = index.matches(*index.names_)[0]
    assert [index.locate(tmp_path / "ann", line) for line in (first, last)] == [
        (paths[1], 2),
        (paths[1], 9),
    ]
    assert theirs == (12, 19)


@pytest.mark.parametrize("n_components", [None, 2])
def test_a_kept_index_equals_a_fresh_one_and_parses_nothing_again(
    n_components, paths, tmp_path, monkeypatch
):
    fresh = tk.SourceIndex(n_components=n_components).fit(paths[1:]).pairs(-1)
    index = tk.SourceIndex(n_components=n_components).fit(paths[:2])
    index.pairs(0)
    tk.save(index.add(paths[2:]), tmp_path / "index.tkm")
    monkeypatch.setattr(grammars, "Syntax", None)
    for kept in (tk.load(tmp_path / "index.tkm"), pickle.loads(pickle.dumps(index))):
        assert kept.add(paths).remove(paths[0]).names_ == paths[1:]
        np.testing.assert_equal(kept.pairs(-1), fresh)


def test_a_changed_file_replaces_its_functions(paths):
    index = tk.SourceIndex("function").fit(paths[0])
    assert len(index.remove(index.names_[0]).add(paths[0]).names_) == 2
    Path(paths[0]).write_text(program("c", (2,)))
    assert index.add(paths[0]).names_ == [f"{paths[0]}:2:unused"]


def test_groups_teach_it_to_overlook_style(tmp_path):
    styles = ["\n".join(f"{name}{at}(a, {at})" for at in range(9)) for name in ("log", "trace")]
    texts = {
        f"{job}/{at}.py": f"{style}\n{job}(b + {len(job)})"
        for job in ("sort", "add", "count", "reverse")
        for at, style in enumerate(styles)
    }
    paths = write_files(tmp_path, texts)
    index = tk.SourceIndex(n_components=2)
    assert index.fit(paths[:4]).nearest(1)[1].ravel().tolist() == [2, 3, 0, 1]
    tk.save(index.fit(paths[:4], groups=[tmp_path / "count", paths[6:]]), tmp_path / "m.tkm")
    assert tk.load(tmp_path / "m.tkm").nearest(1)[1].ravel().tolist() == [1, 0, 3, 2]


def test_errors_say_what_to_do(paths, tmp_path):
    index = tk.SourceIndex().fit(paths)
    with pytest.raises(ValueError, match=r"holds no 'a.c'; its names are like"):
        index.remove([paths[0], "a.c"])
    [binary] = write_files(tmp_path, {"e.c": bytes(50)})
    with pytest.raises(ValueError, match=r"no source code .* binary"):
        index.add(binary)
    with pytest.warns(UserWarning, match=r"skipped .*e.c"):
        assert index.query([binary, paths[2]], k=1)[1].tolist() == [[2]]
    with pytest.raises(ValueError, match="n_components"):
        index.fit(paths, groups=[paths])
    with pytest.raises(ValueError, match="empty"):
        index.remove(paths).pairs(0)
