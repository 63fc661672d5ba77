"""Find the columns that say whom a row is about, such as `patient_id`. Their rows are not independent."""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from fsframe.arrays import Array
from fsframe.data.cells import spelling
from fsframe.data.dataset import Dataset

ID_NAME = re.compile(r"(?i:(^|[\s_.-])(id|key|no|nr|index|row|rownames))\.?$|^(?i:id[\s_])|[a-z](Id|ID)$")
WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|#")
KEYS = {"id", "uid", "uuid", "guid", "key", "pid", "mrn", "subjid", "usubjid", "ptid", "seqn", "ssn", "imei"}
# After an entity, these make an identifier: "account_no". Elsewhere they may count things: "visit_no".
LABELS = {"no", "nr", "nbr", "num", "number", "code", "name", "ref", "hash", "#"}
PERSONS = {
    *("patient", "subject", "subj", "participant", "person", "individual", "respondent", "donor"),
    *("customer", "cust", "client", "user", "member", "employee", "student", "player", "speaker"),
}
# Alone, each of these could also name a category or a count.
THINGS = {
    *("account", "household", "family", "policy", "loan", "card", "contract", "order", "case", "session"),
    *("device", "machine", "engine", "unit", "serial", "vehicle", "driver", "author", "animal", "mouse"),
    *("store", "shop", "site", "hospital", "clinic", "school", "company", "firm", "merchant", "sample"),
}
KINDS = {"type", "kind", "status", "category", "class", "level", "grade", "reason", "source", "method"}
VOCABULARY = KEYS | LABELS | PERSONS | THINGS
SERIAL = re.compile(r"(\D{1,12})\d{4,}|[0-9a-fA-F-]{16,}")  # A prefix and a long number, or a hash.
LEAST_PERSONS = 6
LEAST_VALUES = 20  # Fewer, under a name such as `region_id`, are a category.
REPEATED_SHARE = 0.01
DENSE_SPAN = 10  # Times the rows. A counter with some of its rows left out spans less.
PLACEHOLDER_SHARE = 0.25  # A value that fills more of the rows stands for "unknown".
LIKENESS = 0.4  # The share of the other columns' variance that an unnamed identifier must explain.
SMALL_GROUPS = 25  # Rows. Only such groups are told from categories by having one target each.
JUDGED_GROUPS, JUDGED_ROWS, JUDGED_COLUMNS = 500, 5000, 20  # The sample that likeness is judged on.
TARGET_LEAD = 0.1  # In the share of the target's variance, for one identifier to group in another's place.


def words_of(name: str) -> list[str]:
    return [word.lower() for word in WORD.findall(name)]


def is_named_like_identifier(name: str) -> bool:
    """Whether the name is one such as "patient", "loanid", "StoreID" or "account_no"."""
    words = words_of(name)
    is_key = bool(words) and (words[-1] in KEYS or words[0] == "id") and KINDS.isdisjoint(words)
    is_numbered = bool(words) and (words[-1] in LABELS or words[-1].endswith("id"))
    return is_key or _names_one_of(PERSONS, name) or (is_numbered and _names_one_of(THINGS, name))


def could_number_rows(name: str) -> bool:
    """Whether distinct whole numbers under this name are worth a look."""
    return bool(ID_NAME.search(name)) or name.endswith("ID") or _is_suspect(name)


def numbers_rows(name: str, values: Array) -> bool:
    """Whether distinct whole numbers identify the rows. Under a name like `price_index`, they may not."""
    words = words_of(name)
    if is_named_like_identifier(name) or name.endswith("ID") or (len(words) == 1 and ID_NAME.search(name)):
        return True
    is_dense = np.ptp(values) < DENSE_SPAN * len(values)
    if words[-1] in ("index", "row"):
        return bool(is_dense and values.min() <= 1) or words[0] in ("row", "original")
    has_fixed_width = values.min() >= 1000 and values.max() < 100 * values.min()
    return words[-1] in LABELS and bool(is_dense or has_fixed_width)


def find_repeated_identifiers(frame: pd.DataFrame, names: Iterable[str], data: Dataset) -> dict[str, Array]:
    """Of these columns, each one's group for every row. The first is the one to group the splits by.

    That is a person before a thing, and then the one with the fewest values, which keeps whole any that are
    nested in it. But one that it would part comes first, if that one's groups differ more in their targets.
    """
    numbers = set(data.schema.names) - data.schema.categories.keys()
    texts = {name for name, dtype in frame.dtypes.items() if dtype.kind == "O"} - numbers
    candidates = [name for name in names if name in texts or _is_suspect(name)]
    found = {
        name: groups for name in candidates if (groups := _groups_of(frame[name], name, data)) is not None
    }
    ranked = sorted(found, key=lambda name: (not _names_one_of(PERSONS, name), found[name].max()))
    for name in ranked[1:]:
        first, own = found[ranked[0]], found[name]
        is_parted = len(np.unique(own * (first.max() + 1) + first)) > own.max() + 1
        if is_parted and _target_share(own, data) > _target_share(first, data) + TARGET_LEAD:
            ranked.insert(0, name)
    return {name: found[name] for name in ranked}


