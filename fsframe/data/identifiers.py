"""Find the columns that say whom a row is about, such as `patient_id`. Their rows are not independent."""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from fsframe.arrays import Array
from fsframe.data.schema import spelling

ID_NAME = re.compile(r"(?i:(^|[\s_.-])(id|key|no|nr|index|row|rownames))\.?$|^(?i:id[\s_])|[a-z](Id|ID)$")
WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|#")
KEYS = {"id", "uid", "uuid", "guid", "key", "pid", "mrn", "subjid", "usubjid", "ptid", "seqn", "ssn", "imei"}
# After an entity, these make an identifier: "account_no". Elsewhere they may count things: "visit_no".
LABELS = {"no", "nr", "nbr", "num", "number", "code", "name", "ref", "hash", "#"}
ENTITIES = {
    *("patient", "subject", "subj", "participant", "person", "individual", "respondent", "donor", "animal"),
    *("customer", "cust", "client", "user", "member", "account", "household", "employee", "student"),
    *("player", "driver", "speaker", "author", "writer", "device", "machine", "serial", "session"),
}
KINDS = {"type", "kind", "status", "category", "class", "level", "grade", "reason", "source", "method"}
# A prefix and a serial number, or a hash.
SERIAL = re.compile(r"(\D{1,12})\d+|[0-9a-fA-F-]{16,}")
LEAST_ENTITIES = 10
LEAST_KEYS = 20  # Fewer values under a name such as `region_id` are a category.
LEAST_SERIALS = 50
REPEATED_SHARE = 0.01
PLACEHOLDER_SHARE = 0.25  # A value that fills more of the rows stands for "unknown".


def names_entity(name: str) -> bool:
    """As "patient", "PatientID" and "account_no" do."""
    words = _words(name)
    rest = [word for word in words if word not in KEYS | LABELS]
    is_count = words[:1] in (["no"], ["nr"], ["num"], ["number"])
    return len(rest) == 1 and rest[0].removesuffix("id") in ENTITIES and not is_count


def is_named_like_identifier(name: str) -> bool:
    words = _words(name)
    is_key = bool(words) and (words[-1] in KEYS or words[0] == "id") and KINDS.isdisjoint(words)
    return is_key or names_entity(name)


def find_repeated_identifiers(frame: pd.DataFrame, names: Iterable[str]) -> dict[str, Array]:
    """Of these columns, each one's group for every row. The first is the one to group the splits by.

    That is the one with the fewest values, which keeps whole any that are nested in it. One that names a
    person or another entity comes before the rest.
    """
    texts = {name for name, dtype in frame.dtypes.items() if dtype.kind == "O"}
    candidates = [name for name in names if name in texts or is_named_like_identifier(name)]
    found = {name: groups for name in candidates if (groups := _groups_of(frame[name], name)) is not None}
    return dict(sorted(found.items(), key=lambda each: (not names_entity(each[0]), each[1].max())))


def identities(cells: "pd.Series[Any]") -> "pd.Series[Any]":
    """To match them between files, in one of which 007 may have been read as 7."""
    return cells.astype(object).map(lambda cell: spelling(cell).lstrip("0"), na_action="ignore")


def as_groups(cells: "pd.Series[Any]") -> Array:
    """A row without a real identifier is a group of its own."""
    codes = pd.factorize(cells)[0] + 1
    counts = np.bincount(codes)
    is_alone = (codes == 0) | (counts[codes] > PLACEHOLDER_SHARE * len(codes))
    return pd.factorize(np.where(is_alone, -1 - np.arange(len(codes)), codes))[0]


def has_one_target_each(groups: Array, labels: Array) -> bool:
    """Whether most of these groups have the same target in all their rows, the rarer targets' groups too."""
    pairs = pd.DataFrame({"group": groups, "label": labels}).drop_duplicates()
    is_mixed = pairs["group"].duplicated(keep=False)
    return bool(is_mixed[pairs["label"] != pairs["label"].mode()[0]].mean() < 0.5)


def _words(name: str) -> list[str]:
    return [word.lower() for word in WORD.findall(name)]


def _groups_of(cells: "pd.Series[Any]", name: str) -> Array | None:
    distinct = cells.dropna().unique()
    if cells.dtype.kind not in "Oiuf" or (cells.dtype.kind == "f" and (distinct != distinct.round()).any()):
        return None
    if is_named_like_identifier(name):
        is_identifier = len(distinct) >= (LEAST_ENTITIES if names_entity(name) else LEAST_KEYS)
    else:
        is_identifier = len(distinct) >= LEAST_SERIALS and _are_serials(distinct[: 20 * LEAST_SERIALS])
    if not is_identifier:
        return None
    groups = as_groups(cells)
    return groups if groups.max() + 1 < (1 - REPEATED_SHARE) * len(groups) else None


def _are_serials(values: Iterable[object]) -> bool:
    matches = [SERIAL.fullmatch(str(value)) for value in values]
    return all(matches) and len({match[1] for match in matches if match}) == 1
