"""Classifiers against their formulas, worked out on paper or counted row by row in plain Python."""

import math
from itertools import combinations, permutations, product

import numpy as np
import pytest
from sklearn.metrics import mutual_info_score

from app.bayes import make_classifier
from app.bayes.counting import Sample, Slots, count_pairs, dependence, relevance
from app.bayes.discretise import Bins, mdl_cuts


def random_rows(*, count=120, width=5, classes=3, missing=0.0, seed=0):
    """Each column copies the one before at times, so that the structures have something to find."""
    random = np.random.default_rng(seed)
    labels = np.arange(count) % classes
    cells = (random.integers(2, size=(count, width)) + labels[:, None]) % 3
    for i in range(1, width):
        cells[:, i] = np.where(random.random(count) < random.random(), cells[:, i - 1], cells[:, i])
    rows = [[None if random.random() < missing else "abc"[cell] for cell in row] for row in cells]
    return rows, labels.tolist()


class Tally:
    def __init__(self, rows, labels):
        self.rows, self.labels, self.classes = rows, labels, sorted(set(labels))
        self.sizes = [len(set(column) - {None}) for column in zip(*rows, strict=True)]

    def count(self, x, same=(), label=None, known=()):
        return sum(
            label in (None, c)
            and all(row[i] == x[i] for i in same)
            and all(row[i] is not None for i in known)
            for row, c in zip(self.rows, self.labels, strict=True)
        )

    def information(self, first, second):
        """I(first; second | class) in nats, times the rows that have both."""
        total = 0
        for label in self.classes:
            rows = [r for r, c in zip(self.rows, self.labels, strict=True) if c == label]
            rows = [row for row in rows if all(row[i] is not None for i in first + second)]
            sides = [["".join(row[i] for i in side) for row in rows] for side in (first, second)]
            total += len(rows) * mutual_info_score(*sides) if rows else 0
        return total

    def normalised(self, score):
        scores = np.array([score(label) for label in self.classes])
        return scores / scores.sum()


def present(x):
    return [i for i, cell in enumerate(x) if cell is not None]


def test_avfwnb_on_paper():
    # "a" has share 2/3 and "b" 1/3, of 2 levels: the rows weigh 4/3, 4/3 and 2/3, and a gap weighs 1.
    model = make_classifier("avfwnb").fit([["a"], ["a"], ["b"]], ["x", "y", "y"])
    x, y = (4 / 3 + 1) * (4 / 3 + 1) / (4 / 3 + 2), (2 + 1) * (4 / 3 + 1) / (2 + 2)
    np.testing.assert_allclose(model.predict_proba([["a"]]), [[x / (x + y), y / (x + y)]])
    gaps = make_classifier("avfwnb").fit([["a"], [None]], ["x", "y"])
    np.testing.assert_allclose(gaps.predict_proba([[None]]), [[1.5 / 3.5, 2 / 3.5]])


def test_iwhnb_on_paper():
    # Every row weighs 2 * 1/2 + 2 * 1/2 = 2, and each attribute's one hidden parent is the other.
    model = make_classifier("iwhnb").fit(
        [["a", "a"], ["b", "b"], ["a", "b"], ["b", "a"]], ["x", "x", "y", "y"]
    )
    np.testing.assert_allclose(model.predict_proba([["a", "a"]]), [[0.9, 0.1]])


@pytest.mark.parametrize("classes", [3, 11])
def test_hnb_with_gaps(classes):
    rows, labels = random_rows(classes=classes, missing=0.25)
    tally, model = Tally(rows, labels), make_classifier("hnb").fit(rows, labels)
    weights = {(i, j): tally.information([i], [j]) for i, j in permutations(range(5), 2)}

    def hidden(x, i, c):
        def given(same):
            return (tally.count(x, [i, *same], c) + 1 / tally.sizes[i]) / (tally.count(x, same, c, [i]) + 1)

        parents = [j for j in present(x) if j != i]
        total = sum(weights[i, j] for j in parents)
        return sum(weights[i, j] * given([j]) for j in parents) / total if total > 1e-9 else given([])

    for x in [*rows[:5], ["a", None, None, None, None]]:
        expected = tally.normalised(
            lambda c, x=x: (
                (tally.count(x, (), c) + 1 / classes) * math.prod(hidden(x, i, c) for i in present(x))
            )
        )
        np.testing.assert_allclose(model.predict_proba([x])[0], expected, atol=1e-12)


