"""The flat list of shots or scenes that all exports are built from, and shared text formatting."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import groupby
from urllib.parse import unquote

from mp7gen.errors import OptionError
from mp7gen.model import Description, Group, Media, MicroSegment, Opening, Shot, Span, TitleEvidence, TransitionKind
from mp7gen.model.audio_labels import get_level_noun, label_audio_segments
from mp7gen.publication import get_base_name
from mp7gen.timecode import SMPTE_RATES

EXPORT_LEVELS = ("shot", "scene")
DEFAULT_FRAME_RATE = Fraction(25)  # for timelines and clips of a video whose frame rate is unknown


@dataclass(frozen=True, slots=True)
class ExportItem:
    """A shot, a scene or the whole video, as one entry of an export. `shot` is None unless it is a shot."""

    id: str
    default_title: str  # such as "Shot 3"
    span: Span
    title: str | None = None  # a person's or a derived one; see `title_origin`
    annotations: tuple[str, ...] = ()
    scene: Group | None = None
    shot: Shot | None = None
    opening: Opening = Opening(None)  # noqa: RUF009 - frozen

    @property
    def title_origin(self) -> str | None:
        """Who chose `title`; see `Group.title_origin`."""
        if self.scene and not self.shot:
            return self.scene.title_origin
        return "person" if self.title else None

    @property
    def title_evidence(self) -> TitleEvidence | None:
        return self.scene.title_evidence if self.scene and not self.shot else None

    @property
    def started_scene(self) -> Group | None:
        """The scene that starts with this shot, or None. A list of shots shows a scene's text at its first shot."""
        return self.scene if self.shot and self.scene and self.scene.span.start == self.span.start else None

    @property
    def display_name(self) -> str:
        return sanitize_line(self.title or self.default_title)

    @property
    def chapter_name(self) -> str:
        """The name prefixed with the scene's title, as in `Harbour: Shot 3`, for formats without scene titles."""
        if self.shot and self.scene and self.scene.display_title:
            return f"{sanitize_line(self.scene.display_title)}: {self.display_name}"
        return self.display_name

    @property
    def combined_annotations(self) -> tuple[str, ...]:
        """The annotations of `started_scene`, followed by this item's."""
        return (*(self.started_scene.annotations if self.started_scene else ()), *self.annotations)


def parse_export_level(name: str) -> str:
    if name.lower() not in EXPORT_LEVELS:
        raise OptionError(f"level must be {' or '.join(EXPORT_LEVELS)}, got {name!r}")
    return name.lower()


def build_export_items(description: Description, level: str) -> list[ExportItem]:
    """Return the shots or scenes (per `level`) in order, or one item for the whole video if there are none."""
    items: list[ExportItem] = []
    openings, audio_labels = description.get_shot_openings(), label_audio_segments(description)
    noun = get_level_noun(description.media, level).title()
    for scene in description.scenes:
        shots = list(scene.shots())
        for segment in shots if level == "shot" else [scene]:
            shot = segment if isinstance(segment, Shot) else None
            first_shot = shot or next(iter(shots), None)
            label = audio_labels.get(segment.id)
            item = ExportItem(
                id=segment.id,
                default_title=f"{noun} {len(items) + 1}" + (f" ({label})" if label else ""),
                span=segment.span,
                title=shot.title if shot else scene.display_title,
                annotations=segment.annotations,
                scene=scene,
                shot=shot,
                opening=openings[first_shot.id] if first_shot else Opening(None),
            )
            items.append(item)
    metadata = description.metadata
    default_title = f"Whole {get_level_noun(description.media, 'video')}"
    video_item = ExportItem("whole", default_title, description.span, metadata.title, metadata.annotations)
    return items or [video_item]


def group_items_by_scene(description: Description, level: str) -> list[tuple[ExportItem, list[ExportItem]]]:
    """Return (scene, shots) pairs. The lists of shots are empty unless `level` is "shot"."""
    shots_by_scene_id = defaultdict(list)
    for shot in build_export_items(description, "shot") if level == "shot" else ():
        shots_by_scene_id[shot.scene and shot.scene.id].append(shot)
    return [(scene, shots_by_scene_id[scene.id]) for scene in build_export_items(description, "scene")]


def fill_missing_frame_rate(media: Media, items: Sequence[ExportItem], requested_rate: Fraction | None) -> Media:
    """Return `media` with a missing frame rate set to `requested_rate`, or else inferred from `items` if possible."""
    return replace(media, frame_rate=media.frame_rate or requested_rate or _infer_frame_rate(items))


def _infer_frame_rate(items: Sequence[ExportItem]) -> Fraction | None:
    """Return the SMPTE rate at which all boundaries fall on frames, or None unless it is unique up to multiples.

    TRECVID descriptions state no frame rate.
    """
    edge_times = {time for item in items for time in (item.span.start, item.span.end_exclusive)}
    matching_rates = [rate for rate in SMPTE_RATES if all((time * rate).denominator == 1 for time in edge_times)]
    if matching_rates and all((rate / matching_rates[0]).denominator == 1 for rate in matching_rates):
        return matching_rates[0]
    return None


def get_transition_kind(media: Media, item: ExportItem) -> TransitionKind | None:
    """Return the transition that starts `item`. The segments of an audio recording have none."""
    return None if media.is_audio_only else item.opening.kind


def format_camera_moves(micro_segment: MicroSegment) -> str:
    """Return the main moves of `micro_segment`, such as `pan-right + zoom-in`, or "" if it has no moves."""
    moves = micro_segment.main_moves or sorted(micro_segment.moves, key=lambda move: -move.presence)[:1]
    return " + ".join(move.motion for move in moves)


def format_shot_camera(shot: Shot | None) -> str:
    """Return the camera moves of `shot` in order, such as `fixed, pan-right + zoom-in`."""
    move_texts = filter(None, map(format_camera_moves, shot.micro_segments if shot else ()))
    return ", ".join(move_text for move_text, _ in groupby(move_texts))


def get_media_file_name(media: Media) -> str | None:
    return media.uri and sanitize_line(get_base_name(unquote(media.uri)))


def get_display_title(description: Description) -> str:
    return description.metadata.title or get_media_file_name(description.media) or "Untitled"


def sanitize_line(text: str) -> str:
    """Collapse whitespace and escape control characters, so that `text` cannot inject records or terminal commands."""
    line = " ".join(text.split())
    return line if line.isprintable() else "".join(map(_escape_unprintable, line))


def _escape_unprintable(character: str) -> str:
    is_joiner = character in "\u200c\u200d"  # Zero-width joiners are normal in Persian, Indic and emoji text.
    return character if character.isprintable() or is_joiner else ascii(character)[1:-1]
