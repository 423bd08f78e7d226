"""Summarise a stored video from the catalog, for callers that should neither parse its XML nor decode blobs."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from mp7gen.model import ColorLayout, StretchKind
from mp7gen.model.baseline import LOW_SCENE_CONFIDENCE_THRESHOLD
from mp7gen.model.segments import SegmentLevel
from mp7gen.store.catalog import Catalog
from mp7gen.store.catalog_row import CatalogRow
from mp7gen.store.descriptor_arrays import parse_descriptor_blobs, unpack_color_layouts
from mp7gen.store.record_builder import encode_flags
from mp7gen.store.segment_columns import SegmentColumns
from mp7gen.store.segment_keys import encode_segment_key

_COVER_POSITION_FRACTION = 0.3  # Of the video's duration, to skip the opening titles.
_COVER_EXCLUDED_FLAGS = encode_flags(kind for kind in StretchKind if kind is not StretchKind.BREAK)


@dataclass(frozen=True)
class SegmentBoundary:
    """The boundary at the start of the shot or scene `segment_id`, with the times of the adjacent ones of its level."""

    segment_id: str
    level: SegmentLevel
    seconds: float
    previous_seconds: float
    next_seconds: float
    confidence: float
    transition: str
    shot_start_seconds: tuple[float, ...]  # Of the shots in the two adjacent scenes. Empty for a shot boundary.


@dataclass(frozen=True, eq=False)
class VideoSummary:
    """The catalog row, segment counts and keyframe times of one stored video."""

    row: CatalogRow
    revision: str  # The value of `read_revision` when the summary was made.
    shot_count: int
    scene_count: int
    low_confidence_shot_indices: tuple[int, ...]  # The shots whose starting boundary needs review.
    low_confidence_scene_indices: tuple[int, ...]
    is_corrupt: bool
    has_breaks: bool
    keyframe_seconds: NDArray[np.float64]  # The start time of each keyframe.
    cover_seconds: float  # The time of the frame that represents the video in listings.

    @classmethod
    def from_catalog(cls, catalog: Catalog, row: CatalogRow, *, low_confidence_threshold: float) -> Self:
        """Summarise `row`. Call it in the read transaction in which `row` was read."""
        columns = SegmentColumns(catalog, row.id)
        keyframe_seconds = columns.get_spans(SegmentLevel.KEYFRAME)[:, 0].copy()
        return cls(
            row=row,
            revision=read_revision(catalog, row.name),
            shot_count=len(columns.get_segments(SegmentLevel.SHOT)),
            scene_count=len(columns.get_segments(SegmentLevel.SCENE)),
            low_confidence_shot_indices=find_low_confidence_shots(columns, low_confidence_threshold),
            low_confidence_scene_indices=_find_low_confidence_indices(
                columns.get_scene_confidences(), LOW_SCENE_CONFIDENCE_THRESHOLD
            ),
            is_corrupt=_has_stretch(columns, StretchKind.LOST),
            has_breaks=_has_stretch(columns, StretchKind.BREAK),
            keyframe_seconds=keyframe_seconds,
            cover_seconds=_choose_cover_time(columns, row, keyframe_seconds),
        )

    @property
    def low_confidence_count(self) -> int:
        return len(self.low_confidence_shot_indices) + len(self.low_confidence_scene_indices)

    def _find_description_id(self, catalog: Catalog) -> int | None:
        """Return the description's current id, or None if its file has changed. A rebuilt catalog has other ids."""
        return catalog.find_description_id(self.row.name, bytes.fromhex(self.revision))

    def read_low_confidence_boundaries(self, catalog: Catalog) -> list[SegmentBoundary]:
        """Return the low-confidence boundaries, or an empty list if the file has changed.

        Scenes come first, because editing a scene boundary changes no shot, whereas editing a shot can move a scene.
        """
        description_id = self._find_description_id(catalog)
        if description_id is None:
            return []
        columns = SegmentColumns(catalog, description_id)
        indices_by_level = {
            SegmentLevel.SCENE: self.low_confidence_scene_indices,
            SegmentLevel.SHOT: self.low_confidence_shot_indices,
        }
        return [
            _read_boundary(catalog, columns, level, index)
            for level, indices in indices_by_level.items()
            for index in indices
        ]

    def read_color_layouts(self, catalog: Catalog, keyframe_indices: Sequence[int]) -> list[ColorLayout | None]:
        """Return the ColorLayout, or None, of each of `keyframe_indices`. All are None if the file has changed."""
        description_id = self._find_description_id(catalog)
        if description_id is None:
            return [None] * len(keyframe_indices)
        keys = [encode_segment_key(description_id, SegmentLevel.KEYFRAME, index) for index in keyframe_indices]
        return unpack_color_layouts(parse_descriptor_blobs(catalog.get_keyframe_descriptor_blobs(keys)))

    def read_nearest_color_layouts(self, catalog: Catalog, seconds: Sequence[float]) -> list[ColorLayout | None]:
        """Return the ColorLayout of the keyframe nearest to each of `seconds`, or None if there is none."""
        if not len(self.keyframe_seconds):
            return [None] * len(seconds)
        indices = np.abs(self.keyframe_seconds - np.array(seconds)[:, None]).argmin(axis=1)
        return self.read_color_layouts(catalog, indices.tolist())


