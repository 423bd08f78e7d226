"""Serialize a description as validated MPEG-7 XML, preserving unknown content from the documents it was read from."""

from collections.abc import Sequence
from dataclasses import replace

from lxml import etree

from mp7gen.errors import DescriptionError, LimitError
from mp7gen.filesystem.paths import format_path
from mp7gen.model import Description, Original
from mp7gen.model.segments import remove_segments
from mp7gen.mpeg7.document import MAX_DEPTH, check_size_limits
from mp7gen.mpeg7.read.description_reader import read_main_video
from mp7gen.mpeg7.schema import clean_error_message, load_schema
from mp7gen.mpeg7.write.changed_parts import extract_changed_parts
from mp7gen.mpeg7.write.line_writer import RenderCache
from mp7gen.mpeg7.write.segment_elision import MergedDocument, merge_unknown_content
from mp7gen.mpeg7.write.xml_renderer import render_xml

_EDITED_NAME = "the edited description"


def to_xml(description: Description) -> bytes:
    """Return `description` as UTF-8 XML, validated against mp7gen's schema and its rules for segments."""
    return DescriptionWriter().serialize(description)


class DescriptionWriter:
    """Serializes successive versions of one description, and reuses the work for what they share. Not thread-safe.

    A document is canonical if rendering its description reproduces it, so that it has no unknown content. When such a
    document is edited, the unchanged parts keep their bytes, and only the changed parts are validated.
    """

    def __init__(self) -> None:
        self._cache: RenderCache = {}
        self._last_base: tuple[Description, bytes] | None = None  # the description last written, and its rendering

    def serialize(self, description: Description) -> bytes:
        """Do what `to_xml` does."""
        return self._serialize(description)[0]

    def serialize_and_read(self, description: Description) -> tuple[bytes, Description]:
        """Return the XML of `description`, and what `read` returns for that XML."""
        xml, rendered_xml, merged = self._serialize(description)
        as_read, originals = replace(description, originals=()), description.originals
        if len(originals) != 1 or not _is_read_unchanged(extract_changed_parts(originals[0].as_read, as_read)):
            return xml, read_main_video(xml, _EDITED_NAME)
        original = Original(xml, as_read, {})
        if merged:  # Check that the merged content does not change what is read.
            parsed = read_main_video(merged.get_reduced_xml(), _EDITED_NAME)
            if parsed != remove_segments(description, merged.elided_ids):
                return xml, read_main_video(xml, _EDITED_NAME) if merged.elided_ids else parsed
            original = parsed.originals[0]._replace(xml=xml, as_read=as_read)
        # Returning the objects of `description` keeps the caches of this writer and of the catalog valid.
        self._last_base = as_read, rendered_xml
        return xml, replace(description, originals=(original,))

    def _serialize(self, description: Description) -> tuple[bytes, bytes, MergedDocument | None]:
        """Return the XML, the XML without unknown content, and the result of the merge if one was needed."""
        source_name = f"the description of {format_path(description.media.uri or 'a video')}"
        originals = description.originals
        try:
            xml = render_xml(description, cache=self._cache)
            check_size_limits(xml, source_name)
            if len(originals) == 1 and self._last_base and originals[0].as_read is self._last_base[0]:
                base_xmls, is_base_valid = [self._last_base[1]], True
            else:
                base_xmls = [render_xml(original.as_read, strict=False, cache=self._cache) for original in originals]
                is_base_valid = False
            is_canonical = len(originals) == 1 and base_xmls[0] == originals[0].xml
            if is_canonical or is_base_valid:
                changed_parts = extract_changed_parts(originals[0].as_read, description)
                unchecked_xml = render_xml(changed_parts, strict=False, cache=self._cache)
            else:
                unchecked_xml = xml
            if is_canonical or not originals:
                _check_schema(unchecked_xml)
                return xml, xml, None
            merged = _validate_and_merge(xml, unchecked_xml, originals, base_xmls, source_name)
            check_size_limits(merged.xml, source_name)
            return merged.xml, xml, merged
        except LimitError:
            raise
        except RecursionError as error:
            raise LimitError(f"{source_name} is nested deeper than the limit of {MAX_DEPTH} XML elements") from error
        except ValueError as error:
            raise DescriptionError(f"{source_name} cannot be written: {error}") from error


def _validate_and_merge(
    xml: bytes, unchecked_xml: bytes, originals: Sequence[Original], base_xmls: Sequence[bytes], source_name: str
) -> MergedDocument:
    """Merge unknown content into `xml` while a thread validates `unchecked_xml`, whose error takes precedence."""
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(1) as executor:
        validation = executor.submit(_check_schema, unchecked_xml)
        try:
            return merge_unknown_content(xml, originals, base_xmls, source_name)
        finally:
            validation.result()


def _is_read_unchanged(parts: Description) -> bool:
    """Return whether writing and reading `parts` reproduces them. Reading strips a text's whitespace, for example."""
    xml = render_xml(parts, strict=False)
    parsed_parts = read_main_video(xml, _EDITED_NAME)
    # Equal numbers may differ in type.
    return parsed_parts == parts and render_xml(parsed_parts, strict=False) == xml


class _NullParserTarget:
    """A parser target that builds no tree. The tree for a 24-hour video would take a gigabyte."""

    def close(self) -> None:
        pass


def _check_schema(data: bytes) -> None:
    parser = etree.XMLParser(schema=load_schema(), target=_NullParserTarget())  # type: ignore[call-overload]
    try:
        etree.fromstring(data, parser)
    except etree.XMLSyntaxError as error:
        raise ValueError(error.msg) from error
    for entry in parser.error_log.filter_from_errors():
        raise ValueError(clean_error_message(entry.message))
