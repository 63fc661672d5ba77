"""Reduce a web page, as it was saved, to its visible text."""

import re

import webencodings

SUFFIXES = (".html", ".htm", ".xhtml", ".shtml")
SNIFFED_BYTES = 4096
# A block of headers, as a crawler saves it above the page.
HEADERS = re.compile(rb"\s*(?:HTTP/[^\n]*\n)?(?:[\w -]+:[^\n]*\n(?:[ \t]+[^\s<][^\n]*\n)*)+")
SERVED = re.compile(rb"(?im)\A\s*HTTP/\d|^server:|^content-type: *(text/html|application/xhtml)")
MARKUP = re.compile(rb"(?i)<(!doctype html|html|head|body|title)[\s>]")
OPENING = re.compile(rb"(?i)\W*<(!--|\?xml|h[1-6]|p|a|br|hr|div|center|table|font|img|pre|meta)\b")
CHARSET = re.compile(rb"(?i)charset *= *[\"']?([\w:.-]+)")
UNSEEN = (
    "script, style, template, iframe, noframes, noembed, datalist, [hidden], "
    '[style*="display:none" i], [style*="display: none" i]'
)
# These can stand inside a word. Any other element ends one.
INLINE = [
    "b",
    "i",
    "u",
    "s",
    "em",
    "strong",
    "span",
    "font",
    "small",
    "big",
    "tt",
    "sub",
    "sup",
    "mark",
    "abbr",
    "wbr",
    "blink",
    "strike",
]


def is_page(raw: bytes, suffix: str) -> bool:
    start = raw[:SNIFFED_BYTES]
    return suffix.lower() in SUFFIXES or bool(_headers(start) or MARKUP.search(start) or OPENING.match(start))


def visible_text(raw: bytes, encoding: str | None) -> str:
    """With the title. A declared encoding is honoured, or else the given one. Bad bytes are replaced."""
    from selectolax.lexbor import LexborHTMLParser

    headers = _headers(raw[:SNIFFED_BYTES])
    body, served = raw[len(headers) :].lstrip(b"\r\n"), CHARSET.search(headers)
    page: str | bytes = body
    if codec := served and webencodings.lookup(served[1].decode()):
        page = webencodings.decode(body, codec)[0]
    elif encoding is not None and not CHARSET.search(body[:1024]):
        page = body.decode(encoding, "replace")
    tree = LexborHTMLParser(page, encoding=True)
    for node in tree.css(UNSEEN)[::-1]:
        node.decompose()
    tree.unwrap_tags(INLINE, delete_empty=True)
    tree.merge_text_nodes()
    return " ".join(tree.text(separator=" ").split())


def _headers(start: bytes) -> bytes:
    block = HEADERS.match(start)
    return block[0] if block and SERVED.search(block[0]) else b""
