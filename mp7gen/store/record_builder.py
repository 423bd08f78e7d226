"""Convert a description to the rows and arrays that the catalog stores for it."""

import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from enum import StrEnum
from itertools import chain, compress

import numpy as np

from mp7gen.common.result_cache import ResultCache
from mp7gen.dates import span_of
from mp7gen.descriptors.frame_embeddings import FrameEmbeddings
from mp7gen.errors import DescriptionError
from mp7gen.fingerprint.audio.peak_format import AudioFingerprint
from mp7gen.model import (
    HISTOGRAM_BINS,
    CameraMove,
    Cue,
    Description,
    Group,
    Keyframe,
    Media,
    MicroSegment,
    Motion,
    Shot,
    Span,
    Stretch,
    StretchKind,
    Track,
    TrackKind,
    Transition,
    TransitionKind,
)
from mp7gen.model.audio_labels import label_audio_segments
from mp7gen.model.baseline import find_edited_cue_ids
from mp7gen.model.chapters import find_person_boundary_ids
from mp7gen.model.cue_text import format_text_with_speaker
from mp7gen.model.segments import (
    Segment,
    SegmentLevel,
    find_continuous_moves,
    get_title_and_annotations,
    group_segments_by_level,
)
from mp7gen.model.track_kinds import TRACK_KIND_SPECS
from mp7gen.store import colour_names
from mp7gen.store.catalog_row import serialize_summary
from mp7gen.store.catalog_schema import (
    AUDIO_CLASS_BLOB_PREFIX,
    AUDIO_FINGERPRINT_BLOB_NAME,
    EMBEDDINGS_BLOB_PREFIX,
    FINGERPRINT_BLOB_NAME,
)
from mp7gen.store.segment_keys import encode_segment_key
from mp7gen.store.store_paths import compute_digest
from mp7gen.store.text.text_block import PackedBlock, build_record_block, build_segment_block, iter_field_texts

KEYFRAME_HISTOGRAM_DTYPE = np.dtype(
    [
        ("seconds", "<f8"),
        ("shot", "<i4"),
        ("shot_start", "<f8"),
        ("shot_end", "<f8"),
        ("histograms", "<u2", (3, HISTOGRAM_BINS)),
    ]
)

# The per-segment values that filters read. `parent` is the index of a shot's scene, 0 for a scene, and the index of a
# shot for any other segment.
SEGMENT_DTYPE = np.dtype([("duration", "<f4"), ("parent", "<u4"), ("flags", "<u4")])

# `flags` is a bit mask. It holds a move's motions, a keyframe's colour names, or the kind of a stretch or a cue. For a
# shot it holds, from the lowest bit: the kinds of stretch that cover it, the transition that starts it, and its
# activity.
TRANSITION_SHIFT = len(StretchKind)
ACTIVITY_SHIFT = TRANSITION_SHIFT + len(TransitionKind)
PALETTE_COLOUR_COUNT = 8
MODEL_OUTPUT_FLAG = 1 << 31  # Set on a cue that a model produced and nobody has edited.

SegmentRow = tuple[int, str, str, str, bytes | None]  # (key, id, span, summary, descriptors)

_FLAG_BY_MEMBER: dict[StrEnum, int] = {
    member: 1 << bit_index
    for enum_type in (Motion, StretchKind, TransitionKind, TrackKind)
    for bit_index, member in enumerate(enum_type)
}


@dataclass(slots=True)
class CatalogRecord:
    """Everything that the catalog stores for one XML file.

    Segment keys here have description id 0. The catalog adds the real id on insertion.
    """

    digest: bytes
    # Why the file cannot be read, as the error message after its path. Empty if the file is not MPEG-7.
    error_suffix: str | None = None
    media: Media = field(default_factory=Media)
    summary_json: str = ""
    blobs: dict[str, bytes] = field(default_factory=dict)
    segment_rows: list[SegmentRow] = field(default_factory=list)
    text_blocks: tuple[PackedBlock, ...] = ()  # In the order of `BlockKind`.
    field_names: list[str] = field(default_factory=list)
    # (segment key, earliest day, latest day), with days as ordinals.
    date_rows: list[tuple[int, int, int]] = field(default_factory=list)


