"""Read the catalog's per-segment arrays for one description, and convert masks between segment levels."""

from itertools import groupby
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mp7gen.model.segments import SegmentLevel
from mp7gen.store.catalog import Catalog
from mp7gen.store.record_builder import SEGMENT_DTYPE
from mp7gen.store.segment_keys import decode_level, decode_segment_index

Mask = NDArray[np.bool_]  # One element for each segment of a level.


class SegmentColumns:
    """The catalog's arrays for the segments of one description, loaded lazily."""

    def __init__(self, catalog: Catalog, description_id: int) -> None:
        self.description_id = description_id
        self._catalog = catalog
        self._arrays: dict[str, NDArray[Any]] = {}

    def get_array(self, blob_name: str, dtype: Any) -> NDArray[Any]:
        """Return the blob `blob_name` as a flat array of `dtype`. It is empty if there is no such blob."""
        if blob_name not in self._arrays:
            blob = self._catalog.get_blob(self.description_id, blob_name) or b""
            self._arrays[blob_name] = np.frombuffer(blob, dtype)
        return self._arrays[blob_name]

    def get_segments(self, level: SegmentLevel) -> NDArray[Any]:
        """Return the segments of `level` as a `SEGMENT_DTYPE` array."""
        return self.get_array(level, SEGMENT_DTYPE)

    def get_spans(self, level: SegmentLevel) -> NDArray[np.float64]:
        """Return the start and exclusive end in seconds of each segment of `level`, shape (n, 2)."""
        return self.get_array(f"{level} spans", "<f8").reshape(-1, 2)

    def get_spans_by_key(self, keys: list[int]) -> NDArray[np.float64]:
        """Return the spans of the segments with the sorted `keys`, shape (n, 2)."""
        spans_per_level = [
            self.get_spans(level)[list(map(decode_segment_index, level_keys))]
            for level, level_keys in groupby(keys, decode_level)
        ]
        return np.concatenate(spans_per_level)

    def get_shot_confidences(self) -> NDArray[np.float32]:
        """Return the confidence of each shot's starting boundary: infinite if it is manual, and NaN if unknown."""
        return self.get_array("confidences", "<f4")

    def get_scene_confidences(self) -> NDArray[np.float32]:
        """Return the confidence of each scene's starting boundary, like `get_shot_confidences`."""
        return self.get_array("scene confidences", "<f4")

    def match_flags(self, level: SegmentLevel, flags: int) -> Mask:
        """Return a mask of the segments of `level` that have any of `flags`."""
        return np.asarray(self.get_segments(level)["flags"] & flags, bool)

    def project_mask(self, mask: Mask, source_level: SegmentLevel, target_level: SegmentLevel) -> Mask:
        """Convert a `mask` over `source_level` to one over `target_level`.

        A target segment is selected if it contains, lies in, or shares a shot with a selected source segment.
        """
        levels = source_level, target_level
        if source_level is target_level:
            return mask
        if SegmentLevel.VIDEO in levels:
            return np.full(len(self.get_segments(target_level)), mask.any())
        # These levels are related only by overlap in time.
        if SegmentLevel.CUE in levels or levels == (SegmentLevel.MOVE, SegmentLevel.MICRO_SEGMENT):
            return compute_overlap_mask(self.get_spans(source_level)[mask], self.get_spans(target_level))
        if SegmentLevel.SHOT not in levels:
            shot_mask = self.project_mask(mask, source_level, SegmentLevel.SHOT)
            return self.project_mask(shot_mask, SegmentLevel.SHOT, target_level)
        target_mask = np.zeros(len(self.get_segments(target_level)), bool)
        if not len(mask) or not len(target_mask):
            return target_mask
        # One of the two levels is SHOT. A shot's parent is its scene, and the parent of any other segment is its shot.
        parent_level = SegmentLevel.SCENE if SegmentLevel.SCENE in levels else SegmentLevel.SHOT
        if source_level is parent_level:
            return mask.take(self.get_segments(target_level)["parent"], out=target_mask)
        target_mask.put(self.get_segments(source_level)["parent"].take(mask.nonzero()[0]), True)
        return target_mask


def _compute_max_ends(spans: NDArray[np.float64]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Return the sorted starts of `spans`, and an array whose element i is the latest end among the first i spans.

    A zero-length span is extended by a microsecond, so that it can overlap another.
    """
    starts, ends = spans.take(spans[:, 0].argsort(kind="stable"), axis=0).T
    return starts, np.concatenate([[-np.inf], np.maximum.accumulate(np.maximum(ends, starts + 1e-6))])


def compute_overlap_mask(reference_spans: NDArray[np.float64], spans: NDArray[np.float64]) -> Mask:
    """Return a mask of the `spans` that overlap any of `reference_spans`."""
    starts, max_ends = _compute_max_ends(reference_spans)
    start, end = spans.T
    mask: Mask = max_ends[starts.searchsorted(np.maximum(end, start + 1e-6))] > start
    return mask


def compute_containment_mask(reference_spans: NDArray[np.float64], spans: NDArray[np.float64]) -> Mask:
    """Return a mask of the `spans` that lie within one of `reference_spans`."""
    starts, max_ends = _compute_max_ends(reference_spans)
    mask: Mask = max_ends[starts.searchsorted(spans[:, 0], "right")] >= spans[:, 1]
    return mask
