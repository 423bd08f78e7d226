"""Distinguish a corrupt copy of a described file from a new version of it, and from another recording.

A description has one checksum of the whole file, so the number of changed bytes is unknown. It is inferred from the
size and from the decoded frames.
"""

from fractions import Fraction

import numpy as np

from mp7gen.editing.merge.version_identity import is_same_footage
from mp7gen.editing.merge.version_passages import find_shared_passages
from mp7gen.errors import DescriptionError
from mp7gen.fingerprint.audio.peak_format import AudioFingerprint
from mp7gen.fingerprint.binary_format import Fingerprint
from mp7gen.fingerprint.index_keys import compute_informative_mask
from mp7gen.model import HISTOGRAM_TOTAL, HISTOGRAMS_BYTE_COUNT, Description, Media

# Two encodings of one duration can have the same size in these formats: their frames have a fixed size, they are padded
# to a constant bit rate, or a recorder splits them at a fixed size. In any other, equal sizes are too improbable.
_FIXED_SIZE_CONTAINERS = frozenset({"image2", "mxf", "mpegts", "mpeg", "dv", "yuv4mpegpipe", "gxf"})
_FIXED_SIZE_CODECS = frozenset(
    {"dvvideo", "dnxhd", "mpeg2video", "rawvideo", "v210", "v308", "v408", "v410", "r210", "r10k", "avui"}
)
_VARIABLE_SIZE_AUDIO_CODECS = frozenset({"aac", "alac", "flac", "opus", "vorbis", "wavpack"})
_MIN_DISTINCTIVE_BYTES = 1 << 14  # Smaller videos, such as those of one colour, can have equal sizes in any format.
# These declare no duration, so a file that is cut between two packets decodes without an error.
_HEADERLESS_CONTAINERS = frozenset(
    {"image2", "mpegts", "mpeg", "dv", "yuv4mpegpipe", "h264", "hevc", "ogg", "mp3", "aac", "ac3"}
)
_MIN_PREFIX_FRACTION = 0.9  # A truncated file decodes identically until its end, and a transcoded one does not.
_MIN_COMPARABLE_SECONDS = 0.5  # A shorter remainder has too few fingerprint samples to compare.
# A damaged file is decoded again with other settings. That changed up to 10 of a sample's 240 cells in real MPEG-2.
_MAX_CHANGED_CELLS = 24
# The L1 distance when 2% of the pixels move to another bin in each plane, as a few corrupt blocks may.
_MAX_HISTOGRAM_DISTANCE = 3 * 2 * 0.02 * HISTOGRAM_TOTAL

SAME_SIZE_CAUSE = "it has the described size, but its SHA-256 differs"


def has_corrupt_size(media: Media, size_bytes: int) -> bool:
    """Return whether a file of `size_bytes`, whose SHA-256 differs from that of `media`, is corrupt by that alone."""
    return size_bytes == media.file_size and size_bytes >= _MIN_DISTINCTIVE_BYTES and _has_variable_size(media)


def _has_variable_size(media: Media) -> bool:
    if media.container in _FIXED_SIZE_CONTAINERS:
        return False
    if media.is_audio_only:
        return any(stream.codec in _VARIABLE_SIZE_AUDIO_CODECS for stream in media.sound)
    return media.codec is not None and media.codec not in _FIXED_SIZE_CODECS


def format_unreadable_cause(media: Media, size_bytes: int) -> str:
    """Return why a file of `size_bytes` that cannot be decoded, at the path of `media`, is reported as corrupt."""
    return f"{format_size_change(media, size_bytes)}, and it cannot be decoded"


def find_corruption(old: Description, new: Description) -> str | None:
    """Return why the file of `new` is a corrupt copy of the file of `old`, or None if it is not."""
    size_bytes = new.media.file_size
    if old.media.sha256 in (None, new.media.sha256) or size_bytes is None or old.media.file_size is None:
        return None
    if has_corrupt_size(old.media, size_bytes):
        return SAME_SIZE_CAUSE
    size_change = format_size_change(old.media, size_bytes)
    is_damaged, has_same_size = _sum_lost_seconds(new) > _sum_lost_seconds(old), size_bytes == old.media.file_size
    identical_fraction = _compare_fingerprints(old, new, _MAX_CHANGED_CELLS if is_damaged else 0)

    def is_related() -> bool:
        return identical_fraction >= 0.5 or _compare_keyframes(old, new) >= 0.5 or is_same_footage(old, new)

    if has_same_size and _has_variable_size(old.media):
        return SAME_SIZE_CAUSE if is_damaged or is_related() else None
    if is_damaged:
        is_copy = has_same_size or _has_same_declared_end(old, new) or is_related()
        return f"{size_change}, and part of it cannot be decoded" if is_copy else None
    if has_same_size:
        if _is_retimed_version(old, new):
            return None
        # Regrading leaves much of the fingerprint unchanged, but changes the histograms of nearly every keyframe.
        is_unchanged = _compare_keyframes(old, new) >= 0.5 and (identical_fraction >= 0.5 or is_same_footage(old, new))
        return SAME_SIZE_CAUSE if (identical_fraction >= 0.5 if new.media.is_audio_only else is_unchanged) else None
    is_shortened = size_bytes < old.media.file_size and new.span.duration < old.span.duration
    is_headerless = old.media.container == new.media.container and old.media.container in _HEADERLESS_CONTAINERS
    is_prefix = identical_fraction >= _MIN_PREFIX_FRACTION or new.span.duration < _MIN_COMPARABLE_SECONDS
    is_truncated = is_shortened and is_headerless and is_prefix
    return f"{size_change}, and its end is missing" if is_truncated else None