def find_low_confidence_shots(columns: SegmentColumns, threshold: float) -> tuple[int, ...]:
    """Return the indices of the shots whose starting boundary has a confidence of at most `threshold`."""
    return _find_low_confidence_indices(columns.get_shot_confidences(), threshold)


def _find_low_confidence_indices(confidences: NDArray[np.float32], threshold: float) -> tuple[int, ...]:
    is_low_confidence = confidences[1:] <= np.float32(threshold)  # The start of the first segment is not a boundary.
    return tuple((np.flatnonzero(is_low_confidence) + 1).tolist())


def _read_boundary(catalog: Catalog, columns: SegmentColumns, level: SegmentLevel, index: int) -> SegmentBoundary:
    """Return the boundary that starts the segment `index` of `level`, which is SHOT or SCENE."""
    (previous_seconds, _), (seconds, next_seconds) = columns.get_spans(level)[index - 1 : index + 1].tolist()
    shot_starts = columns.get_spans(SegmentLevel.SHOT)[:, 0]
    shot_index, confidences, adjacent_starts = index, columns.get_shot_confidences(), []
    if level is SegmentLevel.SCENE:
        first_index, shot_index, end_index = shot_starts.searchsorted(
            [previous_seconds, seconds, next_seconds]
        ).tolist()
        confidences, adjacent_starts = columns.get_scene_confidences(), shot_starts[first_index:end_index].tolist()
    segment_id, _, _ = catalog.get_segment(encode_segment_key(columns.description_id, level, index))
    _, _, shot_summary = catalog.get_segment(encode_segment_key(columns.description_id, SegmentLevel.SHOT, shot_index))
    return SegmentBoundary(
        segment_id=segment_id,
        level=level,
        seconds=seconds,
        previous_seconds=previous_seconds,
        next_seconds=next_seconds,
        confidence=round(float(confidences[index]), 4),
        transition=shot_summary.partition(";")[0],
        shot_start_seconds=tuple(adjacent_starts),
    )


def read_revision(catalog: Catalog, name: str) -> str:
    """Return the hexadecimal digest of the XML file `name` when the catalog read it, or "" if it has no such file."""
    return (catalog.get_file_digest(name) or b"").hex()


def _has_stretch(columns: SegmentColumns, kind: StretchKind) -> bool:
    return bool(columns.match_flags(SegmentLevel.STRETCH, encode_flags([kind])).any())


def _choose_cover_time(columns: SegmentColumns, row: CatalogRow, keyframe_seconds: NDArray[np.float64]) -> float:
    """Return the time of the keyframe nearest to `_COVER_POSITION_FRACTION`, ignoring black frames, bars and so on."""
    shot_mask = ~columns.match_flags(SegmentLevel.SHOT, _COVER_EXCLUDED_FLAGS)
    candidate_seconds = keyframe_seconds[columns.project_mask(shot_mask, SegmentLevel.SHOT, SegmentLevel.KEYFRAME)]
    target_seconds = float(row.span.start) + _COVER_POSITION_FRACTION * float(row.span.duration)
    if not len(candidate_seconds):
        return target_seconds
    return float(candidate_seconds[np.abs(candidate_seconds - target_seconds).argmin()])
