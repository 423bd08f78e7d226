"""Search a corpus of audio fingerprints for a query, or align two fingerprints."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mp7gen.alignment.audio.peak_evidence import CELL_FRAMES, EvidenceMeter
from mp7gen.alignment.audio.run_tracing import MIN_EVIDENCE, Run, trace_seed
from mp7gen.alignment.audio.seed_voting import WINDOW_FRAMES, Seed, vote_in_window
from mp7gen.alignment.tracing.overlaps import EXTERNAL_QUERY_ID, Overlap
from mp7gen.common.arrays import Booleans, Integers, find_true_runs
from mp7gen.errors import DescriptionError
from mp7gen.filesystem.paths import format_path
from mp7gen.fingerprint.audio.key_table import KeyTable, build_key_table
from mp7gen.fingerprint.audio.peak_format import FRAME_SECONDS, AudioFingerprint
from mp7gen.fingerprint.audio.triplet_keys import extract_stored_keys
from mp7gen.model import Description

_MAX_REJECTED_SEEDS = 32  # Per window. Confirmed seeds are not limited, so every copy in a store is found.
_MAX_SEEDS_PER_SOURCE = 8  # Per window. Music that repeats has a seed for each repetition.
_SAME_OFFSET_FRAMES = 8
_MIN_VOTE_RATIO = 0.5  # A seed on a known run is traced again if it has another playback, and nearly as many votes.


@dataclass(frozen=True, slots=True)
class AudioCorpus:
    """The fingerprints to search. `get_fingerprint` returns None for an id that was removed or must not be found."""

    tables: Sequence[KeyTable]
    get_fingerprint: Callable[[int], AudioFingerprint | None]


class AudioOverlap(NamedTuple):
    """Sound common to a query and a source. Times are in seconds, and `speed` is source seconds per query second."""

    source_id: int
    query_start: float
    query_end: float
    start: float
    end: float
    speed: float
    pitch: float  # The query's frequencies, divided by the source's.
    score: float  # The weighted fraction of the source's peaks that the query has.
    evidence: float  # A log-likelihood ratio, which grows with the duration.

    def to_overlap(self, query_id: int = EXTERNAL_QUERY_ID) -> Overlap:
        times = self.query_start, self.query_end, self.start, self.end
        return Overlap(query_id, self.source_id, self.score, *times, self.speed)

    def swap_roles(self, query_id: int) -> AudioOverlap:
        """Return the same overlap with the source as its query, and the recording `query_id` as its source."""
        times = self.start, self.end, self.query_start, self.query_end
        return AudioOverlap(query_id, *times, 1 / self.speed, 1 / self.pitch, self.score, self.evidence)


def parse_audio_fingerprint(description: Description, name: str) -> AudioFingerprint | None:
    """Return the audio fingerprint of `description`, or None if it has none. `name` is for the error message."""
    if description.audio_fingerprint is None:
        return None
    try:
        return AudioFingerprint.from_bytes(description.audio_fingerprint)
    except DescriptionError as error:
        raise DescriptionError(f"{format_path(name)}: {error}") from None


def align_audio(query: AudioFingerprint, source: AudioFingerprint) -> list[AudioOverlap]:
    """Return the ranges in which `query` has the sound of `source`, in the query's order. `source_id` is 0.

    The ranges do not overlap in the query. They overlap in the source where the query repeats a passage.
    """
    corpus = AudioCorpus([KeyTable(build_key_table({0: extract_stored_keys(source)}))], lambda _: source)
    return sorted(search_audio(query, corpus), key=lambda overlap: overlap.query_start)


def search_audio(query: AudioFingerprint, corpus: AudioCorpus) -> list[AudioOverlap]:
    """Return the ranges that `query` shares with each recording in `corpus`, with the most evidence first."""
    is_explained = np.zeros(query.frame_count // CELL_FRAMES, bool)
    return trace_windows(query, corpus, _iter_dense_seeds(query, corpus, is_explained), is_explained)


def trace_windows(
    query: AudioFingerprint, corpus: AudioCorpus, seed_arrays: Iterable[Integers], is_explained: Booleans | None = None
) -> list[AudioOverlap]:
    """Trace the seed rows of each window in turn, and return the overlaps with the most evidence first.

    The cells of each run are set in `is_explained` as soon as it is found.
    """
    meter = EvidenceMeter(query)
    runs_by_source: dict[int, list[Run]] = defaultdict(list)
    for seed_rows in seed_arrays:
        rejected_count, seed_counts = 0, Counter[int]()
        for seed in map(Seed.from_row, seed_rows):
            runs = runs_by_source[seed.source_id]
            if seed_counts[seed.source_id] >= _MAX_SEEDS_PER_SOURCE:
                continue
            # The latest run usually covers the seed. Starting from the first would take quadratic time.
            if any(_is_redundant(seed, run) for run in reversed(runs)):
                continue
            seed_counts[seed.source_id] += 1
            if (source := corpus.get_fingerprint(seed.source_id)) is None:
                continue
            if run := trace_seed(meter, source, seed):
                runs.append(run)
                if is_explained is not None:
                    is_explained[run.first_cell : run.end_cell] = True
            elif not runs and (rejected_count := rejected_count + 1) == _MAX_REJECTED_SEEDS:
                break
    overlaps = [_build_overlap(run) for runs in runs_by_source.values() for run in _remove_overlaps(runs)]
    return sorted(overlaps, key=lambda overlap: (-overlap.evidence, -overlap.score, overlap.source_id))


def _iter_dense_seeds(query: AudioFingerprint, corpus: AudioCorpus, is_explained: Booleans) -> Iterator[Integers]:
    """Yield each window's seed rows. The caller updates the cells in `is_explained` between windows."""
    for window_index, first_frame in enumerate(range(0, query.frame_count, WINDOW_FRAMES)):
        # Other copies of sound that a run already explains were sought densely where that run was found.
        is_dense = not is_explained[first_frame // CELL_FRAMES : (first_frame + WINDOW_FRAMES) // CELL_FRAMES].all()
        yield vote_in_window(query, window_index, corpus.tables, is_dense=is_dense)


def _is_redundant(seed: Seed, run: Run) -> bool:
    """Return whether tracing `seed` would repeat `run`, or find a weaker alignment of the same part of the query."""
    cell_index = seed.query_frame // CELL_FRAMES - run.first_cell
    if not 0 <= cell_index < len(run.evidence):
        return False
    if seed.votes < _MIN_VOTE_RATIO * run.seed.votes:
        return True
    source_frame = run.source_frames[cell_index] + seed.query_frame % CELL_FRAMES
    is_same_offset = abs(source_frame - seed.source_frame) <= _SAME_OFFSET_FRAMES
    is_earlier_window = run.seed.query_frame // WINDOW_FRAMES < seed.query_frame // WINDOW_FRAMES
    return is_same_offset and (is_earlier_window or seed.playback == run.seed.playback)


def _remove_overlaps(runs: list[Run]) -> list[Run]:
    """Return the parts of one source's `runs` that no run with more evidence covers, if they keep enough evidence."""
    is_free = np.ones(max((run.end_cell for run in runs), default=0), bool)
    parts = []
    for run in sorted(runs, key=lambda run: (-round(run.evidence.sum() / 8), -run.found_weights.sum())):
        for first_index, end_index in find_true_runs(is_free[run.first_cell : run.end_cell]):
            part = run.select_cells(run.first_cell + first_index, run.first_cell + end_index)
            if part.evidence.sum() >= MIN_EVIDENCE:
                parts.append(part)
                is_free[part.first_cell : part.end_cell] = False
    return parts


def _build_overlap(run: Run) -> AudioOverlap:
    speed, playback = run.fit_speed(), run.seed.playback
    query_start, query_end = (cell * CELL_FRAMES * FRAME_SECONDS for cell in (run.first_cell, run.end_cell))
    start, end = (float(frame) * FRAME_SECONDS for frame in run.source_frames[[0, -1]])
    if start < 0:  # The first cell begins before the source does.
        query_start, start = query_start - start / speed, 0.0
    score = float(run.found_weights.sum() / run.total_weights.sum())
    evidence = float(run.evidence.sum())
    return AudioOverlap(run.seed.source_id, query_start, query_end, start, end, speed, playback.pitch, score, evidence)
