"""Cut documents into terms, and count them. Each document's counts depend on that document alone."""

import re
import unicodedata
from array import array
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import compress, count
from typing import Literal, NamedTuple, Self

import numpy as np
import pandas as pd

from fsframe.arrays import Array, Matrix
from fsframe.data.sparse import MOST_COLUMNS
from fsframe.errors import InputError, suggestion
from fsframe.params import param

HAN = re.compile(r"[\u3400-\u4dbf\u4e00-\u9fff]+")
LETTER = re.compile(r"\w")
HAN_SHARE = 0.05  # Of the documents. Below it, stray characters do not call for a segmenter.
LONGEST_WORD = 60  # Longer ones are encoded attachments or keys.


@dataclass(frozen=True)
class TextParams:
    """How documents become terms, set as `text.NAME`."""

    ngrams: int = param(1, "The most words in a term", minimum=1, maximum=5)
    stop_words: str | None = param(None, 'Words to drop, between commas. "english" is scikit-learn\'s list')
    stem: str | None = param(None, "A Snowball stemmer, such as english, porter or german")
    punctuation: bool = param(False, "Let a mark, such as ! or $, be a term by itself")
    segment: bool | None = param(None, "Cut Chinese into words; auto if 5% of the documents have any")
    weighting: Literal["counts", "tfidf"] = param("counts", "What a term's column holds")
    min_documents: int = param(1, "Drop terms that fewer of the search's documents have", minimum=1)

    def __post_init__(self) -> None:
        if self.stem is None and self.stop_words is None:
            return
        import snowballstemmer

        languages = snowballstemmer.algorithms()
        if self.stem is not None and self.stem not in languages:
            raise InputError(f'text.stem cannot be "{self.stem}". {suggestion(self.stem, languages)}')
        if self.stop_words in {*languages, "chinese"} - {"english"}:
            raise InputError(
                f"text.stop_words has no list for {self.stop_words}. Give the words, between commas."
            )

    def settled(self, documents: Sequence[str]) -> Self:
        """With nothing left open, so that new documents are cut as these are."""
        if self.segment is not None:
            return self
        n_chinese = sum(not each.isascii() and bool(HAN.search(each)) for each in documents)
        return replace(self, segment=n_chinese > HAN_SHARE * len(documents))


class Counted(NamedTuple):
    values: Matrix  # CSC, by document and term. Under tfidf, each row has a length of 1.
    terms: list[str]  # Sorted. A term is its words' stems, between spaces.
    spellings: list[str]  # Each term as people write it.


def count_terms(documents: Sequence[str], text_params: TextParams) -> Counted:
    from scipy.sparse import csc_array  # Slow to import, and tables never need it.

    words, rows, distinct = _tokens(documents, text_params)
    stop_words = _stop_words(text_params.stop_words)
    is_kept = np.array([len(each) <= LONGEST_WORD and each not in stop_words for each in distinct], bool)
    words, rows = words[is_kept[words]], rows[is_kept[words]]
    stems = np.array(_stemmed(distinct, text_params.stem), object)
    codes = pd.factorize(stems)[0]
    # A stem is shown as its shortest spelling: "study" for "studi".
    shortest = dict(sorted(zip(stems, distinct, strict=True), key=lambda pair: (-len(pair[1]), pair[1])))
    spelled = np.array([shortest[stem] for stem in stems], object)

    terms, spellings, cells = list[str](), list[str](), []
    starts, grams = np.arange(len(words)), np.zeros(len(words), np.int64)
    for extra in range(text_params.ngrams):
        fits = np.append(rows, -1)[starts + extra] == rows[starts]
        starts = starts[fits]
        grams, kinds = pd.factorize(grams[fits] * len(stems) + codes[words[starts + extra]])
        if len(terms) + len(kinds) > MOST_COLUMNS:
            raise InputError(f"the documents have over {MOST_COLUMNS:,} terms, the limit. Lower text.ngrams.")
        examples = np.empty(len(kinds), np.intp)
        examples[grams] = starts
        cells.append((rows[starts], len(terms) + grams))
        members = words[examples[:, np.newaxis] + np.arange(extra + 1)]
        terms += map(" ".join, stems[members].tolist())
        spellings += map(" ".join, spelled[members].tolist()) if text_params.stem else terms[len(spellings) :]

    is_term = [text_params.punctuation or bool(LETTER.search(term)) for term in terms]
    order = sorted(compress(range(len(terms)), is_term), key=terms.__getitem__)
    rows, columns = map(np.concatenate, zip(*cells, strict=True))
    values = csc_array((np.ones(len(rows)), (rows, columns.astype(np.int32))), (len(documents), len(terms)))[
        :, order
    ]
    if text_params.weighting == "tfidf":
        values.data /= np.sqrt(np.bincount(values.indices, values.data**2))[values.indices]
    return Counted(values, [terms[n] for n in order], [spellings[n] for n in order])


def _tokens(documents: Sequence[str], text_params: TextParams) -> tuple[Array, Array, list[str]]:
    """Every word's number and its document's, and the words that the numbers stand for."""
    numbers: dict[str, int] = defaultdict(count().__next__)
    words, ends, segment = array("i"), [0], _segmenter() if text_params.segment else None
    for document in documents:
        text = _normal(document)
        if segment is not None:
            text = HAN.sub(segment, text)
        words.extend(map(numbers.__getitem__, _pattern(text.isascii()).findall(text)))
        ends.append(len(words))
    rows = np.arange(len(documents), dtype=np.int32).repeat(np.diff(ends))
    return np.array(words, np.int32), rows, list(numbers)


def _normal(text: str) -> str:
    return unicodedata.normalize("NFKC", text).lower().replace("\u2019", "'").replace("\xad", "")


@cache
def _pattern(is_ascii: bool) -> re.Pattern[str]:
    # Python's \w lacks the vowel signs of Hindi and many other scripts.
    codes = () if is_ascii else range(0x300, 0x2000)
    signs = "".join(chr(code) for code in codes if unicodedata.category(chr(code)) in ("Mn", "Mc"))
    letters = "[a-z0-9]+" if is_ascii else rf"(?:[^\W_]|[{signs}])+"
    return re.compile(rf"{letters}(?:'{letters})*|[^\w\s]")


def _segmenter() -> Callable[[re.Match[str]], str]:
    try:
        from rjieba import cut
    except ModuleNotFoundError as error:
        raise InputError(
            "Chinese text needs rjieba. Install it with: pip install 'fsframe[chinese]'"
        ) from error
    return lambda run: f" {' '.join(cut(run[0]))} "


def _stop_words(listed: str | None) -> set[str]:
    words = {word.strip() for word in _normal(listed or "").split(",")}
    if "english" not in words:
        return words
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS  # Slow to import.

    return words - {"english"} | ENGLISH_STOP_WORDS


def _stemmed(words: list[str], language: str | None) -> list[str]:
    if language is None:
        return words
    import snowballstemmer

    return [
        stem or word
        for stem, word in zip(snowballstemmer.stemmer(language).stemWords(words), words, strict=True)
    ]
