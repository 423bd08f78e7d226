"""Decide how the sound of two recordings relates, from their channel roles and the comparison of their main mixes."""

from mp7gen.alignment.audio.mix_languages import UNKNOWN_LANGUAGE
from mp7gen.identify.results import Sound

_MIN_DIFFERENT_SECONDS = 1.5  # Less is a dropout, or a fade at an edit.


def classify_sound(
    mixes: tuple[str, ...], other_mixes: tuple[str, ...], same_seconds: float | None, different_seconds: float
) -> Sound:
    """Return the verdict for two results of `list_mix_languages`. `same_seconds` is None if nothing was compared."""
    if not mixes or not other_mixes:
        return Sound.MUTE if mixes or other_mixes else Sound.NONE
    if same_seconds is None:
        return Sound.NOT_COMPARED
    if different_seconds >= _MIN_DIFFERENT_SECONDS or different_seconds > same_seconds:
        return Sound.DIFFERENT
    # The main mixes are equal, whatever their tags. The others have no fingerprint, so only a tag identifies them.
    extra_tags, other_extra_tags = sorted(mixes[1:]), sorted(other_mixes[1:])
    if len(mixes) == len(other_mixes) and UNKNOWN_LANGUAGE in extra_tags + other_extra_tags:
        return Sound.SAME_MAIN_MIX
    if extra_tags != other_extra_tags:
        return Sound.OTHER_STREAMS
    return Sound.SAME if same_seconds else Sound.NONE