def encode_flags(members: Iterable[StrEnum]) -> int:
    """Return the bit mask of `members`: motions, or kinds of stretch, transition or track."""
    return sum({_FLAG_BY_MEMBER[member] for member in members})


def _build_span_array(spans: Iterable[Span]) -> np.ndarray:
    """Return the start and exclusive end of each span in seconds, shape (n, 2)."""
    return np.array([(float(span.start), float(span.end_exclusive)) for span in spans], "<f8").reshape(-1, 2)


def _serialize_span(span: Span) -> str:
    start, end = span.start, span.end_exclusive
    return f"{start.numerator} {start.denominator} {end.numerator} {end.denominator}"


def _pack_keyframe_histograms(shots: Sequence[Shot], spans_by_level: dict[SegmentLevel, np.ndarray]) -> bytes:
    histograms = [keyframe.histograms or b"" for shot in shots for keyframe in shot.keyframes]
    is_complete = [len(data) == KEYFRAME_HISTOGRAM_DTYPE["histograms"].itemsize for data in histograms]
    mask = np.array(is_complete, bool)
    shot_indices = np.array([index for index, shot in enumerate(shots) for _ in shot.keyframes], np.intp)[mask]
    counts = np.frombuffer(b"".join(compress(histograms, is_complete)), "<u2")
    rows = np.zeros(len(shot_indices), KEYFRAME_HISTOGRAM_DTYPE)
    rows["seconds"], rows["shot"] = spans_by_level[SegmentLevel.KEYFRAME][mask, 0], shot_indices
    rows["shot_start"], rows["shot_end"] = spans_by_level[SegmentLevel.SHOT][shot_indices].T
    rows["histograms"] = counts.reshape(-1, 3, HISTOGRAM_BINS)
    return rows.tobytes()


def _build_palettes(keyframes: Sequence[Keyframe]) -> np.ndarray:
    """Return each keyframe's dominant colours, packed, shape (PALETTE_COLOUR_COUNT, n)."""
    palettes = np.zeros((PALETTE_COLOUR_COUNT, len(keyframes)), "<u4")
    for keyframe_index, keyframe in enumerate(keyframes):
        dominant_colours = sorted(keyframe.dominant_color.colours, reverse=True) if keyframe.dominant_color else []
        for rank, colour in enumerate(dominant_colours[:PALETTE_COLOUR_COUNT]):
            palettes[rank, keyframe_index] = colour_names.pack_colour(*colour)
    return palettes


def _collect_moves(shot: Shot) -> list[MicroSegment]:
    """Return a micro-segment for each complete camera move of `shot`. Moves with the same span are merged."""
    moves_by_span, micro_segments = defaultdict(list), []
    for move in find_continuous_moves(shot):
        moves_by_span[move.span].append(move)
    for span, moves in moves_by_span.items():
        motions = tuple(CameraMove(move.motion, 127, round(move.amount)) for move in moves)
        micro_segments.append(replace(moves[0].first_micro_segment, span=span, moves=motions))
    return micro_segments


def _build_speed_array(micro_segments: Sequence[MicroSegment]) -> np.ndarray:
    """Return the amount (0 to 2047) of each motion in each micro-segment, shape (motions, n)."""
    speeds = np.zeros((len(Motion), len(micro_segments)), "<u2")
    for segment_index, micro_segment in enumerate(micro_segments):
        for move in micro_segment.moves:
            speeds[_FLAG_BY_MEMBER[move.motion].bit_length() - 1, segment_index] = min(max(move.amount, 0), 2047)
    return speeds


