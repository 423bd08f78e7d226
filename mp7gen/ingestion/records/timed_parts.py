"""Convert the timed parts of a record to a track of notes.

A record rarely says whether a time is a source timecode or counts from the start of the file. Each origin is tried,
and the one that puts the most parts inside the video is used for all of them.
"""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import partial

from mp7gen.editing.merge.track_merge import update_tracks
from mp7gen.editing.segment_mapping import IdAllocator
from mp7gen.errors import OptionError
from mp7gen.ingestion.catalogue_rows import TimedPart
from mp7gen.ingestion.records.stored_values import compute_text_key
from mp7gen.model import Cue, Description, Span, Track, TrackKind, TrackSetting
from mp7gen.model.baseline import compute_cue_digest
from mp7gen.model.segments import get_title_and_annotations, iter_segments
from mp7gen.mpeg7.time_notation import parse_duration
from mp7gen.timecode import Timecode, format_clock_time, parse_time
from mp7gen.version import TOOL_NAME

# An export has its own track, so that loading it does not replace the parts of the archive's record.
RECORD_TRACK_SOURCES = _RECORD_SOURCE, _EXPORT_SOURCE = "catalogue record", "exported record"

_TIMECODE_PATTERN = re.compile(r"(\d\d?)[:;](\d\d)[:;](\d\d)([:;])(\d{1,3})", re.ASCII)
_CLOCK_PATTERN = re.compile(r"(\d\d?):(\d\d):(\d\d)(\.\d{1,9})?Z?", re.ASCII)
_DEFAULT_FRAME_RATE = Fraction(25)  # For the timecodes of an audio recording.

type _TimeConverter = Callable[[str | Fraction], Fraction]


def merge_timed_parts(
    description: Description, parts: Sequence[TimedPart], start_timecode: str | None
) -> tuple[Description, list[str]]:
    """Return `description` with `parts` as notes, and a message for each part that has no valid time.

    `start_timecode` is the timecode that the record gives for the start of the file.
    """
    is_exported = any(part.is_exported for part in parts)
    if is_exported:  # Its shots and scenes repeat the text that people gave them.
        segment_texts = (text for segment in iter_segments(description) for text in get_title_and_annotations(segment))
        metadata = description.metadata
        stored_keys = set(map(compute_text_key, [*segment_texts, metadata.title or "", *metadata.annotations]))
        stored_keys.update(
            compute_text_key(scene.derived_title.text) for scene in description.scenes if scene.derived_title
        )
        stored_keys.update(
            compute_text_key(cue.text)
            for track in description.tracks
            if track.source != _EXPORT_SOURCE
            for cue in track.cues
        )
        parts = [
            replace(part, texts=texts)
            for part in parts
            if (texts := tuple(text for text in part.texts if compute_text_key(text) not in stored_keys))
        ]
    spans, messages = _convert_spans(description, parts, start_timecode)
    source = _EXPORT_SOURCE if is_exported else _RECORD_SOURCE
    timed_texts = sorted(
        dict.fromkeys((span, "\n".join(part.texts)) for part, span in zip(parts, spans, strict=True) if span)
    )
    if not timed_texts:
        return description, messages
    old_track = next((track for track in description.tracks if track.source == source), None)
    id_allocator = IdAllocator(description)
    track_id = old_track.id if old_track else id_allocator.allocate_id(TrackKind.NOTES)
    cues = tuple(Cue(id_allocator.allocate_id(f"{track_id}.cue"), span, text) for span, text in timed_texts)
    digests = tuple(map(compute_cue_digest, cues))
    if old_track and set(old_track.digests) == set(digests):
        return description, messages
    track = Track(
        track_id, TrackKind.NOTES, cues, tool=TOOL_NAME, settings=((TrackSetting.SOURCE, source),), digests=digests
    )
    return update_tracks(description, (track,)), messages


