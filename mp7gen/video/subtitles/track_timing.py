"""Build the track that a subtitle parser returns, and move its cues onto the video's clock."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from fractions import Fraction

from mp7gen.model import Cue, Media, Span, Track, TrackKind, TrackSetting
from mp7gen.model.subtitle_timing import ORIGIN_SETTING
from mp7gen.timecode import Timecode, format_clock_time
from mp7gen.version import TOOL_NAME

_HOUR_SECONDS, _DAY_SECONDS = 3600, 24 * 3600


class SubtitleFormatError(ValueError):
    """A subtitle file cannot be parsed. The message gives the cause, and is stored in the description."""


def build_subtitle_track(cues: Iterable[Cue], language: str | None = None, problem: str | None = None) -> Track:
    """Return a track of `cues` in time order. In `problem`, `{source}` stands for the file or stream."""
    settings = ((TrackSetting.PROBLEM, problem),) if problem else ()
    sorted_cues = tuple(sorted(cues, key=lambda cue: cue.span.start))
    return Track("", TrackKind.SUBTITLES, sorted_cues, language, TOOL_NAME, settings)


def format_unreadable_times(cue_count: int) -> str | None:
    """Return the `problem` of a track that lacks `cue_count` cues, or None if it lacks none."""
    return f"{cue_count} subtitles of {{source}} have times that cannot be read" if cue_count > 0 else None


def shift_cues(cues: Iterable[Cue], origin: Fraction) -> list[Cue]:
    """Return `cues` with times relative to `origin`, without those that end before it."""
    return [
        replace(cue, span=Span(max(cue.span.start - origin, Fraction(0)), cue.span.end_exclusive - origin))
        for cue in cues
        if cue.span.end_exclusive > origin or cue.span.start >= origin
    ]


def _find_clock_origin(cues: Sequence[Cue], media: Media, span: Span) -> int:
    """Return the second in a file of clock times at which the video starts. `span` is the video's time range.

    It is 0 unless `cues` outlast the video, which they do if they are timed in source timecode.
    """
    starts, end = [cue.span.start for cue in cues], span.end_exclusive
    if not starts or max(starts) < end:
        return 0
    first_start, last_start = min(starts), max(starts)
    hours, minutes, seconds = map(int, (media.start_timecode or "00:00:00")[:8].split(":"))
    timecode_start = _HOUR_SECONDS * hours + 60 * minutes + seconds
    # A copy may have lost its timecode. By convention, a programme starts on the hour.
    origins = timecode_start, first_start // _HOUR_SECONDS * _HOUR_SECONDS
    if first_start >= end and any(0 <= start - timecode_start < end for start in starts):  # also for an excerpt
        return timecode_start
    return next((origin for origin in origins if 0 < origin <= first_start and last_start - origin < end), 0)


def build_clock_timed_track(
    cues: Sequence[Cue], language: str | None, problem: str | None, media: Media, span: Span
) -> Track:
    """Return the track of a file of clock times, on the video's clock. A shift is recorded in its settings."""
    origin = _find_clock_origin(cues, media, span)
    track = build_subtitle_track(shift_cues(cues, Fraction(origin)), language, problem)
    origin_setting = ORIGIN_SETTING, format_clock_time(Fraction(origin)).partition(".")[0]
    return replace(track, settings=(*track.settings, origin_setting)) if origin else track


def align_timecoded_cues(
    cues: Sequence[Cue], timecode: Timecode, programme_start: Fraction | None, media: Media, span: Span
) -> list[Cue]:
    """Move `cues`, whose times count from 00:00:00:00 of `timecode`, onto the video's clock.

    The first frame is at the video's start timecode, or else at the file's `programme_start`, or else on the hour:
    whichever is the first to put a cue inside the video. Raise `SubtitleFormatError` if none does.
    """
    if not cues:
        return []
    starts = sorted(cue.span.start for cue in cues)
    # "Subtitle zero" identifies the programme at 00:00:00:00, whatever the timecodes of the others.
    starts = starts[1:] if len(starts) > 1 and starts[0] < 1 and starts[1] > _HOUR_SECONDS - 120 else starts
    first_hour = Timecode.from_string(f"01:00:00{';' if timecode.drop_frame else ':'}00", timecode.rate)
    hour_duration = first_hour.first_frame_number / timecode.rate
    origins = [programme_start] if programme_start else []
    if media.start_timecode and media.frame_rate:
        video_timecode = Timecode.of(media)
        video_start = video_timecode.first_frame_number / video_timecode.rate
        if video_start > _DAY_SECONDS - _HOUR_SECONDS > starts[0]:  # the leader is before midnight
            origins.insert(0, video_start - video_timecode.frames_per_day / video_timecode.rate)
        elif video_start and not starts[0] < _HOUR_SECONDS / 2 < video_start:  # unless the file counts from zero
            origins.insert(0, video_start)
    origins += [starts[0] // hour_duration * hour_duration]
    for origin in origins:
        if any(0 <= start - origin < span.duration for start in starts):
            return shift_cues(cues, origin - span.start)
    raise SubtitleFormatError("none of its timecodes is within the video")
