"""Read an MPEG-7 document into a `Description`.

mp7gen's documents are read exactly. From other tools' documents, whatever the model can represent is read.
"""

import warnings
from collections.abc import Sequence
from dataclasses import replace

from mp7gen.errors import DescriptionError, UnreadVideosWarning
from mp7gen.filesystem.paths import format_path
from mp7gen.model import Baseline, Cluster, Description, Media, Metadata, Original
from mp7gen.mpeg7 import baseline_settings, profile
from mp7gen.mpeg7.audio_waveform import read_waveform
from mp7gen.mpeg7.document import (
    Element,
    XmlSource,
    check_format_version,
    find_element,
    find_elements,
    format_source_name,
    get_line_number,
    get_local_name,
    get_text,
    get_tool_name,
    is_mp7gen_document,
    parse_xml,
    read_xml_bytes,
)
from mp7gen.mpeg7.read.content_elements import find_main_content, find_mpeg7_root, find_other_videos, get_content_label
from mp7gen.mpeg7.read.descriptor_reader import get_descriptor_kind
from mp7gen.mpeg7.read.hierarchy_builder import HierarchyBuilder, get_node_span
from mp7gen.mpeg7.read.media_reader import find_media_instances, move_start_to_timecode, read_media
from mp7gen.mpeg7.read.metadata_reader import add_catalogue_metadata
from mp7gen.mpeg7.read.segment_normalization import is_normalized, normalize_segments
from mp7gen.mpeg7.read.segment_reader import SegmentNode, add_descriptor, decode_inline_media, read_segment
from mp7gen.mpeg7.read.time_reader import MediaTimeReader
from mp7gen.mpeg7.read.track_reader import (
    extract_audio_lists,
    get_instrument_kind,
    read_instrument_settings,
    read_region_and_audio_lists,
    read_tracks,
)

_MAX_NAMED_VIDEOS = 5


def read(source: XmlSource, *, name: str | None = None) -> Description:
    """Read a description from a file or from bytes. The document may be invalid, or written by another tool.

    `name` identifies the source in error messages. If it describes several videos, one is read, and an
    `UnreadVideosWarning` names the others.
    """
    name = name or format_source_name(source)
    description = read_main_video(source, name)
    if other_videos := description.originals[0].other_videos:
        read_video = format_path(description.media.uri or "the one with the most segments")
        warnings.warn(
            f"{name}: only {read_video} is read, and {format_other_videos(other_videos)}; "
            "`mp7gen ingest` makes a description of each",
            UnreadVideosWarning,
            stacklevel=2,
        )
    return description


def format_other_videos(labels: Sequence[str]) -> str:
    names = [*map(format_path, labels[:_MAX_NAMED_VIDEOS])] + ["..."] * (len(labels) > _MAX_NAMED_VIDEOS)
    return f"the document describes {len(labels)} more: {', '.join(names)}"


def read_main_video(source: XmlSource, name: str) -> Description:
    """Do the same as `read`, without the warning."""
    xml = source if isinstance(source, bytes) else read_xml_bytes(source)
    root = parse_xml(xml, source_name=name)
    other_videos = tuple(get_content_label(group[0]) or "a video without a name" for group in find_other_videos(root))
    description = read_parsed_document(root, name)
    return replace(description, originals=(Original(xml, description, {}, other_videos),))


