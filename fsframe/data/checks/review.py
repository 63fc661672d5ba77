"""Look a table over for whatever would flatter a score: copies of rows, leaks and wild targets."""

from dataclasses import replace

import numpy as np

from fsframe.arrays import Array
from fsframe.data.checks.copies import find_copies, with_copies
from fsframe.data.checks.leaks import find_leaks
from fsframe.data.table import Table
from fsframe.errors import listing, plural

MOST_NAMED_LEAKS = 3
WILD_SHARE = 0.02  # Of the rows, at most.
WILD_GAP = 3  # Wild values lie this many times as far from the median as any other.


def checked(table: Table) -> Table:
    """Copies are tied together, and the rest becomes warnings."""
    if copies := find_copies(table.data):
        exception = f", but for {listing(copies.stamps)}" if copies.stamps else ""
        note = f"Copies of other rows{exception}: {copies.n_copies:,}. No split parts one from its original."
        table = replace(table, data=with_copies(table.data, copies.records), notes=(*table.notes, note))
    leaks = find_leaks(table.data)
    warnings = [*_leak_warnings(leaks), *wild_target_warnings(table, table.data.labels, table.source)]
    return replace(table, leaks=tuple(leaks), warnings=(*table.warnings, *warnings))


def _leak_warnings(leaks: dict[str, str]) -> list[str]:
    advice = "If it is not known before the outcome, exclude it."
    warnings = [f'Column "{name}" may be a leak: {reason}. {advice}' for name, reason in leaks.items()]
    if len(leaks) > MOST_NAMED_LEAKS:
        warnings[MOST_NAMED_LEAKS:] = [f"These may be leaks too: {listing(list(leaks)[MOST_NAMED_LEAKS:])}."]
    return warnings


def wild_target_warnings(table: Table, targets: Array, source: str) -> list[str]:
    """Of a few values that stand far off, and hold most of a regression target's variance."""
    if table.data.classes:
        return []
    distances = np.abs(targets - np.median(targets))
    farthest = np.argsort(-distances)[: 1 + max(3, int(WILD_SHARE * len(targets)))]
    far = distances[farthest]
    n_wild = 1 + np.flatnonzero((far[:-1] > WILD_GAP * far[1:]) & (far[1:] > 0)).max(initial=-1)
    share = far[:n_wild] @ far[:n_wild] / (distances @ distances or 1)
    if share < 0.5:
        return []
    examples = listing((f"{value:,.10g}" for value in np.unique(targets[farthest[:n_wild]])), 3)
    return [
        f'The target "{table.target}" has {plural(int(n_wild), "wild value")} in {source} ({examples}), with '
        f"{share:.0%} of its variance, so the score says little about the other rows. Check them."
    ]