def _compute_shot_flags(
    description: Description, transition_kinds: list[TransitionKind | None], spans: np.ndarray
) -> np.ndarray:
    """Return the `flags` bit mask of each shot. `spans` holds the shots' times in seconds, shape (n, 2)."""
    flags = np.zeros(len(spans), "<u4")
    for shot_index, (shot, kind) in enumerate(zip(description.shots, transition_kinds, strict=True)):
        intensity = shot.activity.intensity if shot.activity else 0
        activity_flag = 1 << intensity - 1 if 1 <= intensity <= 5 else 0
        flags[shot_index] = (_FLAG_BY_MEMBER[kind] if kind else 0) << TRANSITION_SHIFT | activity_flag << ACTIVITY_SHIFT
    for stretch in description.stretches:
        overlap_seconds = np.diff(spans.clip(float(stretch.span.start), float(stretch.span.end_exclusive)))[:, 0]
        # Any overlap with lost time or a break flags a shot, but a few black frames at its end must not flag it as
        # black.
        min_overlap_fraction = 0 if stretch.kind in (StretchKind.LOST, StretchKind.BREAK) else 0.5
        flags[overlap_seconds > min_overlap_fraction * np.diff(spans)[:, 0]] |= _FLAG_BY_MEMBER[stretch.kind]
    return flags


def _compute_parent_indices(
    description: Description, spans_by_level: dict[SegmentLevel, np.ndarray]
) -> dict[SegmentLevel, Sequence[int]]:
    """Return the `parent` value of each segment, by level."""
    shots, shot_starts = description.shots, spans_by_level[SegmentLevel.SHOT][:, 0].tolist()
    parent_indices: dict[SegmentLevel, Sequence[int]] = {
        SegmentLevel.SHOT: [index for index, scene in enumerate(description.scenes) for _ in scene.shots()],
        SegmentLevel.MICRO_SEGMENT: [index for index, shot in enumerate(shots) for _ in shot.micro_segments],
        SegmentLevel.KEYFRAME: [index for index, shot in enumerate(shots) for _ in shot.keyframes],
    }
    # A transition belongs to the shot that it leads into.
    for level, times in (
        (SegmentLevel.GROUP, spans_by_level[SegmentLevel.GROUP][:, 0]),
        (SegmentLevel.STRETCH, spans_by_level[SegmentLevel.STRETCH].mean(axis=1)),
        (SegmentLevel.CUE, spans_by_level[SegmentLevel.CUE].mean(axis=1)),
        (SegmentLevel.TRANSITION, spans_by_level[SegmentLevel.TRANSITION][:, 1]),
    ):
        parent_indices[level] = [max(0, bisect_right(shot_starts, time) - 1) for time in times]
    return parent_indices


def _format_summary(segment: Segment, label: str | None) -> str:
    """Summarise `segment` in one line: `label`, its motion, kind or text, and its annotations.

    `label` is its opening transition, or in an audio recording its classes.
    """
    micro_segments = segment.micro_segments if isinstance(segment, Shot) else ()
    motions = [move.motion for micro_segment in micro_segments for move in micro_segment.main_moves]
    if isinstance(segment, MicroSegment):
        details = ", ".join(
            f"{move.motion} {move.speed:.2f}" if move.amount else move.motion for move in segment.main_moves
        )
    elif isinstance(segment, Cue):
        details = format_text_with_speaker(segment)
    else:
        details = segment.kind if isinstance(segment, Transition | Stretch) else ", ".join(dict.fromkeys(motions))
    derived_title = segment.display_title if isinstance(segment, Group) and not segment.title else None
    return "; ".join(filter(None, (label, details, derived_title, *get_title_and_annotations(segment))))


def _build_date_rows(description: Description) -> list[tuple[int, int, int]]:
    """Return the date rows for the metadata date of the whole video, and for each recording on a tape."""
    cues = enumerate((track.kind, cue) for track in description.tracks for cue in track.cues)
    date_text_by_key = {encode_segment_key(0, SegmentLevel.VIDEO): description.metadata.date}
    for cue_index, (kind, cue) in cues:
        if TRACK_KIND_SPECS[kind].has_dates:
            date_text_by_key[encode_segment_key(0, SegmentLevel.CUE, cue_index)] = cue.text
    date_spans = ((key, span_of(text)) for key, text in date_text_by_key.items())
    return [(key, span.earliest.toordinal(), span.latest.toordinal()) for key, span in date_spans if span]


def _iter_cue_flags_and_confidences(track: Track) -> Iterator[tuple[int, float | None]]:
    """Yield the `flags` bit mask and the confidence of each cue. A manually edited cue has infinite confidence."""
    manual_cue_ids, model_flag = find_edited_cue_ids(track), MODEL_OUTPUT_FLAG if track.model else 0
    for cue in track.cues:
        if cue.id in manual_cue_ids:
            yield _FLAG_BY_MEMBER[track.kind], math.inf
        else:
            yield _FLAG_BY_MEMBER[track.kind] | model_flag, cue.confidence


