"""Align two versions of a video, A and B, for `compare` and for moving manual edits to a new version.

`version_pair` makes their sketches comparable, `passages` aligns B with A, `moved_passages` resolves passages that
overlap in a static shot of A, `endpoints` refines the ends of each passage, and `unmatched_ranges` re-examines the gaps
between passages.
"""

import logging

from mp7gen.alignment.versions.endpoints import refine_endpoints
from mp7gen.alignment.versions.moved_passages import relocate_overlapping_passages, split_around_moved_passages
from mp7gen.alignment.versions.passages import find_passages
from mp7gen.alignment.versions.time_ranges import Correspondence
from mp7gen.alignment.versions.unmatched_ranges import is_passage_redundant, match_similar_gaps, trace_remaining_gaps
from mp7gen.alignment.versions.version_pair import PreparedVersion, VersionPair
from mp7gen.common.log_support import log_duration
from mp7gen.fingerprint.binary_format import SAMPLE_RATE
from mp7gen.model import Description
from mp7gen.parallel.threads import limit_blas_threads

logger = logging.getLogger(__name__)

_SHORT_PASSAGE_SECONDS = 2  # tuned on benchmarks/compare_versions.py, seed 1
# A is an excerpt of B if B is this many times as long and has this fraction of A. Neither value is tuned.
_MIN_EXCERPT_RATIO, _MIN_EXCERPT_COVERAGE = 2, 0.9


@limit_blas_threads()
def align_versions(a: Description, b: Description, names: tuple[str, str] = ("A", "B")) -> list[Correspondence]:
    """Return the passages that `a` and `b` share, in the order of `b`.

    Raises `DescriptionError`, with its entry of `names` in the message, if either has no readable fingerprint.
    """
    # Every part of a long static shot in B resembles a short excerpt in A, so the excerpt is located in B instead.
    if b.span.duration > _MIN_EXCERPT_RATIO * a.span.duration:
        swapped = _align_b_with_a(b, a, names[::-1])
        aligned_seconds = sum(correspondence.b_range[1] - correspondence.b_range[0] for correspondence in swapped)
        if aligned_seconds >= _MIN_EXCERPT_COVERAGE * a.span.duration:
            return sorted(map(Correspondence.swap_versions, swapped), key=lambda correspondence: correspondence.b_range)
    return _align_b_with_a(a, b, names)


def _align_b_with_a(a: Description, b: Description, names: tuple[str, str]) -> list[Correspondence]:
    version_a, version_b = PreparedVersion(a, names[0]), PreparedVersion(b, names[1])
    with log_duration(logger, "aligning the two versions"):
        pair = VersionPair(version_a, version_b)
        correspondences = _find_correspondences(pair)
    logger.info("B has speed %.4f, and %d passages of A", pair.speed, len(correspondences))
    return correspondences


def _find_correspondences(pair: VersionPair) -> list[Correspondence]:
    passages = relocate_overlapping_passages(split_around_moved_passages(find_passages(pair), pair), pair)
    # A short passage is located best by the gaps that the long ones leave, unless it fits much better elsewhere.
    long_passages = [passage for passage in passages if len(passage.b_samples) >= _SHORT_PASSAGE_SECONDS * SAMPLE_RATE]
    correspondences = match_similar_gaps(refine_endpoints(long_passages, pair), pair)
    required_passages = [
        passage
        for passage in passages
        if passage in long_passages or not is_passage_redundant(passage, correspondences, pair)
    ]
    if len(required_passages) > len(long_passages):
        correspondences = match_similar_gaps(refine_endpoints(required_passages, pair), pair)
    return trace_remaining_gaps(correspondences, pair)
