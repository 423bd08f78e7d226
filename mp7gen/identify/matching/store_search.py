"""Search a store's pictures and sound for a query, for `match` and `usage`."""

from collections.abc import Set
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from mp7gen.alignment.audio.audio_search import AudioCorpus, AudioOverlap, search_audio
from mp7gen.alignment.audio.static_timing import retime_static_overlap
from mp7gen.alignment.cut_snapping import CutList
from mp7gen.alignment.tracing.overlaps import Overlap
from mp7gen.alignment.tracing.seeds import FingerprintCorpus
from mp7gen.identify.matching.catalog_adapter import load_cut_list, open_corpus
from mp7gen.identify.matching.query_reading import TracedQuery
from mp7gen.store.audio_index import open_audio_corpus
from mp7gen.store.catalog import Catalog
from mp7gen.store.catalog_row import CatalogRow


class FoundSources(NamedTuple):
    """A query's overlaps with the stored recordings, and the row and the cuts of each source."""

    video_overlaps: list[Overlap]
    audio_overlaps: list[AudioOverlap]
    rows_by_id: dict[int, CatalogRow]
    cuts_by_id: dict[int, CutList]


class StoreSearch:
    """The recordings of `catalog` that are not in `excluded_ids`. Each index is opened on first use."""

    def __init__(self, catalog: Catalog, excluded_ids: Set[int] = frozenset()) -> None:
        self._catalog, self._excluded_ids = catalog, excluded_ids

    @cached_property
    def corpus(self) -> FingerprintCorpus:
        return replace(open_corpus(self._catalog), is_eligible=lambda video_id: video_id not in self._excluded_ids)

    @cached_property
    def audio_corpus(self) -> AudioCorpus:
        corpus = open_audio_corpus(self._catalog)
        return AudioCorpus(
            corpus.tables,
            lambda source_id: None if source_id in self._excluded_ids else corpus.get_fingerprint(source_id),
        )

    def find_sources(self, query: TracedQuery) -> FoundSources:
        """Search for the sound of `query`, whose pictures were traced in `corpus`. Removed sources are omitted."""
        audio = query.audio
        found_audio = search_audio(audio, self.audio_corpus) if audio and len(audio.packed_peaks) else []
        source_ids = {overlap.source_id for overlap in query.video_overlaps} | {item.source_id for item in found_audio}
        rows_by_id = {source_id: row for source_id in sorted(source_ids) if (row := self._catalog.get_row(source_id))}
        audio_overlaps = [overlap for overlap in found_audio if overlap.source_id in rows_by_id]
        video_overlaps = [
            retime_static_overlap(overlap, audio_overlaps, self.corpus.get_fingerprint)
            for overlap in query.video_overlaps
            if overlap.source_id in rows_by_id
        ]
        cuts_by_id = {source_id: load_cut_list(self._catalog, row) for source_id, row in rows_by_id.items()}
        return FoundSources(video_overlaps, audio_overlaps, rows_by_id, cuts_by_id)
