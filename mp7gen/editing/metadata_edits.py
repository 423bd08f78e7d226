"""Set or clear one field of a video's catalogue record. Names and values are read as in a catalogue spreadsheet."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from mp7gen import dates, fields
from mp7gen.common.languages import parse_language_tag
from mp7gen.errors import OptionError
from mp7gen.filesystem.tables import clean_cell
from mp7gen.model import Metadata


def set_metadata_field(metadata: Metadata, heading: str, text: str) -> tuple[Metadata, str]:
    """Return `metadata` with `text` in place of all values of the field `heading`, and a one-line status message.

    An empty `text` clears the field.
    """
    heading, text = " ".join(clean_cell(heading).split()), clean_cell(text)
    name = resolve_record_field(metadata, heading)
    if name is None:
        name, result = f"the custom field {heading}", _set_custom_field(metadata, heading, text)
    elif name == "date":
        result = replace(metadata, date=_parse_date(text) or None)
    elif name in fields.SINGLE_VALUED_FIELDS:
        result = _replace_attribute(metadata, name, text or None)
    else:
        result = _set_repeated_field(metadata, name, fields.split_values(text, fields.choose_separator(name, [text])))
    if not text:
        return result, f"{name} is {'already empty' if result == metadata else 'cleared'}"
    if name == "date" and not dates.span_of(result.date):
        return result, "date is set to text that cannot be parsed, so --before and --after do not match it"
    return result, f"{name} is set"


def replace_field_value(metadata: Metadata, heading: str, old_text: str, new_text: str) -> tuple[Metadata, str]:
    """Return `metadata` with one value of the field `heading` replaced, and a one-line status message.

    An empty `old_text` adds a value, and an empty `new_text` removes one. Neither is split at separators.
    """
    heading, old_text, new_text = " ".join(clean_cell(heading).split()), old_text.strip(), clean_cell(new_text)
    custom_fields = _find_custom_fields(metadata, heading)
    old_field = next((field for field in custom_fields if field[1].strip() == old_text), None)
    # Another tool's custom field may have the heading of a standard field.
    name = None if old_field else resolve_record_field(metadata, heading)
    if fields.resolve_field_name(heading) == "language":
        name = "language"
    old_values = list_field_values(metadata, heading) if name else []
    if old_text and not old_field and old_text not in old_values:
        raise OptionError(f"the field {heading} has no value {old_text!r}")
    if name in fields.SINGLE_VALUED_FIELDS:
        if old_values and not old_text:
            raise OptionError(f"the field {name} takes one value, and already has {old_values[0]!r}")
        return set_metadata_field(metadata, heading, new_text)
    if name:
        result = _set_repeated_field(metadata, name, [*filter(None, _replace_item(old_values, old_text, new_text))])
    else:
        new_field = custom_fields[0][0] if custom_fields else heading, new_text
        new_fields = _replace_item(metadata.fields, old_field, new_field)
        result = replace(metadata, fields=tuple(field for field in new_fields if field[1]))
    return result, f"a value of {name or heading} is {'set' if new_text else 'removed'}"


def list_field_values(metadata: Metadata, heading: str) -> list[str]:
    """Return the values of the standard or custom field `heading`."""
    name = resolve_record_field(metadata, heading)
    if name is None:
        return [value for _, value in _find_custom_fields(metadata, heading)]
    standard_values = [value for key, value in fields.iter_field_values(replace(metadata, fields=())) if key == name]
    if name != "language":
        return standard_values
    return standard_values + [value for key, value in metadata.fields if fields.resolve_field_name(key) == name]


def _replace_item[T](items: Iterable[T], old_item: T | None, new_item: T) -> list[T]:
    """Return `items` without duplicates, with `new_item` at the index of `old_item`, or else at the end."""
    return list(dict.fromkeys([*(new_item if item == old_item else item for item in items), new_item]))


def _find_custom_fields(metadata: Metadata, heading: str) -> list[tuple[str, str]]:
    normalized_heading = fields.normalize_heading(heading)
    return [field for field in metadata.fields if fields.normalize_heading(field[0]) == normalized_heading]


def _replace_attribute(metadata: Metadata, name: str, value: Any) -> Metadata:
    return replace(metadata, **{name: value})


def resolve_record_field(metadata: Metadata, heading: str) -> str | None:
    """Return the standard field or role that `heading` names, or None for a custom field."""
    normalized_heading, name = fields.normalize_heading(heading), fields.resolve_field_name(heading)
    if normalized_heading in ("", "file"):
        raise OptionError(f"FIELD must be a catalogue column other than file, such as title or access, got {heading!r}")
    if normalized_heading == fields.normalize_heading(fields.VERBATIM_DATE_FIELD):
        return "date"
    if name in fields.SINGLE_VALUED_FIELDS:
        # A catalogue with both `summary` and `description` columns stores the second as a custom field.
        custom_headings = {fields.normalize_heading(custom_heading) for custom_heading, _ in metadata.fields}
        return None if normalized_heading != name and normalized_heading in custom_headings else name
    if name in (*fields.MULTI_VALUED_FIELDS, *fields.ROLES):
        return name
    # Other tools' descriptions have roles that are not in `ROLES`.
    roles = (creator.role for creator in metadata.creators)
    return next((role for role in roles if fields.normalize_heading(role) == normalized_heading), None)


def _parse_date(text: str) -> str:
    if dates.has_ambiguous_order(text):
        raise OptionError(f"the date {text} may have its day or its month first; write it as YYYY-MM-DD")
    return dates.parse_exact_date(text, day_first=bool(dates.detect_day_first(text))) or text


def _set_custom_field(metadata: Metadata, heading: str, text: str) -> Metadata:
    """Replace the fields whose heading matches `heading`. The first keeps its position and its spelling."""
    matches = _find_custom_fields(metadata, heading)
    new_field = matches[0][0] if matches else heading, text
    all_fields = (new_field if field in matches else field for field in (*metadata.fields, new_field))
    return replace(metadata, fields=tuple(field for field in dict.fromkeys(all_fields) if field[1]))


def _set_repeated_field(metadata: Metadata, name: str, values: list[str]) -> Metadata:
    """Replace the values of the multi-valued field or the role `name`."""
    if name == "language":
        # A value that is not in ISO 639, such as "silent", is stored as a custom field.
        tag_by_value = {value: parse_language_tag(value) for value in values}
        other_fields = [field for field in metadata.fields if fields.resolve_field_name(field[0]) != name]
        return replace(
            metadata,
            languages=tuple(dict.fromkeys(filter(None, tag_by_value.values()))),
            fields=(*other_fields, *((name, value) for value, tag in tag_by_value.items() if not tag)),
        )
    if name in fields.MULTI_VALUED_FIELDS:
        return _replace_attribute(metadata, f"{name}s", tuple(dict.fromkeys(values)))
    new_creators = [fields.parse_creator(value, name) for value in values]
    retained_creators = [creator for creator in metadata.creators if creator.role != name or creator in new_creators]
    return replace(metadata, creators=tuple(dict.fromkeys((*retained_creators, *new_creators))))
