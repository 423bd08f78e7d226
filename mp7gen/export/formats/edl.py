"""Render a timeline as a CMX 3600 edit decision list (EDL)."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from fractions import Fraction
from itertools import count, pairwise

from mp7gen.editing.importers.row_revision import EDL_COMMENT_PREFIX, encode_row_revision
from mp7gen.errors import OptionError
from mp7gen.export.export_format import ExportFormat, ExportRequest
from mp7gen.export.export_items import get_media_file_name, sanitize_line
from mp7gen.export.formats.description_timeline import build_timeline_clips, get_timeline_name
from mp7gen.export.formats.timeline_events import Clip, TimelineEvent, build_timeline_events, make_one_hour_timecode
from mp7gen.filesystem.output_guard import OutputType
from mp7gen.filesystem.paths import format_path
from mp7gen.model import Media
from mp7gen.timecode import Timecode, format_frame_rate

_MAX_REEL_NAME_LENGTH = 8
_AUXILIARY_REEL = "AX"


def render_edl(
    clips: Iterable[Clip], *, name: str, rate: Fraction | None = None, at_source_timecode: bool = False
) -> bytes:
    """Render `clips` as an EDL. See `build_timeline_events` for `rate` and `at_source_timecode`."""
    events, record_timecode = build_timeline_events(clips, rate, for_edl=True, at_source_timecode=at_source_timecode)
    reel_names = _assign_reel_names(event.clip.media for event in events)
    record_offset = _compute_record_offset(events, record_timecode)
    lines = [f"TITLE: {sanitize_line(name)}", f"FCM: {'DROP' if record_timecode.drop_frame else 'NON-DROP'} FRAME"]
    event_numbers = count(1)
    for event in events:
        reel_name, channel_code = reel_names[event.clip.media.reel], _get_channel_code(event.clip.media)
        source_to_record_offset = event.record_start_frame + record_offset - event.source_start_frame
        for start_frame, end_frame, source_in, source_out in _split_at_timecode_jumps(event):
            record_in = record_timecode.format_frame_number(start_frame + source_to_record_offset)
            record_out = record_timecode.format_frame_number(end_frame + source_to_record_offset)
            fields = f"{next(event_numbers):03}  {reel_name:8} {channel_code:5} C       "
            lines += ["", f"{fields} {source_in} {source_out} {record_in} {record_out}"]
            lines += _iter_comment_lines(event, reel_name)
            for marker in event.clip.markers:
                frame = max(event.source_timecode.to_frame_number(marker.span.start), event.source_start_frame)
                if start_frame <= frame < end_frame:
                    marker_timecode = record_timecode.format_frame_number(frame + source_to_record_offset)
                    marker_text = sanitize_line(": ".join(filter(None, (marker.name, marker.note))))
                    lines.append(f"* LOC: {marker_timecode} RED     {marker_text}")
    return "\n".join([*lines, ""]).encode()


def _render_description(request: ExportRequest) -> bytes:
    clips = build_timeline_clips(request)
    if not clips[0].media.frame_rate:
        name = format_path(request.xml_path or request.description.media.uri or "the description")
        raise OptionError(f"{name}: an EDL needs a frame rate, and the description has none; pass --rate")
    return render_edl(clips, name=get_timeline_name(request), rate=request.options.rate, at_source_timecode=True)


def _compute_record_offset(events: list[TimelineEvent], record_timecode: Timecode) -> int:
    """Return the frames to add to the record timecode so that it does not wrap at midnight.

    A timeline that would wrap starts at 01:00:00:00 instead, or at 00:00:00:00 if it is too long for that.
    """
    if not events:
        return 0
    start_frame = events[0].record_start_frame
    frame_count = events[-1].record_start_frame + events[-1].frame_count - start_frame
    for candidate_start in (start_frame, make_one_hour_timecode(record_timecode).first_frame_number):
        if candidate_start + frame_count < record_timecode.frames_per_day:
            return candidate_start - start_frame
    return -start_frame


def _split_at_timecode_jumps(event: TimelineEvent) -> Iterator[tuple[int, int, str, str]]:
    """Yield (start frame, end frame, source in, source out) for each part of `event` with continuous timecode."""
    timecode, event_end_frame = event.source_timecode, event.source_start_frame + event.frame_count
    jump_frames = {timecode.to_frame_number(time) for time, _ in timecode.jumps}
    split_frames = sorted(frame for frame in jump_frames if event.source_start_frame < frame < event_end_frame)
    for start_frame, end_frame in pairwise([event.source_start_frame, *split_frames, event_end_frame]):
        start_seconds = timecode.first_frame_time + (start_frame - timecode.first_frame_number) / timecode.rate
        run_timecode = timecode.get_run_at(start_seconds)
        run_offset = run_timecode.first_frame_number - timecode.to_frame_number(run_timecode.first_frame_time)
        source_in = run_timecode.format_frame_number(start_frame + run_offset)
        source_out = run_timecode.format_frame_number(end_frame + run_offset)
        yield start_frame, end_frame, source_in, source_out


def _get_channel_code(media: Media) -> str:
    """Return the CMX channel code: "V" for video only, "B" with one audio channel, "AA/V" with two or more.

    An audio recording has "A" or "AA".
    """
    channel_count = sum(audio_stream.channels or 2 for audio_stream in media.sound) or 2 * media.has_audio
    return (("A", "A", "AA") if media.is_audio_only else ("V", "B", "AA/V"))[min(channel_count, 2)]


def _iter_comment_lines(event: TimelineEvent, reel: str) -> Iterator[str]:
    """Yield the comment lines of `event`.

    The clip name is the file name, because editors relink by it. Premiere drops that name if a path is also given.
    """
    clip, source_timecode = event.clip, event.source_timecode
    yield f"* FROM CLIP NAME:  {get_media_file_name(clip.media) or sanitize_line(clip.name)}"
    yield f"* COMMENT: {sanitize_line(': '.join(filter(None, (clip.name, clip.note))))}"
    if clip.media.reel not in (None, "", reel):
        yield f"* COMMENT: REEL {sanitize_line(clip.media.reel or '')}"
    native_timecode = clip.get_source_timecode(source_timecode.rate)
    if native_timecode.rate != source_timecode.rate or (
        clip.media.start_timecode and native_timecode.drop_frame != source_timecode.drop_frame
    ):
        native_in_out = (
            f"{native_timecode.at(clip.span.start)} {native_timecode.at(clip.span.end_exclusive, is_end=True)}"
        )
        yield (
            f"* COMMENT: SOURCE {native_in_out} AT {format_frame_rate(native_timecode.rate)} FPS, "
            f"EDL AT {format_frame_rate(source_timecode.rate)} FPS"
        )
    if clip.revision:
        yield EDL_COMMENT_PREFIX + encode_row_revision(clip.revision, include_texts=False)


def sanitize_reel_name(reel: str | None) -> str:
    """Return `reel` as at most 8 ASCII characters, as CMX requires. A longer name keeps its numbered end."""
    ascii_name = unicodedata.normalize("NFKD", reel or "").encode("ascii", "ignore").decode()
    name = "_".join(re.findall("[A-Za-z0-9]+", ascii_name))
    name = name if len(name) <= _MAX_REEL_NAME_LENGTH else name.replace("_", "")[-_MAX_REEL_NAME_LENGTH:]
    # These names denote generated signals, not reels.
    return f"{name}_" if name.upper() in ("BL", "BLK", "BLACK", "BARS") else name or _AUXILIARY_REEL


def _assign_reel_names(sources: Iterable[Media]) -> dict[str | None, str]:
    """Map each reel in `sources` to a unique CMX name, so that an editor cannot confuse two reels."""
    names: dict[str | None, str] = {None: _AUXILIARY_REEL, "": _AUXILIARY_REEL}
    used_names = {_AUXILIARY_REEL}
    for reel in dict.fromkeys(media.reel for media in sources if media.reel):
        short_name = sanitize_reel_name(reel)
        candidates = (
            f"{short_name[: _MAX_REEL_NAME_LENGTH - len(f'_{number}')]}_{number}" if number > 1 else short_name
            for number in count(1)
        )
        names[reel] = next(name for name in candidates if name.upper() not in used_names)
        used_names.add(names[reel].upper())
    return names


FORMAT = ExportFormat(
    name="edl",
    label="Timeline (EDL)",
    suffix=".edl",
    file_type=OutputType("an EDL"),
    render=_render_description,
    is_working_format=True,
    option_names=("level", "rate"),
)