@pytest.mark.parametrize("n", [0, 1, 2, 3, 7])
def test_ande_with_gaps_and_falling_back(n):
    rows, labels = random_rows(count=30, missing=0.2)
    tally, model = Tally(rows, labels), make_classifier("a2de", n=n).fit(rows, labels)

    def term(x, parents, c):
        joint = tally.count(x, parents, c) + 1 / (3 * math.prod(tally.sizes[i] for i in parents))
        return (
            joint
            / (tally.count(x, known=parents) + 1)
            * math.prod(
                (tally.count(x, [i, *parents], c) + 1 / tally.sizes[i])
                / (tally.count(x, parents, c, [i]) + 1)
                for i in present(x)
                if i not in parents
            )
        )

    for x in [*random_rows(count=6, missing=0.3, seed=1)[0], [None] * 5]:
        orders = ([s for s in combinations(present(x), k) if tally.count(x, s)] for k in range(n, -1, -1))
        sets = next(filter(None, orders))
        expected = tally.normalised(lambda c, x=x, sets=sets: sum(term(x, parents, c) for parents in sets))
        np.testing.assert_allclose(model.predict_proba([x])[0], expected, atol=1e-12)


def test_aode_in_logs_equals_ande_where_plain_products_would_underflow():
    rows, labels = random_rows(count=400, width=130, classes=2)
    odd = [["ac"[i % 2] for i in range(130)], ["a"] * 130, [None] * 130]
    aode, ande = (
        make_classifier("aode", m=1).fit(rows, labels),
        make_classifier("a2de", n=1).fit(rows, labels),
    )
    assert aode._in_logs
    np.testing.assert_allclose(aode.predict_log_proba(odd), ande.predict_log_proba(odd), atol=1e-9)
    np.testing.assert_allclose(aode.explain(odd).without, ande.explain(odd).without, atol=1e-9)


def test_aode_without_a_frequent_parent_is_naive_bayes():
    rows, labels = random_rows(classes=11, missing=0.1)
    aode = make_classifier("aode", min_count=1000).fit(rows, labels)
    np.testing.assert_allclose(
        aode.predict_proba(rows), make_classifier("nb").fit(rows, labels).predict_proba(rows)
    )


@pytest.mark.parametrize(
    ("algorithm", "settings", "alpha"),
    [("tan", {}, 0.5), ("cenb", {}, 0.5), ("genb", {}, 0.5), ("gsanb1", {"penalty": 0.1, "max_group": 3}, 1)],
)
def test_products_of_factors_with_gaps(algorithm, settings, alpha):
    rows, labels = random_rows(missing=0.15)
    tally, model = Tally(rows, labels), make_classifier(algorithm, **settings).fit(rows, labels)
    assert sorted(i for factor in model.factors_ for i in factor.children) == [0, 1, 2, 3, 4]
    assert any(len(factor.children + factor.parents) > 1 for factor in model.factors_)

    def score(x, c):
        result = tally.count(x, (), c) + alpha
        for factor in model.factors_:
            children, parents = ([i for i in side if x[i] is not None] for side in factor)
            outcomes = math.prod(tally.sizes[i] for i in children)
            result *= tally.count(x, children + parents, c) + alpha
            result /= tally.count(x, parents, c, children) + alpha * outcomes
        return result

    for x in rows[:12]:
        expected = tally.normalised(lambda c, x=x: score(x, c))
        np.testing.assert_allclose(model.predict_proba([x])[0], expected, atol=1e-12)


def shuffled_chain():
    """x2 - x0 - x3 - x1, with links that weaken along the way. Only x2 is drawn from the class."""
    random = np.random.default_rng(0)
    labels = random.integers(2, size=3000)
    columns, source = {}, labels
    for i, flips in [(2, 0.2), (0, 0.05), (3, 0.1), (1, 0.2)]:
        columns[i] = source = source ^ (random.random(3000) < flips)
    return np.column_stack([columns[i] for i in range(4)]).astype(str), labels


