"""Rescale the times of a description whose frame rate was assumed, such as a film scan's, to another rate."""

from dataclasses import replace

from mp7gen.editing.merge.track_merge import merge_tracks
from mp7gen.model import Boundary, Description, Span, baseline
from mp7gen.model.segments import map_segments


def convert_to_frame_rate(new: Description, old: Description) -> Description:
    """Return `old` with all times rescaled to the frame rate of `new`, so that each segment stays on the same frames.

    Returns `old` unchanged unless its frame rate was assumed and differs from that of `new`. An audio
    recording's rate is only that of its timecode, and does not affect its times.
    """
    old_rate, new_rate = old.media.frame_rate, new.media.frame_rate
    if not (old.media.rate_assumed and old_rate and new_rate) or old_rate == new_rate or old.media.is_audio_only:
        return old
    factor = old_rate / new_rate

    def scale_span(span: Span) -> Span:
        return Span(span.start * factor, span.end_exclusive * factor)

    def scale_boundaries(boundaries: tuple[Boundary, ...]) -> tuple[Boundary, ...]:
        return tuple(
            replace(boundary, time=boundary.time * factor, extent=boundary.extent and scale_span(boundary.extent))
            for boundary in boundaries
        )

    scaled_baseline = old.baseline and replace(
        old.baseline, shots=scale_boundaries(old.baseline.shots), scenes=scale_boundaries(old.baseline.scenes)
    )
    without_tracks = replace(old, tracks=())
    retimed = replace(
        map_segments(without_tracks, lambda segment: replace(segment, span=scale_span(segment.span))),
        span=scale_span(old.span),
        media=replace(old.media, frame_rate=new_rate),
        tracks=merge_tracks(old, without_tracks, scale_span)[0],
        baseline=scaled_baseline,
    )
    edited_keys = {(part.kind, part.segment_id) for part in baseline.find_edited_parts(old)}
    return baseline.update_baseline_digests(
        retimed, (part for part in baseline.iter_structure_parts(retimed) if part[:2] in edited_keys)
    )
