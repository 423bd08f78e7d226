"""Read a video's technical metadata from its `MediaInformation` element."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from urllib.parse import unquote

from mp7gen.model import AudioChannel, ChannelRole, Media, SoundStream
from mp7gen.mpeg7 import profile
from mp7gen.mpeg7.document import (
    Element,
    find_element,
    find_elements,
    get_local_name,
    get_text,
)
from mp7gen.mpeg7.read.hierarchy_builder import get_node_span
from mp7gen.mpeg7.read.segment_reader import SegmentNode
from mp7gen.mpeg7.time_notation import parse_duration, parse_time_point
from mp7gen.timecode import snap_to_ntsc_rate

_DECIMAL_PATTERN = re.compile(r"[0-9]{1,18}(\.[0-9]{0,30})?([eE][-+]?[0-9]{1,2})?")
_CHANNEL_PATTERN = re.compile(
    f"({'|'.join(ChannelRole)})(?: of=([0-9]+:[0-9]+))?(?: mix=([1-9][0-9]{{0,3}}) position=([A-Z0-9]+))?"
)
_INSTANCE_KINDS = "archive", "reel", "timecode", "stored-size"
_SCAN_CODECS = "dpx", "exr", "tiff"
_COMMON_ASPECT_RATIOS = tuple(Fraction(*ratio) for ratio in ((4, 3), (16, 9), (5, 4), (3, 2), (11, 9), (9, 16)))


def find_media_instances(content: Element | None) -> dict[str, Element]:
    """Return the first `MediaInstance` of each identifier type in `_INSTANCE_KINDS`, and of any other as "file"."""
    instance_by_kind: dict[str, Element] = {}
    for instance in find_elements(content, "MediaInformation/MediaProfile/MediaInstance"):
        identifier = find_element(instance, "InstanceIdentifier")
        kind = "" if identifier is None else identifier.get("type", "")
        instance_by_kind.setdefault(kind if kind in _INSTANCE_KINDS else "file", instance)
    return instance_by_kind


def read_media(content: Element | None, *, is_exact: bool) -> Media:
    """Read the technical metadata. Set `is_exact` for mp7gen's documents, whose rate and aspect are not rounded."""
    instances = find_media_instances(content)
    file_instance, reel_instance = instances.get("file"), instances.get("reel")
    media_format = find_element(content, "MediaInformation/MediaProfile/MediaFormat")
    frame_element = find_element(media_format, "VisualCoding/Frame")
    frame_attributes = {} if frame_element is None else dict(frame_element.items())
    identifier, content_term = find_element(file_instance, "InstanceIdentifier"), find_element(media_format, "Content")
    digest = get_text(identifier) if identifier is not None and identifier.get("type") == "sha256" else None
    timecode = get_text(find_element(reel_instance, "LocationDescription"))
    rate = _parse_ratio(frame_attributes.get("rate"))
    components = find_elements(content, "MediaInformation/MediaProfile/ComponentMediaProfile")
    medium_uri = _get_href(find_element(media_format, "Medium"))
    is_audio_only = content is not None and get_local_name(content.tag) == "Audio"
    stored_size = get_text(find_element(instances.get("stored-size"), "LocationDescription")) or ""
    stored_width, _, stored_height = stored_size.partition("x")
    codec = get_text(find_element(media_format, "VisualCoding/Format/Name"))
    # Formats 1 to 3 took the placeholder rate in a scan's headers as real.
    has_placeholder_rate = is_exact and rate == 1 and codec in _SCAN_CODECS and bool(medium_uri)
    return Media(
        uri=get_text(find_element(file_instance, "MediaLocator/MediaUri"))
        or get_text(find_element(content, "MediaLocator/MediaUri")),
        sha256=digest if digest and re.fullmatch("[0-9A-Fa-f]+", digest) else None,
        file_size=_parse_unsigned_integer(get_text(find_element(media_format, "FileSize"))),
        container=get_text(find_element(media_format, "FileFormat/Name")),
        codec=codec,
        width=_parse_unsigned_integer(frame_attributes.get("width")),
        height=_parse_unsigned_integer(frame_attributes.get("height")),
        stored_width=_parse_unsigned_integer(stored_width),
        stored_height=_parse_unsigned_integer(stored_height),
        aspect=_snap_aspect_ratio(_parse_ratio(frame_attributes.get("aspectRatio")), is_exact=is_exact),
        frame_rate=(is_exact and _read_time_unit_rate(content)) or (rate and snap_to_ntsc_rate(rate)),
        interlaced=frame_attributes.get("structure") == "interlaced",
        has_audio=is_audio_only
        or find_element(media_format, "AudioCoding") is not None
        or (content_term is not None and content_term.get("href") == profile.CONTENT_TERM_PREFIX + "2"),
        stream=_parse_unsigned_integer(get_text(find_element(file_instance, "MediaLocator/StreamID"))),
        start_timecode=timecode if timecode and re.fullmatch(profile.TIMECODE_PATTERN, timecode) else None,
        reel=get_text(find_element(reel_instance, "InstanceIdentifier")),
        sound=tuple(filter(None, map(_read_audio_stream, components))),
        timecode_jumps=tuple(sorted(_read_timecode_jumps(content))),
        rate_assumed=has_placeholder_rate
        or _get_href(find_element(media_format, "System")) == profile.ASSUMED_RATE_URI,
        files=_parse_unsigned_integer(medium_uri.partition(profile.FILE_COUNT_URI_PREFIX)[2]),
        is_audio_only=is_audio_only,
    )


