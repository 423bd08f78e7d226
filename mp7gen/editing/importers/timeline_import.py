"""Apply an EDL or OpenTimelineIO timeline: the in and out points of its clips become boundaries."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import accumulate, pairwise
from typing import NamedTuple
from urllib.parse import unquote

from mp7gen.editing.editor import Editor
from mp7gen.editing.importers.list_merge import BoundaryChange, ListMerge, MergeOptions, MergeReport
from mp7gen.editing.importers.otio_reader import OtioClip, RationalTime, read_video_clips
from mp7gen.editing.importers.row_revision import (
    EDL_COMMENT_PREFIX,
    BaseBoundary,
    BaseTexts,
    RowRevision,
    compute_text_digest,
    decode_row_revision,
)
from mp7gen.errors import OptionError
from mp7gen.model import Description, Group, Shot, Span, baseline
from mp7gen.model.segments import list_scenes_and_shots
from mp7gen.timecode import Timecode, choose_edl_rate, format_clock_time, parse_frame_rate, snap_to_ntsc_rate

_PRESERVED, _REMOVED, _ADDED = range(3)  # what a timeline does to a boundary
_TIMECODE = r"\d\d[:;]\d\d[:;]\d\d[:;.,]\d\d"
_EDL_EVENT_PATTERN = re.compile(
    rf"\s*\d+\s+(\S+)\s+(\S+)\s+\w+(?:\s+\d+)?\s+({_TIMECODE})\s+({_TIMECODE})\s+{_TIMECODE}\s+{_TIMECODE}\s*"
)
_EDL_COMMENT_PATTERN = re.compile(r"\*\s*COMMENT:\s*([^:]*[^:\s])")  # captures the shot's name, which precedes a colon


class _TimelineClip(NamedTuple):
    """A video clip of an imported timeline. `span` is its source range in the described video, in seconds."""

    span: Span
    source_file: str  # file name or URL; empty if the timeline gives none
    name: str
    revisions: tuple[RowRevision, ...] = ()  # several, if an event was deleted from an EDL and its comments were not


@dataclass(frozen=True)
class ImportedTimeline:
    """The clips of a timeline that refer to the described video."""

    timecode: Timecode  # numbers the video's frames at the timeline's rate
    clips: list[_TimelineClip]
    renamed_clips: list[_TimelineClip]  # those whose name is a new title
    is_scene_level: bool

    def get_frame_number(self, time: Fraction) -> int:
        return self.timecode.to_frame_number(time)

    def are_inside_clips(self, times: list[Fraction]) -> list[bool]:
        """Return, for each of `times`, whether it lies strictly inside a clip."""
        spans = sorted(clip.span for clip in self.clips)
        starts = [span.start for span in spans]
        running_max_ends = [Fraction(0), *accumulate((span.end_exclusive for span in spans), max)]
        return [running_max_ends[bisect_left(starts, time)] > time for time in times]


def _build_timecode(description: Description, rate: Fraction | None, drop_frame: bool | None = None) -> Timecode:
    """Return the video's source timecode converted to `rate`, which defaults to the video's frame rate."""
    media = description.media
    if not (rate := rate or media.frame_rate):
        raise OptionError("the description has no frame rate; pass the timeline's frame rate with --rate")
    native_timecode = Timecode.from_string(
        media.start_timecode or "00:00:00:00", media.frame_rate or rate, description.span.start
    )
    return replace(native_timecode, jumps=media.timecode_jumps).convert_rate(
        rate, drop_frame=native_timecode.drop_frame if drop_frame is None else drop_frame
    )


def _decode_revision(token: str) -> tuple[RowRevision, ...]:
    """Return the revision in `token`, or none if it is invalid: editing programs truncate comments or change case."""
    try:
        return (decode_row_revision(token),)
    except OptionError:
        return ()


def parse_edl(data: bytes, description: Description, rate: float | str | None) -> ImportedTimeline:
    """Parse a CMX 3600 EDL. If `rate` is None, use the rate in its comments, or else one derived from the video's."""
    text = data.decode(errors="replace")  # Only the numbers matter, and editors write comments in any code page.
    declared_rate = rate or next(iter(re.findall(r"EDL AT ([\d.]+) FPS", text)), None)
    video_rate = description.media.frame_rate
    drop_frame = bool(re.search(r"FCM:\s*DROP|\d;\d\d\s", re.sub(r"(?m)^\*.*", "", text)))
    edl_rate = parse_frame_rate(declared_rate) if declared_rate else video_rate and choose_edl_rate(video_rate)
    timecode = _build_timecode(description, edl_rate, drop_frame)
    clips: list[_TimelineClip] = []
    is_video_event, channel_pattern = False, "[AB]" if description.media.is_audio_only else "[VB]"
    for line_number, line in enumerate(text.splitlines(), 1):
        if event_match := _EDL_EVENT_PATTERN.fullmatch(line):
            reel, channels, source_in, source_out = event_match.groups()
            is_video_event = reel.upper() not in ("BL", "BLK") and bool(re.search(channel_pattern, channels.upper()))
            try:
                start = timecode.to_seconds(source_in, near=clips[-1].span.end_exclusive if clips else Fraction(0))
                end = timecode.to_seconds(source_out, near=start + 1 / timecode.rate, is_end=True)
            except OptionError as error:
                raise OptionError(f"line {line_number}: {error}; pass the EDL's frame rate with --rate") from error
            if is_video_event:
                clips.append(_TimelineClip(Span(start, end), source_file="", name=""))
        elif re.match(r"\s*\d+\s", line):
            raise OptionError(f"line {line_number} is not a valid CMX 3600 event")
        elif is_video_event and line.startswith(EDL_COMMENT_PREFIX):
            revisions = _decode_revision(line.removeprefix(EDL_COMMENT_PREFIX).strip())
            clips[-1] = clips[-1]._replace(revisions=(*clips[-1].revisions, *revisions))
        elif is_video_event and (comment_match := re.match(r"\*\s*(?:FROM|TO) CLIP NAME:\s*(.*\S)", line)):
            clips[-1] = clips[-1]._replace(source_file=comment_match[1])
        elif is_video_event and not clips[-1].name and (comment_match := _EDL_COMMENT_PATTERN.match(line)):
            clips[-1] = clips[-1]._replace(name=comment_match[1])
    return _build_imported_timeline(clips, timecode, description, import_titles=False)


