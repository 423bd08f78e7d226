"""Distinguish a film scan from numbered photographs or pages: a scan's frames are most similar to adjacent ones."""

import io
from statistics import median

import av
import numpy as np
from numpy.typing import NDArray

from mp7gen.errors import VideoError
from mp7gen.filesystem.paths import format_path
from mp7gen.video import container_headers as headers
from mp7gen.video.sources.frame_headers import detect_codec_tag, format_tiff_encoding, is_jpeg_tiff
from mp7gen.video.sources.media_source import Extent, FileEntry, MediaSource

MIN_FRAME_COUNT, PROBE_PAIR_COUNT, THUMBNAIL_SIDE = 8, 7, 48
# A difference is the mean absolute difference in grey levels between two zero-mean thumbnails.
MAX_DIFFERENCE_RATIO = 0.6  # The difference from the adjacent frame, relative to that from distant frames.
MAX_STATIC_DIFFERENCE, MAX_STATIC_CONTRAST_FRACTION = 2.0, 0.1  # The fraction is of the thumbnail's standard deviation.


def is_video_sequence(source: MediaSource) -> bool:
    """Return whether the numbered images of `source` are consecutive frames of a video.

    Raise `VideoError` if too few of them can be decoded to tell.
    """
    frames = source.extents
    if detect_codec_tag(FileEntry("", frames[:1]).read_range(0, 4)) == b"dpx ":  # DPX is not used for photographs.
        return True
    if len(frames) < MIN_FRAME_COUNT:
        return False
    probe_indices = [
        (len(frames) - 1) * (2 * pair_index + 1) // (2 * PROBE_PAIR_COUNT) for pair_index in range(PROBE_PAIR_COUNT)
    ]
    pairs = [(_load_thumbnail(frames[index]), _load_thumbnail(frames[index + 1])) for index in probe_indices]
    if len(undecodable := [index for index, pair in zip(probe_indices, pairs, strict=True) if not pair[0]]) > 2:
        raise _build_decoding_error(source, frames[undecodable[0]])
    valid_pairs = [
        (image[1], next_image[1]) for image, next_image in pairs if image and next_image and image[0] == next_image[0]
    ]
    if len(valid_pairs) < PROBE_PAIR_COUNT - 2:
        return False
    votes = []
    for index, (image, next_image) in enumerate(valid_pairs):
        adjacent_difference = float(abs(image - next_image).mean())
        distant_difference = median(
            float(abs(image - distant_image).mean())
            for distant_image, _ in valid_pairs[:index] + valid_pairs[index + 1 :]
        )
        static_difference = min(MAX_STATIC_DIFFERENCE, MAX_STATIC_CONTRAST_FRACTION * float(image.std()) + 0.3)
        votes.append(adjacent_difference <= max(MAX_DIFFERENCE_RATIO * distant_difference, static_difference))
    return 2 * sum(votes) > len(votes)


def _build_decoding_error(source: MediaSource, frame: Extent) -> VideoError:
    encoding = format_tiff_encoding(FileEntry("", (frame,)).read_range(0, frame.length))
    cause = f"corrupt, or FFmpeg cannot decode their format ({encoding})" if encoding else "corrupt or not images"
    return VideoError(f"{format_path(source)}: these {len(source.extents)} numbered image files are {cause}")


def _load_thumbnail(frame: Extent) -> tuple[tuple[int, int], NDArray[np.float32]] | None:
    """Return an image's size and a zero-mean greyscale thumbnail, or None if it cannot be decoded."""
    data = FileEntry("", (frame,)).read_range(0, frame.length)
    if is_jpeg_tiff(data):
        return None
    try:
        with av.open(io.BytesIO(data), "r", **headers.build_open_options()) as container:
            image = next(container.decode(video=0))
    except av.FFmpegError, StopIteration, IndexError:
        return None
    grey = image.reformat(THUMBNAIL_SIDE, THUMBNAIL_SIDE, "gray", interpolation="AREA").to_ndarray().astype(np.float32)
    return (image.width, image.height), grey - grey.mean()
