"""Read a description without its shots' descriptors, keyframes and micro-segments, which are most of its XML."""

from mp7gen.model import Description
from mp7gen.mpeg7 import profile
from mp7gen.mpeg7.document import Element, parse_xml
from mp7gen.mpeg7.read.content_elements import find_other_videos
from mp7gen.mpeg7.read.description_reader import read, read_parsed_document

_SEGMENT_TAG, _UNIT_TAG, _TIME_TAG, _DESCRIPTOR_TAG, _DECOMPOSITION_TAG = (
    f"{{{profile.NAMESPACE}}}{name}"
    for name in ("VideoSegment", "StructuralUnit", "MediaTime", "VisualDescriptor", "TemporalDecomposition")
)
_SHOT_TERM = profile.STRUCTURAL_TERM_PREFIX + "shot"
_DETAIL_CRITERIA = frozenset(name for name, (parents, _) in profile.DECOMPOSITIONS.items() if parents == {"shot"})


def read_outline(xml: bytes, name: str) -> Description:
    """Do the same as `read`, except that shots in mp7gen's profile have no details. The result must not be written."""
    root = parse_xml(xml, source_name=name, element_hook=(_SEGMENT_TAG, _remove_shot_details))
    return read(xml, name=name) if find_other_videos(root) else read_parsed_document(root, name)


def _remove_shot_details(segment: Element) -> None:
    unit = next(segment.iterchildren(_UNIT_TAG), None)
    # A shot without a time gets one from its children.
    if unit is not None and unit.get("href") == _SHOT_TERM and next(segment.iterchildren(_TIME_TAG), None) is not None:
        for child in list(segment.iterchildren(_DESCRIPTOR_TAG, _DECOMPOSITION_TAG)):
            if child.tag == _DESCRIPTOR_TAG or child.get("criteria") in _DETAIL_CRITERIA:
                child.clear()  # Otherwise, `remove` visits every descendant to give it a namespace declaration.
                segment.remove(child)
