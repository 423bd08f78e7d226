"""Merge newly derived subjects with a person's additions, corrections and deletions in the earlier ones."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import accumulate

from mp7gen.editing.segment_mapping import IdAllocator, SpanMapper
from mp7gen.model import Cue, Span, Track
from mp7gen.model.baseline import find_edited_cue_ids, record_cue_digests
from mp7gen.model.subject_marks import SubjectMark, build_mark, find_deleted_marks, has_major_overlap, is_mark


class _MarkIndex:
    """Finds the marks that have a cue's keyword at its time."""

    def __init__(self, marks: Iterable[SubjectMark]) -> None:
        self._spans_by_label: defaultdict[str, list[Span]] = defaultdict(list)
        for mark in sorted(marks):
            self._spans_by_label[mark.label_digest].append(mark.span)
        self._max_ends_by_label = {
            label: list(accumulate((span.end_exclusive for span in spans), max))
            for label, spans in self._spans_by_label.items()
        }

    def iter_matches(self, cue: Cue) -> Iterator[SubjectMark]:
        label_digest = build_mark(cue).label_digest
        spans = self._spans_by_label[label_digest]
        start_index = bisect_right(self._max_ends_by_label.get(label_digest, []), cue.span.start)
        end_index = bisect_left(spans, cue.span.end_exclusive, key=lambda span: span.start)
        for span in spans[start_index:end_index]:
            if has_major_overlap(span, cue.span):
                yield SubjectMark(span, label_digest)


def merge_subjects(old: Track, new: Track, id_allocator: IdAllocator) -> Track:
    """Return `new` with the manual cues of `old`, and without the keywords that were deleted from `old`.

    A keyword that both have at the same time keeps its id and annotations.
    """
    manual_ids, deleted_marks = find_edited_cue_ids(old), find_deleted_marks(old)
    manual_cues = [cue for cue in old.cues if cue.id in manual_ids]
    excluded_index = _MarkIndex([*deleted_marks, *map(build_mark, manual_cues)])
    old_cue_by_mark = {build_mark(cue): cue for cue in old.cues if cue.id not in manual_ids}
    old_index, automatic_cues = _MarkIndex(old_cue_by_mark), []
    for cue in new.cues:
        if any(excluded_index.iter_matches(cue)):
            continue
        if old_mark := next((mark for mark in old_index.iter_matches(cue) if mark in old_cue_by_mark), None):
            old_cue = old_cue_by_mark.pop(old_mark)
            automatic_cues.append(replace(cue, id=old_cue.id, annotations=old_cue.annotations))
        else:
            automatic_cues.append(replace(cue, id=id_allocator.allocate_id(f"{old.id}.cue")))
    digests = record_cue_digests(replace(new, cues=tuple(automatic_cues))).digests
    # A manual cue gets a mark too, so that the model cannot bring its keyword back if it is deleted later.
    manual_marks = [*deleted_marks, *map(build_mark, manual_cues)]
    digests = tuple(dict.fromkeys([*digests, *(mark.format_digest() for mark in manual_marks)]))
    cues = tuple(sorted([*manual_cues, *automatic_cues], key=lambda cue: cue.span.start))
    return replace(new, id=old.id, cues=cues, digests=digests)


def remap_marks(old: Track, remapped: Track, map_span: SpanMapper) -> Track:
    """Return `remapped`, which has the cues of `old` at the times that `map_span` gives, with its marks moved too."""
    marks = [*map(build_mark, remapped.cues)]
    marks += (mark._replace(span=span) for mark in find_deleted_marks(old) if (span := map_span(mark.span)))
    cue_digests = (digest for digest in remapped.digests if not is_mark(digest))
    return replace(remapped, digests=(*cue_digests, *(mark.format_digest() for mark in marks)))
