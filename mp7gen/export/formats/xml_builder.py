"""Build PBCore and EBUCore records with `lxml.builder`, omitting empty elements."""

from collections.abc import Iterable, Iterator, Mapping

from lxml import etree
from lxml.builder import E

from mp7gen.mpeg7.markup import replace_invalid_xml_characters

type XmlContent = etree._Element | Iterable[XmlContent] | None

_MARKER_COMMENT = b"<!-- Exported by mp7gen -->"


def build_leaf(tag: str, value: object, **attributes: object) -> etree._Element | None:
    """Return an element with the text `value`, or None if `value` is None or empty."""
    if value in (None, ""):
        return None
    return E(tag, replace_invalid_xml_characters(str(value)), _convert_attributes(attributes))


def build_branch(tag: str, *content: XmlContent, **attributes: object) -> etree._Element | None:
    """Return an element with the children `content`, or None if it would have neither children nor attributes."""
    element = E(tag, _convert_attributes(attributes), *_iter_elements(content))
    return element if len(element) or element.attrib else None


def render_record(
    root_tag: str, *content: XmlContent, namespace: str, prefixes: Mapping[str, str] | None = None, **attributes: str
) -> bytes:
    """Serialize a document. Tags without a namespace are put in `namespace`, and `prefixes` declares any others."""
    namespace_by_prefix: dict[str | None, str] = {None: namespace}
    namespace_by_prefix.update((prefixes or {}).items())
    root = etree.Element(f"{{{namespace}}}{root_tag}", attributes, nsmap=namespace_by_prefix)
    root.extend(_iter_elements(content))
    for element in root.iter("{}*"):
        element.tag = f"{{{namespace}}}{element.tag!s}"
    etree.indent(root, space=" ")
    declaration = b'<?xml version="1.0" encoding="UTF-8"?>'
    return b"\n".join([declaration, _MARKER_COMMENT, etree.tostring(root, encoding="utf-8"), b""])


def _convert_attributes(attributes: Mapping[str, object]) -> dict[str, str]:
    return {name: replace_invalid_xml_characters(str(value)) for name, value in attributes.items() if value is not None}


def _iter_elements(content: XmlContent) -> Iterator[etree._Element]:
    if isinstance(content, etree._Element):
        yield content
    else:
        for child in content or ():
            yield from _iter_elements(child)
