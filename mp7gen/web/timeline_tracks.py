"""Build the tracks of a storyboard's timeline as JSON-serializable data, which timeline.js draws."""

from base64 import b64encode
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

from mp7gen.export.waveform_images import compute_relative_amplitudes
from mp7gen.model import AudioClass, Description, Group, Motion, Span, TrackKind, Waveform
from mp7gen.model.audio_labels import get_level_noun
from mp7gen.model.segments import find_continuous_moves
from mp7gen.web.cards import Card, format_duration, format_term
from mp7gen.web.transcript_view import Transcript

MOTION_SYMBOLS_BY_TRACK = {
    "Pan": {Motion.PAN_LEFT: "←", Motion.PAN_RIGHT: "→"},
    "Tilt": {Motion.TILT_UP: "↑", Motion.TILT_DOWN: "↓"},
    "Zoom": {Motion.ZOOM_IN: "+", Motion.ZOOM_OUT: "\N{MINUS SIGN}"},
    "Roll": {Motion.ROLL_CLOCKWISE: "↻", Motion.ROLL_ANTICLOCKWISE: "↺"},
    "Fixed": {Motion.FIXED: ""},
}
# Music overlaps speech, so it has its own track.
AUDIO_CLASSES_BY_TRACK = {
    "Audio": (AudioClass.SPEECH, AudioClass.TONE, AudioClass.SILENCE),
    "Music": (AudioClass.MUSIC,),
}
_AUDIO_TRACK_NAMES = {"Scenes": "Sections", "Shots": "Passages"}
BOUNDARY_STATUS_LABELS = {"person": "set by a person", "doubtful": "doubtful"}

# (start seconds, end seconds, colour name or a thumbnail's colour bands, labels from longest to shortest).
TimelineBlock = tuple[float, float, str | Sequence[str], Sequence[str]]


def build_timeline(
    description: Description, cards: Sequence[Card], transcripts: Sequence[Transcript]
) -> dict[str, Any]:
    """Return the `start`, `end` and non-empty `tracks` of the timeline. `cards` has one card per shot."""
    shots = description.shots
    scene_noun, shot_noun = (get_level_noun(description.media, level).title() for level in ("scene", "shot"))
    tracks: dict[str, list[TimelineBlock]] = {
        "Scenes": [_make_scene_block(scene, scene_noun, number) for number, scene in enumerate(description.scenes, 1)],
        "Shots": [
            _make_block(shot.span, "shot", f"{shot_noun} {number}", str(number)) for number, shot in enumerate(shots, 1)
        ],
        "Colour": [block for card in cards for block in _make_colour_blocks(card)],
        "Transitions": [
            *((card.start, card.start, "cut", ()) for card in cards if card.transition == "cut"),
            *(
                _make_block(
                    transition.span,
                    transition.kind,
                    f"{transition.kind}, {format_duration(transition.span.duration)}",
                    transition.kind,
                    transition.kind[0].upper(),
                )
                for transition in description.transitions
            ),
        ],
        "Review": [
            (card.start, card.start, card.boundary_status, (BOUNDARY_STATUS_LABELS[card.boundary_status],))
            for card in cards
            if card.boundary_status
        ],
    }
    camera_moves = [move for shot in shots for move in find_continuous_moves(shot)]
    for name, motion_symbols in MOTION_SYMBOLS_BY_TRACK.items():
        tracks[name] = [
            _make_block(span, motion, format_term(motion), motion_symbols[motion])
            for motion, span, *_ in camera_moves
            if motion in motion_symbols
        ]
    audio_cues = [cue for track in description.tracks if track.kind is TrackKind.AUDIO for cue in track.cues]
    for name, audio_classes in AUDIO_CLASSES_BY_TRACK.items():
        tracks[name] = [_make_block(cue.span, cue.text, cue.text) for cue in audio_cues if cue.text in audio_classes]
    for transcript in transcripts:  # Only the first transcript of each kind gets a track.
        cue_blocks = (
            (line.start, line.end, "machine" if line.model_name else "cue", (line.text,)) for line in transcript.lines
        )
        tracks.setdefault(transcript.kind.capitalize(), list(cue_blocks))
    tracks["Signal"] = [
        _make_block(stretch.span, stretch.kind, format_term(stretch.kind)) for stretch in description.stretches
    ]
    track_views = [{"name": name, "style": name.lower(), "blocks": blocks} for name, blocks in tracks.items() if blocks]
    if description.media.is_audio_only:
        track_views = list(_adapt_tracks_to_audio(track_views, description.waveform))
    spans = [description.span, *description.lost]
    return {
        "start": float(min(span.start for span in spans)),
        "end": float(max(span.end_exclusive for span in spans)),
        "tracks": track_views,
    }


def _adapt_tracks_to_audio(track_views: list[dict[str, Any]], waveform: Waveform | None) -> Iterator[dict[str, Any]]:
    """Yield the tracks with an audio recording's names, and with `waveform` in place of the colours."""
    if waveform:
        peaks = (compute_relative_amplitudes(waveform).max(axis=0) * 255).round().astype("u1")
        waveform_view = {"hop_seconds": float(waveform.hop_seconds), "peaks": b64encode(peaks.tobytes()).decode()}
        yield {"name": "Waveform", "style": "waveform", "blocks": [], "waveform": waveform_view}
    for track_view in track_views:
        if track_view["style"] != "colour":
            yield track_view | {"name": _AUDIO_TRACK_NAMES.get(track_view["name"], track_view["name"])}


def _make_block(span: Span, colour_name: str, *labels: str) -> TimelineBlock:
    return round(float(span.start), 4), round(float(span.end_exclusive), 4), colour_name, labels


def _make_scene_block(scene: Group, noun: str, number: int) -> TimelineBlock:
    if scene.title_origin == "machine":
        return _make_block(scene.span, "machine", f"{scene.display_title} (machine title)", str(number))
    return _make_block(scene.span, "scene", scene.display_title or f"{noun} {number}", str(number))


def _make_colour_blocks(card: Card) -> list[TimelineBlock]:
    """Return one block per thumbnail of `card`, covering the part of the shot that is nearest to that thumbnail."""
    thumbnails = [keyframe.thumbnail for keyframe in card.keyframes] or [card.thumbnail]
    midpoints = [(previous.seconds + following.seconds) / 2 for previous, following in pairwise(card.keyframes)]
    time_ranges = pairwise([card.start, *midpoints, card.end])
    return [
        (round(start, 3), round(end, 3), thumbnail.colour_bands, ())
        for (start, end), thumbnail in zip(time_ranges, thumbnails, strict=True)
        if thumbnail
    ]