def _is_retimed_version(old: Description, new: Description) -> bool:
    """Return whether `new` has another frame rate or a moved passage. Neither changes the size of fixed-size frames."""
    if old.media.frame_rate != new.media.frame_rate:
        return True
    passages = find_shared_passages(old, new)
    shifted_passages = (passage for passage in passages if abs(passage.old_span.start - passage.new_span.start) > 1)
    return sum(passage.new_span.duration > 1 for passage in shifted_passages) >= 2


def format_size_change(media: Media, size_bytes: int) -> str:
    """Return how a file of `size_bytes`, with another SHA-256, differs from `media`."""
    if media.file_size in (None, size_bytes):
        return SAME_SIZE_CAUSE
    return f"it has {size_bytes} bytes instead of {media.file_size}"


def _sum_lost_seconds(description: Description) -> Fraction:
    return sum((span.duration for span in description.lost), Fraction(0))


def _has_same_declared_end(old: Description, new: Description) -> bool:
    """Return whether `new` is truncated, and its header declares the format and the duration of `old`."""
    has_same_format = (old.media.codec, old.media.width) == (new.media.codec, new.media.width)
    declared_end = max(span.end_exclusive for span in new.lost)
    return has_same_format and abs(declared_end - old.span.end_exclusive) < 1 / (old.media.frame_rate or Fraction(25))


def _compare_fingerprints(old: Description, new: Description, max_changed_cells: int) -> float:
    """Return the fraction of the fingerprint of `new` that `old` has at the same times, within `max_changed_cells`."""
    try:
        if new.media.is_audio_only:
            old_peaks, new_peaks = (
                AudioFingerprint.from_bytes(description.audio_fingerprint or b"").unpack_peaks()
                for description in (old, new)
            )
            old_keys, new_keys = (peaks.frames << 8 | peaks.bands for peaks in (old_peaks, new_peaks))
            return float(np.isin(new_keys, old_keys).mean()) if len(new_keys) else float(not len(old_keys))
        old_sketches, new_sketches = (
            Fingerprint.from_bytes(description.fingerprint or b"").unpack_sketches() for description in (old, new)
        )
    except DescriptionError:
        return 0.0
    # The last sample is omitted, because the end of the file may cut it short.
    sample_count = min(len(old_sketches), max(len(new_sketches) - 1, 1), len(new_sketches))
    is_changed = old_sketches[:sample_count] != new_sketches[:sample_count]
    is_identical = is_changed.sum(axis=1) <= max_changed_cells
    # Any video may start with black or with colour bars, so they count only if there is nothing else.
    is_informative = compute_informative_mask(new_sketches[:sample_count])
    compared_flags = is_identical[is_informative] if is_informative.any() else is_identical
    return float(compared_flags.mean()) if sample_count else 0.0


def _compare_keyframes(old: Description, new: Description) -> float:
    """Return the fraction of the keyframes of `new` whose histograms nearly equal those of a neighbour in `old`."""
    old_times, old_histograms = _collect_histograms(old)
    new_times, new_histograms = _collect_histograms(new)
    if not (len(old_times) and len(new_times)):
        return 0.0
    neighbour_indices = (old_times.searchsorted(new_times)[:, None] + [-1, 0]).clip(0, len(old_times) - 1)
    distances = np.abs(old_histograms[neighbour_indices] - new_histograms[:, None]).sum(axis=2).min(axis=1)
    return float(np.mean(distances <= _MAX_HISTOGRAM_DISTANCE))


def _collect_histograms(description: Description) -> tuple[np.ndarray, np.ndarray]:
    """Return the times of the keyframes of `description`, and their YUV histograms, shape (n, 3 * bins)."""
    keyframes = [
        (float(keyframe.span.start), np.frombuffer(keyframe.histograms, "<u2"))
        for shot in description.shots
        for keyframe in shot.keyframes
        if keyframe.histograms and len(keyframe.histograms) == HISTOGRAMS_BYTE_COUNT
    ]
    return np.array([time for time, _ in keyframes]), np.array([counts for _, counts in keyframes], int)
