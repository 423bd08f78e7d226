"""Add to each shot's card what surrounds the shot: its scene, its audio classes and its subjects."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from mp7gen.model import Description, Group
from mp7gen.model.audio_labels import get_level_noun, label_audio_classes
from mp7gen.model.subjects import get_subjects_by_shot
from mp7gen.web.cards import Card, Quote, drop_empty_details


def format_scene_confidence(scene: Group) -> str:
    """Return how certain the start of `scene` is, or "" if that is unknown."""
    if scene.confirmed:
        return "confirmed by a person"
    return "" if scene.confidence is None else f"confidence {scene.confidence:.2f}"


def add_shot_context(description: Description, cards: Iterable[Card]) -> Iterator[Card]:
    """Yield `cards`, of which there is one for each shot of `description`, with more details and with keywords."""
    audio_label_by_id, subjects_by_shot = label_audio_classes(description), get_subjects_by_shot(description)
    scene_noun = get_level_noun(description.media, "scene").title()
    numbered_scenes = ((number, scene) for number, scene in enumerate(description.scenes, 1) for _ in scene.shots())
    for card, (number, scene) in zip(cards, numbered_scenes, strict=True):
        confidence_text = format_scene_confidence(scene)
        details = drop_empty_details(
            [
                ("Sound", audio_label_by_id.get(card.id)),
                (scene_noun, f"{number}, start {confidence_text}" if confidence_text else str(number)),
            ]
        )
        model_name = "mp7gen" if scene.title_origin == "machine" else None
        titles = (Quote(f"{scene_noun} title", scene.display_title, model_name),) if scene.display_title else ()
        subjects = [subject for subject in subjects_by_shot[card.id] if not subject.is_generic]
        yield replace(card, details=card.details + details, quotes=titles + card.quotes, subjects=tuple(subjects))
