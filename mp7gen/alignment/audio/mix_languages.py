"""List the mixes of a recording, because only the main one has a fingerprint."""

from collections import defaultdict

from mp7gen.common.languages import parse_content_language
from mp7gen.fingerprint.audio.peak_format import AudioFingerprint
from mp7gen.model import Media
from mp7gen.model.audio_channels import ChannelRole

UNKNOWN_LANGUAGE = "und"


def list_mix_languages(media: Media, fingerprint: AudioFingerprint | None) -> tuple[str, ...]:
    """Return the language tag of each mix, with the main mix first. The result is empty if the recording is mute.

    A stream whose content is in no mix, such as Dolby E or a codec without a decoder, counts as one mix.
    """
    languages_by_mix: dict[int, set[str]] = defaultdict(set)
    unmixed_languages = []
    for stream in media.sound:
        language = parse_content_language(stream.language)  # older descriptions have ISO 639-2 codes
        for channel in stream.roles:
            if channel.mix and channel.role.has_programme:
                languages_by_mix[channel.mix].update(filter(None, [language]))
        if not stream.roles or any(
            channel.mix is None and channel.role in (ChannelRole.PROGRAMME, ChannelRole.DATA)
            for channel in stream.roles
        ):
            unmixed_languages.append(language or UNKNOWN_LANGUAGE)
    languages = [min(tags, default=UNKNOWN_LANGUAGE) for _, tags in sorted(languages_by_mix.items())]
    languages += unmixed_languages
    if media.sound:
        return tuple(languages)
    is_audible = media.has_audio and (fingerprint is None or len(fingerprint.packed_peaks) > 0)
    return (UNKNOWN_LANGUAGE,) * is_audible
