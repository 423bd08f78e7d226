"""Merge the cues of a pass's new result with the manual edits in its earlier result."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import accumulate

from mp7gen.editing.merge.reader_upgrade import find_reread_deleted_cues
from mp7gen.editing.segment_mapping import IdAllocator, deduplicate_texts
from mp7gen.model import Cue, Track
from mp7gen.model.baseline import compute_cue_digest, compute_speaker_digest, find_edited_cue_ids
from mp7gen.model.time_span import SpanCoverage

# A manually retimed cue stands for a new cue with its text that starts this near. Subtitles are rarely further out.
_MAX_RETIMING_SECONDS = 10


def merge_cues(old: Track, new: Track, id_allocator: IdAllocator) -> tuple[Cue, ...]:
    """Return the cues of `new` with the ids, annotations, speakers and manual edits of `old`."""
    manual_ids, old_digests = find_edited_cue_ids(old), set(old.digests)
    manual_cues = [cue for cue in old.cues if cue.id in manual_ids]
    automatic_cues = [cue for cue in old.cues if cue.id not in manual_ids]
    automatic_by_digest = {compute_cue_digest(cue): cue for cue in automatic_cues}
    deleted_digests = old_digests - automatic_by_digest.keys()
    deleted_digests.update(find_reread_deleted_cues(old, new))
    manual_coverage = SpanCoverage(cue.span for cue in manual_cues)
    automatic_coverage = SpanCoverage(cue.span for cue in automatic_cues)
    unchanged_cues, changed_cues = [], []
    for cue in new.cues:
        # An earlier run may have stored the same cue without `text_type`.
        untyped_digest = compute_cue_digest(replace(cue, text_type=None))
        digest = untyped_digest if untyped_digest in old_digests else compute_cue_digest(cue)
        if old_cue := automatic_by_digest.pop(digest, None):
            # If the source still names the same speaker, the stored one is either that or a person's correction.
            is_source_unchanged = compute_speaker_digest(cue) in old_digests
            speaker = (
                old_cue.speaker if is_source_unchanged or _has_manual_speaker(old_cue, old_digests) else cue.speaker
            )
            annotations = deduplicate_texts(*old_cue.annotations, *cue.annotations)
            unchanged_cues.append(replace(cue, id=old_cue.id, annotations=annotations, speaker=speaker))
        elif digest not in deleted_digests:
            changed_cues.append(cue)
    if deleted_digests - set(new.digests):  # The original of some manual cue has changed in the source.
        changed_cues = _remove_retimed_cues(changed_cues, manual_cues)
    changed_cues = [
        replace(cue, id=id_allocator.allocate_id(f"{old.id}.cue"))
        for cue in changed_cues
        # A manual cue that a person added beside an automatic cue does not replace that cue's successor.
        if 2 * manual_coverage.compute_overlap(cue.span) <= cue.span.duration
        or 2 * automatic_coverage.compute_overlap(cue.span) > cue.span.duration
    ]
    named_cues = [cue for cue in automatic_by_digest.values() if _has_manual_speaker(cue, old_digests)]
    cues = [*manual_cues, *unchanged_cues, *_transfer_speakers(named_cues, changed_cues)]
    # Cues that start together keep the order of their source.
    index_by_key = {(cue.span, cue.text): index for index, cue in enumerate(new.cues)}
    return tuple(sorted(cues, key=lambda cue: (cue.span.start, index_by_key.get((cue.span, cue.text), len(new.cues)))))


def _has_manual_speaker(cue: Cue, baseline_digests: set[str]) -> bool:
    return bool(cue.speaker) and compute_speaker_digest(cue) not in baseline_digests


def _remove_retimed_cues(cues: Sequence[Cue], manual_cues: Sequence[Cue]) -> list[Cue]:
    """Return `cues` without the nearest one that has the text of each of `manual_cues`."""
    indices_by_text, removed_indices = defaultdict(list), set()
    for index, cue in enumerate(cues):
        indices_by_text[cue.text].append(index)
    for manual_cue in manual_cues:
        distances = [
            (abs(cues[index].span.start - manual_cue.span.start), index) for index in indices_by_text[manual_cue.text]
        ]
        if distances and min(distances)[0] <= _MAX_RETIMING_SECONDS:
            removed_indices.add(min(distances)[1])
    return [cue for index, cue in enumerate(cues) if index not in removed_indices]


def _transfer_speakers(named_cues: Sequence[Cue], new_cues: Sequence[Cue]) -> Iterator[Cue]:
    """Yield `new_cues`, each with the speaker of the one of `named_cues` that overlaps it most.

    No name is lost: a second speaker in a cue becomes an annotation, and a named cue without a successor is kept.
    """
    cues = sorted(new_cues, key=lambda cue: cue.span.start)
    starts, max_ends = [cue.span.start for cue in cues], list(accumulate((c.span.end_exclusive for c in cues), max))
    overlaps_by_index: defaultdict[int, list[tuple[Fraction, str]]] = defaultdict(list)
    for named_cue in named_cues:
        span = named_cue.span
        nearby_indices = range(bisect_right(max_ends, span.start), bisect_left(starts, span.end_exclusive))
        overlap_by_index = {index: span.compute_overlap(cues[index].span) for index in nearby_indices}
        if (max_overlap := max(overlap_by_index.values(), default=0)) <= 0:
            yield named_cue
            continue
        for index, overlap in overlap_by_index.items():
            if overlap == max_overlap or 2 * overlap > cues[index].span.duration:
                overlaps_by_index[index].append((overlap, named_cue.speaker or ""))
    for index, cue in enumerate(cues):
        if overlaps := overlaps_by_index.get(index):
            speaker, *others = deduplicate_texts(*(name for _, name in sorted(overlaps, reverse=True)))
            annotations = deduplicate_texts(*cue.annotations, *(f"Also spoken by {name}" for name in others))
            cue = replace(cue, speaker=speaker, annotations=annotations)
        yield cue
