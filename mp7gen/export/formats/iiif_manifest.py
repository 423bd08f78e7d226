"""Render a description as a IIIF Presentation 3 manifest: one canvas, with the table of contents as ranges."""

import html
import json
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import Any
from urllib.parse import quote

from mp7gen import dates
from mp7gen.common.languages import get_language_name, parse_language_tag
from mp7gen.errors import OptionError
from mp7gen.export.export_items import ExportItem, get_display_title, get_media_file_name, group_items_by_scene
from mp7gen.fields import join_field_values
from mp7gen.model import Description, Shot, Span, Track, TrackKind
from mp7gen.model.containers import get_url_media_type
from mp7gen.model.cue_text import format_text_with_speaker
from mp7gen.model.track_kinds import TRACK_KIND_SPECS
from mp7gen.track_selection import rank_transcripts, select_transcript_track

JsonObject = dict[str, Any]

_HTTP_URL_PATTERN = re.compile(r"https?://[^\s/?#]+[^\s]*")
_URL_SAFE_CHARACTERS = "%/:?#@!$&'()*+,;="
# IIIF's `rights` property accepts only these URLs, and only with the http scheme.
_LICENCE_URL_PATTERN = re.compile(
    r"https?://(creativecommons\.org/(?:licenses|publicdomain)/|rightsstatements\.org/vocab/)([\w./-]+)"
)


@dataclass(frozen=True, slots=True)
class ManifestUrls:
    """The URLs of a manifest and its files. All but `base` are relative to `base`, unless they are absolute URLs."""

    base: str
    manifest: str
    video: str | None = None
    thumbnails: Mapping[str, str] = field(default_factory=dict)  # keyed by shot id
    captions: Mapping[str, str] = field(default_factory=dict)  # keyed by track id
    video_media_type: str | None = None  # for a `video` whose suffix does not state it

    def resolve_url(self, reference: str) -> str:
        return join_url(self.base, reference)


def validate_base_url(base_url: str) -> None:
    if not _HTTP_URL_PATTERN.fullmatch(base_url) or re.search("[?#]", base_url):
        raise OptionError(
            f"the base URL must be the HTTP URL of a directory, such as https://example.org/films/, got {base_url!r}"
        )


def join_url(base_url: str, reference: str) -> str:
    """Return the percent-encoded absolute URL for `reference`, which is an HTTP URL or a path under `base_url`."""
    if _HTTP_URL_PATTERN.fullmatch(reference):
        return quote(reference, safe=_URL_SAFE_CHARACTERS)
    return f"{quote(base_url.rstrip('/'), safe=_URL_SAFE_CHARACTERS)}/{quote(reference, errors='surrogateescape')}"


def _build_language_map(*texts: str) -> JsonObject:
    """Return `texts` as a IIIF language map with no language."""
    return {"none": list(texts)}


def _build_html_language_map(*texts: str) -> JsonObject:
    """Return a language map for a summary or a metadata value. Players parse these as HTML, so markup is escaped."""
    return _build_language_map(
        *(f"<span>{html.escape(text, quote=False)}</span>" if "<" in text else text for text in texts)
    )


def _drop_empty_values(**values: Any) -> JsonObject:
    return {name: value for name, value in values.items() if value}


def _format_time_fragment(span: Span) -> str:
    """Return `#t=start,end`, rounded up to milliseconds, as rounding down would show the previous shot's last frame."""
    start, end = (f"{math.ceil(time * 1000) / 1000:.3f}" for time in (span.start, span.end_exclusive))
    return f"#t={start},{end}"


def select_manifest_tracks(description: Description, track_selector: str | None) -> list[Track]:
    """Return the track that `track_selector` names, or else the transcript followed by all other subtitle tracks."""
    if track_selector is not None:
        track = select_transcript_track(description, track_selector)
        return [track] if track and track.cues else []
    tracks = rank_transcripts(description)
    return tracks[:1] + [track for track in tracks[1:] if track.kind is TrackKind.SUBTITLES]


def _format_track_label(track: Track) -> str:
    """Return the name of `track` in a player's menu, such as `Subtitles (German, forced)`."""
    is_recognised = TRACK_KIND_SPECS[track.kind].is_recognised and not track.is_manual
    tag = track.language and parse_language_tag(track.language)
    details = [get_language_name(tag), tag.partition("-")[2]] if tag else []
    details += ["forced"] * track.is_forced + [track.model or track.tool or ""] * is_recognised
    name = f"Recognised {track.kind}" if is_recognised else track.kind.capitalize()
    return f"{name} ({', '.join(filter(None, details))})" if any(details) else name


def _build_language_property(track: Track) -> JsonObject:
    return _drop_empty_values(language=track.language and parse_language_tag(track.language))


def render_manifest(description: Description, level: str, urls: ManifestUrls, track_selector: str | None) -> bytes:
    manifest = _ManifestBuilder(description, urls, track_selector).build_manifest(level)
    return f"{json.dumps(manifest, indent=1, ensure_ascii=False)}\n".encode(errors="replace")


