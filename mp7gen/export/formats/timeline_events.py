"""Position clips from one or more videos on an editing timeline, in frames."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

from mp7gen.editing.importers.row_revision import RowRevision
from mp7gen.export.export_items import DEFAULT_FRAME_RATE, sanitize_line
from mp7gen.model import Media, Span
from mp7gen.timecode import Timecode, choose_edl_rate

_RECORD_START_TIMECODE = "01:00:00:00"


class Marker(NamedTuple):
    """A named point or range within a clip, in source seconds."""

    name: str
    span: Span
    note: str = ""


@dataclass(frozen=True, slots=True)
class Clip:
    """The range `span` of a source video that covers `video_span`, both in seconds."""

    name: str
    span: Span
    media: Media
    video_span: Span
    location: str | os.PathLike[str] | None = None  # the video's path or URL; by default `media.uri`
    note: str = ""
    markers: tuple[Marker, ...] = ()
    revision: RowRevision | None = None  # for `edit apply`; only in the timeline of a whole description

    @property
    def url(self) -> str | None:
        if self.location is None:
            return self.media.uri and sanitize_line(self.media.uri)
        if isinstance(self.location, str) and re.match(r"[A-Za-z][A-Za-z0-9+.-]+://|urn:|file:", self.location):
            return sanitize_line(self.location)
        return Path(self.location).absolute().as_uri()

    def get_source_timecode(self, fallback_rate: Fraction | None) -> Timecode:
        """Return the video's timecode, using `fallback_rate` or 25 fps if its frame rate is unknown."""
        media = self.media
        if not media.frame_rate:
            media = replace(media, frame_rate=fallback_rate or DEFAULT_FRAME_RATE)
        return Timecode.of(media, self.video_span.start)


class TimelineEvent(NamedTuple):
    """A clip with its frame positions in the source video and on the timeline (the record side)."""

    clip: Clip
    source_timecode: Timecode
    source_start_frame: int
    frame_count: int
    record_start_frame: int


def build_timeline_events(
    clips: Iterable[Clip], rate: Fraction | None, *, for_edl: bool, at_source_timecode: bool
) -> tuple[list[TimelineEvent], Timecode]:
    """Return the events for `clips` and the record timecode, whose rate is `rate` or else that of the first clip.

    Events are consecutive from 01:00:00:00, or each at its source timecode if `at_source_timecode` is true. If
    `for_edl` is true, the rate is converted to one that an EDL supports.
    """
    clips = list(clips)
    first_clip_timecode = clips[0].get_source_timecode(rate) if clips else Timecode(DEFAULT_FRAME_RATE)
    rate = choose_edl_rate(rate or first_clip_timecode.rate) if for_edl else rate or first_clip_timecode.rate
    record_timecode = first_clip_timecode.convert_rate(
        rate, drop_frame=first_clip_timecode.drop_frame and rate.denominator == 1001
    )
    if not at_source_timecode:
        record_timecode = make_one_hour_timecode(record_timecode)
    events, next_record_frame = [], record_timecode.first_frame_number
    for clip in clips:
        source_timecode = clip.get_source_timecode(record_timecode.rate)
        if for_edl or at_source_timecode:  # An EDL has a single frame rate and drop-frame mode.
            source_timecode = source_timecode.convert_rate(record_timecode.rate, drop_frame=record_timecode.drop_frame)
        start_frame = source_timecode.to_frame_number(clip.span.start)
        frame_count = source_timecode.to_frame_number(clip.span.end_exclusive) - start_frame
        if frame_count < 1 and at_source_timecode and clip.span.duration and len(clips) > 1:
            continue  # Extending a clip shorter than one frame would move later clips off their timecodes.
        record_frame = max(next_record_frame, start_frame) if at_source_timecode else next_record_frame
        events.append(TimelineEvent(clip, source_timecode, start_frame, max(frame_count, 1), record_frame))
        next_record_frame = record_frame + max(frame_count, 1)
    return events, record_timecode


def make_one_hour_timecode(timecode: Timecode) -> Timecode:
    """Return a timecode that starts at 01:00:00:00, with the rate and drop-frame mode of `timecode`."""
    return Timecode.from_string(_RECORD_START_TIMECODE, timecode.rate).convert_rate(
        timecode.rate, drop_frame=timecode.drop_frame
    )
