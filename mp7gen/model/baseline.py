"""Detect manual edits by comparing a description with its baseline, the record of what the analysis passes wrote.

The comparison works whether the edit was made with `mp7gen edit`, with Python or in a text editor.
"""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator
from dataclasses import replace
from fractions import Fraction
from hashlib import blake2b
from itertools import accumulate
from typing import Literal, NamedTuple

from mp7gen.model import (
    Baseline,
    Boundary,
    Cluster,
    Cue,
    Description,
    Group,
    Metadata,
    Shot,
    Span,
    Stretch,
    TextType,
    Track,
    TrackKind,
)
from mp7gen.model.segments import get_title_and_annotations, iter_segments, list_scenes_and_shots
from mp7gen.model.subject_marks import build_mark

LOW_CONFIDENCE_THRESHOLD = 0.97  # A boundary with at most this confidence is flagged for review; see docs/editing.md.
# The same for a scene. It is midway between 1 and the 0.5 that the default scene detail requires, and was not tuned.
LOW_SCENE_CONFIDENCE_THRESHOLD = 0.75


def _compute_digest(*values: object) -> str:
    """Hash `values`. Digests are stored in descriptions, so their inputs are part of the file format."""
    return blake2b(" ".join(map(str, values)).encode(errors="replace"), digest_size=5).hexdigest()


def _format_span(span: Span) -> str:
    return f"{span.start}-{span.end_exclusive}"


def _get_anchor_time(shot: Shot | None) -> object:
    """Return the time of the first keyframe of `shot`, which distinguishes shots with otherwise equal digest inputs.

    The shot's start and end cannot be used, because they change when a boundary is moved.
    """
    return shot.keyframes[0].span.start if shot and shot.keyframes else ""


def compute_camera_digest(shot: Shot) -> str:
    change_times = [micro_segment.span.start for micro_segment in shot.micro_segments[1:]]
    moves = [
        sorted(f"{move.motion}:{move.presence}:{move.amount}" for move in micro_segment.moves)
        for micro_segment in shot.micro_segments
    ]
    return _compute_digest(
        "camera",
        _get_anchor_time(shot),
        *change_times,
        *map(",".join, moves),
        shot.activity and shot.activity.intensity,
    )


def compute_keyframes_digest(shot: Shot) -> str:
    return _compute_digest("keyframes", *(keyframe.span.start for keyframe in shot.keyframes))


def compute_groups_digest(scene: Group) -> str:
    def serialize_group(group: Group) -> str:
        return "".join("." if isinstance(child, Shot) else f"({serialize_group(child)})" for child in group.children)

    return _compute_digest("groups", _get_anchor_time(next(scene.shots(), None)), serialize_group(scene))


def compute_stretch_digest(stretch: Stretch) -> str:
    return _compute_digest("stretch", stretch.kind, _format_span(stretch.span))


def compute_index_digest(index: tuple[Cluster, ...]) -> str:
    def serialize_cluster(cluster: Cluster) -> str:
        return f"({' '.join([*cluster.shot_ids, *map(serialize_cluster, cluster.clusters)])})"

    return _compute_digest("index", *map(serialize_cluster, index))


def compute_cue_digest(cue: Cue) -> str:
    text_type = [f"\t{cue.text_type}"] if cue.text_type is TextType.SCENE else []
    return _compute_digest("cue", _format_span(cue.span), *cue.text.split(), *text_type)


def compute_speaker_digest(cue: Cue) -> str:
    """Hash the speaker separately, so that naming it does not make the cue's text count as a manual edit."""
    return _compute_digest("speaker", f"{cue.speaker}\n", *cue.text.split())


def _list_track_digests(track: Track) -> list[str]:
    speaker_digests = (compute_speaker_digest(cue) for cue in track.cues if cue.speaker)
    marks = (build_mark(cue).format_digest() for cue in track.cues if track.kind is TrackKind.SUBJECTS)
    return [*map(compute_cue_digest, track.cues), *speaker_digests, *marks]


def record_cue_digests(track: Track) -> Track:
    """Return `track` with the digests of all its cues, which marks them as written by a pass."""
    return replace(track, digests=tuple(_list_track_digests(track)))


def find_edited_cue_ids(track: Track) -> set[str]:
    """Return the ids of the cues in `track` that were manually added or changed."""
    if not (track.settings or track.digests):  # another tool's track, which has no record to compare with
        return set()
    baseline_digests = set(track.digests)
    return {
        cue.id
        for cue in track.cues
        if compute_cue_digest(cue) not in baseline_digests
        or (track.kind is TrackKind.SUBJECTS and cue.confidence is None)  # A person typed the model's keyword again.
    }


class StructurePart(NamedTuple):
    """A part of a description's structure, other than a boundary, that the baseline tracks by its digest."""

    kind: Literal["groups", "camera", "keyframes", "stretch", "index"]
    segment_id: str  # the id of its scene, shot or stretch; empty for the index
    span: Span
    digest: str


