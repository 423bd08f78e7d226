"""The `audio` filter, which selects ranges of speech, music, silence and tone, or the segments that they overlap."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from mp7gen.model import AudioClass, TrackKind
from mp7gen.model.segments import SegmentLevel
from mp7gen.store.catalog import Catalog
from mp7gen.store.catalog_schema import AUDIO_CLASS_BLOB_PREFIX
from mp7gen.store.search.filters.filter_values import parse_enum_members
from mp7gen.store.search.filters.search_filter import FilterParameter, SearchFilter
from mp7gen.store.search.notices import SearchNotice, format_excluded_videos
from mp7gen.store.segment_columns import Mask, SegmentColumns, compute_overlap_mask

# A range's ends are uncertain by about this much, so a shot that it overlaps by less is not selected.
_EDGE_SECONDS = 0.25


def compute_audio_cue_mask(columns: SegmentColumns, audio_classes: Iterable[AudioClass]) -> Mask:
    """Return a mask of the cues that are ranges of any of `audio_classes`."""
    mask = np.zeros(len(columns.get_segments(SegmentLevel.CUE)), bool)
    for audio_class in audio_classes:
        mask[columns.get_array(AUDIO_CLASS_BLOB_PREFIX + audio_class, "<u4")] = True
    return mask


@dataclass(frozen=True)
class AudioFilter(SearchFilter):
    """Select the cues of the audio track by their class."""

    parameters = (FilterParameter("audio", list, f"A class of sound: {', '.join(AudioClass)}."),)
    default_level = SegmentLevel.CUE

    audio_classes: list[AudioClass]

    @classmethod
    def parse_values(cls, values: Mapping[str, Any]) -> Self | None:
        audio_classes = parse_enum_members(values, "audio", AudioClass)
        return cls(audio_classes) if audio_classes else None

    def compute_mask(self, columns: SegmentColumns, level: SegmentLevel) -> Mask:
        cue_mask = compute_audio_cue_mask(columns, self.audio_classes)
        if level in (SegmentLevel.CUE, SegmentLevel.VIDEO):
            return columns.project_mask(cue_mask, SegmentLevel.CUE, level)
        spans = columns.get_spans(SegmentLevel.CUE)[cue_mask]
        edge_seconds = np.minimum(np.diff(spans) / 4, _EDGE_SECONDS)
        return compute_overlap_mask(spans + edge_seconds * [1, -1], columns.get_spans(level))

    def iter_warnings(self, catalog: Catalog) -> Iterator[str]:
        if excluded_count := catalog.count_descriptions_without_tracks([TrackKind.AUDIO]):
            total_count = len(catalog.get_description_ids())
            yield SearchNotice(
                f"videos that lack audio classes are left out: {excluded_count} of {total_count};"
                " `mp7gen ingest` of the videos adds them",
                format_excluded_videos(excluded_count, total_count, "whose sound has not been analysed"),
            )
