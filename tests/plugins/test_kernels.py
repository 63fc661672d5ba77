"""The compiled trees, against the same trees worked out by brute force."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fsframe_plugins.evaluators.forest.kernels import LEAF, MISSING
from fsframe_plugins.evaluators.forest.layout import Growth, Rows
from fsframe_plugins.evaluators.forest.training import find_rare
from fsframe_plugins.evaluators.forest.trees import (
    VOTING_BLOCK,
    grow_trees,
    join_trees,
    stay_in_bounds,
    sum_votes,
)


def bootstrap_counts(seed, n):
    """The draws of SplitMix64 as Steele, Lea and Flood define it."""
    counts = np.zeros(n, int)
    for _ in range(n):
        z = seed = (seed + 0x9E3779B97F4A7C15) % 2**64
        z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9 % 2**64
        z = (z ^ z >> 27) * 0x94D049BB133111EB % 2**64
        counts[(z >> 32) * n >> 32] += 1
    return counts


def random_rows(seed, n_rows, n_columns, n_classes, n_bins, missing_share):
    rng = np.random.default_rng(seed)
    codes = rng.choice(rng.permutation(MISSING)[:n_bins], (n_columns, n_rows)).astype(np.uint8)
    codes[rng.random(codes.shape) < missing_share] = MISSING
    labels = rng.integers(n_classes, size=n_rows).astype(np.uint8)
    return Rows(codes, labels, np.arange(n_rows, dtype=np.uint32), np.array([0, n_rows]), np.zeros(0))


def grow(rows, n_classes, seeds, max_draws=10**6, least_split=2):
    columns, parts = np.arange(len(rows.codes)), np.zeros(len(seeds), int)
    growth = Growth(len(columns), max_draws, least_split)
    return grow_trees(rows, n_classes, columns, parts, np.array(seeds, np.uint64), growth)


def gini_gain(labels, counts, goes_left):
    def impurity(weights):
        return weights.sum() * (1 - ((np.bincount(labels, weights) / weights.sum()) ** 2).sum())

    if not counts[goes_left].any() or not counts[~goes_left].any():
        return -1
    return impurity(counts) - impurity(counts * goes_left) - impurity(counts * ~goes_left)


def best_gain(rows, counts):
    return max(
        gini_gain(rows.labels, counts, np.where(column == MISSING, missing_left, column <= cut))
        for column in rows.codes
        for cut in np.unique(column[counts > 0])
        for missing_left in (False, True)
    )


def sides(nodes, node, codes):
    return np.array([int(nodes.left_bins[node]) >> int(code) & 1 for code in codes[nodes.column[node]]], bool)


def leaf_shares(nodes, node):
    return np.vstack([np.eye(nodes.shares.shape[1]), nodes.shares])[nodes.child[node]]


@given(
    seed=st.integers(0, 2**32),
    n_rows=st.integers(1, 40),
    n_columns=st.integers(1, 11),
    n_classes=st.integers(2, 5),
    n_bins=st.sampled_from([1, 2, 5, 63]),
    missing_share=st.sampled_from([0, 0.2, 0.9]),
    least_split=st.sampled_from([2, 8]),
)
def test_every_split_is_the_best_and_every_leaf_is_final(
    seed, n_rows, n_columns, n_classes, n_bins, missing_share, least_split
):
    rows = random_rows(seed, n_rows, n_columns, n_classes, n_bins, missing_share)
    nodes, gains = grow(rows, n_classes, [seed], least_split=least_split)
    expected_gains, pending = np.zeros(n_columns), [(0, bootstrap_counts(seed, n_rows))]
    while pending:
        node, counts = pending.pop()
        if nodes.column[node] == LEAF:
            shares = np.bincount(rows.labels, counts, n_classes) / counts.sum()
            assert leaf_shares(nodes, node) == pytest.approx(shares)
            assert shares.max() == 1 or counts.sum() < least_split or best_gain(rows, counts) == -1
            continue
        assert counts.sum() >= least_split
        left = sides(nodes, node, rows.codes)
        gain = gini_gain(rows.labels, counts, left)
        assert gain == pytest.approx(best_gain(rows, counts), abs=1e-4)
        expected_gains[nodes.column[node]] += gain
        pending += [(nodes.child[node], counts * left), (nodes.child[node] + 1, counts * ~left)]
    assert gains[0] == pytest.approx(expected_gains, abs=1e-3)


@pytest.mark.parametrize("n_classes", [0, 2, 4])
def test_counting_only_the_unusual_rows_grows_the_same_trees(n_classes):
    rows, rng = random_rows(0, 3000, 30, n_classes or 1, 63, 0.1), np.random.default_rng(1)
    for column in rows.codes[3:]:
        column[rng.random(3000) > rng.uniform(0, 0.06)] = rng.choice([0, 17, MISSING])
    rare, targets = find_rare(rows.codes), None if n_classes else rng.normal(size=3000)
    assert (rare.usual >= 0).sum() > 20
    arguments = (
        n_classes or 2,
        np.arange(30),
        np.zeros(3, int),
        np.uint64([1, 2, 3]),
        Growth(11, 2000, 5),
        targets,
    )
    plain, listed = (grow_trees(rows, *arguments, each) for each in (None, rare))
    np.testing.assert_equal(tuple(listed[0]), tuple(plain[0]))
    np.testing.assert_equal(listed[1], plain[1])


def test_votes_match_a_plain_walk_down_joined_trees():
    rows = random_rows(0, 200, 3, 3, 4, 0.1)
    batches = [grow(rows, 3, seeds)[0] for seeds in ([1, 2], [3])]
    query = random_rows(1, 50, 3, 3, 63, 0.1).codes
    expected = np.zeros((3, 50))
    for nodes in batches:
        for root in nodes.roots:
            for row in range(50):
                node = root
                while nodes.column[node] != LEAF:
                    node = nodes.child[node] + (not sides(nodes, node, query[:, [row]])[0])
                expected[:, row] += leaf_shares(nodes, node)
    copies = VOTING_BLOCK // 50 + 2
    votes = sum_votes(join_trees(batches), np.tile(query, copies))
    np.testing.assert_allclose(votes, np.tile(expected, copies), rtol=1e-6)


def test_a_cut_lies_midway_and_unmet_missing_values_join_the_larger_side():
    labels = (np.arange(100) < 80).astype(np.uint8)
    rows = random_rows(0, 100, 1, 2, 1, 0)._replace(codes=np.uint8([np.where(labels, 10, 30)]), labels=labels)
    votes = sum_votes(grow(rows, 2, [0])[0], np.uint8([[0, 19, 21, 62, MISSING]]))
    assert votes[1].tolist() == [1, 1, 0, 0, 1]


def test_counts_do_not_overflow_with_millions_of_rows():
    n = 3_000_000
    labels = (np.arange(n) % 4 == 0).astype(np.uint8)
    rows = random_rows(0, n, 1, 2, 1, 0)._replace(codes=labels[None].copy(), labels=labels)
    nodes, gains = grow(rows, 2, [0], max_draws=n)
    assert len(nodes.column) == 3
    assert gains[0, 0] == pytest.approx(n * 2 * 0.25 * 0.75, rel=0.01)


@pytest.mark.parametrize(("field", "value"), [("roots", -1), ("column", 3), ("child", 0), ("child", 10**6)])
def test_trees_that_point_elsewhere_are_caught(field, value):
    nodes = join_trees([grow(random_rows(0, 50, 3, 2, 9, 0), 2, [0])[0]])
    assert stay_in_bounds(nodes, 3, 2)
    getattr(nodes, field)[0] = value
    assert not stay_in_bounds(nodes, 3, 2)