# The parts of each shot, by `id(shot)`. It must not outlive the shots.
ShotPartCache = dict[int, tuple[StructurePart, StructurePart]]


def iter_structure_parts(description: Description, cache: ShotPartCache | None = None) -> Iterator[StructurePart]:
    cache = {} if cache is None else cache
    for scene in description.scenes:
        yield StructurePart("groups", scene.id, scene.span, compute_groups_digest(scene))
        for shot in scene.shots():
            if id(shot) not in cache:
                cache[id(shot)] = (
                    StructurePart("camera", shot.id, shot.span, compute_camera_digest(shot)),
                    StructurePart("keyframes", shot.id, shot.span, compute_keyframes_digest(shot)),
                )
            yield from cache[id(shot)]
    for stretch in description.stretches:
        yield StructurePart("stretch", stretch.id, stretch.span, compute_stretch_digest(stretch))
    yield StructurePart("index", "", description.span, compute_index_digest(description.index))


def find_edited_parts(description: Description, cache: ShotPartCache | None = None) -> list[StructurePart]:
    """Return the parts whose digest is not in the baseline, or an empty list if there is no baseline."""
    if description.baseline is None:
        return []
    baseline_digests = set(description.baseline.digests)
    return [part for part in iter_structure_parts(description, cache) if part.digest not in baseline_digests]


def update_baseline_digests(
    description: Description,
    edited_parts: Iterable[StructurePart],
    deleted_part_digests: Iterable[str] = (),
    cache: ShotPartCache | None = None,
) -> Description:
    """Return `description` with a baseline that marks its parts as written by the pass, except the manual edits.

    A part counts as a manual edit if it overlaps one of `edited_parts` of the same kind; a stretch must have the same
    digest. `deleted_part_digests` are parts that the pass wrote and that were then manually removed; they stay in the
    baseline.
    """
    if description.baseline is None:
        return description
    edited_parts_by_kind = defaultdict(list)
    for part in sorted(edited_parts, key=lambda part: part.span):
        edited_parts_by_kind[part.kind].append(part)
    edited_stretch_digests = {part.digest for part in edited_parts_by_kind["stretch"]}
    running_max_end_by_kind = {
        kind: list(accumulate((part.span.end_exclusive for part in parts), max))
        for kind, parts in edited_parts_by_kind.items()
    }

    def is_manual_edit(part: StructurePart) -> bool:
        if part.kind == "stretch":
            return part.digest in edited_stretch_digests
        earlier_count = bisect_left(
            edited_parts_by_kind[part.kind], part.span.end_exclusive, key=lambda other: other.span.start
        )
        return earlier_count > 0 and running_max_end_by_kind[part.kind][earlier_count - 1] > part.span.start

    generated_digests = (part.digest for part in iter_structure_parts(description, cache) if not is_manual_edit(part))
    digests = tuple(dict.fromkeys([*generated_digests, *deleted_part_digests]))
    return replace(description, baseline=replace(description.baseline, digests=digests))


def carry_over_baseline_digests(old: Description, new: Description) -> Description:
    """Return `new` with a baseline in which only the parts that were manually edited or deleted in `old` are so."""
    cache: ShotPartCache = {}
    return update_baseline_digests(new, find_edited_parts(old, cache), find_deleted_digests(old, cache), cache)


def find_deleted_digests(description: Description, cache: ShotPartCache | None = None) -> list[str]:
    """Return the baseline digests that match no current part of `description`."""
    current_digests = {part.digest for part in iter_structure_parts(description, cache)}
    baseline_digests = description.baseline.digests if description.baseline else ()
    return [digest for digest in baseline_digests if digest not in current_digests]


def extract_boundaries(description: Description) -> tuple[list[Boundary], list[Boundary]]:
    """Return the start boundaries of the shots and of the scenes, as two lists.

    The XML stores a boundary up to three times: as a shot's start, as the previous shot's end and as a scene's start.
    If only some of these were edited, the time that differs from the baseline is used.
    """
    baseline_shots, openings = (
        description.baseline.shots if description.baseline else (),
        description.get_shot_openings(),
    )
    baseline_times: list[Fraction] = []  # sorted when they are first needed, which is rare
    shot_boundaries: list[Boundary] = []
    scene_boundaries: list[Boundary] = []
    previous_end = description.span.start
    for scene in description.scenes:
        for index_in_scene, shot in enumerate(scene.shots()):
            time = shot.span.start
            if not shot_boundaries:
                time = description.span.start if baseline_shots else time
            elif baseline_shots and (time != previous_end or not (index_in_scene or time == scene.span.start)):
                baseline_times = baseline_times or sorted(boundary.time for boundary in baseline_shots)
                earlier_time, later_time = sorted((time, previous_end))
                # They are copies of one boundary if no baseline boundary lies strictly between them.
                first_between_index = bisect_right(baseline_times, earlier_time)
                is_same_boundary = first_between_index >= bisect_left(baseline_times, later_time)
                candidate_times = (
                    time,
                    previous_end if is_same_boundary else time,
                    time if index_in_scene else scene.span.start,
                )
                edited_times = (
                    candidate
                    for candidate in candidate_times
                    if bisect_left(baseline_times, candidate) == bisect_right(baseline_times, candidate)
                    and candidate < shot.span.end_exclusive
                )
                time = next(edited_times, time)
            previous_end = shot.span.end_exclusive
            if shot_boundaries and not shot_boundaries[-1].time < time < description.span.end_exclusive:
                continue  # skip a zero-length shot
            kind, transition = openings[shot.id]
            extent = transition.span if transition else None
            shot_boundaries.append(Boundary(time, shot.id, kind, extent, shot.confidence, shot.confirmed))
            if not scene_boundaries or scene_boundaries[-1].id != scene.id:
                scene_boundaries.append(
                    Boundary(time, scene.id, confidence=scene.confidence, confirmed=scene.confirmed)
                )
    return shot_boundaries, scene_boundaries


