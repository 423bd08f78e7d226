"""Choose frames that need not be decoded: non-reference frames that are not near an abrupt change.

B-frames are chosen from packet sizes, before decoding. In an intra-only stream, a few frames per second are decoded.
The decoded frames on both sides of each gap then show whether the gap may contain a cut.
"""

from collections.abc import Sequence
from itertools import pairwise
from statistics import median
from typing import Any, NamedTuple

import numpy as np
from av.video.codeccontext import VideoCodecContext
from av.video.stream import VideoStream
from numpy.lib.stride_tricks import sliding_window_view

from mp7gen.common.frames import Bytes, downsample_by_two
from mp7gen.video.container_headers import to_fraction

B_FRAME_SKIPPING_CODECS = {"h264", "hevc"}
MIN_DOWNSCALE_FACTOR = 4  # Frames smaller than this multiple of the analysis size are cheap enough to decode.
MAX_B_FRAME_GAP_SECONDS = 0.13  # Three frames at 24 fps.
MAX_INTRA_GAP_SECONDS = 0.26  # Six frames at 24 fps.
# A P-frame this many times larger than its neighbours has new content. That holds at nine cuts in ten.
LARGE_PACKET_RATIO, NEIGHBOUR_PACKET_COUNT = 1.3, 3


class ChangeThreshold(NamedTuple):
    """The change across a gap is abrupt if it exceeds `min(ratio * nearby_change + offset, maximum)`.

    A change is the mean absolute difference in grey levels between 16x10 frames.
    """

    ratio: float
    offset: float
    maximum: float = np.inf  # Fast motion changes a frame as much as a cut does.


# For a gap of one skipped frame, and for a longer gap. Chosen on the edited clips and the films of docs/benchmarks.md.
# Recovering a skipped B-frame costs far more than recovering an intra frame.
B_FRAME_THRESHOLDS = ChangeThreshold(2, 3), ChangeThreshold(1.3, 2, 20)
INTRA_THRESHOLDS = ChangeThreshold(1.6, 1, 20), ChangeThreshold(1.3, 1, 10)


def is_intra_only_codec(codec: VideoCodecContext) -> bool:
    """Return whether `codec` has only key frames. FFV1 counts, because archives configure it that way."""
    return codec.codec.intra_only or codec.name == "ffv1"


def compute_max_gap_ticks(stream: VideoStream, downscale_factor: int) -> float:
    """Return the maximum interval between decoded frames, in time base units, or 0 if no frame should be skipped."""
    time_base = to_fraction(stream.time_base)
    if not time_base or downscale_factor < MIN_DOWNSCALE_FACTOR:
        return 0
    if is_intra_only_codec(stream.cctx):
        return MAX_INTRA_GAP_SECONDS / time_base
    codec_name, format_name = stream.cctx.name, stream.container.format.name
    # MPEG-2 B-frames are large enough to contain corruption, which only a transport stream reports without decoding.
    can_skip = codec_name in B_FRAME_SKIPPING_CODECS or (codec_name, format_name) == ("mpeg2video", "mpegts")
    return MAX_B_FRAME_GAP_SECONDS / time_base if can_skip else 0


class _DisplayedFrame(NamedTuple):
    pts: int
    decode_index: int
    anchor_index: int  # Index of the last I- or P-frame that is decoded up to this frame.


