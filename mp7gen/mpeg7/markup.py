"""Format XML elements and attributes as strings, escaping text and URIs."""

import re
from urllib.parse import quote

_INVALID_XML_CHARACTER_PATTERN = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_TEXT_ESCAPES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", "\r": "&#13;"})
_ATTRIBUTE_ESCAPES = _TEXT_ESCAPES | str.maketrans({'"': "&quot;", "\n": "&#10;", "\t": "&#9;"})
_PLAIN_TEXT_PATTERN = re.compile("[ !#-%'-;=?-\ud7ff]*+")  # Most texts need no escape, and this is the fastest check.

_URI_AUTHORITY_PATTERN = r"//(?:[\w.~:-]*@)?(?:\[[0-9A-Fa-f:.]+\]|[\w.~-]*)(?::[0-9]{1,5})?(?=[/?#]|\Z)"
_URI_PREFIX_PATTERN = re.compile(
    rf"(?:[A-Za-z][A-Za-z0-9+.-]*:)?{_URI_AUTHORITY_PATTERN}|[A-Za-z][A-Za-z0-9+.-]*:(?!//)"
)
_INVALID_URI_CHARACTER_PATTERN = re.compile("%(?![0-9A-Fa-f]{2})|[][#\x00-\x1f\ud800-\udfff\ufffe\uffff]")


def replace_invalid_xml_characters(text: str) -> str:
    """Replace control characters and undecodable bytes, which XML cannot represent, with U+FFFD."""
    return _INVALID_XML_CHARACTER_PATTERN.sub("\ufffd", text)


def escape_xml(text: str, *, in_attribute: bool = False) -> str:
    if _PLAIN_TEXT_PATTERN.fullmatch(text):
        return str(text)
    return replace_invalid_xml_characters(text).translate(_ATTRIBUTE_ESCAPES if in_attribute else _TEXT_ESCAPES)


def format_attributes(**values: object) -> str:
    """Format `values` as XML attributes, each preceded by a space. Values that are None are omitted."""
    attributes = ""
    for name, value in values.items():
        if value is not None:
            attributes += f' {name}="{escape_xml(str(value), in_attribute=True)}"'
    return attributes


def format_element(tag: str, value: object, **attributes: object) -> str:
    """Format an element whose text is `value`. Return an empty string if `value` is None."""
    return "" if value is None else f"<{tag}{format_attributes(**attributes)}>{escape_xml(str(value))}</{tag}>"


def sanitize_uri(text: str | None) -> str | None:
    """Percent-encode the characters that would make `text` an invalid `xs:anyURI`."""
    if text is None:
        return None
    text = text.strip()
    prefix_match = _URI_PREFIX_PATTERN.match(text)
    prefix = prefix_match[0] if prefix_match else ""
    remainder = "#".join(
        _INVALID_URI_CHARACTER_PATTERN.sub(_encode_match, part) for part in text[len(prefix) :].split("#", 1)
    )
    if not prefix:  # encode ":" and "@", so that the first segment cannot parse as a scheme or a host
        remainder = re.sub(
            r"\A[^/?#]+|\A//[^/?#]*", lambda first_segment: re.sub("[:@]", _encode_match, first_segment[0]), remainder
        )
    return prefix + remainder


def _encode_match(character_match: re.Match[str]) -> str:
    """Percent-encode the matched character. A surrogate escape is encoded as its original byte."""
    character = character_match[0]
    return quote(character, safe="", errors="surrogateescape" if "\udc80" <= character <= "\udcff" else "replace")
