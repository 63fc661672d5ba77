"""Reduce a web page, as it was saved, to its visible text."""

import re

import webencodings

SUFFIXES = (".html", ".htm", ".xhtml", ".shtml")
SNIFFED_BYTES = 4096
# A block of headers, as a crawler saves it above the page.
HEADERS = re.compile(rb"\s*(?:HTTP/[^\n]*\n)?(?:[\w -]+:[^\n]*\n(?:[ \t]+[^\s<][^\n]*\n)*)+")
SERVED = re.compile(rb"(?im)\A\s*HTTP/\d|^content-type: *(text/html|application/xhtml)|^last-modified:")
MAILED = re.compile(rb"(?im)^(from|subject):")
MARKUP = re.compile(rb"(?i)<(!doctype html|html|head|body|title)[\s>]")
OPENING = re.compile(rb"(?i)\W*<(!--.*?--|\?xml|h[1-6]|p|a|br|hr|div|center|table|font|img|pre|meta)[\s>]")
CHARSET = re.compile(rb"(?i)charset *= *[\"']?([\w:.-]+)")
DECLARED = re.compile(rb"(?i)<meta[^>]*charset")
UNSEEN = (
    "script, style, template, iframe, noframes, noembed, datalist, [hidden], "
    '[style*="display:none" i], [style*="display: none" i]'
)
# Elements that end a word. Those named here can stand inside one.
BREAKS = ":not(b, i, u, s, em, strong, span, font, small, big, tt, sub, sup, mark, abbr, wbr, strike, html)"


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
    elif encoding is not None and not DECLARED.search(body[:1024]):
        page = body.decode(encoding, "replace")
    tree = LexborHTMLParser(page, encoding=True)
    for node in tree.css(UNSEEN)[::-1]:
        if node.tag not in ("html", "body"):  # A script would show those.
            node.decompose()
    for node in tree.css(BREAKS):
        node.insert_before(" ")
        node.insert_after(" ")
    return " ".join(tree.text().split())


def _headers(start: bytes) -> bytes:
    block = HEADERS.match(start)
    if block is None or MAILED.search(block[0]):
        return b""
    is_above_markup = b"server:" in block[0].lower() and start[block.end() :].lstrip().startswith(b"<")
    return block[0] if is_above_markup or SERVED.search(block[0]) else b""
