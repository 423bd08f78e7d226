"""Align two versions of an audio recording, such as a master and its retagged, converted or trimmed copy."""

from fractions import Fraction
from functools import lru_cache

import numpy as np

from mp7gen.alignment.audio.audio_search import AudioOverlap, align_audio, parse_audio_fingerprint
from mp7gen.alignment.audio.recording_versions import build_correspondences
from mp7gen.alignment.audio.sound_comparison import compare_sound
from mp7gen.alignment.tracing.overlaps import Overlap, to_seconds_range
from mp7gen.fingerprint.audio.peak_format import AudioFingerprint
from mp7gen.model import Description, Span

_SAME_TIME_SECONDS = Fraction(3, 40)  # A codec's delay, plus the error of the alignment.
_MAX_UNCHECKED_SECONDS = 1  # A shorter recording has too few waveform samples to correlate.
_MIN_CORRELATION = 0.9  # Unrelated waveforms correlate near 0, and a lossy copy's near 1.
_MAX_FLAT_DEVIATION = 3  # In waveform codes. Tone and silence vary less, so their correlation means nothing.

SpanPair = tuple[Span, Span]  # The same audio in the old version and in the new.


def align_recordings(old: Description, new: Description) -> list[SpanPair]:
    """Return the ranges of audio that `old` and `new` share, in the order of `new`.

    The ranges are those that `compare` finds. Fingerprints have nothing for tone and silence, so an equal waveform
    decides first whether the whole recording is unchanged.
    """
    if _have_same_waveform(old, new):
        return [(old.span, new.span)]
    old_fingerprint, new_fingerprint = (parse_audio_fingerprint(version, "a version") for version in (old, new))
    if old_fingerprint is None or new_fingerprint is None:
        return []
    overlaps = _align_fingerprints(old_fingerprint.to_bytes(), new_fingerprint.to_bytes())
    old_end, new_end = float(old.span.end_exclusive), float(new.span.end_exclusive)
    pairs = [
        (_build_span(*passage.a_range, old), _build_span(*passage.b_range, new))
        for passage in build_correspondences(old_fingerprint, new_fingerprint, overlaps, old_end, new_end)
    ]
    return [pair for pair in pairs if min(span.duration for span in pair) > 0]


def has_mostly_same_sound(old: Description, new: Description, pairs: list[SpanPair]) -> bool:
    """Return whether over half of the audible time of either recording is equal in `pairs`, from `align_recordings`.

    Two episodes can align along their silence and their music, and still have different speech.
    """
    old_fingerprint, new_fingerprint = (parse_audio_fingerprint(version, "a version") for version in (old, new))
    if old_fingerprint is None or new_fingerprint is None:
        return True  # Only equal waveforms can have aligned them.
    audible_seconds = min(old_fingerprint.measure_audible_seconds(), new_fingerprint.measure_audible_seconds())
    overlaps, same_seconds = _align_fingerprints(old_fingerprint.to_bytes(), new_fingerprint.to_bytes()), 0.0
    for old_span, new_span in pairs:
        new_range, speed = to_seconds_range(new_span), float(old_span.duration / new_span.duration)
        passage = Overlap(0, 0, 1.0, *new_range, *to_seconds_range(old_span), speed)
        different_seconds = compare_sound(new_fingerprint, old_fingerprint, passage, overlaps).different_seconds
        same_seconds += max(new_fingerprint.measure_audible_seconds(*new_range) - different_seconds, 0.0)
    return 2 * same_seconds >= audible_seconds


@lru_cache(maxsize=1)  # The same pair is aligned to find its passages, and to compare their sound.
def _align_fingerprints(old_data: bytes, new_data: bytes) -> list[AudioOverlap]:
    return align_audio(AudioFingerprint.from_bytes(new_data), AudioFingerprint.from_bytes(old_data))


def _build_span(start_seconds: float, end_seconds: float, description: Description) -> Span:
    start, end = (round(Fraction(seconds), 3) for seconds in (start_seconds, end_seconds))
    return Span(max(start, description.span.start), min(end, description.span.end_exclusive))


def _have_same_waveform(old: Description, new: Description) -> bool:
    """Return whether the recordings have the same duration, and waveforms of the same shape or both flat."""
    if abs(old.span.duration - new.span.duration) > _SAME_TIME_SECONDS:
        return False
    if old.span.duration <= _MAX_UNCHECKED_SECONDS:
        return True
    if not (old.waveform and new.waveform):
        return False
    times = np.arange(0, float(old.span.duration), float(old.waveform.hop_seconds))
    old_codes, new_codes = (
        np.interp(
            times / float(waveform.hop_seconds),
            np.arange(len(waveform.maxima)),
            np.frombuffer(waveform.maxima, np.int8),
        )
        for waveform in (old.waveform, new.waveform)
    )
    # Compare in blocks, so that a long common silence or line-up tone does not outweigh different programmes.
    block_count = max(len(times) // 300, 1)
    blocks = zip(np.array_split(old_codes, block_count), np.array_split(new_codes, block_count), strict=True)
    return all(
        max(old_block.std(), new_block.std()) <= _MAX_FLAT_DEVIATION
        or (min(old_block.std(), new_block.std()) > 0 and np.corrcoef(old_block, new_block)[0, 1] >= _MIN_CORRELATION)
        for old_block, new_block in blocks
    )