def _iter_track_blobs(tracks: Iterable[Track]) -> Iterator[tuple[str, bytes]]:
    """Yield (blob name, data): an empty marker for each track that has cues or a model, and any valid embeddings."""
    for track in tracks:
        if track.cues or track.model:
            yield f"{track.kind} track", b""
        if track.vectors and track.weights:
            with suppress(DescriptionError):  # A video with invalid embeddings is treated as lacking the pass.
                FrameEmbeddings.from_bytes(track.vectors)
                yield f"{EMBEDDINGS_BLOB_PREFIX}{track.weights}", track.vectors


def _iter_audio_class_blobs(description: Description) -> Iterator[tuple[str, bytes]]:
    """Yield (blob name, data): the cue indices of each audio class, and a marker unless the classes are missing."""
    if not description.media.has_audio or any(track.kind is TrackKind.AUDIO for track in description.tracks):
        yield f"{TrackKind.AUDIO} track", b""
    cue_indices_by_class = defaultdict(list)
    for cue_index, (kind, cue) in enumerate((track.kind, cue) for track in description.tracks for cue in track.cues):
        if kind is TrackKind.AUDIO:
            cue_indices_by_class[cue.text].append(cue_index)
    for audio_class, cue_indices in cue_indices_by_class.items():
        yield AUDIO_CLASS_BLOB_PREFIX + audio_class, np.array(cue_indices, "<u4").tobytes()


def _add_video_segment(record: CatalogRecord, description: Description) -> None:
    """Add the arrays and rows of the one segment of level VIDEO to `record`."""
    key, span, metadata = encode_segment_key(0, SegmentLevel.VIDEO), description.span, description.metadata
    record.blobs[SegmentLevel.VIDEO] = np.array([(float(span.duration), 0, 0)], SEGMENT_DTYPE).tobytes()
    record.blobs[f"{SegmentLevel.VIDEO} spans"] = _build_span_array([span]).tobytes()
    summary = "; ".join(filter(None, (metadata.summary, *metadata.annotations)))
    record.segment_rows.append((key, "video", _serialize_span(span), summary, None))


def _build_segment_rows(
    level: SegmentLevel, segments: Sequence[Segment], labels: Sequence[str | None], descriptor_data: bytes
) -> list[SegmentRow]:
    """Return the rows of `segments`. `descriptor_data` has an equal part for each, or is empty."""
    first_key, part_bytes = encode_segment_key(0, level), len(descriptor_data) // max(len(segments), 1)
    return [
        (
            first_key + index,
            segment.id,
            _serialize_span(segment.span),
            _format_summary(segment, label),
            descriptor_data[index * part_bytes : (index + 1) * part_bytes] or None,
        )
        for index, (segment, label) in enumerate(zip(segments, labels, strict=True))
    ]


def _list_cue_attributes(track: Track) -> list[tuple[int, float | None]]:
    return list(_iter_cue_flags_and_confidences(track))