def parse_otio(data: bytes, description: Description, rate: float | str | None) -> ImportedTimeline:
    """Parse an OpenTimelineIO file. `rate` is ignored, because the file states its own."""
    otio_clips = read_video_clips(data, "Audio" if description.media.is_audio_only else "Video")
    # Every time has its own rate, and all are rounded to `timeline_rate`, so use the highest of this video's clips.
    video_stem = _normalize_file_stem(description.media.uri or "")
    matching_clips = [clip for clip in otio_clips if _refers_to_video(clip.target_url, video_stem)]
    rates = [time.rate for clip in matching_clips or otio_clips for time in (clip.start, clip.end)]
    timeline_rate = snap_to_ntsc_rate(Fraction(max(rates)).limit_denominator(1001)) if rates else None
    timecode = _build_timecode(description, timeline_rate)
    clips = [
        _TimelineClip(
            _compute_otio_span(clip, timecode, description.span.start),
            clip.target_url,
            clip.name,
            _decode_revision(clip.revision),
        )
        for clip in otio_clips
    ]
    return _build_imported_timeline(clips, timecode, description, import_titles=True)


def _compute_otio_span(clip: OtioClip, timecode: Timecode, video_start: Fraction) -> Span:
    """Return the range of `clip` in the video, in seconds, rounded to the frames of `timecode`."""
    media_start = clip.media_start or RationalTime(0, 1)
    start_frame = round(clip.start.subtract(media_start).rescale_value(float(timecode.rate)))
    end_frame = round(clip.end.subtract(media_start).rescale_value(float(timecode.rate)))
    # Without a media start, frames count from source timecode zero, or from the file's first frame if the editor does
    # not support source timecode.
    is_source_timecode = clip.media_start is None and start_frame >= timecode.first_frame_number
    first_frame = timecode.first_frame_number if is_source_timecode else 0
    return Span(*(video_start + (frame - first_frame) / timecode.rate for frame in (start_frame, end_frame)))


