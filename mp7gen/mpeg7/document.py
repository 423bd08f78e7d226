"""Parse XML safely, and look up elements regardless of their namespace.

The parser opens only the given file, resolves no entities, and enforces limits on size and depth.
"""

import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from lxml import etree

from mp7gen.errors import DescriptionError, LimitError
from mp7gen.filesystem.paths import StrPath, format_path, translate_os_errors
from mp7gen.mpeg7.profile import FORMAT_VERSION, NAMESPACE, NAMESPACES, STRUCTURAL_TERM_PREFIX, is_mp7gen_tool

type Element = etree._Element
type XmlSource = StrPath | bytes
type ElementHook = tuple[str, Callable[[Element], None]]  # A tag, and a function that gets each such complete element.

MAX_XML_BYTES = 512 * 2**20
MAX_TAG_COUNT = 20_000_000
MAX_DEPTH = 256  # this and `MAX_TEXT_BYTES` are libxml2's built-in limits
MAX_TEXT_BYTES = 10_000_000

LAST_EXACT_LINE = 65534  # libxml2 stores an element's line number in 16 bits
_READ_BLOCK_BYTES, _FEED_BLOCK_BYTES = 2**24, 2**17
_OUT_OF_MEMORY_MESSAGE = "not enough memory to parse the XML"
_ENTITIES_MESSAGE = "the document declares or uses entities, which mp7gen never resolves"


class NotWellFormedError(DescriptionError):
    """A file is not well-formed XML."""

    def __init__(self, name: str, line: int, cause: str) -> None:
        super().__init__(name, line, cause)
        self.name, self.line, self.cause = name, line, cause

    def __str__(self) -> str:
        return f"{self.name}:{self.line}: {self.cause}"


def format_source_name(source: XmlSource) -> str:
    """Return the name by which error messages refer to `source`."""
    return "the document" if isinstance(source, bytes) else format_path(source)


def parse_xml(
    source: XmlSource,
    *,
    keep_comments: bool = False,
    source_name: str | None = None,
    element_hook: ElementHook | None = None,
) -> Element:
    """Parse a file or bytes and return the root element.

    Comments and processing instructions are dropped unless `keep_comments` is set. `source_name` is used in error
    messages. `element_hook` can remove an element's children before the rest is parsed, to save memory.
    """
    source_name, parse_error = source_name or format_source_name(source), None
    try:
        data = source if isinstance(source, bytes) else read_xml_bytes(source)
        check_size_limits(data, source_name)
        if not data:
            raise NotWellFormedError(source_name, 1, "the file is empty")
        options: dict[str, Any] = {
            "resolve_entities": False,
            "load_dtd": False,
            "no_network": True,
            "remove_comments": not keep_comments,
            "remove_pis": not keep_comments,
        }
        pruned_root = _parse_with_hook(data, element_hook, options) if element_hook else None
        root = etree.fromstring(data, etree.XMLParser(**options)) if pruned_root is None else pruned_root
    except etree.XMLSyntaxError as error:
        parse_error = _translate_syntax_error(error, source_name)
    except MemoryError as error:
        raise LimitError(f"{source_name}: {_OUT_OF_MEMORY_MESSAGE}") from error
    # Raise outside the `except` block: Dask pickles an exception's context, and lxml's exceptions cannot be pickled.
    if parse_error:
        raise parse_error
    # An unresolved entity would silently drop text.
    dtd = root.getroottree().docinfo.internalDTD
    if dtd is not None and (dtd.entities() or next(root.iter(etree.Entity), None) is not None):
        raise DescriptionError(f"{source_name}: {_ENTITIES_MESSAGE}")
    return root


def _parse_with_hook(data: bytes, element_hook: ElementHook, options: dict[str, Any]) -> Element | None:
    """Return the root, or None if `data` needs the ordinary parser, which reports errors and entities more exactly."""
    tag, process_element = element_hook
    parser = etree.XMLPullParser(tag=tag, **options)
    try:
        for start in range(0, len(data), _FEED_BLOCK_BYTES):
            parser.feed(data[start : start + _FEED_BLOCK_BYTES])
            for _, element in parser.read_events():
                process_element(element)
        root = parser.close()
    except etree.XMLSyntaxError:
        return None
    return root if root.getroottree().docinfo.internalDTD is None else None


def read_xml_bytes(path: StrPath) -> bytes:
    """Read the file at `path`. Raise `LimitError` as soon as it exceeds `MAX_XML_BYTES`."""
    with translate_os_errors(path), Path(path).open("rb") as file:
        _check_byte_count(os.fstat(file.fileno()).st_size, format_path(path))
        blocks, byte_count = [], 0
        while block := file.read(_READ_BLOCK_BYTES):  # check while reading, because a pipe reports no size
            blocks.append(block)
            byte_count += len(block)
            _check_byte_count(byte_count, format_path(path))
        return b"".join(blocks)


