"""Compare elements and find their counterparts in another MPEG-7 document, for the merge in `preservation.py`."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from lxml import etree

from mp7gen.mpeg7 import profile
from mp7gen.mpeg7.document import Element, get_local_name
from mp7gen.mpeg7.read.descriptor_reader import get_descriptor_kind
from mp7gen.mpeg7.read.metadata_reader import read_metadata_value
from mp7gen.mpeg7.read.segment_reader import find_text_elements

ANNOTATION_TAGS = frozenset({"Title", "Abstract", "TextAnnotation"})


def collect_segment_texts(segment: Element) -> set[str]:
    """Return the title and annotation texts of `segment`, excluding those of nested segments."""
    return {get_stripped_text(text_element) for child in segment for text_element in find_text_elements(child)}


def get_stripped_text(element: Element) -> str:
    return (element.text or "").strip()


def are_elements_equal(first: Element, second: Element) -> bool:
    return (
        (first.tag, get_stripped_text(first), len(first)) == (second.tag, get_stripped_text(second), len(second))
        and sorted(first.items()) == sorted(second.items())
    ) and all(map(are_elements_equal, first, second, strict=True))


def _get_sibling_key(element: Element) -> tuple[object, ...]:
    """Return a key that identifies `element` among its siblings, to match it across documents."""
    tag = get_local_name(element.tag)
    if tag == "MediaInstance":
        kind = next((identifier.get("type") for identifier in element.iterchildren("{*}InstanceIdentifier")), None)
        return tag, kind if kind in ("archive", "reel", "language", "timecode") else "file"
    if tag == "Instrument":
        track_ids = (
            setting.get("value") for setting in element.iterchildren("{*}Setting") if setting.get("name") == "track"
        )
        tool_uris = (tool.get("href", "") for tool in element.iterchildren("{*}Tool"))
        return (
            tag,
            *(tool_uri for tool_uri in tool_uris if tool_uri.startswith(profile.INSTRUMENT_URI_PREFIX)),
            *track_ids,
        )
    if tag == "RelatedMaterial":
        return tag, *(inline_media.get("type") for inline_media in element.iter("{*}InlineMedia"))
    if value := read_metadata_value(element):
        return tag, *value
    if tag in ANNOTATION_TAGS:
        return tag, *map(get_stripped_text, find_text_elements(element))
    if tag in ("VisualDescriptor", "AudioDescriptor", "Header"):
        return tag, get_descriptor_kind(element)
    return (tag,)


def index_by_sibling_key(children: Iterable[Element]) -> dict[tuple[object, ...], Element]:
    """Map (sibling key, occurrence number) to each of `children`."""
    counts: defaultdict[tuple[object, ...], int] = defaultdict(int)
    child_by_key = {}
    for child in children:
        key = _get_sibling_key(child)
        counts[key] += 1
        child_by_key[*key, counts[key]] = child
    return child_by_key


def index_by_id(root: Element) -> dict[str, Element]:
    return {element_id: element for element in root.iter(etree.Element) if (element_id := element.get("id"))}


def iter_simple_annotations(segment: Element) -> Iterator[Element]:
    """Yield the title, abstract and annotation elements of `segment` that have at most one child."""
    for element in (*segment.iterfind("{*}CreationInformation/{*}Creation/*"), *segment):
        if get_local_name(element.tag) in ANNOTATION_TAGS and len(element) < 2:
            yield element


def has_same_markup(first: Element, second: Element) -> bool:
    """Return whether two elements are serialized identically, apart from the namespaces that are in scope."""
    if (first.tag, first.items(), first.nsmap.get("xsi")) != (second.tag, second.items(), second.nsmap.get("xsi")):
        return False
    first_xml, second_xml = (etree.tostring(element, with_tail=False) for element in (first, second))
    return first_xml.partition(b">")[2] == second_xml.partition(b">")[2]