def _normalize_file_stem(name: str) -> str:
    return re.split(r"[/\\]", unquote(name))[-1].rsplit(".", 1)[0].casefold()


def _refers_to_video(source_file: str, video_stem: str) -> bool:
    """Return whether `source_file` has the normalized stem `video_stem`. If either is empty, assume that it does."""
    return not video_stem or not source_file or _normalize_file_stem(source_file) == video_stem


def _build_imported_timeline(
    clips: list[_TimelineClip], timecode: Timecode, description: Description, *, import_titles: bool
) -> ImportedTimeline:
    """Select the `clips` that refer to the described video, and infer from their names if they are shots or scenes.

    If `import_titles` is true, a clip name that is not an id, the exported title or the file name becomes a title.
    """
    video_stem, span = _normalize_file_stem(description.media.uri or ""), description.span
    matching_clips = [clip for clip in clips if _refers_to_video(clip.source_file, video_stem)]
    if clips and not matching_clips:
        raise OptionError(f"no clip refers to the described video; the first refers to {clips[0].source_file!r}")
    clips = [clip for clip in matching_clips if clip.span.duration > 0]
    if not any(clip.span.compute_overlap(span) > 0 for clip in clips):
        raise OptionError(f"no clip overlaps the video, whose timecode starts at {timecode.at(span.start)}")
    clip_names = {clip.name.partition(":")[0] for clip in clips}
    is_scene_level = len(clip_names & _collect_names(description.scenes)) > len(
        clip_names & _collect_names(description.shots)
    )
    existing_names = {
        " ".join(name.split())
        for segment in list_scenes_and_shots(description)
        for name in (segment.id, segment.display_title or "")
    }

    def is_renamed(clip: _TimelineClip) -> bool:
        if (
            not clip.name
            or _normalize_file_stem(clip.name) == video_stem
            or re.fullmatch(r"(shot|scene)-\d+", clip.name)
        ):
            return False
        if not clip.revisions:
            return clip.name not in existing_names
        row = clip.revisions[0]
        return clip.name != row.start.id and compute_text_digest(clip.name) != row.texts.title

    renamed_clips = [clip for clip in clips if import_titles and is_renamed(clip)]
    is_scene_level = next((row.is_scene for clip in clips for row in clip.revisions), is_scene_level)
    return ImportedTimeline(timecode, clips, renamed_clips, is_scene_level)


def _collect_names(segments: Iterable[Group | Shot]) -> set[str]:
    """Return the ids and titles of `segments` up to any colon, which is as much as an EDL comment preserves."""
    names = (name for segment in segments for name in (segment.id, segment.display_title or segment.id))
    return {" ".join(name.split()).partition(":")[0] for name in names}


def apply_timeline(editor: Editor, timeline: ImportedTimeline, file_name: str, options: MergeOptions) -> MergeReport:
    """Apply the differences between the clips and the state at their export. Time outside all clips is unchanged."""
    rows = [row for clip in timeline.clips for row in clip.revisions]
    # An editing program may drop the revisions, so a timeline without them is not known to be current.
    is_current = {row.description_revision for row in rows} == {baseline.compute_revision(editor.description)}
    merge = ListMerge(editor, rows, options, may_be_stale=not is_current)
    current = editor.get_boundaries()[timeline.is_scene_level]
    bases = merge.list_base_boundaries(current)
    changes = _find_boundary_changes(editor, timeline, bases, file_name)
    boundaries = merge.merge_boundaries(current, bases, changes, "scene" if timeline.is_scene_level else "shot")
    editor.set_level_boundaries(boundaries, is_scene_level=timeline.is_scene_level)
    _merge_titles(merge, timeline, file_name)
    return merge.report


