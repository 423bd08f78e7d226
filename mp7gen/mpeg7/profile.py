"""Constants of mp7gen's MPEG-7 profile: namespaces, terms and allowed nesting. See docs/xml-profile.md."""

import re

from mp7gen.model import AudioClass, Motion, StretchKind, TransitionKind

FORMAT_VERSION = 4
TOOL_NAME_PREFIX = "mp7gen"

NAMESPACE = "urn:mpeg:mpeg7:schema:2004"
NAMESPACE_2001 = "urn:mpeg:mpeg7:schema:2001"
NAMESPACES = (NAMESPACE, NAMESPACE_2001, "http://www.mpeg7.org/2001/MPEG-7_Schema")
XSI_NAMESPACE = "http://www.w3.org/2001/XMLSchema-instance"
XSI_TYPE = f"{{{XSI_NAMESPACE}}}type"

STRUCTURAL_TERM_PREFIX = "urn:x-mp7gen:cs:StructuralUnitCS:2027:"
CONTENT_TERM_PREFIX = "urn:mpeg:mpeg7:cs:ContentCS:2001:"
INSTRUMENT_URI_PREFIX = "urn:x-mp7gen:maker:"  # followed by "person", "baseline" or a track kind
ASSUMED_RATE_URI = "urn:x-mp7gen:rate:assumed"
FILE_COUNT_URI_PREFIX = "urn:x-mp7gen:files:"  # followed by the file count
CUSTOM_FIELD_URI = "urn:x-mp7gen:field"  # labels a `Semantic` element that holds a catalogue field
VIDEO_ID = "video"  # also of an audio recording
FINGERPRINT_MEDIA_TYPE = "application/x-mp7gen-fingerprint"
AUDIO_FINGERPRINT_MEDIA_TYPE = "application/x-mp7gen-audio-fingerprint"
EMBEDDINGS_MEDIA_TYPE = "application/x-mp7gen-picture-vectors"
HISTOGRAMS_MEDIA_TYPE = "application/x-mp7gen-histograms"
LANGUAGE_TAG_PATTERN = re.compile("[A-Za-z]{1,8}(-[A-Za-z0-9]{1,8})*")  # XML Schema's `language` type
TIMECODE_PATTERN = "[0-9]{2}:[0-9]{2}:[0-9]{2}[:;][0-9]{1,5}"

TRANSITION_TERMS = frozenset(kind.value for kind in TransitionKind)
STRETCH_TERMS = frozenset(kind.value for kind in StretchKind)
AUDIO_CLASS_TERMS = frozenset(audio_class.value for audio_class in AudioClass)

# Maps a decomposition's `criteria` to (the terms allowed for its parent segment, the terms allowed for its children).
DECOMPOSITIONS = {
    "table of contents": (frozenset({"video", "audio"}), frozenset({"scene"})),
    "shots": (frozenset({"scene", "group"}), frozenset({"group", "shot"})),
    "camera motion": (frozenset({"shot"}), frozenset({"microsegment"})),
    "keyframes": (frozenset({"shot"}), frozenset({"keyframe"})),
    "transitions": (frozenset({"video"}), TRANSITION_TERMS),
    "stretches": (frozenset({"video", "audio"}), STRETCH_TERMS),
    "audio": (frozenset(), AUDIO_CLASS_TERMS),  # a track, so it is in an `Audio` element of its own
}
# Decompositions whose segments must cover their parent without gaps or overlaps.
CONTIGUOUS_CRITERIA = frozenset({"table of contents", "shots", "camera motion"})

ELEMENT_NAME_BY_MOTION = {motion: motion.value.title().replace("-", "") for motion in Motion}


def is_mp7gen_tool(tool: str | None) -> bool:
    return tool is not None and tool.startswith(TOOL_NAME_PREFIX)