def _get_href(term: Element | None) -> str:
    return "" if term is None else term.get("href", "")


def _read_timecode_jumps(content: Element | None) -> Iterator[tuple[Fraction, str]]:
    for instance in find_elements(content, "MediaInformation/MediaProfile/MediaInstance"):
        identifier = find_element(instance, "InstanceIdentifier")
        timecode_string = get_text(find_element(instance, "LocationDescription")) or ""
        if (
            identifier is not None
            and identifier.get("type") == "timecode"
            and re.fullmatch(profile.TIMECODE_PATTERN, timecode_string)
        ):
            with suppress(ValueError):
                yield parse_time_point(identifier.text or "")[1], timecode_string


def _read_audio_stream(component: Element) -> SoundStream | None:
    coding = find_element(component, "MediaFormat/AudioCoding")
    sample = find_element(component, "MediaFormat/AudioCoding/Sample")
    stream_index = _parse_unsigned_integer(get_text(find_element(component, "MediaInstance/MediaLocator/StreamID")))
    if sample is None or stream_index is None:
        return None
    instances_by_type = defaultdict(list)
    for instance in find_elements(component, "MediaInstance"):
        identifier = find_element(instance, "InstanceIdentifier")
        instances_by_type["" if identifier is None else identifier.get("type", "")].append(instance)
    sound_file = next(iter(instances_by_type["sound-file"]), None)
    file_uri = get_text(find_element(sound_file, "MediaLocator/MediaUri"))
    return SoundStream(
        stream=stream_index,
        codec=get_text(find_element(coding, "Format/Name")),
        channels=_parse_unsigned_integer(get_text(find_element(coding, "AudioChannels"))),
        sample_rate=_parse_unsigned_integer(sample.get("rate")),
        bits=_parse_unsigned_integer(sample.get("bitsPer")),
        language=get_text(find_element(component, "MediaInstance/InstanceIdentifier")),
        roles=_read_channels(instances_by_type["channel"]),
        file=file_uri and unquote(file_uri, errors="surrogateescape"),
        sha256=get_text(find_element(sound_file, "InstanceIdentifier")),
    )


def _read_channels(instances: list[Element]) -> tuple[AudioChannel, ...]:
    """Return a stream's channels, or none if any is malformed or missing, so that the file is surveyed instead."""
    channels = []
    for channel_number, instance in enumerate(instances, 1):
        text = " ".join((get_text(find_element(instance, "LocationDescription")) or "").split())
        channel_match = _CHANNEL_PATTERN.fullmatch(text)
        if not channel_match or get_text(find_element(instance, "InstanceIdentifier")) != str(channel_number):
            return ()
        role, copy_of, mix, position = channel_match.groups()
        channels.append(AudioChannel(ChannelRole(role), copy_of, _parse_unsigned_integer(mix), position))
    return tuple(channels)


def _parse_unsigned_integer(text: str | None) -> int | None:
    return int(text) if text and re.fullmatch(r"\s*[0-9]{1,18}\s*", text, re.ASCII) else None


def _parse_ratio(text: str | None) -> Fraction | None:
    """Convert a positive decimal to the closest fraction with a denominator up to 10**7, or return None."""
    if not text or not _DECIMAL_PATTERN.fullmatch(text.strip()):
        return None
    ratio = Fraction(text.strip()).limit_denominator(10**7)
    return ratio if 0 < ratio < 10**9 else None


def _read_time_unit_rate(content: Element | None) -> Fraction | None:
    """Return the frame rate that the `mediaTimeUnit` attribute implies, or None."""
    try:
        return None if content is None else 1 / parse_duration(content.get("mediaTimeUnit", "").replace("-", "?"))
    except ValueError, ZeroDivisionError:
        return None


def _snap_aspect_ratio(aspect: Fraction | None, *, is_exact: bool) -> Fraction | None:
    """Replace a rounded `aspect`, such as another tool's 1.333, with the common ratio 4/3, unless `is_exact` is set."""
    if aspect is None or is_exact:
        return aspect
    return next(
        (common_ratio for common_ratio in _COMMON_ASPECT_RATIOS if abs(aspect - common_ratio) < Fraction(1, 100)),
        aspect,
    )


def move_start_to_timecode(media: Media, video: SegmentNode) -> Media:
    """Shift `video` to start at zero, in place, and return `media` with the former start as its timecode.

    MediaInfo starts a video at its timecode, whereas players start at zero. For MPEG program and transport streams,
    MediaInfo's start is the stream's clock, so no timecode is set.
    """
    start, span = video.start, get_node_span(video)
    video.start, video.end = Fraction(0), span.duration
    if not start or not media.frame_rate or re.search(r"mpe?g(?!-?4)|bdav", media.container or "", re.IGNORECASE):
        return media
    minutes, seconds = divmod(int(start), 60)
    frames = min(round(start % 1 * media.frame_rate), max(round(media.frame_rate) - 1, 0), 999)
    return replace(media, start_timecode=f"{minutes // 60 % 24:02}:{minutes % 60:02}:{seconds:02}:{frames:02}")
