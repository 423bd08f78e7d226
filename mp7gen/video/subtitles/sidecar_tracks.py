"""Build subtitle tracks from the sidecars of a video. A file's content determines its format."""

import re
from collections.abc import Callable
from dataclasses import replace

from mp7gen.filesystem.paths import StrPath, decode_text
from mp7gen.filesystem.sidecar_names import is_forced_suffix, parse_suffix_language
from mp7gen.filesystem.sidecars import Sidecar, read_sidecars
from mp7gen.model import Media, Span, Track, TrackSetting
from mp7gen.model.subtitle_versions import FORCED_SETTING, READER_SETTING
from mp7gen.video.subtitles import caption_files, ebu_stl
from mp7gen.video.subtitles.demuxed_formats import parse_ass, parse_subrip, parse_webvtt
from mp7gen.video.subtitles.track_timing import SubtitleFormatError, build_subtitle_track
from mp7gen.video.subtitles.ttml import parse_ttml

# Takes a file's text, and the video's media and time range. Returns tracks on the video's clock, or raises
# `SubtitleFormatError`.
type TextParser = Callable[[str, Media, Span], list[Track]]

# The first pattern that matches the start of a file selects its parser. A new format also needs its suffix in
# `filesystem/sidecars.py`.
PARSER_BY_SIGNATURE: dict[str, TextParser] = {
    r"WEBVTT": parse_webvtt,
    caption_files.SIGNATURE: caption_files.parse_caption_file,
    r"<[?!]|<(\w+:)?tt\b": parse_ttml,
    r"(?is).{0,1000}^\[(Script Info|Events)\]": parse_ass,
    r"": parse_subrip,
}


def _parse_sidecar(sidecar: Sidecar, media: Media, span: Span) -> list[Track]:
    if ebu_stl.SIGNATURE_PATTERN.match(sidecar.data):
        return ebu_stl.parse_ebu_stl(sidecar.data, media, span)
    declaration = re.match(rb"<\?xml[^>]*encoding=.((?:iso-8859|windows)-\d+)", sidecar.data, re.IGNORECASE)
    try:
        text = decode_text(sidecar.data, declaration and declaration[1].decode())
    except UnicodeError, LookupError:
        raise SubtitleFormatError("it is in some legacy code page; save it as UTF-8") from None
    text = re.sub(r"\r+\n?", "\n", text).replace("\ufeff", "").strip()
    parser = next(parser for pattern, parser in PARSER_BY_SIGNATURE.items() if re.match(pattern, text, re.MULTILINE))
    return parser(text, media, span)


def _build_sidecar_tracks(sidecar: Sidecar, media: Media, span: Span) -> list[Track]:
    try:
        if sidecar.error_message:
            raise SubtitleFormatError(sidecar.error_message)
        tracks = _parse_sidecar(sidecar, media, span)
    except SubtitleFormatError as error:
        tracks = [build_subtitle_track((), problem=f"{{source}} is left out: {error}")]
    # A header often has an editor's default language, so the name outranks it.
    if len(tracks) == 1 and (language := parse_suffix_language(sidecar.name_suffix)):
        tracks = [replace(tracks[0], language=language)]
    return tracks


def read_sidecar_tracks(video_path: StrPath, media: Media, span: Span) -> list[Track]:
    """Return the tracks of each subtitle sidecar of `video_path`. `span` is the video's time range."""
    tracks = []
    for sidecar in read_sidecars(video_path):
        source_settings = {TrackSetting.SOURCE: sidecar.name_suffix, TrackSetting.SOURCE_DIGEST: sidecar.digest}
        for track in _build_sidecar_tracks(sidecar, media, span):
            settings = dict([*source_settings.items(), READER_SETTING, *track.settings]) | source_settings
            if is_forced_suffix(sidecar.name_suffix):
                settings.update([FORCED_SETTING])
            if track.problem:
                settings[TrackSetting.PROBLEM] = track.problem.replace("{source}", f"its {sidecar.name_suffix} file")
            tracks.append(replace(track, settings=tuple(settings.items())))
    return tracks
