"""Find the MPEG-7 documents inside a wrapper, and the elements in each that describe a video or an audio recording."""

from collections.abc import Callable

from mp7gen.errors import DescriptionError
from mp7gen.mpeg7 import profile
from mp7gen.mpeg7.document import Element, find_element, get_local_name, get_text, is_mp7gen_document
from mp7gen.mpeg7.read.descriptor_reader import get_descriptor_kind
from mp7gen.mpeg7.read.media_reader import read_media

_CONTENT_TAGS = ("Video", "AudioVisual", "AnalyticEditedVideo", "EditedVideo", "Image", "Audio")
_VIDEO_SEGMENT_TAGS = ("VideoSegment", "AudioVisualSegment")
_ROOT_TAGS = ("Mpeg7", "Mpeg7Main")
_NAMESPACE_PREFIXES = tuple(f"{{{namespace}}}" for namespace in profile.NAMESPACES)
# Elsewhere, as in a view or a variation, a `Video` element only refers to a video.
_CONTENT_PARENT_TAGS = ("MultimediaContent", "Content", "AudioVisualContent", "DescriptionUnit", *_ROOT_TAGS)


class NotMpeg7Error(DescriptionError):
    """A file is XML but not MPEG-7, such as a camera's sidecar."""


def find_outermost_elements(root: Element, is_match: Callable[[Element], bool]) -> list[Element]:
    """Return the elements that satisfy `is_match` and have no ancestor that does, in document order."""
    matches, stack = [], [root]
    while stack:
        element = stack.pop()
        if is_match(element):
            matches.append(element)
        else:
            stack += reversed(element)
    return matches


def find_mpeg7_roots(root: Element) -> list[Element]:
    """Return the MPEG-7 documents in `root`. If some describe content, omit others, such as classification schemes."""
    roots = find_outermost_elements(
        root,
        lambda element: get_local_name(element.tag) in _ROOT_TAGS or str(element.tag).startswith(_NAMESPACE_PREFIXES),
    )
    return roots if len(roots) < 2 else [*filter(_find_content_candidates, roots)] or roots[:1]


def find_mpeg7_root(root: Element, source_name: str) -> Element:
    """Return the outermost MPEG-7 element: `root` itself, or an element inside a wrapper such as METS."""
    for element in find_mpeg7_roots(root):
        return element
    if get_local_name(root.tag) in _VIDEO_SEGMENT_TAGS or next(root.iter("{*}MediaTime"), None) is not None:
        return root
    raise NotMpeg7Error(f"{source_name}: not MPEG-7: its root element is <{get_local_name(root.tag)}>")


def _find_content_candidates(root: Element) -> list[Element]:
    def is_content(element: Element) -> bool:
        tag = get_local_name(element.tag)
        is_segment_unit = tag == "DescriptionUnit" and get_descriptor_kind(element) in _VIDEO_SEGMENT_TAGS
        return tag in _CONTENT_TAGS or tag in _VIDEO_SEGMENT_TAGS or is_segment_unit

    return find_outermost_elements(root, is_content)


def find_main_content(root: Element) -> Element | None:
    """Return the element that describes the main video, or None.

    Of several candidates, prefer video to still images and audio, and choose the one with the most segments.
    """
    candidates = _find_content_candidates(root)
    if len(candidates) < 2 or (candidates[0].get("id") == profile.VIDEO_ID and is_mp7gen_document(root)):
        return candidates[0] if candidates else None

    def rank_candidate(element: Element) -> tuple[bool, int, bool, bool]:
        tag, segment_count = get_local_name(element.tag), sum(1 for _ in element.iterfind("*//{*}MediaTime"))
        is_video = tag not in ("Image", "Audio")
        return is_video and segment_count > 0, segment_count, is_video, find_element(element, "MediaTime") is not None

    return max(candidates, key=rank_candidate)


def group_contents_by_video(root: Element) -> list[list[Element]]:
    """Return a list for each video or audio recording in the MPEG-7 document `root`: its element, then its audio.

    An `Audio` element belongs to the only video, or to the video that has its URI. One without a URI is a track of the
    content before it. One that shares a `Description` with several videos, as in Opencast, is in no list, because it
    belongs to all of them.
    """
    contents = [
        element
        for element in _find_content_candidates(root)
        if get_local_name(element.tag) != "Image" and _is_described_content(element)
    ]
    groups = [[element] for element in contents if get_local_name(element.tag) != "Audio"]
    audio_elements = [element for element in contents if get_local_name(element.tag) == "Audio"]
    if len(groups) == 1 or len(contents) < 2:
        return [[*groups[0], *audio_elements]] if groups else [[element] for element in audio_elements]
    group_by_uri = {uri: group for group in groups if (uri := get_media_uri(group[0]))}
    groups_by_description: dict[Element | None, list[list[Element]]] = {}
    for group in groups:
        groups_by_description.setdefault(_find_description(group[0]), []).append(group)
    group_by_content, is_mp7gen = {group[0]: group for group in groups}, is_mp7gen_document(root)
    previous_group: list[Element] = []
    for audio in contents:
        if audio in group_by_content:
            previous_group = group_by_content[audio]
            continue
        sibling_groups = groups_by_description.get(_find_description(audio), [])
        if (uri := get_media_uri(audio)) in group_by_uri:
            group_by_uri[uri].append(audio)
        elif not uri and previous_group and (is_mp7gen or get_media_uri(previous_group[0])):
            previous_group.append(audio)
        elif len(sibling_groups) == 1:
            sibling_groups[0].append(audio)
        elif not sibling_groups:
            groups.append(previous_group := [audio])
    return groups


def _is_described_content(element: Element) -> bool:
    parent = element.getparent()
    if parent is None:
        return True
    is_segment = get_local_name(element.tag) not in _CONTENT_TAGS
    return not is_segment and get_local_name(parent.tag) in _CONTENT_PARENT_TAGS


def _find_description(element: Element) -> Element | None:
    return next(element.iterancestors("{*}Description"), None)


def get_media_uri(content: Element) -> str | None:
    return read_media(content, is_exact=False).uri


def get_content_label(content: Element) -> str | None:
    """Return the most specific name of the video that `content` describes: its URI, its identifier or its XML id."""
    identifier = get_text(find_element(content, "MediaInformation/MediaIdentification/EntityIdentifier"))
    return get_media_uri(content) or identifier or content.get("id")


def find_other_videos(root: Element) -> list[list[Element]]:
    """Return the groups of `group_contents_by_video` that `read` does not read from the document or wrapper `root`."""
    mpeg7_roots = find_mpeg7_roots(root) or [root]
    groups = [group for mpeg7_root in mpeg7_roots for group in group_contents_by_video(mpeg7_root)]
    if len(groups) < 2:
        return []
    main_content = find_main_content(mpeg7_roots[0])
    return [group for group in groups if main_content not in group]


def remove_other_videos(root: Element) -> None:
    """Remove `find_other_videos` from `root`, so that a query cannot attribute their segments to the main video."""
    for group in find_other_videos(root):
        for element in group:
            if (parent := element.getparent()) is not None:
                parent.remove(element)
