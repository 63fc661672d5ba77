"""The terms that stand for a table's text, and the step from new documents to their columns."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from fsframe.arrays import Array, Matrix
from fsframe.data.text.tokens import TextParams, count_terms


@dataclass(frozen=True)
class Vocabulary:
    columns: tuple[str, ...]  # That hold the text.
    merge_by: str | None
    text_params: TextParams
    terms: tuple[str, ...]
    idf: tuple[float, ...] | None = None  # Once it has been learned.

    @classmethod
    def from_plain(cls, plain: dict[str, Any]) -> Self:
        idf = None if plain["idf"] is None else tuple(map(float, plain["idf"]))
        return cls(
            tuple(plain["columns"]),
            plain["merge_by"],
            TextParams(**plain["wording"]),
            tuple(plain["terms"]),
            idf,
        )

    def to_plain(self) -> dict[str, Any]:
        plain = {name: value for name, value in vars(self).items() if name != "text_params"}
        return plain | {"wording": asdict(self.text_params)}  # The name that stored models have for them.

    def select(self, numbers: Array) -> Self:
        kept = numbers.tolist()
        idf = self.idf and tuple(map(self.idf.__getitem__, kept))
        return replace(self, terms=tuple(map(self.terms.__getitem__, kept)), idf=idf)

    def encode(self, frame: pd.DataFrame) -> Matrix:
        """A CSC array with a column for each term. Other words are dropped."""
        documents = documents_of(frame, self.columns) if self.terms else [""] * len(frame)
        values, terms, _ = count_terms(documents, self.text_params)
        values.resize(len(frame), len(terms) + 1)  # A term that these documents lack gets the empty last one.
        return scaled(values[:, pd.Index(terms).get_indexer(pd.Index(self.terms))], self.idf)


def documents_of(frame: pd.DataFrame, columns: Sequence[str]) -> list[str]:
    def as_text(cell: object) -> str:
        return cell.decode(errors="replace") if isinstance(cell, bytes) else str(cell)

    cells = (map(as_text, frame[name].astype(object).fillna("").tolist()) for name in columns)
    return list(map("\n".join, zip(*cells, strict=True)))


def scaled(values: Matrix, idf: Sequence[float] | None) -> Matrix:
    """A CSC array whose last columns are multiplied by these weights."""
    if not idf:
        return values
    factors = np.append(np.ones(values.shape[1] - len(idf)), idf).repeat(np.diff(values.indptr))
    return type(values)((values.data * factors, values.indices, values.indptr), values.shape)
