"""Keep users' text as text in a terminal."""

import unicodedata


def printable(text: str) -> str:
    """The text with control characters spelled out, so that none can move the cursor or break a line."""
    return "".join(ascii(char)[1:-1] if _is_control(char) else char for char in text)


def _is_control(char: str) -> bool:
    reverses_text = unicodedata.bidirectional(char) in ("LRO", "RLO", "LRE", "RLE", "LRI", "RLI", "FSI")
    return reverses_text or unicodedata.category(char) in ("Cc", "Cs", "Zl", "Zp")