def build_baseline(description: Description, *, inherited: bool = False) -> Baseline:
    """Return a baseline that marks the whole structure of `description` as written by the pass."""
    shots, scenes = (
        tuple(replace(boundary, confirmed=False) for boundary in boundaries)
        for boundaries in extract_boundaries(replace(description, baseline=None))
    )
    digests = tuple(dict.fromkeys(part.digest for part in iter_structure_parts(description)))
    return Baseline(shots, scenes, digests, inherited)


def find_edited_boundaries(boundaries: list[Boundary], baseline_boundaries: tuple[Boundary, ...]) -> list[Boundary]:
    """Return the `boundaries` that were manually added, moved, confirmed or given a different transition."""

    def build_key(boundary: Boundary) -> object:
        return boundary.time.as_integer_ratio(), boundary.kind, boundary.extent  # Hashing a fraction is slow.

    baseline_keys = set(map(build_key, baseline_boundaries))
    return [boundary for boundary in boundaries if boundary.confirmed or build_key(boundary) not in baseline_keys]


def find_manual_boundary_ids(description: Description) -> set[str]:
    """Return the ids of the shots and scenes whose start was manually set or confirmed."""
    shots, scenes = extract_boundaries(description)
    if baseline := description.baseline:
        manual_boundaries = find_edited_boundaries(shots, baseline.shots)
        manual_boundaries += find_edited_boundaries(scenes, baseline.scenes)
    else:
        manual_boundaries = [boundary for boundary in shots + scenes if boundary.confirmed]
    return {boundary.id for boundary in manual_boundaries if boundary.id}


def get_boundary_origin(segment_id: str, manual_boundary_ids: Container[str]) -> str:
    """Return "person" if the start of the segment was set manually, and "machine" otherwise."""
    return "person" if segment_id in manual_boundary_ids else "machine"


def get_boundary_confidence(segment: Group | Shot, manual_boundary_ids: Container[str]) -> float | None:
    """Return the confidence of the boundary that starts `segment`, or 1.0 if it was set manually.

    A boundary that was moved by editing the XML still has the detector's confidence in `segment.confidence`.
    """
    return 1.0 if segment.id in manual_boundary_ids else segment.confidence


def has_manual_edits(description: Description) -> bool:
    """Return whether any boundary, structure part, cue or derived title is known to differ from what a pass wrote."""
    if any(scene.is_title_deleted for scene in description.scenes):
        return True
    generated_tracks = (track for track in description.tracks if track.settings)
    if any(set(_list_track_digests(track)) != set(track.digests) for track in generated_tracks):
        return True
    if not (baseline := description.baseline):
        return bool(find_manual_boundary_ids(description))
    shots, scenes = extract_boundaries(description)
    return (
        bool(find_edited_boundaries(shots, baseline.shots) or find_edited_boundaries(scenes, baseline.scenes))
        or (len(shots), len(scenes)) != (len(baseline.shots), len(baseline.scenes))
        or {part.digest for part in iter_structure_parts(description)} != set(baseline.digests)
    )


def has_annotations(description: Description) -> bool:
    """Return whether `description` has any title, annotation or catalogue metadata."""
    return description.metadata != Metadata() or any(map(get_title_and_annotations, iter_segments(description)))


def compute_revision(description: Description) -> str:
    """Return a hash that changes whenever the exported shot list would change.

    It starts with a letter, so that spreadsheets do not parse it as a number.
    """
    segments = list_scenes_and_shots(description)
    return "r" + _compute_digest(
        *((segment.span.start, get_title_and_annotations(segment)) for segment in segments),
        *(opening.kind for opening in description.get_shot_openings().values()),
    )


def has_shots_of_unknown_origin(description: Description) -> bool:
    """Return whether `description` has shots but no reliable baseline, so that manual edits cannot be detected.

    This is the case for format 1 and for other tools' descriptions.
    """
    return bool(description.shots) and (description.baseline is None or description.baseline.inherited)
