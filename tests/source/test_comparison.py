"""Flags, groups and the largest shared part."""

import json
import tempfile
from dataclasses import replace
from itertools import combinations
from math import log
from pathlib import Path
from random import Random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import treekernels as tk
from programs import write_files
from treekernels.cli import main
from treekernels.source import features


def function(seed, name="f", lines=14):
    """Another seed gives an independent one."""
    random = Random(seed)

    def expression(depth=2):
        if not depth or random.random() < 0.2:
            return random.choice([*"abcde", "0", "1", "2"])
        form = random.choice(["({} + {})", "({} * {})", "({} % {})", "max({}, {})", "{}[{}]"])
        return form.format(expression(depth - 1), expression(depth - 1))

    forms = ["a = {}", "b += {}", "if c: d = {}", "for e in {}: print(e)", "c.append({})"]
    body = (random.choice(forms).format(expression()) for _ in range(lines))
    return f"def {name}(a, b):\n" + "".join(f"    {line}\n" for line in body)


def solution(seed):
    return "".join(function(f"{seed} {part}", f"f{part}") for part in range(2))


def compared(folder, texts, **settings):
    write_files(folder, {f"{number:02}.py": text for number, text in enumerate(texts)})
    return tk.SourceIndex().fit(folder).compare(**settings)


def numbers(units):
    return [int(Path(unit.name).stem) for unit in units]


def test_each_measure_flags_its_disguise(tmp_path):
    texts = [solution(seed) for seed in range(20)]
    texts[1] = texts[0].replace("    b +=", "    unused = 7\n    b +=")
    texts[3] = texts[2] + f"table = {list(range(1000, 3000))}\n"
    texts[4] += "".join(map(solution, "uvw"))
    texts[5] += "".join(map(solution, "xyz")) + function("4 0")
    found = compared(tmp_path, texts)
    flags = {tuple(numbers(pair[:2])): pair.flags for pair in found.pairs[:3]}
    assert "similarity" in flags[0, 1]
    assert flags[2, 3] == ("containment", "shared_part")
    assert flags[4, 5] == ("shared_part",)
    assert not any(pair.flags for pair in found.pairs[3:])
    assert found.notes == [
        "flagged 3 pairs in 3 groups; also listed 97 unflagged pairs; --top lists more"
    ]


def test_many_copiers_of_one_source_still_stand_out(tmp_path):
    copies = [solution(0) + function(seed, lines=3) for seed in range(25)]
    [group] = compared(tmp_path, copies + [solution(seed) for seed in range(1, 6)]).groups
    assert numbers(group.units) == list(range(25))
    assert min(link.similarity for link in group.links) > 0.6


def test_a_ring_hides_no_other_pair_and_the_cut_is_told(tmp_path):
    others = [solution(seed) for seed in range(1, 15)]
    found = compared(tmp_path, [solution(0)] * 16 + [*others, others[0] + solution(99)])
    assert [numbers(group.units) for group in found.groups] == [list(range(16)), [16, 30]]
    assert (len(found.pairs), numbers(found.pairs[-1][:2])) == (100, [16, 30])
    assert found.notes == [
        "flagged 121 pairs in 2 groups, and listed 100; --top 121 lists them all"
    ]


def test_the_bar_rises_where_all_are_alike(tmp_path):
    """Each student takes 6 of 9 given functions, so any two share at least half."""
    given_functions = [function(seed, f"f{seed}", 3) for seed in range(9)]
    texts = [
        "".join(Random(seed).sample(given_functions, 6)) + function(-seed, lines=2)
        for seed in range(10, 30)
    ]
    found = compared(tmp_path, texts)
    assert sum(pair.similarity > 0.35 for pair in found.pairs) > 20
    assert found.groups == []


def test_a_small_class_is_said_to_be_too_small(tmp_path):
    texts = [solution(0), solution(0), solution(1), function("1 0", lines=9) + function(2)]
    found = compared(tmp_path, texts)
    assert "too small to tell" in found.notes[0]
    assert [numbers(group.units) for group in found.groups] == [[0, 1]]
    assert len(found.pairs) == 6


@pytest.mark.parametrize("unit", ["file", "function"])
@pytest.mark.parametrize("holders", [20, 14])
def test_a_given_file_that_was_not_named_hides_no_copy(tmp_path, unit, holders):
    texts = {f"s{at:02}/work.py": solution(at) for at in range(20)}
    texts["s19/work.py"] = texts["s00/work.py"].replace("    b +=", "    unused = 7\n    b +=")
    texts["s19/work.py"] = texts["s19/work.py"].replace("(a, b):\n", "(a, b):\n    b.f(9, a.x)\n")
    write_files(tmp_path, texts | {f"s{at:02}/given.py": solution("g") for at in range(holders)})
    found = tk.SourceIndex(unit).fit(tmp_path).compare()
    assert "--base" in found.notes[0]
    assert found.bars.similarity < 0.6
    groups = [group.units for group in found.groups if "work.py" in group.units[0].name]
    assert {Path(member.origin).parent.name for units in groups for member in units} == {
        "s00",
        "s19",
    }