def _convert_spans(
    description: Description, parts: Sequence[TimedPart], start_timecode: str | None
) -> tuple[list[Span | None], list[str]]:
    """Return the span of each part, or None. A part without an end lasts until the next one starts."""
    video_end = description.span.end_exclusive
    has_timecodes = any(_TIMECODE_PATTERN.fullmatch(str(part.start).strip()) for part in parts)
    is_exported = all(part.is_exported for part in parts)
    converters = _list_converters(description, start_timecode, has_timecodes=has_timecodes, is_exported=is_exported)
    starts, convert = max(
        (([_convert_start(description, part, convert) for part in parts], convert) for convert in converters),
        key=lambda result: sum(start is not None for start in result[0]),
    )
    boundaries = sorted({video_end, *(start for start in starts if start is not None)})
    spans: list[Span | None] = []
    messages = []
    for part, start in zip(parts, starts, strict=True):
        end = None
        with suppress(ValueError):
            if start is not None and part.end not in (None, ""):
                end = convert(part.end)
            elif start is not None and part.duration is not None:
                end = start + _convert_offset(description, Fraction(0), part.duration)
            elif start is not None:
                end = boundaries[bisect_right(boundaries, start)]
        if start is not None and end is not None and end >= start:
            spans.append(Span(start, min(end, video_end)))
        else:
            spans.append(None)
            times = " to ".join(map(_format_time, filter(lambda time: time is not None, (part.start, part.end))))
            messages.append(
                f"the part {part.texts[0][:40]!r} is skipped: {times} is not a valid time range in the video, which "
                f"lasts {format_clock_time(description.span.duration)} from the timecode "
                f"{start_timecode or description.media.start_timecode or '00:00:00:00'}"
            )
    return spans, messages


def _format_time(time: str | Fraction | None) -> str:
    return format_clock_time(time) if isinstance(time, Fraction) else repr(time)


def _convert_start(description: Description, part: TimedPart, convert: _TimeConverter) -> Fraction | None:
    with suppress(ValueError):
        # An export rounds times to milliseconds.
        if (
            description.span.start - Fraction(1, 1000)
            <= (start := convert(part.start))
            < description.span.end_exclusive
        ):
            return max(start, description.span.start)
    return None


def _list_converters(
    description: Description, start_timecode: str | None, *, has_timecodes: bool, is_exported: bool
) -> list[_TimeConverter]:
    """Return a converter for each possible origin of the times, with the most probable first."""
    from_start = partial(_convert_offset, description, Fraction(0) if is_exported else description.span.start)
    from_timecodes = [
        partial(_convert_timecode, description, origin) for origin in _iter_origins(description, start_timecode)
    ]
    return [*from_timecodes, from_start] if has_timecodes else [from_start, *from_timecodes]


def _iter_origins(description: Description, start_timecode: str | None) -> Iterator[Timecode]:
    """Yield the timecode that the record states, which a viewing copy may lack, and then the file's own."""
    media, first_frame_time = description.media, description.span.start
    stated_timecode = (start_timecode or "").strip()
    if _CLOCK_PATTERN.fullmatch(stated_timecode):
        stated_timecode = f"{stated_timecode.partition('.')[0]:0>8}:00"
    # Many systems write a start of zero whatever the file's timecode is.
    if stated_timecode.strip("0:;") and stated_timecode != media.start_timecode:
        with suppress(OptionError):
            yield Timecode.from_string(stated_timecode, media.frame_rate or _DEFAULT_FRAME_RATE, first_frame_time)
    if media.start_timecode:
        yield Timecode.of(replace(media, frame_rate=media.frame_rate or _DEFAULT_FRAME_RATE), first_frame_time)


def _convert_timecode(description: Description, origin: Timecode, time: str | Fraction) -> Fraction:
    """Return the time of the source timecode `time`, which may have decimals instead of frames."""
    text, decimals = str(time).strip(), Fraction(0)
    if clock_match := _CLOCK_PATTERN.fullmatch(text):
        text, decimals = "{}:{}:{}:00".format(*clock_match.groups()), Fraction(f"0{clock_match[4] or ''}")
    if not _TIMECODE_PATTERN.fullmatch(text):
        return _convert_offset(description, description.span.start, time)
    text = text if text[1].isdigit() else f"0{text}"
    return origin.to_seconds(text, near=Fraction(0), max_seconds=description.span.end_exclusive) + decimals


def _convert_offset(description: Description, origin: Fraction, time: str | Fraction) -> Fraction:
    """Return `origin` plus `time`: seconds, a clock time, an ISO 8601 duration, or a timecode that counts from zero."""
    if isinstance(time, Fraction):
        return origin + time
    text = time.strip().removeprefix("npt:").removesuffix("Z")
    if _TIMECODE_PATTERN.fullmatch(text):
        zero = "00:00:00;00" if ";" in text else "00:00:00:00"
        rate = description.media.frame_rate or _DEFAULT_FRAME_RATE
        return origin + Timecode.from_string(zero, rate).to_seconds(text if text[1].isdigit() else f"0{text}")
    return origin + (parse_duration(text) if text.startswith("P") else parse_time(text, description))