def read_parsed_document(root: Element, source_name: str) -> Description:
    """Read a description from a parsed document, and set each segment element's `id` to its id in the result."""
    root = find_mpeg7_root(root, source_name)
    is_mp7gen = is_mp7gen_document(root)
    if is_mp7gen:
        check_format_version(root, source_name)
    content = find_main_content(root)
    media = read_media(content, is_exact=is_mp7gen)
    time_reader = MediaTimeReader(source_name, media.frame_rate)
    video = _read_standalone_descriptors(root, time_reader) if content is None else read_segment(content, time_reader)
    video.term = "video"
    has_content = any(video.decompositions) or video.descriptors or video.motions or video.list_texts()
    if video.start is None and media in (Media(), Media(has_audio=True, is_audio_only=True)) and not has_content:
        raise DescriptionError(
            f"{source_name}: nothing of use in it: no video, segment, annotation or known descriptor"
        )
    tool = get_tool_name(root)
    if tool and tool.startswith("MediaInfo") and not is_mp7gen:
        media = move_start_to_timecode(media, video)
    cue_lists: list[list[SegmentNode]]
    if video.is_audio and is_mp7gen:
        cue_lists = []
    elif video.is_audio:  # an audio-only document has no other segments, so its cues are also used as shots
        audio_nodes = [node for node in video.iter_nodes() if node.term not in ("video", "scene")]  # not its chapters
        cue_lists = [[replace(node, id=None, element=None, criteria=f"{node.criteria} speech") for node in audio_nodes]]
    else:
        cue_lists = extract_audio_lists(video)
    cue_lists += read_region_and_audio_lists(root, content, time_reader)
    if not (is_mp7gen and video.end is not None and is_normalized(video)):
        cue_lists += normalize_segments(video)
    hierarchy = HierarchyBuilder(video)
    index = [
        _read_cluster(cluster, hierarchy)
        for collection in find_elements(root, "Description/MultimediaContent/Collection")
        if collection.get("name") == "index"
        for cluster in find_elements(collection, "SegmentCollection")
    ]
    fingerprint = _read_related_material(content, profile.FINGERPRINT_MEDIA_TYPE, source_name, "the fingerprint")
    embeddings = _read_related_material(content, profile.EMBEDDINGS_MEDIA_TYPE, source_name, "the embedding data")
    return Description(
        media=media,
        span=get_node_span(video),
        scenes=tuple(hierarchy.scenes),
        transitions=tuple(hierarchy.transitions),
        stretches=tuple(hierarchy.stretches),
        index=tuple(index),
        metadata=add_catalogue_metadata(_read_basic_metadata(content, video), content),
        fingerprint=fingerprint,
        settings=read_instrument_settings(find_element(root, "DescriptionMetadata/Instrument")),
        tool=tool,
        tracks=read_tracks(root, cue_lists, hierarchy, tool, embeddings),
        baseline=_read_baseline(root),
        waveform=read_waveform(content) if is_mp7gen else None,  # another tool's is preserved, at its own precision
        audio_fingerprint=_read_related_material(
            content, profile.AUDIO_FINGERPRINT_MEDIA_TYPE, source_name, "the audio fingerprint"
        ),
    )


def _read_baseline(root: Element) -> Baseline | None:
    instruments = (
        instrument
        for instrument in find_elements(root, "DescriptionMetadata/Instrument")
        if get_instrument_kind(instrument) == "baseline"
    )
    return baseline_settings.deserialize_baseline(dict(read_instrument_settings(next(instruments, None))))


def _read_standalone_descriptors(root: Element, time_reader: MediaTimeReader) -> SegmentNode:
    """Collect the descriptors of a document that has no segments into one node, as those of a single image."""
    image_node = SegmentNode()
    for element in root.iter():
        add_descriptor(image_node, get_descriptor_kind(element), element, time_reader)
    return image_node


def _read_basic_metadata(content: Element | None, video: SegmentNode) -> Metadata:
    creation = find_element(content, "CreationInformation/Creation")
    archive_instance = find_media_instances(content).get("archive")
    rights = [*filter(None, map(get_text, find_elements(creation, "CopyrightString")))]
    return Metadata(
        identifier=get_text(find_element(content, "MediaInformation/MediaIdentification/EntityIdentifier")),
        title=next(iter(video.titles), None),
        summary=next(iter(video.abstracts), None),
        rights="\n".join(rights) or None,
        uri=get_text(find_element(archive_instance, "InstanceIdentifier"))
        or get_text(find_element(archive_instance, "MediaLocator/MediaUri")),
        annotations=(*video.titles[1:], *video.abstracts[1:], *video.annotations),
    )


def _read_related_material(
    content: Element | None, media_type: str, source_name: str, content_label: str
) -> bytes | None:
    """Return the concatenated inline data of all `RelatedMaterial` elements of `media_type`, or None."""
    chunks = []
    for locator in find_elements(content, "CreationInformation/RelatedMaterial/MediaLocator"):
        if any(inline.get("type") == media_type for inline in locator):
            chunk = decode_inline_media(locator, media_type)
            if chunk is None:
                raise DescriptionError(
                    f"{source_name}:{get_line_number(locator)}: {content_label} is corrupt: not valid Base64"
                )
            chunks.append(chunk)
    return b"".join(chunks) if chunks else None


def _read_cluster(element: Element, hierarchy: HierarchyBuilder) -> Cluster:
    cluster_id = hierarchy.allocate_id(element.get("id"), "cluster")
    shot_ids, clusters = [], []
    for child in element:
        if get_local_name(child.tag) == "SegmentCollection":
            clusters.append(_read_cluster(child, hierarchy))
        elif (shot_id := child.get("idref", "")) in hierarchy.shot_ids:
            shot_ids.append(shot_id)
    return Cluster(cluster_id, tuple(shot_ids), tuple(clusters))
