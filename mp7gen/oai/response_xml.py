"""Serialize the elements of an OAI-PMH response.

Elements are bytes, so that a record is embedded with its own namespace declarations, which its `xsi:type` values need.
"""

from collections.abc import Mapping
from xml.sax.saxutils import escape, quoteattr

from mp7gen.mpeg7.markup import replace_invalid_xml_characters
from mp7gen.mpeg7.profile import XSI_NAMESPACE
from mp7gen.oai.item_history import Item
from mp7gen.oai.request_arguments import format_datestamp

_NAMESPACE = "http://www.openarchives.org/OAI/2.0/"
_ROOT_ATTRIBUTES = {
    "xmlns": _NAMESPACE,
    "xmlns:xsi": XSI_NAMESPACE,
    "xsi:schemaLocation": f"{_NAMESPACE} {_NAMESPACE}OAI-PMH.xsd",
}


def render_element(tag: str, /, *content: bytes | str, **attributes: str | int) -> bytes:
    """Return the element `tag`. In `content`, a string is text, and bytes are serialized elements."""
    attribute_text = "".join(f" {name}={quoteattr(str(value))}" for name, value in attributes.items())
    start_tag = replace_invalid_xml_characters(f"<{tag}{attribute_text}>").encode()
    parts = (
        part if isinstance(part, bytes) else escape(replace_invalid_xml_characters(part)).encode() for part in content
    )
    return b"".join([start_tag, *parts, f"</{tag}>\n".encode()])


def render_response(response_time: int, base_url: str, arguments: Mapping[str, str], body: bytes) -> bytes:
    root = render_element(
        "OAI-PMH",
        render_element("responseDate", format_datestamp(response_time)),
        render_element("request", base_url, **arguments),
        body,
        **_ROOT_ATTRIBUTES,
    )
    return b'<?xml version="1.0" encoding="UTF-8"?>\n' + root


def render_header(identifier: str, item: Item) -> bytes:
    return render_element(
        "header",
        render_element("identifier", identifier),
        render_element("datestamp", format_datestamp(item.datestamp)),
        *(render_element("setSpec", spec) for spec in sorted(item.set_names)),
        **({"status": "deleted"} if item.is_deleted else {}),
    )
