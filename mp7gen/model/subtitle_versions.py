"""The version of the text subtitle readers. `ingest` reads the source of a track with another version again."""

from mp7gen.model.tracks import Track, TrackKind, TrackSetting

# Increment it when a reader gives other cues for the same input. For streams, also increment `CAPTIONS_SETTING`.
READER_SETTING = "text-reader", "2"
FORCED_SETTING = TrackSetting.FORCED, "true"  # The track translates only foreign dialogue and signs.


def has_current_reader(track: Track) -> bool:
    return READER_SETTING in track.settings


def is_outdated_stream_track(track: Track) -> bool:
    """Return whether an earlier reader made `track` from a text stream. Other passes record further settings."""
    first_version_names = {TrackSetting.SOURCE, TrackSetting.PROBLEM}
    names = {name for name, _ in track.settings}
    is_text_track = READER_SETTING[0] in names or names <= first_version_names
    is_from_stream = track.kind is TrackKind.SUBTITLES and bool(track.source) and not track.source_digest
    return is_from_stream and is_text_track and not has_current_reader(track)