def test_one_shared_choice_counts_where_all_have_one_structure(tmp_path):
    def work(prompt, extra=""):
        return f"x = input({prompt!r})\ny = float(x)\nz = y * y\n{extra}print(z, y, x)\n"

    # Beside the copy, a stranger has the source's very structure, with the usual prompt.
    forms = [work("n"), work("n", "z = z + y\n"), work("n", "x = y\nx = z\n")] * 3
    copy = "def area(r):\n    return r * r\n" + work("Radius?").replace("y * y", "area(y)")
    write_files(
        tmp_path, {f"{at:02}.py": x for at, x in enumerate([work("Radius?"), copy, *forms])}
    )
    index = tk.SourceIndex().fit(tmp_path)
    source, *others = index.names_
    assert max(others, key=lambda other: index.similarity(source, other)) == others[0]


def test_starter_code_that_was_not_named_flags_nobody(tmp_path):
    starter = "".join(map(solution, "abc"))
    texts = [starter + function(seed) for seed in [0, *range(12)]]
    found = compared(tmp_path, texts)
    assert "starter code" in found.notes[0]
    assert [numbers(group.units) for group in found.groups] == [[0, 1]]


def test_units_of_one_owner_are_no_pair(tmp_path):
    write_files(tmp_path, {f"{at:02}.py": solution(seed) for at, seed in enumerate([0, 0, 0, 1])})
    index = tk.SourceIndex().fit(tmp_path)
    index._units = [replace(u, owner=owner) for u, owner in zip(index._units, "aabb", strict=True)]
    assert index.pairs(0.9)[1].tolist() == [[0, 2], [1, 2]]
    assert index.nearest(5)[1].tolist() == [[2, 3], [2, 3], [0, 1], [0, 1]]
    found = index.compare()
    assert [numbers(pair[:2]) for pair in found.pairs] == [[0, 2], [1, 2], [0, 3], [1, 3]]
    np.testing.assert_allclose(found.highest(), index.nearest(1)[0][:, 0])


def test_components_change_the_similarity_that_is_listed(tmp_path):
    write_files(tmp_path, {f"{at}.py": function(max(at, 1)) for at in range(8)})
    index = tk.SourceIndex(n_components=3).fit(tmp_path)
    pairs = index.compare().pairs
    assert numbers(pairs[0][:2]) == [0, 1]
    for pair in pairs:
        assert pair.similarity == pytest.approx(index.similarity(pair.first.name, pair.second.name))


def test_near_copies_are_counted_against_a_sample_too(tmp_path, monkeypatch):
    monkeypatch.setattr(features, "_MAX_PAIRS", 100)
    write_files(tmp_path, {f"{at:02}.py": function(max(at, 15)) for at in range(20)})
    votes = tk.SourceIndex().fit(tmp_path)._searchable()[1].features.votes
    np.testing.assert_allclose(1 / votes[:16], 16, atol=3)
    np.testing.assert_allclose(votes[16:], 1)


def naive_part(programs, votes, starter, pair):
    """As docs/source-code.md defines it."""

    def windows(text):
        labels = [node.label for node, _, _ in tk.parse_source(text, "python").spans()]
        return [tuple(labels[at : at + 10]) for at in range(len(labels) - 9)]

    every, given_windows, n = list(map(windows, programs)), windows(starter), len(programs)

    def rarity(holders):
        return log(max(n, 8) / (0.98 * holders + 0.02 * n))

    def gain(ours, at, theirs):
        if ours[at] not in theirs:
            return -0.2
        if ours[at] in given_windows + ours[max(0, at - 256) : at]:
            return 0
        holders = sum(vote for vote, held in zip(votes, every, strict=True) if ours[at] in held)
        return np.clip(rarity(holders) / rarity(2), 0, 1) ** 2

    def best(ours, theirs):
        sums = np.cumsum([0, *(gain(ours, at, theirs) for at in range(len(ours)))])
        return max((later - sums[:at].min() for at, later in enumerate(sums, 1)), default=0)

    return min(best(every[a], every[b]) for a, b in (pair, pair[::-1]))


PIECES = [function(seed, lines=2).split("\n", 1)[1].replace("    ", "") for seed in range(6)]
scripts = st.lists(st.sampled_from([*PIECES, "x\n"]), min_size=1, max_size=4).map("".join)