def _check_byte_count(byte_count: int, source_name: str) -> None:
    if byte_count > MAX_XML_BYTES:
        raise LimitError(f"{source_name}: larger than the limit of {MAX_XML_BYTES // 2**20} MiB for XML")


def check_size_limits(data: bytes, source_name: str) -> None:
    _check_byte_count(len(data), source_name)
    if len(data) > MAX_TAG_COUNT and data.count(b"<") > MAX_TAG_COUNT:
        raise LimitError(f"{source_name}: more than the limit of {MAX_TAG_COUNT:,} XML tags")


def _translate_syntax_error(error: etree.XMLSyntaxError, source_name: str) -> Exception:
    """Return the mp7gen exception that corresponds to an lxml syntax `error`."""
    message = " ".join(re.sub(r", line \d+, column \d+$", "", error.msg or "unreadable").split())
    if "Excessive depth" in message:
        return LimitError(f"{source_name}: nested deeper than the limit of {MAX_DEPTH} XML elements")
    if "amplification" in message or error.code == etree.ErrorTypes.ERR_ENTITY_LOOP:
        return DescriptionError(f"{source_name}: {_ENTITIES_MESSAGE}")
    if re.search("XML_PARSE_HUGE|huge text node|length too long", message):
        return LimitError(f"{source_name}: one text or value is longer than the limit of {MAX_TEXT_BYTES:,} bytes")
    if error.code == etree.ErrorTypes.ERR_NO_MEMORY:
        return LimitError(f"{source_name}: {_OUT_OF_MEMORY_MESSAGE}")
    if error.code == etree.ErrorTypes.ERR_DOCUMENT_EMPTY:
        message = "it does not start as XML does; if it is a video, run `mp7gen describe` on it first"
    return NotWellFormedError(source_name, error.lineno or 1, f"not well-formed XML: {message}")


class _LocalNameCache(dict[object, str]):
    """Map a tag to its name without the namespace. It is cached, because the reader looks up every element's tag."""

    def __missing__(self, tag: object) -> str:
        if len(self) > 4096:
            self.clear()
        name = self[tag] = str(tag).rpartition("}")[2]
        return name


get_local_name = _LocalNameCache().__getitem__


def get_line_number(element: Element) -> int:
    """Return the line on which `element` starts.

    After `LAST_EXACT_LINE`, libxml2 reports the line on which the first text inside or after the element ends, so this
    subtracts the line breaks in that text.
    """
    line = element.sourceline or 1
    if line <= LAST_EXACT_LINE:
        return line
    while element.text is None and len(element):
        element = element[0]
    return (element.sourceline or line) - (element.text or element.tail or "").count("\n")


def find_element(parent: Element | None, path: str) -> Element | None:
    """Return the first element below `parent` at a `path` such as `Creation/Title`, in any namespace, or None."""
    return None if parent is None else parent.find(_add_namespace_wildcards(path))


def find_elements(parent: Element | None, path: str) -> list[Element]:
    return [] if parent is None else parent.findall(_add_namespace_wildcards(path))


def _add_namespace_wildcards(path: str) -> str:
    return "{*}" + path.replace("/", "/{*}")


def get_text(element: Element | None) -> str | None:
    """Return the text of `element` without surrounding whitespace, or None if it is missing or empty."""
    return None if element is None else (element.text or "").strip() or None


def get_tool_name(root: Element) -> str | None:
    """Return the name of the tool that created the document, if it names one."""
    return get_text(find_element(root, "DescriptionMetadata/Instrument/Tool/Name"))


def is_mp7gen_document(root: Element) -> bool:
    """Return whether the document claims to follow mp7gen's profile, by its tool name or its structural unit terms."""
    return is_mp7gen_tool(get_tool_name(root)) or any(
        unit.get("href", "").startswith(STRUCTURAL_TERM_PREFIX) for unit in root.iter("{*}StructuralUnit")
    )


def check_format_version(root: Element, source_name: str) -> None:
    """Raise `DescriptionError` if the document's format version is later than `FORMAT_VERSION`."""
    version = get_text(find_element(root, "DescriptionMetadata/Version")) or ""
    if re.fullmatch(r"[0-9]{1,9}(\.[0-9]+)?", version) and float(version) > FORMAT_VERSION:
        raise DescriptionError(
            f"{source_name}: the document has format version {version}, "
            f"and this mp7gen reads version {FORMAT_VERSION}; upgrade mp7gen"
        )


def normalize_namespace(root: Element) -> None:
    """Move the elements of earlier MPEG-7 namespaces, and those with no namespace, into `NAMESPACE`, in place."""
    other_namespaces = {None, *NAMESPACES, etree.QName(next(root.iter("{*}Mpeg7"), root)).namespace} - {NAMESPACE}
    for element in list(root.iter(*(f"{{{namespace or ''}}}*" for namespace in other_namespaces))):
        element.tag = f"{{{NAMESPACE}}}{get_local_name(str(element.tag))}"
