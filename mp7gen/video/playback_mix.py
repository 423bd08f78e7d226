"""Find the mix plan of a described file, for clips and the browser."""

from dataclasses import replace
from functools import lru_cache
from itertools import islice
from pathlib import Path

from mp7gen.filesystem.paths import translate_os_errors
from mp7gen.model import Media
from mp7gen.model.audio_summary import list_audio_notices
from mp7gen.video.audio.audio_source import AudioSource, check_selection, get_common_rate
from mp7gen.video.audio.channel_survey import ChannelSurvey
from mp7gen.video.audio.mix_planning import plan_mixes
from mp7gen.video.audio.mixing import MixPlan, get_stored_plan
from mp7gen.video.audio.stream_decoder import BLOCK_SECONDS
from mp7gen.video.sources.media_source import MediaSource
from mp7gen.video.sources.scan_sound import find_scan_sound
from mp7gen.video.verified_video import VerifiedVideoFile

SAMPLED_WINDOW_COUNT = 16  # For a description without channel roles, this many windows are spread over the file.


def resolve_mix_plan(video_file: VerifiedVideoFile) -> MixPlan:
    """Return the description's plan. Survey the file if it has none, or if other streams were chosen."""
    if not video_file.audio_streams and (stored_plan := get_stored_plan(video_file.sound)):
        return stored_plan
    media_source = video_file.stream_source.media_source
    with translate_os_errors(media_source):
        modified_ns = Path(media_source.extents[0].file).stat().st_mtime_ns
    return _plan_from_samples(media_source, video_file.audio_streams, modified_ns)


def list_playback_notices(video_file: VerifiedVideoFile) -> tuple[str, ...]:
    """Name the audio that clips of `video_file` lack. Raise `OptionError` if it lacks a chosen stream."""
    plan = resolve_mix_plan(video_file)
    if video_file.audio_streams:
        return ()
    found_names = find_scan_sound(video_file.stream_source.media_source).file_by_name
    missing_names = dict.fromkeys(
        stream.file for stream in video_file.sound if stream.file and stream.file not in found_names
    )
    sound = tuple(replace(stream, roles=plan.get(stream.stream, ())) for stream in video_file.sound)
    return (
        *list_audio_notices(Media(sound=sound)),
        *(f"{name}: the sound file was not found" for name in missing_names),
    )


@lru_cache(maxsize=32)
def _plan_from_samples(media_source: MediaSource, selection: str | None, _modified_ns: int) -> MixPlan:
    """Survey evenly spaced windows of a long file, or all of a short one. The last argument is for the cache."""
    survey = ChannelSurvey()
    with AudioSource(media_source) as source:
        check_selection(selection, source.stream_headers, media_source)
        stream_indices, rate = (
            [header.index for header in source.stream_headers],
            get_common_rate(source.stream_headers),
        )
        spacing_seconds = source.duration_seconds / SAMPLED_WINDOW_COUNT
        is_sampled = spacing_seconds > 2 * BLOCK_SECONDS and source.seek(0)
        for window_number in range(SAMPLED_WINDOW_COUNT if is_sampled else 1):
            if is_sampled:
                source.seek((window_number + 0.5) * spacing_seconds)
            for window in islice(source.iter_windows(stream_indices, rate), 1 if is_sampled else None):
                survey.add_window(window)
        return plan_mixes(survey, source.stream_headers, selection, is_sampled=is_sampled)
