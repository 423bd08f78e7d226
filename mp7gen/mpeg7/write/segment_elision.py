"""Keep unchanged segments out of the merge of unknown content, which they cannot affect.

A segment is elided if it has no nested segments, and has the same bytes in the source, the base and the target. Its
content is replaced by a placeholder in all three documents, and is copied into the result of the merge.
"""

import re
from collections.abc import Callable, Container, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple
from uuid import uuid4

from mp7gen.model import Original
from mp7gen.mpeg7.write.preservation import ElisionError, merge_originals

# The end of a segment's start tag. A search for a literal prefix is faster than one for `<`.
_START_TAG_PATTERN = re.compile(rb' id="(?<=<(VideoSegment|AudioSegment|MovingRegion) id=")([^"]+)"[^<>/]*>')
# The elements that may be empty, as the renderer writes them and as lxml does in the result of a merge.
_EMPTY_ELEMENT_FORMS = [
    (b"<%b></%b>" % (tag, tag), b"<%b/>" % tag) for tag in (b"FractionalPresence", b"AmountOfMotion")
]


class MergedDocument(NamedTuple):
    """A document with unknown content."""

    xml: bytes
    elided_ids: Container[str]  # segments that are exactly as they were read, and have no unknown content
    get_reduced_xml: Callable[[], bytes]  # returns `xml` without those segments


def merge_unknown_content(
    target_xml: bytes, originals: Sequence[Original], base_xmls: Sequence[bytes], source_name: str
) -> MergedDocument:
    """Do what `merge_originals` does, with the unchanged segments elided if that is possible."""
    if len(originals) == 1:
        elision = _SegmentElision(originals[0].xml, base_xmls[0], target_xml, set(originals[0].id_mapping.values()))
        with suppress(ElisionError):
            original = originals[0]._replace(xml=elision.source_xml)
            merged_xml = merge_originals(
                elision.target_xml, [original], [elision.base_xml], source_name, elision.placeholder_by_id
            )
            xml = target_xml if merged_xml == elision.target_xml else elision.restore_segments(merged_xml)
            return MergedDocument(xml, elision.placeholder_by_id, lambda: elision.remove_segments(merged_xml))
    xml = merge_originals(target_xml, originals, base_xmls, source_name, {})
    return MergedDocument(xml, (), lambda: xml)


class _SegmentElision:
    """The three documents of a merge, with placeholders. The segments with `retained_ids` are never elided.

    The search is textual, so the merge checks that each placeholder is in a segment, and not in a comment.
    """

    def __init__(self, source_xml: bytes, base_xml: bytes, target_xml: bytes, retained_ids: Container[str]) -> None:
        self._delimiter = uuid4().hex
        documents = source_xml, base_xml, target_xml
        source, base, target = all_ranges = [dict(_iter_content_ranges(xml)) for xml in documents]
        self._content_by_id: dict[str, bytes] = {}
        for segment_id, target_range in target.items():
            if segment_id in source and segment_id in base and segment_id not in retained_ids:
                content = lxml_content = target_xml[target_range]
                for long_form, short_form in _EMPTY_ELEMENT_FORMS:
                    lxml_content = lxml_content.replace(long_form, short_form)
                if base_xml[base[segment_id]] == content and source_xml[source[segment_id]] in (content, lxml_content):
                    self._content_by_id[segment_id] = lxml_content
        self.placeholder_by_id = {
            segment_id: f"{self._delimiter}{segment_id}{self._delimiter}" for segment_id in self._content_by_id
        }
        self.source_xml, self.base_xml, self.target_xml = map(self._elide_segments, documents, all_ranges, strict=True)

    def _elide_segments(self, xml: bytes, range_by_id: dict[str, slice]) -> bytes:
        parts: list[bytes] = []
        offset = 0
        for segment_id, content_range in sorted(range_by_id.items(), key=lambda item: item[1].start):
            if segment_id in self._content_by_id:
                parts += xml[offset : content_range.start], self.placeholder_by_id[segment_id].encode()
                offset = content_range.stop
        return b"".join([*parts, xml[offset:]])

    def restore_segments(self, merged_xml: bytes) -> bytes:
        parts = merged_xml.split(self._delimiter.encode())
        parts[1::2] = [self._content_by_id[segment_id.decode()] for segment_id in parts[1::2]]
        return b"".join(parts)

    def remove_segments(self, merged_xml: bytes) -> bytes:
        """Return `merged_xml` without the elements that have placeholders."""
        return re.sub(rb"<[^<>]++>%b[^<]*</[^<>]+>" % self._delimiter.encode(), b"", merged_xml)


def _iter_content_ranges(xml: bytes) -> Iterator[tuple[str, slice]]:
    """Yield the id and the byte range of the content of each segment that has no nested segments."""
    matches = list(_START_TAG_PATTERN.finditer(xml))
    for match, next_offset in zip(matches, [*(later.start() for later in matches[1:]), len(xml)], strict=False):
        if (end_offset := xml.find(b"</%b>" % match[1], match.end(), next_offset)) > 0:
            yield match[2].decode(errors="replace"), slice(match.end(), end_offset)
