"""Decode a query's results to Python values, and format them as text, XML, JSON Lines or CSV."""

import json
import math
from collections.abc import Iterator, Sequence
from typing import Any

from lxml import etree

from mp7gen.filesystem.output_guard import OutputType
from mp7gen.filesystem.paths import format_path
from mp7gen.filesystem.suffixes import DESCRIPTION_SUFFIXES
from mp7gen.filesystem.tables import encode_csv
from mp7gen.mpeg7.document import get_local_name

VALUE_FORMATS = ("text", "xml", "json", "csv")
RESULT_FILE_TYPE = OutputType("a query's result", allowed_suffixes=DESCRIPTION_SUFFIXES)


def decode_item(encoded_item: str) -> Any:
    """Return the Python value of one string from `encode-value` in result_encoder.xqm."""
    return _decode_value(*json.loads(encoded_item))


def _decode_value(type_name: str, content: Any) -> Any:
    match type_name:
        case "element":
            return etree.fromstring(content.encode(), etree.XMLParser(huge_tree=True, resolve_entities=False))
        case "map":
            return {key: _decode_value(*value) for key, value in content}
        case "array":
            return [_decode_value(*member) for member in content]
        case "boolean":
            return content == "true"
        case "integer":
            return int(content)
        case "float":
            return float(content)
    return None if type_name == "empty" else content


def _serialize_element(element: etree._Element) -> str:
    return etree.tostring(element, encoding="unicode", with_tail=False)


def _to_json_value(value: Any) -> Any:
    """Return `value` without elements, which become their text or, if they have children, their XML."""
    if isinstance(value, etree._Element):
        return value.text or "" if len(value) == 0 and (value.text or not value.attrib) else _serialize_element(value)
    if isinstance(value, dict):
        return {key: _to_json_value(member) for key, member in value.items()}
    if isinstance(value, list):
        return [_to_json_value(member) for member in value]
    if isinstance(value, float):
        if not math.isfinite(value):  # JSON has no such numbers.
            return "NaN" if math.isnan(value) else "INF" if value > 0 else "-INF"
        return int(value) if value.is_integer() and abs(value) < 2**53 else value
    return value


def _to_cell(value: Any) -> object:
    """Return a string or a number for one cell of a table. Numbers stay numbers, so a minus sign is not escaped."""
    value = _to_json_value(value)
    if isinstance(value, list):
        return "; ".join(str(_to_cell(member)) for member in value)
    if isinstance(value, dict | bool):
        return json.dumps(value, ensure_ascii=False)
    return "" if value is None else value


def _to_row(item: Any) -> dict[str, Any]:
    """Return the cells of `item` by column: a map's entries, an array's members, or an element's parts."""
    if isinstance(item, dict):
        return item
    if isinstance(item, list):
        return {str(number): member for number, member in enumerate(item, 1)}
    if not isinstance(item, etree._Element):
        return {"value": item}
    cells: dict[str, list[Any]] = {get_local_name(name): [value] for name, value in item.attrib.items()}
    for child in item.iterchildren(etree.Element):
        cells.setdefault(get_local_name(child.tag), []).append(child)
    if text := "".join([item.text or "", *(child.tail or "" for child in item)]).strip():
        cells.setdefault("value", []).append(text)
    return {name: values[0] if len(values) == 1 else values for name, values in cells.items()}


def _build_table(items: Sequence[Any]) -> tuple[list[str], list[list[object]]]:
    rows = [_to_row(item) for item in items]
    header = list(dict.fromkeys(name for row in rows for name in row))
    return header, [[_to_cell(row.get(name)) for name in header] for row in rows]


def _iter_text_lines(items: Sequence[Any]) -> Iterator[str]:
    if items and all(isinstance(item, dict) for item in items):
        header, rows = _build_table(items)
        table: list[Sequence[object]] = [header, *rows]
        lines = [[format_path(" ".join(str(cell).split())) for cell in row] for row in table]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        yield from ("  ".join(map(str.ljust, line, widths, strict=True)).rstrip() for line in lines)
        return
    for item in items:
        yield _serialize_element(item) if isinstance(item, etree._Element) else str(_to_cell(item))


def _append_xml(parent: etree._Element, tag: str, value: Any, **attributes: str) -> None:
    element = etree.SubElement(parent, tag, attributes)
    if isinstance(value, dict):
        for key, member in value.items():
            _append_xml(element, "entry", member, key=key)
    elif isinstance(value, list):
        for member in value:
            _append_xml(element, "item", member)
    elif isinstance(value, etree._Element):
        element.append(etree.fromstring(_serialize_element(value), etree.XMLParser(huge_tree=True)))
    else:
        element.text = str(_to_cell(value))


def _render_xml(items: Sequence[Any]) -> bytes:
    """Return one element as a document of its own, and anything else inside a `results` element."""
    lines = []
    for item in items:
        if not isinstance(item, etree._Element):
            _append_xml(parent := etree.Element("results"), "item", item)
            item = parent[0]
        lines.append(_serialize_element(item))
    if not (len(items) == 1 and isinstance(items[0], etree._Element)):
        lines = ["<results>", *lines, "</results>"]
    return "\n".join(['<?xml version="1.0" encoding="UTF-8"?>', *lines, ""]).encode()


def render_items(items: Sequence[Any], to: str) -> bytes:
    """Return `items` in the format `to`, which is one of `VALUE_FORMATS`."""
    if to == "xml":
        return _render_xml(items)
    if to == "csv":
        return encode_csv(*_build_table(items)) if items else b""
    lines = (json.dumps(_to_json_value(item)) for item in items) if to == "json" else _iter_text_lines(items)
    return "".join(f"{line}\n" for line in lines).encode()
