"""Apply manual edits to a description in memory."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING, Any

from mp7gen.analysis.titles.scene_titles import refresh_titles
from mp7gen.editing.metadata_edits import set_metadata_field
from mp7gen.editing.restructuring import (
    apply_boundaries,
    can_edit_boundaries,
    clamp_transitions,
    normalize_structure,
    round_to_frame,
)
from mp7gen.editing.segment_mapping import VIDEO_SEGMENT_ID, deduplicate_texts, transfer_annotations
from mp7gen.errors import OptionError
from mp7gen.model import AudioClass, Boundary, Cue, Description, Group, Shot, Span, TrackKind, TransitionKind, baseline
from mp7gen.model.audio_labels import get_level_noun
from mp7gen.model.segments import Segment, iter_segments, map_segments
from mp7gen.model.word_times import align_words
from mp7gen.timecode import Seconds, format_clock_time, parse_time

if TYPE_CHECKING:
    from mp7gen.video.verified_video import VerifiedVideoFile

TimeValue = Seconds | str
RESET_MESSAGE = "the shots and scenes are the machine's again"
_DEFAULT_TRANSITION_SECONDS = Fraction(1)


def make_manual_boundary(time: Fraction, segment_id: str | None = None) -> Boundary:
    """Return a confirmed cut at `time` with confidence 1."""
    return Boundary(time, segment_id, TransitionKind.CUT, confidence=1.0, confirmed=True)


def move_boundary(boundary: Boundary, time: Fraction) -> Boundary:
    """Return `boundary` moved to `time` together with its transition, and marked as confirmed."""
    extent = boundary.extent.shift_by(time - boundary.time) if boundary.extent else None
    return replace(make_manual_boundary(time, boundary.id), kind=boundary.kind, extent=extent)


def set_transition_kind(boundary: Boundary, kind: str, duration_seconds: Fraction | None = None) -> Boundary:
    """Return `boundary` with the transition `kind`, marked as confirmed.

    A gradual transition keeps its extent, unless it has none or `duration_seconds` is given. A new extent is centred on
    the boundary.
    """
    if kind.strip().lower() not in tuple(TransitionKind):
        raise OptionError(f"transition kind must be one of {', '.join(TransitionKind)}, got {kind!r}")
    transition_kind, extent = TransitionKind(kind.strip().lower()), boundary.extent
    if duration_seconds is not None or extent is None:
        half_duration = (duration_seconds or _DEFAULT_TRANSITION_SECONDS) / 2
        extent = Span(boundary.time - half_duration, boundary.time + half_duration)
    return replace(
        make_manual_boundary(boundary.time, boundary.id),
        kind=transition_kind,
        extent=None if transition_kind == "cut" else extent,
    )


class Editor:
    """Applies edits to `description`, replacing that attribute after each one.

    The methods that `edit_actions.EDIT_ACTIONS` lists return a one-line status message.

    `find_video` returns the described video, or None if it is offline. It is called only when an edit needs the video.
    """

    def __init__(
        self, description: Description, find_video: Callable[[], VerifiedVideoFile | None] = lambda: None
    ) -> None:
        self.description = normalize_structure(description)
        self.conflicts: list[str] = []  # a message for each change in an applied list that was not made
        self._find_video = find_video

    @cached_property
    def video_file(self) -> VerifiedVideoFile | None:
        return self._find_video()

    def get_segment(self, segment_id: str) -> Segment:
        """Return the segment with `segment_id`, or raise `OptionError`."""
        matching_segment = next(
            (segment for segment in iter_segments(self.description) if segment.id == segment_id), None
        )
        if matching_segment is None:
            raise OptionError(f"no segment {segment_id!r}; `mp7gen show` lists the segment ids")
        return matching_segment

    def get_boundaries(self) -> tuple[list[Boundary], list[Boundary]]:
        """Return new lists of the shot boundaries and the scene boundaries."""
        if not can_edit_boundaries(self.description):
            raise OptionError(
                "the shots do not cover the video contiguously; detect them with `mp7gen describe --force -o`"
            )
        return baseline.extract_boundaries(self.description)

    def snap_to_frames(self, times: Sequence[Fraction]) -> list[Fraction]:
        """Return the start time of the frame nearest to each of `times`.

        An existing shot start within half a frame takes precedence, then the timestamps of the original video, then the
        nominal frame rate. Raises `OptionError` for a time outside the video.
        """
        description, video_span = self.description, self.description.span
        for time in times:
            if not video_span.start <= time < video_span.end_exclusive:
                range_text = f"{format_clock_time(video_span.start)} to {format_clock_time(video_span.end_exclusive)}"
                raise OptionError(
                    f"{format_clock_time(max(time, Fraction(0)))} is outside the "
                    f"{get_level_noun(description.media, 'video')}, which runs from {range_text}"
                )
        half_frame_seconds = 1 / (description.media.frame_rate or Fraction(1000)) / 2
        decoded_starts: Sequence[Fraction | None] = [None] * len(times)
        if times and not description.media.is_audio_only and self.video_file and self.video_file.is_original:
            decoded_starts = self.video_file.find_frame_starts(
                [float(time + half_frame_seconds) - 0.001 for time in times]
            )
        shot_starts = [shot.span.start for shot in description.shots]
        snapped_times = []
        for time, decoded_start in zip(times, decoded_starts, strict=True):
            shot_index = bisect_left(shot_starts, time - half_frame_seconds)
            if shot_index < len(shot_starts) and shot_starts[shot_index] < time + half_frame_seconds:
                snapped_times.append(shot_starts[shot_index])
            elif decoded_start is not None:
                snapped_times.append(decoded_start)
            else:
                snapped_times.append(round_to_frame(description, time))
        if any(time >= video_span.end_exclusive for time in snapped_times):
            raise OptionError(
                f"the video ends at {format_clock_time(video_span.end_exclusive)}, so nothing can start there"
            )
        return snapped_times

    def _parse_frame_time(self, time: TimeValue) -> Fraction:
        return self.snap_to_frames([parse_time(time, self.description)])[0]

    def set_boundaries(self, shots: Sequence[Boundary], scenes: Sequence[Boundary]) -> None:
        """Replace all boundaries, and recompute the descriptors of changed shots if the video is available.

        A scene boundary that is not at a shot boundary moves to the next shot, or is dropped if there is none.
        """
        before = self.description
        if before.baseline is None:
            before = replace(before, baseline=baseline.build_baseline(before, inherited=True))
        shots = clamp_transitions(sorted(shots, key=lambda shot: shot.time), before.span)
        shot_starts, scene_by_time = [shot.time for shot in shots], {}
        for scene in sorted(scenes, key=lambda scene: scene.time):
            if (index := bisect_left(shot_starts, scene.time)) < len(shot_starts):
                is_detected = scene.time == shot_starts[index] and not scene.confirmed
                scene_by_time[shot_starts[index]] = replace(
                    scene,
                    time=shot_starts[index],
                    kind=None,
                    extent=None,
                    confidence=scene.confidence if is_detected else None,
                )
        after = apply_boundaries(before, shots, list(scene_by_time.values()))
        if after is before:
            return
        has_new_spans = [shot.span for shot in after.shots] != [shot.span for shot in before.shots]
        if has_new_spans and not after.media.is_audio_only and self.video_file:
            from mp7gen.editing.descriptor_updates import update_shot_descriptors

            after = update_shot_descriptors(before, after, self.video_file)
        self.description = after

    def set_level_boundaries(self, boundaries: list[Boundary], *, is_scene_level: bool) -> None:
        """Replace the scene boundaries if `is_scene_level`, else the shot boundaries, and adjust the other level."""
        shots, scenes = self.get_boundaries()
        if is_scene_level:
            old_time_by_scene_id = {scene.id: scene.time for scene in scenes}
            start_times = sorted(shot.time for shot in shots)
            shot_by_time = {shot.time: shot for shot in shots}
            for scene in (scene for scene in boundaries if scene.time not in shot_by_time):
                old_time = old_time_by_scene_id.get(scene.id)
                if old_time is not None and not any(
                    min(old_time, scene.time) < time < max(old_time, scene.time) for time in start_times
                ):
                    shot_by_time[scene.time] = move_boundary(
                        shot_by_time.pop(old_time, make_manual_boundary(old_time)), scene.time
                    )
                else:  # The scene is new or has moved past a neighbouring shot boundary, so split a shot.
                    shot_by_time[scene.time] = make_manual_boundary(scene.time)
            self.set_boundaries(list(shot_by_time.values()), boundaries)
        else:
            shot_id_by_time = {shot.time: shot.id for shot in shots}
            new_time_by_shot_id = {shot.id: shot.time for shot in boundaries}
            start_times = [new_time_by_shot_id.get(shot_id_by_time[scene.time], scene.time) for scene in scenes]
            moved_scenes = [
                scene if scene.time == time else make_manual_boundary(time, scene.id)
                for scene, time in zip(scenes, start_times, strict=True)
            ]
            self.set_boundaries(boundaries, moved_scenes)

    def _locate_boundary(
        self, segment_id: str, *, allow_first: bool = False
    ) -> tuple[list[Boundary], list[Boundary], bool, int]:
        """Return (shot boundaries, scene boundaries, whether `segment_id` is a scene, its index in the matching list).

        Raises `OptionError` for the first shot or scene of the video, unless `allow_first` is true.
        """
        shots, scenes = self.get_boundaries()
        for is_scene, boundaries in enumerate((shots, scenes)):
            for index, boundary in enumerate(boundaries):
                if boundary.id == segment_id and not index and not allow_first:
                    raise OptionError(f"{segment_id} starts the video, so there is no boundary before it")
                if boundary.id == segment_id:
                    return shots, scenes, bool(is_scene), index
        self.get_segment(segment_id)
        raise OptionError(f"{segment_id} is neither a shot nor a scene")

    def _get_shot_id_at(self, start_time: Fraction) -> str:
        return next(shot.id for shot in self.description.shots if shot.span.start == start_time)

    def split_shot(self, time: TimeValue) -> str:
        """Start a new shot at `time`."""
        shots, scenes = self.get_boundaries()
        start = self._parse_frame_time(time)
        if any(shot.time == start for shot in shots):
            raise OptionError(f"{self._get_shot_id_at(start)} already starts at {format_clock_time(start)}")
        self.set_boundaries([*shots, make_manual_boundary(start)], scenes)
        return f"{self._get_shot_id_at(start)} starts at {format_clock_time(start)}"

    def join_segments(self, segment_id: str, last_id: str | None = None) -> str:
        """Merge the shot or scene `segment_id` into the previous one, or merge all from it to `last_id` if given."""
        shots, scenes, is_scene, index = self._locate_boundary(segment_id, allow_first=last_id is not None)
        start_index, end_index = index, index + 1
        if last_id is not None:
            *_, last_is_scene, last_index = self._locate_boundary(last_id, allow_first=True)
            if last_is_scene != is_scene or last_index == index:
                raise OptionError(f"join needs two shots or two scenes, got {segment_id} and {last_id}")
            start_index, end_index = min(index, last_index) + 1, max(index, last_index) + 1
        boundaries = scenes if is_scene else shots
        removed_ids = [boundary.id for boundary in boundaries[start_index:end_index]]
        merged_id = boundaries[start_index - 1].id
        del boundaries[start_index:end_index]
        self.set_boundaries(shots, scenes)
        return f"{', '.join(map(str, removed_ids))} joined to {merged_id}"

    def move_segment_start(self, segment_id: str, time: TimeValue) -> str:
        """Move the boundary that starts the shot or scene `segment_id` to `time`."""
        shots, scenes, is_scene, index = self._locate_boundary(segment_id)
        start, boundaries = self._parse_frame_time(time), scenes if is_scene else shots
        limits = (
            boundaries[index - 1].time,
            boundaries[index + 1].time if index + 1 < len(boundaries) else self.description.span.end_exclusive,
        )
        if not limits[0] < start < limits[1]:
            range_text = " and ".join(map(format_clock_time, limits))
            raise OptionError(f"{segment_id} can start only between {range_text}; to go further, join first")
        boundaries[index] = move_boundary(boundaries[index], start)
        self.set_level_boundaries(boundaries, is_scene_level=is_scene)
        return f"{segment_id} starts at {format_clock_time(start)}"

    def start_scene(self, start: TimeValue) -> str:
        """Start a new scene at `start`, which is a segment id or a time. A shot is split there if necessary."""
        shots, scenes = self.get_boundaries()
        is_segment_id = isinstance(start, str) and start[:1].isalpha()
        time = self.get_segment(str(start)).span.start if is_segment_id else self._parse_frame_time(start)
        if all(shot.time != time for shot in shots):
            shots.append(make_manual_boundary(time))
        existing_scene_id = next((scene.id for scene in scenes if scene.time == time), None)
        self.set_boundaries(shots, [*scenes, make_manual_boundary(time, existing_scene_id)])
        scene_id = next(scene.id for scene in self.description.scenes if scene.span.start == time)
        return f"{scene_id} starts at {format_clock_time(time)}, with {self._get_shot_id_at(time)}"

    def set_transition(self, segment_id: str, kind: str, duration: TimeValue | None = None) -> str:
        """Set the `kind`, and optionally the `duration`, of the transition that starts `segment_id`."""
        if self.description.media.is_audio_only:
            raise OptionError("an audio recording has no transitions")
        shots, scenes, is_scene, index = self._locate_boundary(segment_id)
        index = [shot.time for shot in shots].index(scenes[index].time) if is_scene else index
        duration_seconds = None if duration is None else parse_time(duration, self.description)
        shots[index] = set_transition_kind(shots[index], kind, duration_seconds)
        self.set_boundaries(shots, scenes)
        return f"{segment_id} starts with a {shots[index].kind}"

    def confirm_boundary(self, segment_id: str) -> str:
        """Mark the boundary that starts the shot or scene `segment_id` as confirmed."""
        shots, scenes, is_scene, index = self._locate_boundary(segment_id)
        boundaries = scenes if is_scene else shots
        boundaries[index] = move_boundary(boundaries[index], boundaries[index].time)
        self.set_boundaries(shots, scenes)
        return f"the start of {segment_id} is confirmed"

    def update_segments(self, fields_by_id: dict[str, dict[str, Any]]) -> None:
        """Replace segment fields. `fields_by_id` maps a segment id to its new field values by name."""
        self.description = map_segments(
            self.description,
            lambda segment: replace(segment, **fields_by_id[segment.id]) if segment.id in fields_by_id else segment,
        )

    def _update_text_fields(self, segment_id: str, **field_values: Any) -> None:
        """Replace the title or annotations of a segment, or of the video's metadata if `segment_id` is "video"."""
        if segment_id == VIDEO_SEGMENT_ID:
            self.description = replace(self.description, metadata=replace(self.description.metadata, **field_values))
        else:
            self.update_segments({segment_id: field_values})

    def _get_annotations(self, segment_id: str) -> tuple[str, ...]:
        return (
            self.description.metadata if segment_id == VIDEO_SEGMENT_ID else self.get_segment(segment_id)
        ).annotations

    def set_title(self, segment_id: str, text: str) -> str:
        """Set the title of the video, a scene, a group or a shot. An empty `text` removes any title."""
        if segment_id != VIDEO_SEGMENT_ID and not isinstance(self.get_segment(segment_id), Group | Shot):
            raise OptionError(f"only the video, a scene, a group or a shot can have a title, got {segment_id}")
        old_description = self.description
        self._update_text_fields(segment_id, title=text.strip() or None)
        if not text.strip():
            titled_scenes = refresh_titles(self.description, old_description).scenes
            if any(scene.id == segment_id and scene.derived_title for scene in titled_scenes):
                self.update_segments({segment_id: {"derived_title": None, "is_title_deleted": True}})
        return f"{segment_id} is titled" if text.strip() else f"{segment_id} has no title"

    def set_field(self, field_name: str, value: str | int | None) -> str:
        """Replace all values of a field of the catalogue record. An empty `value` clears the field."""
        text = "" if value is None else str(value)
        metadata, message = set_metadata_field(self.description.metadata, field_name, text)
        self.description = replace(self.description, metadata=metadata)
        return message

    def add_annotation(self, segment_id: str, text: str) -> str:
        """Add the annotation `text` to the video or to any segment."""
        if not text.strip():
            raise OptionError(f"the note for {segment_id} must not be empty")
        self._update_text_fields(
            segment_id, annotations=deduplicate_texts(*self._get_annotations(segment_id), text.strip())
        )
        return f"{segment_id} is annotated"

    def remove_annotation(self, segment_id: str, text: str) -> str:
        """Remove the annotation `text` from the video or from a segment."""
        if text.strip() not in (annotations := self._get_annotations(segment_id)):
            raise OptionError(f"{segment_id} has no note {text!r}")
        self._update_text_fields(
            segment_id, annotations=tuple(annotation for annotation in annotations if annotation != text.strip())
        )
        return f"the note on {segment_id} is removed"

    def set_cue_text(self, segment_id: str, text: str) -> str:
        """Replace the text of a subtitle, speech or on-screen text cue. An empty `text` deletes the cue."""
        if not isinstance(old_cue := self.get_segment(segment_id), Cue):
            raise OptionError(f"{segment_id} is not a cue; use `title` or `note` for other segments")
        audio_cues = (cue for track in self.description.tracks if track.kind is TrackKind.AUDIO for cue in track.cues)
        if text.strip() not in ("", *AudioClass) and any(cue.id == segment_id for cue in audio_cues):
            raise OptionError(f"{segment_id} is an audio class, which must be {', '.join(AudioClass)}; got {text!r}")
        if text.strip():
            words = align_words(replace(old_cue, text=text.strip())).words
            term_uri = old_cue.term_uri if text.strip() == old_cue.text else None
            changes = {"text": text.strip(), "confidence": None, "words": words, "term_uri": term_uri}
            self.update_segments({segment_id: changes})
            return f"{segment_id} is corrected"
        before = self.description
        tracks = (
            replace(track, cues=(*(cue for cue in track.cues if cue.id != segment_id),)) for track in before.tracks
        )
        self.description = transfer_annotations(before, replace(before, tracks=tuple(tracks)), lambda span: span)
        return f"{segment_id} is removed"

    def restore_baseline(self) -> str:
        """Restore the shot and scene boundaries of the baseline. Titles and annotations are preserved."""
        recorded_baseline = self.description.baseline
        if recorded_baseline is None:
            raise OptionError(
                "the detected boundaries are not recorded, so reset needs the video; pass it with --video"
            )
        self.set_boundaries(recorded_baseline.shots, recorded_baseline.scenes)
        self.description = baseline.update_baseline_digests(self.description, [])
        return RESET_MESSAGE