def select_skippable_b_frames(packets: Sequence[Any], max_gap_ticks: float) -> set[int]:
    """Return the PTS of the B-frames to skip. `packets` are in decoding order."""
    if any(packet.pts is None or packet.is_corrupt for packet in packets):
        return set()
    anchors: list[Any] = []  # I- and P-frames: packets whose PTS exceeds that of every earlier packet.
    displayed = []
    for decode_index, packet in enumerate(packets):
        if not anchors or packet.pts > anchors[-1].pts:
            anchors.append(packet)
        if not packet.is_discard:
            displayed.append(_DisplayedFrame(packet.pts, decode_index, len(anchors) - 1))
    p_frame_indices = [anchor_index for anchor_index, anchor in enumerate(anchors) if not anchor.is_keyframe]
    sizes = [anchors[anchor_index].size for anchor_index in p_frame_indices]
    # A final key frame belongs to the next chunk, so it will not be available for comparison.
    stable_anchors = set(range(len(anchors) - bool(anchors and anchors[-1].is_keyframe)))
    for index, anchor_index in enumerate(p_frame_indices):
        neighbour_sizes = (
            sizes[max(index - NEIGHBOUR_PACKET_COUNT, 0) : index]
            + sizes[index + 1 : index + 1 + NEIGHBOUR_PACKET_COUNT]
        )
        if not neighbour_sizes or sizes[index] > LARGE_PACKET_RATIO * median(neighbour_sizes):
            stable_anchors.remove(anchor_index)
    short_gap_anchors = {
        anchor_index
        for anchor_index, (previous_anchor, next_anchor) in enumerate(pairwise(anchors), 1)
        if next_anchor.pts - previous_anchor.pts <= max_gap_ticks
    }
    displayed.sort()
    skip_pts = set()
    for previous, frame, following in zip(displayed, displayed[1:], displayed[2:], strict=False):
        is_b_frame = previous.pts < frame.pts < min(following.pts, anchors[frame.anchor_index].pts)
        if not is_b_frame or frame.anchor_index not in stable_anchors:
            continue
        # If two anchors are over `max_gap_ticks` apart, skip only frames that are decoded after both their neighbours.
        if frame.anchor_index in short_gap_anchors or (
            frame.decode_index > max(previous.decode_index, following.decode_index)
            and following.pts <= previous.pts + max_gap_ticks
        ):
            skip_pts.add(frame.pts)
    return skip_pts


def select_skippable_intra_frames(packets: Sequence[Any], max_gap_ticks: float) -> set[int]:
    """Return the PTS of the frames to skip in an intra-only stream. The first and last frames are never skipped."""
    if any(
        packet.pts is None or packet.is_corrupt or packet.is_discard or not packet.is_keyframe for packet in packets
    ):
        return set()
    timestamps, skip_pts = [packet.pts for packet in packets], set()
    last_decoded_pts = timestamps[0] if timestamps else 0
    for pts, next_pts in pairwise(timestamps[1:]):
        if last_decoded_pts < pts < next_pts <= last_decoded_pts + max_gap_ticks:
            skip_pts.add(pts)
        else:
            last_decoded_pts = pts
    return skip_pts


def find_frames_to_recover(all_pts: list[int], skipped_pts: set[int], luma: Bytes, *, is_intra_only: bool) -> set[int]:
    """Return the PTS of the skipped frames that may be next to a cut.

    `all_pts` lists every frame in presentation order, and `luma` (n, height, width) holds the decoded ones. With
    `is_intra_only`, only the middle frame of each gap is returned, so that repeated calls find the cut by bisection.
    """
    decoded_indices = np.flatnonzero([pts not in skipped_pts for pts in all_pts])
    changes = abs(np.diff(downsample_by_two(luma, 3).reshape(len(luma), -1).astype(np.float32), axis=0)).mean(axis=1)
    frame_distances = np.diff(decoded_indices)
    # Use the second largest of the four nearby changes, because the largest may be another cut.
    nearby_changes = sliding_window_view(np.pad(changes / frame_distances, 2), 5)[:, [0, 1, 3, 4]]
    expected_changes = frame_distances * np.sort(nearby_changes, axis=1)[:, 2]
    thresholds = INTRA_THRESHOLDS if is_intra_only else B_FRAME_THRESHOLDS
    exceeds_short_threshold, exceeds_long_threshold = (
        changes > np.minimum(ratio * expected_changes + offset, maximum) for ratio, offset, maximum in thresholds
    )
    is_abrupt = np.where(frame_distances > 2, exceeds_long_threshold, exceeds_short_threshold & (frame_distances > 1))
    gaps = [
        all_pts[start + 1 : end]
        for start, end in zip(decoded_indices[:-1][is_abrupt], decoded_indices[1:][is_abrupt], strict=True)
    ]
    return {gap[(len(gap) - 1) // 2] for gap in gaps} if is_intra_only else {pts for gap in gaps for pts in gap}
