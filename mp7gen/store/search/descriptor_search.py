"""Rank stored segments by the distance between their keyframes' MPEG-7 descriptors and those of a query image."""

import os
from collections.abc import Iterator, Set
from contextlib import suppress
from fractions import Fraction
from itertools import filterfalse
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mp7gen.errors import MissingFileError, OptionError
from mp7gen.filesystem.paths import StrPath, format_path
from mp7gen.model import Keyframe, Span
from mp7gen.model.segments import SegmentLevel
from mp7gen.store import descriptor_arrays
from mp7gen.store.catalog import Catalog
from mp7gen.store.catalog_row import CatalogRow
from mp7gen.store.search.filters.filter_set import FilterSet
from mp7gen.store.segment_columns import SegmentColumns
from mp7gen.store.segment_keys import DESCRIPTION_ID_SHIFT, decode_level, decode_segment_index, encode_segment_key

RANKED_LEVELS = (SegmentLevel.SHOT, SegmentLevel.KEYFRAME, SegmentLevel.SCENE, SegmentLevel.VIDEO)
MIN_SHORTLIST_SIZE = 2000  # The minimum number of keyframes whose full descriptors are compared.
_EXCLUDED_DISTANCE = np.iinfo(np.uint16).max
# The levels whose `parent` values lead from a keyframe to its shot or its scene.
_CHILD_LEVELS_BY_LEVEL = {
    SegmentLevel.SHOT: (SegmentLevel.KEYFRAME,),
    SegmentLevel.SCENE: (SegmentLevel.KEYFRAME, SegmentLevel.SHOT),
}


def compute_file_descriptors(path: StrPath) -> Any:
    """Return the descriptors of the image, or of the first video frame, at `path`, computed as for a keyframe."""
    from mp7gen.descriptors.image_descriptors import describe_image
    from mp7gen.video.video_reader import VideoReader

    with VideoReader(path) as video:
        rgb = next(video.decode_batches())[:1].to_rgb()[0]
    colour, layout, edges, _ = describe_image(rgb)
    return descriptor_arrays.pack_descriptors([Keyframe("", Span(Fraction(0), Fraction(0)), colour, layout, edges)])[0]


def _load_descriptors(catalog: Catalog, keyframe_keys: list[int]) -> NDArray[Any]:
    return descriptor_arrays.parse_descriptor_blobs(catalog.get_keyframe_descriptor_blobs(keyframe_keys))


def _find_row(catalog: Catalog, name: str) -> CatalogRow:
    """Return the description identified by `name`: its video's path, its own path, or its name in the store."""
    absolute_path = Path(name).parent.resolve() / Path(name).name
    relative_path = posix_name = Path(name).as_posix()  # The catalog's paths have slashes on Windows too.
    with suppress(ValueError):  # On Windows, there is no relative path between two drives.
        relative_path = Path(os.path.relpath(absolute_path, catalog.store.resolve())).as_posix()
    rows = (
        catalog.get_rows_by_media_path(os.fsencode(relative_path))
        or catalog.get_rows_by_name(relative_path, posix_name, f"{posix_name}.xml")
        # The catalog has a video's absolute path if its `MediaUri` is absolute.
        or catalog.get_rows_by_media_path(os.fsencode(absolute_path.as_posix()))
    )
    if not rows:
        raise MissingFileError(f"{format_path(name)}: no such description or video in the store")
    return rows[0]


def resolve_segment_reference(catalog: Catalog, reference: str) -> int:
    """Return the key of the segment that `reference` names as "DESCRIPTION#ID"."""
    name, _, segment_id = reference.rpartition("#")
    row = _find_row(catalog, name)
    key = catalog.get_keys_by_segment_id(row.id).get(segment_id)
    if key is None:
        raise OptionError(f"{format_path(row.path)}: the description has no segment {segment_id!r}")
    return key