def build_record(
    description: Description, xml: bytes, cache: ResultCache | None = None, digest: bytes | None = None
) -> CatalogRecord:
    """Build the catalog record of `description`, whose file content is `xml`. Pass its `digest` if it is known.

    With the same `cache` as in the previous call, the parts that the two descriptions share are not computed again.
    """
    from mp7gen.store import descriptor_arrays  # It imports OpenCV, which a search does not need.

    cache = cache or ResultCache()
    record = CatalogRecord(
        digest or compute_digest(xml), media=description.media, summary_json=serialize_summary(description)
    )
    shots = description.shots
    moves_by_shot = cache.map_function(_collect_moves, shots)
    moves = [(shot_index, move) for shot_index, shot_moves in enumerate(moves_by_shot) for move in shot_moves]
    segments_per_level = group_segments_by_level(description) | {SegmentLevel.MOVE: [move for _, move in moves]}
    spans_by_level = {
        level: cache.call_function(_build_span_array, [segment.span for segment in segments], key=level)
        for level, segments in segments_per_level.items()
    }
    keyframes = [keyframe for shot in shots for keyframe in shot.keyframes]
    opening_by_shot_id = description.get_shot_openings()
    transition_kinds = [None if description.media.is_audio_only else opening_by_shot_id[shot.id].kind for shot in shots]
    audio_labels = label_audio_segments(description)
    palettes = cache.call_function(_build_palettes, keyframes)
    descriptor_rows = cache.call_function(descriptor_arrays.pack_descriptors, keyframes)
    parent_indices = _compute_parent_indices(description, spans_by_level) | {
        SegmentLevel.MOVE: [shot_index for shot_index, _ in moves]
    }
    person_ids = find_person_boundary_ids(description)
    # A manual boundary gets infinite confidence, so that no `max_confidence` filter selects it.
    shot_confidences = [math.inf if shot.id in person_ids else shot.confidence for shot in shots]
    scene_confidences = [math.inf if scene.id in person_ids else scene.confidence for scene in description.scenes]
    cue_attributes = list(chain.from_iterable(cache.map_function(_list_cue_attributes, description.tracks)))
    flags_by_level = {
        SegmentLevel.SHOT: _compute_shot_flags(description, transition_kinds, spans_by_level[SegmentLevel.SHOT]),
        SegmentLevel.MOVE: [encode_flags(camera_move.motion for camera_move in move.moves) for _, move in moves],
        SegmentLevel.CUE: [flags for flags, _ in cue_attributes],
        SegmentLevel.KEYFRAME: colour_names.compute_colour_flags(palettes),
        SegmentLevel.STRETCH: [_FLAG_BY_MEMBER[stretch.kind] for stretch in description.stretches],
    }

    _add_video_segment(record, description)
    record.date_rows = _build_date_rows(description)
    record.field_names = sorted({name for name, _ in iter_field_texts(description.metadata)})
    record_block = build_record_block(description.metadata, description.media.uri, description.span)
    record.text_blocks = record_block, build_segment_block(description, cache)
    for level, segments in segments_per_level.items():
        segment_array = np.zeros(len(segments), SEGMENT_DTYPE)
        segment_array["duration"] = np.diff(spans_by_level[level])[:, 0]
        segment_array["parent"] = parent_indices.get(level, 0)
        segment_array["flags"] = flags_by_level.get(level, 0)
        record.blobs[level], record.blobs[f"{level} spans"] = segment_array.tobytes(), spans_by_level[level].tobytes()
        openings = transition_kinds if level is SegmentLevel.SHOT else [None] * len(segments)
        labels = [opening or audio_labels.get(segment.id) for opening, segment in zip(openings, segments, strict=True)]
        descriptor_data = descriptor_rows.tobytes() if level is SegmentLevel.KEYFRAME else b""
        record.segment_rows += cache.call_function(
            _build_segment_rows, level, segments, labels, descriptor_data, key=level
        )
    record.blobs["speeds"] = _build_speed_array([move for _, move in moves]).tobytes()
    record.blobs["confidences"] = np.array(shot_confidences, "<f4").tobytes()
    record.blobs["scene confidences"] = np.array(scene_confidences, "<f4").tobytes()
    record.blobs["palettes"] = palettes.tobytes()
    record.blobs["sketches"] = descriptor_arrays.compute_sketches(descriptor_rows).tobytes()
    record.blobs["histograms"] = _pack_keyframe_histograms(shots, spans_by_level)
    record.blobs["cue confidences"] = np.array([confidence for _, confidence in cue_attributes], "<f4").tobytes()
    record.blobs |= dict(_iter_track_blobs(description.tracks)) | dict(_iter_audio_class_blobs(description))
    if description.fingerprint is not None:
        record.blobs[FINGERPRINT_BLOB_NAME] = description.fingerprint
    if description.audio_fingerprint is not None or description.media.has_audio:  # An empty blob marks a missing one.
        record.blobs[AUDIO_FINGERPRINT_BLOB_NAME] = b""
        with suppress(DescriptionError):  # A damaged one counts as missing, so that `ingest` replaces it.
            AudioFingerprint.from_bytes(data := description.audio_fingerprint or b"")
            record.blobs[AUDIO_FINGERPRINT_BLOB_NAME] = data
    return record
