"""Evaluate an XPath expression on one stored description."""

import math

from lxml import etree

from mp7gen.common.callbacks import ProgressCallback
from mp7gen.errors import OptionError
from mp7gen.filesystem.paths import format_path
from mp7gen.mpeg7 import profile
from mp7gen.mpeg7.document import Element, get_local_name, is_mp7gen_document, normalize_namespace, parse_xml
from mp7gen.mpeg7.read.content_elements import remove_other_videos
from mp7gen.mpeg7.read.description_reader import read_parsed_document

MPEG7_PREFIXES = ("mpeg7", "mp7", "m")
_MAX_VALUE_LENGTH = 10_000

# (ids of the enclosing elements, innermost first; whether the result is itself a segment; its text)
XPathResult = tuple[tuple[str, ...], bool, str]


def compile_xpath(expression: str, namespace: str = profile.NAMESPACE) -> etree.XPath:
    namespaces = dict.fromkeys(MPEG7_PREFIXES, namespace) | {
        "xsi": profile.XSI_NAMESPACE,
        "re": "http://exslt.org/regular-expressions",
    }
    try:
        return etree.XPath(expression, namespaces=namespaces)
    except (etree.XPathError, ValueError) as error:
        raise _make_xpath_error(expression, error) from error


def _make_xpath_error(expression: str, error: Exception) -> OptionError:
    hint = f"; the prefix for MPEG-7 is {MPEG7_PREFIXES[0]}:" if "prefix" in str(error) else ""
    return OptionError(f"xpath {expression!r} cannot be evaluated: {error}{hint}")


def _evaluate_xpath(expression: str, root: Element) -> object:
    try:
        return compile_xpath(expression)(root)
    except OptionError:
        raise
    except Exception as error:  # `re:test` can raise any exception of Python's `re`.
        raise _make_xpath_error(expression, error) from error


def validate_xpath(expression: str) -> None:
    """Raise `OptionError` for an invalid `expression`, before any file is read.

    It is evaluated on an empty document, because unknown prefixes and functions are not detected by compiling.
    """
    _evaluate_xpath(expression, etree.Element(f"{{{profile.NAMESPACE}}}Mpeg7"))


def _format_result(value: object) -> str:
    if isinstance(value, etree._Element):
        value = " ".join(filter(None, map(str.strip, value.itertext()))) or f"<{get_local_name(str(value.tag))}>"
    elif isinstance(value, float) and value.is_integer():
        value = int(value)
    text = "true" if value is True else str(value)
    return text if len(text) <= _MAX_VALUE_LENGTH else text[:_MAX_VALUE_LENGTH] + "…"


def run_xpath(path: str, expression: str, progress: ProgressCallback) -> list[XPathResult]:
    """Evaluate `expression` on the file at `path`. A false, zero, empty or NaN scalar gives no results."""
    root = parse_xml(path)
    remove_other_videos(root)
    normalize_namespace(root)
    result = _evaluate_xpath(expression, root)
    if not isinstance(result, list):
        is_empty = not result or (isinstance(result, float) and math.isnan(result))
        return [] if is_empty else [((), False, _format_result(result))]
    segments = root.iter("{*}VideoSegment", "{*}AudioSegment")
    if result and not (is_mp7gen_document(root) and all(segment.get("id") for segment in segments)):
        read_parsed_document(root, format_path(path))  # This assigns each segment the id that it has in the catalog.
    results: list[XPathResult] = []
    for node in result:
        element = node if isinstance(node, etree._Element) else getattr(node, "getparent", lambda: None)()
        element_and_ancestors = [] if element is None else [element, *element.iterancestors()]
        enclosing_ids = tuple(
            element_id
            for ancestor in element_and_ancestors
            if (element_id := ancestor.get("id") or ancestor.get("idref"))
        )
        has_id = isinstance(node, etree._Element) and bool(node.get("id"))
        is_segment = has_id and get_local_name(str(node.tag)).endswith(("Segment", "Video", "Audio", "AudioVisual"))
        results.append((enclosing_ids, is_segment, "" if is_segment else _format_result(node)))
    return results
