"""Detect shot boundaries in a stream of frame features, one window at a time."""

from collections.abc import Iterable, Iterator
from typing import Literal

from mp7gen.analysis.features.frame_features import FrameFeatures
from mp7gen.analysis.transitions import network, watershed
from mp7gen.analysis.transitions.boundary_verification import verify_boundaries
from mp7gen.analysis.transitions.shot_boundary import (
    MAX_UNRELATED_CORRELATION,
    BoundarySignals,
    ShotBoundary,
    classify_fade,
    suppress_close_boundaries,
)
from mp7gen.model import TransitionKind

# The frames finalised per window, and the context on either side, which covers the longest dissolve. Only one window of
# frames is in memory.
WINDOW_STRIDE_FRAMES, WINDOW_MARGIN_FRAMES = 640, 256
SHOT_OPENING_FRAMES = 24  # A shot's first keyframe is selected from this many frames.


def detect_watershed_boundaries(signals: BoundarySignals) -> list[ShotBoundary]:
    """Detect boundaries by Llach and Salembier's method alone: narrow mDFD peaks are cuts, and wide ones gradual."""
    cuts = [
        ShotBoundary(frame, frame, TransitionKind.CUT, score)
        for frame, score in watershed.find_narrow_peaks(signals.mdfd)
    ]
    wide_boundaries = [
        ShotBoundary(first, end, TransitionKind.GRADUAL if first < end else TransitionKind.CUT, score)
        for first, end, score in watershed.find_wide_peaks(signals.mdfd)
        # Excludes flashes and camera jolts.
        if signals.compute_correlation(first - 2, end + 1) < MAX_UNRELATED_CORRELATION
    ]
    boundaries = cuts + [classify_fade(boundary, signals) for boundary in wide_boundaries]
    return suppress_close_boundaries(boundaries, signals.intervals)


def _find_window_end(boundaries: list[ShotBoundary], limit: int) -> int:
    """Return the row at which to end a window: near `limit`, but outside any transition or a shot's opening frames."""
    last_boundary = max((boundary for boundary in boundaries if boundary.first < limit), default=None)
    if last_boundary is None or last_boundary.end + SHOT_OPENING_FRAMES <= limit:
        return limit
    return last_boundary.first or max(limit, last_boundary.end)


def detect_boundaries(
    feature_batches: Iterable[FrameFeatures], method: Literal["network", "watershed"] = "network"
) -> Iterator[tuple[FrameFeatures, list[ShotBoundary]]]:
    """Yield consecutive windows of `feature_batches`, each with its boundaries as row indices in that window."""
    pending: list[FrameFeatures] = []
    context_signals: list[BoundarySignals] = []  # For the WINDOW_MARGIN_FRAMES frames before `pending`.
    scorer = network.WindowScorer()

    def detect_in_window(window: FrameFeatures) -> tuple[BoundarySignals, list[ShotBoundary]]:
        signals = BoundarySignals.concatenate_parts([*context_signals, BoundarySignals.from_features(window)])
        if method == "watershed":
            detected_boundaries = detect_watershed_boundaries(signals)
        else:
            detected_boundaries = verify_boundaries(scorer.score_window(signals.transition_features), signals)
        context_length = len(signals.mdfd) - len(window)
        return signals, [
            boundary.apply_offset(-context_length)
            for boundary in detected_boundaries
            if boundary.first >= context_length
        ]

    for features in feature_batches:
        pending.append(features)
        if sum(map(len, pending)) >= WINDOW_STRIDE_FRAMES + WINDOW_MARGIN_FRAMES:
            window = FrameFeatures.concatenate_batches(pending)
            signals, boundaries = detect_in_window(window)
            window_end = _find_window_end(boundaries, len(window) - WINDOW_MARGIN_FRAMES)
            yield window[:window_end], [boundary for boundary in boundaries if boundary.first < window_end]
            pending = [window[window_end:]]
            context_end = len(signals.mdfd) - len(pending[0])
            context_signals = [signals.select_frames(slice(max(context_end - WINDOW_MARGIN_FRAMES, 0), context_end))]
            scorer.keep_overlap(len(context_signals[0].transition_features) + len(pending[0]))
    if pending:
        window = FrameFeatures.concatenate_batches(pending)
        yield window, detect_in_window(window)[1]