@settings(max_examples=15)
@given(st.lists(scripts, min_size=2, max_size=5), scripts, st.floats(0.1, 0.9), st.integers(0, 2))
def test_the_searches_for_pairs_equal_their_definitions(programs, starter, share, first_new):
    with tempfile.TemporaryDirectory() as folder:
        texts = {f"{at}.py": text for at, text in enumerate([*programs, starter])}
        *paths, base = write_files(Path(folder), texts)
        index = tk.SourceIndex().fit(paths, base)
    search = replace(index.compare()._search, first_new=first_new)
    votes, contained, sharing = search.space.features.votes, [], []
    share += 1e-4 * np.pi  # So that no value is on the bar.
    for a, b in combinations(range(len(paths)), 2):
        part = naive_part(programs, votes / votes.mean(), starter, (a, b))
        assert index.shared_part(paths[a], paths[b]) == pytest.approx(part, abs=1e-9)
        sharing += [[a, b]] * bool(b >= first_new and part >= 10 * share)
        contained += [[a, b]] * (b >= first_new and index.containment(paths[a], paths[b]) >= share)
    assert sorted(search.decoded(search.sharing_a_part(10 * share)).tolist()) == sharing
    assert search.decoded(search.contained(share)).tolist() == contained


@pytest.fixture
def repository(tmp_path, monkeypatch):
    """Many equal stubs, a short clone of three, and a long one of two that has been edited."""
    monkeypatch.chdir(tmp_path)
    stubs = "".join(f"def stub{at}(self):\n    raise NotImplementedError\n" for at in range(30))
    short = function(1, "short", 6).replace("\n", '\n    """' + "\n" * 50 + '"""\n', 1)
    texts = {
        "a.py": stubs + short + function(2, "long", 30),
        "b.py": short + function(2, "longer", 32) + function(3, "alone"),
        "c.py": short,
    }
    write_files(Path("repo"), texts)
    return texts


def test_clones_are_ranked_by_the_lines_that_they_would_save(repository, capsys):
    assert main(["similar", "repo", "--unit", "function", "--format", "json"]) == 0
    found = json.loads(capsys.readouterr().out)
    names = [[name.split(":")[-1] for name in group["members"]] for group in found["groups"]]
    assert names == [["long", "longer"], ["short"] * 3]
    assert [group["saved_lines"] for group in found["groups"]] == [31, 14]
    assert [pair["group"] for pair in found["pairs"]] == [1, 2, 2, 2]
    [match] = found["pairs"][0]["matches"]
    assert match["first"] == {"path": str(Path("repo/a.py")), "lines": [119, 149]}
    assert match["second"] == {"path": str(Path("repo/b.py")), "lines": [59, 89]}
    assert found["notes"][0].startswith("left out 30 functions of under 40 nodes")
    main(["similar", "repo", "--unit", "function", "--format", "groups", "--min-size", "0"])
    assert "group 1: 30 functions; 58 lines to save; similarity 1.00" in capsys.readouterr().out


def test_a_check_fails_only_on_clones_that_are_not_accepted(repository, capsys, monkeypatch):
    def status(flags="", folder="repo"):
        return main(f"similar {folder} --unit function --fail {flags}".split())

    assert (status(), status("--baseline repo/ok.json")) == (3, 1)
    assert "--accept writes one" in capsys.readouterr().err
    Path("package.json").write_text("{}")
    assert status("--baseline package.json --accept") == 1
    assert Path("package.json").read_text() == "{}"
    assert status("--baseline ok.json --accept") == 0
    assert status("--baseline ok.json --accept") == status("--baseline ok.json") == 0
    assert capsys.readouterr().out == ""
    Path("repo/c.py").rename("repo/moved.py")
    edited = "\n\n" + repository["b.py"].replace("\ndef alone", "\n    return a\ndef alone")
    Path("repo/b.py").write_text(edited)
    monkeypatch.chdir("repo")
    assert status("--baseline ../ok.json", ".") == 0
    Path("d.py").write_text(repository["c.py"])
    assert status("--baseline ../ok.json", ".") == 3
    assert "d.py" in (out := capsys.readouterr().out)
    assert "long" not in out
    for text in ("[]", '{"accepted": [[1]]}', "<<<<<<< HEAD"):
        Path("../ok.json").write_text(text)
        assert status("--baseline ../ok.json", ".") == 1
        assert "is no baseline" in capsys.readouterr().err


def test_new_units_are_compared_with_each_other_and_old_ones_are_not(tmp_path, capsys):
    write_files(tmp_path / "old", {f"{at}.py": solution(max(at, 1)) for at in range(8)})
    write_files(tmp_path / "new", {f"{at}.py": solution(s) for at, s in enumerate([7, 8, 8])})
    main(["similar", f"{tmp_path}/old", "--against", f"{tmp_path}/new", "--format", "json"])
    groups = json.loads(capsys.readouterr().out)["groups"]
    members = [
        [Path(name).relative_to(tmp_path).as_posix() for name in g["members"]] for g in groups
    ]
    assert members == [["old/7.py", "new/0.py"], ["new/1.py", "new/2.py"]]
