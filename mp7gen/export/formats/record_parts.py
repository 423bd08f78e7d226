"""The timed parts of a catalogue record, in a form that PBCore and EBUCore share."""

from typing import NamedTuple

from mp7gen.export.export_format import ExportRequest
from mp7gen.export.export_items import ExportItem, get_transition_kind, group_items_by_scene
from mp7gen.export.shot_content import Content, ContentText, build_contents
from mp7gen.fields import MACHINE_MARK
from mp7gen.model.chapters import find_person_boundary_ids


class RecordPart(NamedTuple):
    item: ExportItem
    title: ContentText
    transition: ContentText | None
    content: Content  # empty for a scene whose shots are listed
    children: list[RecordPart]


def build_record_parts(request: ExportRequest) -> list[RecordPart]:
    """Return the scenes, with their shots as children if the request's level is "shot"."""
    description = request.description
    contents = build_contents(description, request.build_items(), request.options.track)
    person_ids = find_person_boundary_ids(description)

    def build_part(item: ExportItem, shots: list[ExportItem]) -> RecordPart:
        transition_kind = get_transition_kind(description.media, item)
        return RecordPart(
            item,
            ContentText(item.title or item.default_title, item.title_origin in (None, "machine")),
            ContentText(transition_kind, item.id not in person_ids) if transition_kind else None,
            contents.get(item.id, {}),
            [build_part(shot, []) for shot in shots],
        )

    return [build_part(scene, shots) for scene, shots in group_items_by_scene(description, request.level)]


def get_origin_mark(text: ContentText) -> str | None:
    return MACHINE_MARK if text.is_machine_generated else None