def identities(cells: "pd.Series[Any]") -> "pd.Series[Any]":
    """Identifiers as text that matches between files, in one of which 007 may have been read as 7."""
    return cells.astype(object).map(lambda cell: spelling(cell).lstrip("0"), na_action="ignore")


def as_groups(cells: "pd.Series[Any]") -> Array:
    """A group number for each row. One without a real identifier is a group of its own."""
    codes = pd.factorize(cells)[0] + 1
    counts = np.bincount(codes)
    is_alone = (codes == 0) | (counts[codes] > PLACEHOLDER_SHARE * len(codes))
    return pd.factorize(np.where(is_alone, -1 - np.arange(len(codes)), codes))[0]


def has_one_target_each(groups: Array, labels: Array) -> bool:
    """Whether most groups of several rows have one target in all of them, the rarer targets' groups too."""
    pairs = pd.DataFrame({"group": groups, "label": labels})[
        np.bincount(groups)[groups] > 1
    ].drop_duplicates()
    is_rarer = pairs["label"] != (pairs["label"].mode()[0] if len(pairs) else 0)
    return bool(is_rarer.any() and pairs["group"].duplicated(keep=False)[is_rarer].mean() < 0.25)


def _names_one_of(nouns: set[str], name: str) -> bool:
    words = words_of(name)
    rest = [word for word in words if word not in KEYS | LABELS]
    is_count = words[:1] in (["no"], ["nr"], ["num"], ["number"])
    return len(rest) == 1 and rest[0].removesuffix("id") in nouns and not is_count


def _is_suspect(name: str) -> bool:
    """Whether a column of numbers is worth a look."""
    words = words_of(name)
    if not any(word in VOCABULARY or word.endswith(("id", "nummer")) for word in words):
        return False  # At a glance, as a table may have a million columns.
    last = words[-1]
    return (
        is_named_like_identifier(name)
        or _names_one_of(THINGS, name)
        or last in LABELS
        or last.endswith("nummer")
    )


def _groups_of(cells: "pd.Series[Any]", name: str, data: Dataset) -> Array | None:
    distinct = cells.dropna().unique()
    if cells.dtype.kind not in "Oiuf" or (cells.dtype.kind == "f" and (distinct != distinct.round()).any()):
        return None
    if len(distinct) < (LEAST_PERSONS if _names_one_of(PERSONS, name) else LEAST_VALUES):
        return None
    groups = as_groups(cells)
    if groups.max() + 1 >= (1 - REPEATED_SHARE) * len(groups):
        return None
    is_declared = is_named_like_identifier(name) or _are_serials(distinct[:1000])
    return groups if is_declared or _acts_like_identifier(groups, name, data) else None


def _are_serials(values: Iterable[object]) -> bool:
    matches = [SERIAL.fullmatch(str(value)) for value in values]
    return all(matches) and len({match[1] for match in matches if match}) == 1


def _acts_like_identifier(groups: Array, name: str, data: Dataset) -> bool:
    """Whether its rows have one target each, or look alike in the other columns. A category's do neither."""
    if np.median(np.bincount(groups)[groups]) == 1:
        return False
    if len(groups) <= SMALL_GROUPS * (groups.max() + 1) and has_one_target_each(groups, data.labels):
        return True
    others = np.flatnonzero(~data.schema.is_categorical & (np.array(data.schema.names) != name))
    rows = np.flatnonzero(groups < JUDGED_GROUPS)
    rows = rows[:: 1 + len(rows) // JUDGED_ROWS]
    columns = (data.column(column)[rows] for column in others[:: 1 + len(others) // JUDGED_COLUMNS])
    ranks = (pd.Series(column).rank().fillna(0).to_numpy() for column in columns)
    shares = [_explained_share(pd.factorize(groups[rows])[0], each) for each in ranks]
    return len(shares) > 1 and bool(np.mean(shares) > LIKENESS)


def _target_share(groups: Array, data: Dataset) -> float:
    return float(np.mean([_explained_share(groups, data.strata == each) for each in np.unique(data.strata)]))


def _explained_share(groups: Array, values: Array) -> float:
    """Of the values' variance, by the groups' means: an adjusted R², so about 0 for unrelated groups."""
    sizes, values = np.bincount(groups), values.astype(float)
    if len(sizes) == len(values) or not np.ptp(values):
        return 0.0
    within = ((values - (np.bincount(groups, values) / sizes)[groups]) ** 2).sum() / (
        len(values) - len(sizes)
    )
    return float(1 - within / values.var(ddof=1))
