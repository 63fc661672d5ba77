"""Reduce a web page, as it was saved, to its visible text."""

import codecs
import re
from typing import Any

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
META = re.compile(rb"(?is)<!--.*?(?:-->|\Z)|<meta[\s/]([^>]*)")  # One inside a comment does not count.
META_BYTES = 2**16
# As the HTML standard has it: bytes that spell out a meta tag are not UTF-16.
META_OVERRIDES = {"utf-16le": "utf-8", "utf-16be": "utf-8", "x-user-defined": "windows-1252"}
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
    declared = (served and webencodings.lookup(served[1].decode())) or _meta_encoding(body)
    given = webencodings.Encoding(encoding, codecs.lookup(encoding or "utf-8"))
    tree = LexborHTMLParser(webencodings.decode(body, declared or given)[0])
    for node in tree.css(UNSEEN)[::-1]:
        if node.tag not in ("html", "body"):  # A script would show those.
            node.decompose()
    for node in tree.css(BREAKS):
        node.insert_before(" ")
        node.insert_after(" ")
    return " ".join(tree.text().split())


def _meta_encoding(page: bytes) -> Any:
    """By the HTML standard's labels, under which iso-8859-1 means windows-1252 and gb2312 means GBK."""
    for attributes in META.findall(page[:META_BYTES]):
        is_declaration = (
            re.search(rb"(?i)http-equiv|^\s*charset", attributes) or b"content" not in attributes.lower()
        )
        label = CHARSET.search(attributes) if is_declaration else None
        if found := label and webencodings.lookup(label[1].decode()):
            return webencodings.lookup(META_OVERRIDES.get(found.name, found.name))
    return None


def _headers(start: bytes) -> bytes:
    block = HEADERS.match(start)
    if block is None or MAILED.search(block[0]):
        return b""
    is_above_markup = b"server:" in block[0].lower() and start[block.end() :].lstrip().startswith(b"<")
    return block[0] if is_above_markup or SERVED.search(block[0]) else b""
