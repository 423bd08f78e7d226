"""Name the audio tracks of a served video, and select one for its viewing copy."""

from dataclasses import replace

from mp7gen.common.languages import get_language_name
from mp7gen.errors import OptionError
from mp7gen.model.audio_tracks import AudioTrack, list_audio_tracks
from mp7gen.server.proxy import AudioChoice, ProxySource


def list_audio_choices(source: ProxySource) -> list[AudioChoice]:
    return [AudioChoice(track.selection, _format_label(track)) for track in list_audio_tracks(source.video_file.sound)]


def _format_label(track: AudioTrack) -> str:
    label = "Main mix"
    if track.selection:
        noun = "Channel" if ":" in track.selection else "Stream"
        label = f"{noun}{'s' * (',' in track.selection)} {track.selection.replace(',', ', ')}"
    return f"{label} ({get_language_name(track.language)})" if track.language else label


def select_audio_track(source: ProxySource, track_id: str) -> ProxySource:
    """Return `source` with the audio track `track_id`. Only listed tracks are accepted, as each is cached apart."""
    if not track_id:
        return source
    track_ids = [choice.id for choice in list_audio_choices(source)]
    if track_id not in track_ids:
        raise OptionError(f"audio must be one of {', '.join(map(repr, track_ids))}, got {track_id!r}")
    video_file = replace(source.video_file, audio_streams=track_id)
    return replace(source, video_file=video_file, identity=f"{source.identity} audio {track_id}")
