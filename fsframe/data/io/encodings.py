"""Which encoding a file of text has. It is never guessed."""

import codecs
from pathlib import Path

import webencodings

from fsframe.errors import InputError


def find_codec(path: Path, encoding: str | None) -> str:
    """What a byte-order mark says, or else the given encoding, or else UTF-8."""
    try:
        "".encode(encoding or "utf-8")  # Some codecs, such as hex, are not for text.
        fallback = webencodings.Encoding(encoding, codecs.lookup(encoding or "utf-8"))
    except LookupError:
        raise InputError(f'there is no encoding "{encoding}". Try utf-8, cp1252 or gbk.') from None
    with path.open("rb") as file:
        return webencodings.decode(file.read(4), fallback)[1].codec_info.name