@pytest.mark.parametrize(
    ("algorithm", "settings", "parents"),
    [
        ("tan", {"root": "x1"}, {"x1": [], "x3": ["x1"], "x0": ["x3"], "x2": ["x0"]}),
        ("cenb", {}, {"x1": [], "x3": ["x1"], "x0": ["x3"], "x2": ["x0"]}),
        ("genb", {}, {"x2": [], "x0": ["x2"], "x3": ["x0", "x2"], "x1": ["x3", "x0"]}),
    ],
)
def test_a_planted_structure_is_found(algorithm, settings, parents):
    assert make_classifier(algorithm, **settings).fit(*shuffled_chain()).parents_ == parents


@pytest.mark.parametrize(("rule", "max_group", "seed"), list(product([1, 2, 3], [2, 3], [0, 1, 2])))
def test_gsanb_merges_by_its_rule(rule, max_group, seed):
    rows, labels = random_rows(count=200, width=6, missing=0.03, seed=seed)
    tally, groups = Tally(rows, labels), [[i] for i in range(6)]

    def gain(g, h):
        v_g, v_h = (math.prod(tally.sizes[i] for i in group) for group in (g, h))
        return tally.information(g, h) - 0.7 * 3 * (v_g - 1) * (v_h - 1)

    while offers := [
        (g, h, worth)
        for g, h in combinations(groups, 2)
        if len(g + h) <= max_group and (worth := gain(g, h)) > 0
    ]:
        ranks = []
        for g, h, worth in offers:
            rivals = sum(member in offer[:2] for offer in offers for member in (g, h))
            ranks.append({1: (-worth,), 2: (rivals,), 3: (rivals, -worth)}[rule])
        g, h, _ = offers[ranks.index(min(ranks))]
        groups = [g + h if group == g else group for group in groups if group != h]
    model = make_classifier(f"gsanb{rule}", penalty=0.7, max_group=max_group).fit(rows, labels)
    assert model.groups_ == [[f"x{i}" for i in group] for group in groups]


def test_counting_by_bit_sets_equals_counting_by_rows():
    random = np.random.default_rng(0)
    sizes, labels = np.array([2, 3, 1, 4]), random.choice([0, 1, 3], size=3001)
    codes = random.integers([0, 1, 0, 0], sizes + 1, size=(3001, 4)).astype(np.uint16)
    slots = Slots(sizes)
    one_hot = np.eye(slots.count)[slots.starts + codes].sum(axis=1)
    expected = np.einsum("ra,rb,rc->abc", one_hot, one_hot, np.eye(4)[labels])
    for weights in (None, np.ones(3001)):
        np.testing.assert_array_equal(count_pairs(Sample(codes, sizes, labels, 4, weights)), expected)
    assert relevance(expected, slots)[1] == pytest.approx(
        mutual_info_score(codes[:, 1], labels) / math.log(2)
    )


def test_independent_attributes_get_no_weight_from_rounding():
    codes = np.array(list(product([1, 2, 3], [1, 2], [1, 2])), dtype=np.uint16)
    sizes = np.array([3, 2, 2])
    pairs = count_pairs(Sample(codes, sizes, np.zeros(12, dtype=np.int64), 1, np.full(12, 31.7)))
    assert not dependence(pairs, Slots(sizes)).any()


def test_mdl_cuts_only_where_it_pays():
    values = np.arange(40.0)
    assert mdl_cuts(values, np.repeat([0, 1, 2, 2], 10)) == [9.5, 19.5]
    assert mdl_cuts(values, np.arange(40) % 2) == []
    assert mdl_cuts(np.full(4, np.nan), np.arange(4)) == []


def test_a_value_on_a_cut_goes_below_it_and_a_gap_stays_a_gap():
    codes = Bins([[1.0, 2.0], 2]).encode(np.array([[1, 0], [1.5, 1], [np.inf, 2], [np.nan, np.nan]]))
    assert codes.tolist() == [[1, 1], [2, 2], [3, 0], [0, 0]]