def load_segment_descriptors(catalog: Catalog, key: int, reference: str) -> Any:
    """Return the descriptors of the middle keyframe of the segment `key`. `reference` names it in errors."""
    columns, level = SegmentColumns(catalog, key >> DESCRIPTION_ID_SHIFT), decode_level(key)
    mask = np.arange(len(columns.get_segments(level))) == decode_segment_index(key)
    keyframe_indices = columns.project_mask(mask, level, SegmentLevel.KEYFRAME).nonzero()[0]
    keyframe_keys = keyframe_indices + encode_segment_key(columns.description_id, SegmentLevel.KEYFRAME)
    descriptor_rows = _load_descriptors(catalog, keyframe_keys.tolist())
    usable_indices = np.flatnonzero(descriptor_rows["has"].any(axis=1))
    if not len(usable_indices):
        raise OptionError(f"{format_path(reference)} has no keyframe with descriptors to compare")
    return descriptor_rows[usable_indices[len(usable_indices) // 2]]


def _compute_approximate_distances(
    catalog: Catalog, filter_set: FilterSet, level: SegmentLevel, query: Any, excluded_ids: Set[int]
) -> dict[int, NDArray[np.uint16]]:
    """Return the sketch distance from `query` to each keyframe, by description id.

    Keyframes that the filters exclude get `_EXCLUDED_DISTANCE`.
    """
    query_sketch = descriptor_arrays.compute_sketches(np.array([query]))
    compared_bytes = (
        slice(None) if query["has"].all() else query["has"][descriptor_arrays.DESCRIPTOR_INDEX_BY_SKETCH_BYTE]
    )
    distances_by_description = {}
    for description_id in filterfalse(excluded_ids.__contains__, filter_set.find_candidate_ids(catalog)):
        columns = SegmentColumns(catalog, description_id)
        mask = filter_set.compute_mask(columns, level)
        if mask is None or mask.any():
            stored_sketches = columns.get_array("sketches", np.uint8).reshape(len(query_sketch), -1)
            distances = descriptor_arrays.compute_sketch_distances(
                query_sketch[compared_bytes], stored_sketches[compared_bytes]
            )
            if mask is not None:
                is_excluded = ~columns.project_mask(mask, level, SegmentLevel.KEYFRAME)
                distances |= is_excluded * np.uint16(_EXCLUDED_DISTANCE)
            distances_by_description[description_id] = distances
    return distances_by_description


def _find_ancestor_key(columns: SegmentColumns, segment_index: int, level: SegmentLevel) -> int:
    """Return the key of the segment of `level` that contains the keyframe at `segment_index`."""
    for child_level in _CHILD_LEVELS_BY_LEVEL.get(level, ()):
        segment_index = int(columns.get_segments(child_level)["parent"][segment_index])
    return encode_segment_key(columns.description_id, level, 0 if level is SegmentLevel.VIDEO else segment_index)


def _rank_keyframes(catalog: Catalog, keys: NDArray[np.int64], query: Any) -> Iterator[tuple[int, float]]:
    """Return (key, exact distance) pairs, nearest first, omitting keyframes that share no descriptor with `query`."""
    distances = np.empty(len(keys))
    for batch_start in range(0, len(keys), MIN_SHORTLIST_SIZE):
        descriptor_rows = _load_descriptors(catalog, keys[batch_start : batch_start + MIN_SHORTLIST_SIZE].tolist())
        is_comparable = (descriptor_rows["has"] & query["has"]).any(axis=1)
        distances[batch_start : batch_start + MIN_SHORTLIST_SIZE] = np.where(
            is_comparable, descriptor_arrays.compute_distances(query, descriptor_rows), np.inf
        )
    order = distances.argsort(kind="stable")[: np.isfinite(distances).sum()]
    return zip(keys[order].tolist(), distances[order].tolist(), strict=True)


def find_nearest_segments(
    catalog: Catalog, filter_set: FilterSet, query: Any, max_count: int | None, excluded_ids: Set[int]
) -> dict[int, float]:
    """Return the keys of up to `max_count` segments, nearest first, each with the distance of its nearest keyframe.

    The descriptions in `excluded_ids` are skipped. Sketches select a shortlist, which grows until it gives enough
    segments.
    """
    level = filter_set.level or SegmentLevel.SHOT
    distances_by_description = _compute_approximate_distances(catalog, filter_set, level, query, excluded_ids)
    if not distances_by_description:
        return {}
    approximate_distances = np.concatenate(list(distances_by_description.values()))
    offsets = np.cumsum([0, *map(len, distances_by_description.values())])
    first_keys = np.array(
        [encode_segment_key(description_id, SegmentLevel.KEYFRAME) for description_id in distances_by_description]
    )
    cumulative_counts = np.bincount(approximate_distances, minlength=_EXCLUDED_DISTANCE)[:_EXCLUDED_DISTANCE].cumsum()
    shortlist_size = max(MIN_SHORTLIST_SIZE, 10 * max_count) if max_count else cumulative_counts[-1]
    while True:
        max_distance = min(int(cumulative_counts.searchsorted(shortlist_size)), _EXCLUDED_DISTANCE - 1)
        # A store may hold any number of identical images, such as black frames, so ties are truncated at
        # `shortlist_size`.
        shortlist_indices = (approximate_distances <= max_distance).nonzero()[0]
        shortlist_indices = np.sort(
            shortlist_indices[approximate_distances[shortlist_indices].argsort(kind="stable")[:shortlist_size]]
        )
        description_indices = offsets.searchsorted(shortlist_indices, "right") - 1
        distance_by_key: dict[int, float] = {}
        columns_by_description: dict[int, SegmentColumns] = {}
        shortlist_keys = first_keys[description_indices] + shortlist_indices - offsets[description_indices]
        for key, distance in _rank_keyframes(catalog, shortlist_keys, query):
            description_id = key >> DESCRIPTION_ID_SHIFT
            columns = columns_by_description.setdefault(description_id, SegmentColumns(catalog, description_id))
            distance_by_key.setdefault(_find_ancestor_key(columns, decode_segment_index(key), level), distance)
            if len(distance_by_key) == max_count:
                return distance_by_key
        if shortlist_size >= cumulative_counts[-1]:
            return distance_by_key
        shortlist_size *= 4
