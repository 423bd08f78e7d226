"""Remove from the transcript of another mix, such as a dub, whatever an earlier transcript already has."""

import re
from bisect import bisect_left
from collections.abc import Sequence

from mp7gen.recognition.base import RecognizedSegment

# Two transcripts of one utterance differ in a few words and in where their lines break.
MIN_REPEATED_FRACTION = 0.6
MAX_OFFSET_SECONDS, MAX_LINE_SECONDS = 1.0, 30.0
_GRAM_LENGTH = 4  # Characters are compared, because some scripts have no spaces.


def _list_grams(text: str) -> list[str]:
    letters = re.sub(r"\W", "", text.casefold())
    return [letters[start : start + _GRAM_LENGTH] for start in range(max(len(letters) - _GRAM_LENGTH + 1, 1))]


def remove_repeated_segments(
    segments: Sequence[RecognizedSegment], earlier_segments: Sequence[RecognizedSegment]
) -> list[RecognizedSegment]:
    """Return `segments` without those whose words `earlier_segments` have at about the same time."""
    earlier = sorted(earlier_segments, key=lambda segment: segment.start)
    starts = [segment.start for segment in earlier]
    kept = []
    for segment in segments:
        first = bisect_left(starts, segment.start - MAX_LINE_SECONDS)
        end = bisect_left(starts, segment.end + MAX_OFFSET_SECONDS)
        nearby_text = "".join(
            other.text for other in earlier[first:end] if other.end > segment.start - MAX_OFFSET_SECONDS
        )
        nearby_letters, grams = re.sub(r"\W", "", nearby_text.casefold()), _list_grams(segment.text)
        if sum(gram in nearby_letters for gram in grams) < MIN_REPEATED_FRACTION * len(grams):
            kept.append(segment)
    return kept