def _find_boundary_changes(
    editor: Editor, timeline: ImportedTimeline, bases: list[BaseBoundary], file_name: str
) -> list[BoundaryChange]:
    """Return an addition for each clip edge that is not in `bases`, and a removal for each base inside a clip.

    An addition next to a removal becomes a move, so that the segment keeps its id.
    """
    video_span = editor.description.span
    edge_time_by_frame = {
        timeline.get_frame_number(time): time
        for clip in timeline.clips
        for time in (clip.span.start, clip.span.end_exclusive)
    }
    removed_by_time = {
        base.time: base
        for base, is_inside in zip(bases, timeline.are_inside_clips([base.time for base in bases]), strict=True)
        if is_inside and timeline.get_frame_number(base.time) not in edge_time_by_frame
    }
    # An EDL splits a shot at each timecode jump.
    jump_times = (time for time, _ in editor.description.media.timecode_jumps)
    row_times = (edge.time for clip in timeline.clips for row in clip.revisions for edge in (row.start, row.end))
    known_times = video_span.start, video_span.end_exclusive, *jump_times, *row_times, *(base.time for base in bases)
    known_frames = set(map(timeline.get_frame_number, known_times))
    added_times = editor.snap_to_frames(
        [
            time
            for frame, time in sorted(edge_time_by_frame.items())
            if frame not in known_frames and video_span.start < time < video_span.end_exclusive
        ]
    )
    added_times = sorted(set(added_times) - {base.time for base in bases if base.time not in removed_by_time})
    move_candidates = []  # distance, old time, new time
    tagged_times = [(base.time, _REMOVED if base.time in removed_by_time else _PRESERVED) for base in bases]
    for (left_time, left_tag), (right_time, right_tag) in pairwise(
        sorted(tagged_times + [(time, _ADDED) for time in added_times])
    ):
        if (left_tag, right_tag) == (_REMOVED, _ADDED):
            move_candidates.append((right_time - left_time, left_time, right_time))
        elif (left_tag, right_tag) == (_ADDED, _REMOVED):
            move_candidates.append((right_time - left_time, right_time, left_time))
    moved_by_time: dict[Fraction, BaseBoundary] = {}
    for _, old_time, time in sorted(move_candidates):
        if old_time in removed_by_time and time not in moved_by_time:
            moved_by_time[time] = removed_by_time.pop(old_time)
    return [
        *(BoundaryChange(file_name, base, None) for base in removed_by_time.values()),
        *(BoundaryChange(file_name, moved_by_time.get(time), time) for time in added_times),
    ]


def _merge_titles(merge: ListMerge, timeline: ImportedTimeline, file_name: str) -> None:
    """Give each segment the new name of its clip."""
    description = merge.editor.description
    segments: Sequence[Group | Shot] = description.scenes if timeline.is_scene_level else description.shots
    segment_by_id: dict[str | None, Group | Shot] = {segment.id: segment for segment in segments}
    segment_by_frame = {timeline.get_frame_number(segment.span.start): segment for segment in segments}
    texts_by_id = {row.start.id: row.texts for clip in timeline.clips for row in clip.revisions}
    for clip in timeline.renamed_clips:
        frame = timeline.get_frame_number(clip.span.start)
        unmoved_id = next(
            (row.start.id for row in clip.revisions if timeline.get_frame_number(row.start.time) == frame), None
        )
        if segment := segment_by_id.get(unmoved_id) or segment_by_frame.get(frame):
            merge.merge_title(file_name, segment, texts_by_id.get(segment.id, BaseTexts()), clip.name)
        elif description.span.start <= clip.span.start < description.span.end_exclusive:
            change = f"titles the clip at {format_clock_time(clip.span.start)} {clip.name!r}"
            merge.resolve_conflict(file_name, change, "no segment starts there now", can_overwrite=False)
    merge.commit_texts()
