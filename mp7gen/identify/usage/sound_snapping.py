"""Move the imprecise ends of a programme's sound overlaps to the frames at which its pictures were cut."""

from collections.abc import Sequence

from mp7gen.alignment.tracing.overlaps import Overlap

# An end of matched sound is this imprecise. If the same source's picture ends that close, the sound was cut with it.
_SOUND_END_ERROR_SECONDS = 0.75

_TimePair = tuple[float, float]  # a query time and its source time


def snap_sounds(sounds: Sequence[Overlap], pictures: Sequence[Overlap]) -> list[Overlap]:
    """Return `sounds`, with each end at a nearby end of the same source's synchronous picture.

    An end without one is trimmed if it slightly overlaps such an end of the adjacent sound.
    """
    picture_ends = [_find_picture_ends(sound, pictures) for sound in sounds]
    exact_starts = [start[0] for start, _ in picture_ends if start]
    exact_ends = [end[0] for _, end in picture_ends if end]
    snapped_sounds = []
    for sound, (start, end) in zip(sounds, picture_ends, strict=True):
        if start is None:
            seconds = next(
                (time for time in exact_ends if 0 < time - sound.query_start <= _SOUND_END_ERROR_SECONDS),
                sound.query_start,
            )
            start = seconds, sound.to_source_time(seconds)
        if end is None:
            seconds = next(
                (time for time in exact_starts if 0 < sound.query_end - time <= _SOUND_END_ERROR_SECONDS),
                sound.query_end,
            )
            end = seconds, sound.to_source_time(seconds)
        snapped_sound = sound._replace(query_start=start[0], start=start[1], query_end=end[0], end=end[1])
        snapped_sounds.append(snapped_sound if start[0] < end[0] else sound)
    return snapped_sounds


def _find_picture_ends(sound: Overlap, pictures: Sequence[Overlap]) -> tuple[_TimePair | None, _TimePair | None]:
    """Return the start and the end of the same source's pictures that are near those of `sound`, or None."""
    source_pictures = [picture for picture in pictures if picture.source_id == sound.source_id and not picture.reversed]
    return (
        _find_nearest_pair(
            [(item.query_start, item.start) for item in source_pictures], (sound.query_start, sound.start)
        ),
        _find_nearest_pair([(item.query_end, item.end) for item in source_pictures], (sound.query_end, sound.end)),
    )


def _find_nearest_pair(pairs: Sequence[_TimePair], target: _TimePair) -> _TimePair | None:
    errors = [(max(abs(pair[0] - target[0]), abs(pair[1] - target[1])), pair) for pair in pairs]
    error, nearest_pair = min(errors, default=(0.0, None))
    return nearest_pair if error <= _SOUND_END_ERROR_SECONDS else None
