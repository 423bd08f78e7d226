"""The results of the default audio passes, and the versions that say whether stored results are up to date."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from mp7gen.model import Description, Media, SoundStream, Track, TrackKind

# Stored as settings of the audio track. Increment a version when its pass changes, and `ingest` runs the passes again.
PASS_VERSIONS = {"classes-version": 1, "fingerprint-version": 1, "channels-version": 1}


@dataclass(frozen=True, slots=True)
class AudioResults:
    """What the default audio passes found in one file. `tracks` is empty if they did not run or it has no audio."""

    tracks: tuple[Track, ...] = ()
    fingerprint: bytes | None = None
    sound: tuple[SoundStream, ...] = ()  # With the channels' roles, and the headers' values for everything else.
    settings: tuple[tuple[str, str | None], ...] = ()  # To set in the description, or to remove if the value is None.

    def apply_to(self, description: Description) -> Description:
        """Return `description` with the results other than `tracks`, which the caller merges with manual edits."""
        description = self._apply_channels(description)
        return replace(description, audio_fingerprint=self.fingerprint or description.audio_fingerprint)

    def _apply_channels(self, description: Description) -> Description:
        media, settings = description.media, dict(description.settings) | dict(self.settings)
        if self.sound:
            # A stored stream has the predominant format, which the headers may not.
            stored_by_index = {stream.stream: stream for stream in media.sound if not stream.file}
            sound = tuple(replace(stored_by_index.get(new.stream, new), roles=new.roles) for new in self.sound)
            media = replace(media, sound=sound, has_audio=True)
        setting_pairs = tuple((name, value) for name, value in settings.items() if value is not None)
        return replace(description, media=media, settings=setting_pairs if self.settings else description.settings)


def needs_audio_passes(media: Media, tracks: Iterable[Track]) -> bool:
    """Return whether `media` has audio, and `tracks` lack the result of an audio pass or have an older version's."""
    return media.has_audio and not any(map(_has_current_versions, tracks))


def _has_current_versions(track: Track) -> bool:
    if track.kind is not TrackKind.AUDIO:
        return False
    stored_versions = {name: int(value) for name, value in track.settings if value.isdecimal()}
    return all(stored_versions.get(name, 0) >= version for name, version in PASS_VERSIONS.items())
