"""The view models of the video page's forms: the catalogue record, the shots' subjects, and the editable tracks."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from mp7gen import fields
from mp7gen.editing.metadata_edits import list_field_values
from mp7gen.model import Description, Metadata
from mp7gen.model.subjects import get_subjects_by_shot
from mp7gen.model.track_kinds import TRACK_KIND_SPECS
from mp7gen.publication import PublicationPolicy, is_access_heading, publish_metadata
from mp7gen.web.transcript_view import build_transcripts

_HINT_BY_FIELD_NAME = {
    "date": "For example 1956, 1956-03-21 or c. 1921.",
    "language": "A name or a code, such as French or fr.",
    "access": "Any value other than open or public restricts the video.",
}
_SUGGESTED_HEADINGS = ("access", "series", "alternative title", "original title", "working title", *fields.ROLES)


@dataclass(frozen=True)
class RecordField:
    """One field of the record form. `name` is its heading in an edit."""

    name: str
    label: str
    values: list[str]
    is_repeated: bool
    is_private: bool
    hint: str


def build_form_data(description: Description) -> dict[str, Any]:
    """Return the data that the form scripts read, as `FormData` in form_data.js."""
    subjects_by_shot = get_subjects_by_shot(description)
    return {
        "record": [vars(field) for field in list_record_fields(description.metadata)],
        "suggested_headings": [heading.capitalize() for heading in _SUGGESTED_HEADINGS],
        "subjects": {
            shot_id: [(subject.label, subject.is_manual) for subject in subjects]
            for shot_id, subjects in subjects_by_shot.items()
            if subjects
        },
        "tracks": _list_track_choices(description),
    }


def list_record_fields(metadata: Metadata) -> list[RecordField]:
    """Return every standard field, even if it is empty, and then the custom fields that have a value."""
    names_by_role: dict[str, list[str]] = defaultdict(list, creator=[])
    for creator in metadata.creators:
        names_by_role[creator.role].append(creator.name)
    standard_values = {name: list_field_values(metadata, name) for name in fields.SINGLE_VALUED_FIELDS}
    standard_values |= names_by_role
    standard_values |= {name: list_field_values(metadata, name) for name in fields.MULTI_VALUED_FIELDS}
    record_fields = [
        RecordField(
            name,
            "Address" if name == "uri" else name.capitalize(),
            values,
            is_repeated=name not in fields.SINGLE_VALUED_FIELDS,
            is_private=False,
            hint=_HINT_BY_FIELD_NAME.get(name, ""),
        )
        for name, values in standard_values.items()
    ]
    values_by_heading = defaultdict(list)
    for heading, value in metadata.fields:
        if fields.resolve_field_name(heading) != "language":
            values_by_heading[heading].append(value)
    return record_fields + [_build_custom_field(heading, values) for heading, values in values_by_heading.items()]


def _build_custom_field(heading: str, values: list[str]) -> RecordField:
    published = publish_metadata(Metadata(fields=((heading, values[0]),)), PublicationPolicy())
    # `set` would change the standard field of that name, whereas `set-value` finds the custom one by its value.
    is_standard_name = fields.resolve_field_name(heading) in (
        *fields.SINGLE_VALUED_FIELDS,
        *fields.MULTI_VALUED_FIELDS,
        *fields.ROLES,
    )
    return RecordField(
        heading,
        heading[:1].upper() + heading[1:],
        values,
        is_repeated=len(values) > 1 or is_standard_name or fields.get_title_type(heading) is not None,
        is_private=not published.fields,
        hint=_HINT_BY_FIELD_NAME["access"] if is_access_heading(heading) else "",
    )


def _list_track_choices(description: Description) -> list[tuple[str, str]]:
    """Return the selector and the name of each track to which a line can be added, including those not yet created."""
    transcripts = [transcript for transcript in build_transcripts(description) if transcript.is_running_text]
    used_kinds = {transcript.kind for transcript in transcripts}
    new_kinds = [kind for kind, spec in TRACK_KIND_SPECS.items() if spec.is_transcript and kind not in used_kinds]
    choices = [(transcript.id, transcript.name, transcript.is_speech) for transcript in transcripts]
    choices += [(kind.value, kind.capitalize(), TRACK_KIND_SPECS[kind].is_speech) for kind in new_kinds]
    return [(selector, name) for selector, name, _ in sorted(choices, key=lambda choice: not choice[2])]
