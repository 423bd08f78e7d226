"""Notices about sidecars whose times do not fit their video as written."""

from mp7gen.model import Description

ORIGIN_SETTING = "origin"  # the time in the file, as HH:MM:SS, that was taken for the start of the video


def list_timing_notices(description: Description) -> list[str]:
    """Return a message for each sidecar track that was shifted, or that has cues after the end of the video."""
    notices = []
    end = description.span.end_exclusive
    for track in (track for track in description.tracks if track.source_digest and track.cues):
        if origin := track.get_setting(ORIGIN_SETTING):
            notices.append(f"the times of its {track.source} file were taken to count from {origin}")
        if late_count := sum(cue.span.start >= end for cue in track.cues):
            notices.append(f"its {track.source} file has subtitles after the end ({late_count} of {len(track.cues)})")
    return notices
