"""Name the sections and passages of an audio recording by the audio classes that fill them."""

from bisect import bisect_right
from collections import defaultdict
from fractions import Fraction

from mp7gen.model import AudioClass, Description, Media, Span, TrackKind
from mp7gen.model.segments import list_scenes_and_shots

_MIN_COVERED_FRACTION = Fraction(2, 5)
_AUDIO_NOUNS = {"video": "recording", "scene": "section", "shot": "passage"}


def get_level_noun(media: Media, level: str) -> str:
    """Return the noun to display for `level`, such as "shot", which in an audio recording is "passage"."""
    return _AUDIO_NOUNS.get(level, level) if media.is_audio_only else level


def label_audio_segments(description: Description) -> dict[str, str]:
    """Return `label_audio_classes` for an audio recording. A video's segments are not named by their sound."""
    return label_audio_classes(description) if description.media.is_audio_only else {}


def label_audio_classes(description: Description) -> dict[str, str]:
    """Map the id of each scene and shot to its main classes, such as "speech and music", if any class fills it."""
    spans_by_class = defaultdict(list)
    for track in description.tracks:
        for cue in track.cues if track.kind is TrackKind.AUDIO else ():
            spans_by_class[cue.text].append(cue.span)
    label_by_id = {}
    for segment in list_scenes_and_shots(description) if spans_by_class else ():
        min_seconds = _MIN_COVERED_FRACTION * segment.span.duration
        names = [name for name in AudioClass if _sum_overlaps(spans_by_class[name], segment.span) > min_seconds]
        # Silence names a segment only if nothing else does, as in slow speech it is the pauses.
        if names := [name for name in names if name is not AudioClass.SILENCE] or names:
            label_by_id[segment.id] = " and ".join(names)
    return label_by_id


def _sum_overlaps(spans: list[Span], window: Span) -> Fraction:
    """Return the seconds of `window` that the sorted, disjoint `spans` cover."""
    first_index = bisect_right(spans, window.start, key=lambda span: span.end_exclusive)
    end_index = bisect_right(spans, window.end_exclusive, key=lambda span: span.start)
    return sum((span.compute_overlap(window) for span in spans[first_index:end_index]), Fraction(0))