class _ManifestBuilder:
    """Builds the JSON structure of the manifest for one description."""

    def __init__(self, description: Description, urls: ManifestUrls, track_selector: str | None) -> None:
        self._tracks = select_manifest_tracks(description, track_selector)
        self._description, self._urls = description, urls
        self._manifest_url = urls.resolve_url(urls.manifest)
        self._id_prefix = self._manifest_url.removesuffix(".json")
        self._canvas_id = f"{self._id_prefix}/canvas"

    def build_manifest(self, level: str) -> JsonObject:
        metadata, title = self._description.metadata, get_display_title(self._description)
        fields = join_field_values(replace(metadata, title=None, summary=None, rights=None))
        fields |= {"notes": "; ".join(metadata.annotations)} if metadata.annotations else {}
        date_range, licence_match = dates.span_of(metadata.date), _LICENCE_URL_PATTERN.search(metadata.rights or "")
        scene_ranges = [
            self._build_range(scene, shots) for scene, shots in group_items_by_scene(self._description, level)
        ]
        return {"@context": "http://iiif.io/api/presentation/3/context.json"} | _drop_empty_values(
            id=self._manifest_url,
            type="Manifest",
            label=_build_language_map(title),
            summary=metadata.summary and _build_html_language_map(metadata.summary),
            metadata=[
                {"label": _build_language_map(name[0].upper() + name[1:]), "value": _build_html_language_map(text)}
                for name, text in fields.items()
            ],
            requiredStatement=metadata.rights
            and {"label": _build_language_map("Rights"), "value": _build_html_language_map(metadata.rights)},
            rights=licence_match and f"http://{licence_match[1]}{licence_match[2].rstrip('.')}",
            navDate=date_range and not date_range.is_open and f"{date_range.earliest.isoformat()}T00:00:00Z",
            thumbnail=self._build_thumbnail(),
            items=[self._build_canvas(title)],
            structures=[
                {
                    "id": f"{self._id_prefix}/range",
                    "type": "Range",
                    "label": _build_language_map(title),
                    "items": scene_ranges,
                }
            ],
        )

    def _build_thumbnail(self, item: ExportItem | None = None) -> list[JsonObject]:
        """Return the thumbnail of the longest shot that has one in `item`, or in the video if `item` is None."""
        shots: Iterable[Shot]
        if item and item.shot:
            shots = [item.shot]
        elif item and item.scene:
            shots = item.scene.shots()
        else:
            shots = self._description.shots
        candidates = [shot for shot in shots if shot.id in self._urls.thumbnails]
        if not candidates:
            return []
        longest_shot = max(candidates, key=lambda shot: shot.span.duration)
        url = self._urls.resolve_url(self._urls.thumbnails[longest_shot.id])
        return [{"id": url, "type": "Image", "format": "image/jpeg"}]

    def _build_range(self, item: ExportItem, shots: list[ExportItem]) -> JsonObject:
        canvas_items = [{"id": self._canvas_id + _format_time_fragment(item.span), "type": "Canvas"}]
        return _drop_empty_values(
            id=f"{self._id_prefix}/range/{quote(item.id)}",
            type="Range",
            label=_build_language_map(item.display_name),
            summary=item.annotations and _build_html_language_map(*item.annotations),
            thumbnail=self._build_thumbnail(item),
            items=[self._build_range(shot, []) for shot in shots] or canvas_items,
        )

    def _build_canvas(self, title: str) -> JsonObject:
        media = self._description.media
        height = media.height or 480
        if media.aspect and media.width and media.aspect < 1 < media.width / height:
            height = media.width  # The video is stored rotated by 90 degrees.
        aspect = media.aspect or Fraction(media.width or 640, height)
        duration = math.ceil(self._description.span.end_exclusive * 1000) / 1000
        dimensions = _drop_empty_values(width=max(1, round(height * aspect)), height=height, duration=duration)
        if media.is_audio_only:
            dimensions = _drop_empty_values(duration=duration)
        remote_url = media.uri if _HTTP_URL_PATTERN.fullmatch(media.uri or "") else None
        video_url = self._urls.resolve_url(self._urls.video or remote_url or get_media_file_name(media) or "video.mp4")
        video_body = _drop_empty_values(
            id=video_url,
            type="Sound" if media.is_audio_only else "Video",
            format=self._urls.video_media_type or get_url_media_type(video_url, media),
            **dimensions,
        )
        return _drop_empty_values(
            id=self._canvas_id,
            type="Canvas",
            label=_build_language_map(title),
            **dimensions,
            thumbnail=self._build_thumbnail(),
            items=[self._build_annotation_page("video", "painting", [(video_body, "")])],
            annotations=self._build_transcript_pages(),
        )

    def _build_annotation_page(
        self, name: str, motivation: str, bodies: Sequence[tuple[JsonObject, str]], label: str | None = None
    ) -> JsonObject:
        page_id = f"{self._canvas_id}/{name}"
        annotations = [
            {
                "id": f"{page_id}/{number}",
                "type": "Annotation",
                "motivation": motivation,
                "body": body,
                "target": self._canvas_id + fragment,
            }
            for number, (body, fragment) in enumerate(bodies, 1)
        ]
        return _drop_empty_values(
            id=page_id, type="AnnotationPage", label=label and _build_language_map(label), items=annotations
        )

    def _build_transcript_pages(self) -> list[JsonObject]:
        """Return a page of the captions files if there are any, followed by a page of cues for each track."""
        file_bodies = [
            {
                "id": self._urls.resolve_url(self._urls.captions[track.id]),
                "type": "Text",
                "format": "text/vtt",
                "label": _build_language_map(_format_track_label(track)),
                **_build_language_property(track),
            }
            for track in self._tracks
            if track.id in self._urls.captions
        ]
        pages = [self._build_cue_page(track, number) for number, track in enumerate(self._tracks, 1)]
        if file_bodies:
            bodies = [(body, "") for body in file_bodies]
            pages.insert(0, self._build_annotation_page("captions", "supplementing", bodies))
        return pages

    def _build_cue_page(self, track: Track, track_number: int) -> JsonObject:
        language = _build_language_property(track)
        bodies = [
            (
                {"type": "TextualBody", "value": format_text_with_speaker(cue), "format": "text/plain", **language},
                _format_time_fragment(cue.span),
            )
            for cue in track.cues
        ]
        name = "transcript" if track_number == 1 else f"transcript-{track_number}"
        return self._build_annotation_page(name, "supplementing", bodies, _format_track_label(track))
