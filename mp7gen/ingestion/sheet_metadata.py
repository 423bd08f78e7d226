"""Merge a row or a record of an archive's catalogue into a description's metadata, preserving manual edits."""

import zlib
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from mp7gen.editing.merge.manual_edits import METADATA_CHECKSUMS_SETTING
from mp7gen.fields import MULTI_VALUED_FIELDS, SINGLE_VALUED_FIELDS, resolve_field_name
from mp7gen.ingestion.catalogue_rows import SheetRow
from mp7gen.model import Metadata
from mp7gen.publication import is_restricted

SettingPairs = tuple[tuple[str, str], ...]
_Fields = tuple[tuple[str, str], ...]

# For each list field, a function that returns an item's category, such as a creator's role. A row that has no item of a
# category leaves that category unchanged.
_CATEGORY_GETTER_BY_LIST_FIELD: dict[str, Callable[[Any], str]] = {
    "creators": lambda creator: creator.role,
    **{f"{name}s": lambda _: "" for name in MULTI_VALUED_FIELDS},
    "annotations": lambda _: "",
    "fields": lambda field: field[0],
}


def _retire_corrected_fields(
    fields: _Fields, sheet_fields: Sequence[tuple[str, str]], previous_checksums: Sequence[str]
) -> _Fields:
    """Return `fields`, with the heading `former HEADING` for each correction that the changed `sheet_fields` replace.

    An annotation would publish the value. A restriction is never replaced by a value that lifts it.
    """
    heading = sheet_fields[0][0]
    if resolve_field_name(heading) == "language" or previous_checksums == [""]:
        return fields
    is_cell_changed = not set(map(_compute_checksum, sheet_fields)) <= set(previous_checksums)
    if not is_cell_changed or any(_compute_checksum(field) in previous_checksums for field in fields):
        return fields
    corrections = tuple(field for field in fields if field[0] == heading and field not in sheet_fields)
    if is_restricted(Metadata(fields=corrections)) and not is_restricted(Metadata(fields=tuple(sheet_fields))):
        return fields
    return tuple((f"former {heading}", field[1]) if field in corrections else field for field in fields)


def _compute_checksum(value: str | tuple[str, ...]) -> str:
    text = value if isinstance(value, str) else "\n".join(value)
    return f"{zlib.crc32(text.encode()):08x}"


def merge_sheet_row(metadata: Metadata, settings: SettingPairs, sheet_row: SheetRow) -> tuple[Metadata, SettingPairs]:
    """Return `metadata` with the values of `sheet_row`, and `settings` with the checksums of those values.

    The checksums distinguish a manual edit from the value of an earlier row. An edit or a deletion is kept until the
    row's value changes. An edited value then becomes an annotation. In a list, a row replaces only the items that an
    earlier row added, and a corrected custom field.
    """
    checksum_by_field = dict(
        token.partition(":")[::2] for token in dict(settings).get(METADATA_CHECKSUMS_SETTING, "").split()
    )
    changes: dict[str, Any] = {}
    replaced_edits: list[str] = []
    for name in SINGLE_VALUED_FIELDS:
        value, current_value = getattr(sheet_row.metadata, name), getattr(metadata, name)
        if value and checksum_by_field.get(name) != _compute_checksum(value):
            is_preserved = current_value in (None, value, *metadata.annotations, *replaced_edits)
            if not is_preserved and _compute_checksum(current_value) != checksum_by_field.get(name):
                replaced_edits.append(current_value)
            changes[name], checksum_by_field[name] = value, _compute_checksum(value)
    for name, get_category in _CATEGORY_GETTER_BY_LIST_FIELD.items():
        values = getattr(metadata, name)
        for category in dict.fromkeys(map(get_category, getattr(sheet_row.metadata, name))):
            sheet_values = [value for value in getattr(sheet_row.metadata, name) if get_category(value) == category]
            key = f"{name}.{_compute_checksum(category)}" if category else name
            previous_checksums = checksum_by_field.get(key, "").split(".")
            if name == "fields":
                values = _retire_corrected_fields(values, sheet_values, previous_checksums)
            retained_values = (
                value for value in values if value in sheet_values or _compute_checksum(value) not in previous_checksums
            )
            added_values = (value for value in sheet_values if _compute_checksum(value) not in previous_checksums)
            values = tuple(dict.fromkeys((*retained_values, *added_values)))
            checksum_by_field[key] = ".".join(map(_compute_checksum, sheet_values))
        changes[name] = values
    serialized_checksums = " ".join(f"{name}:{checksum}" for name, checksum in sorted(checksum_by_field.items()))
    if serialized_checksums:
        settings = tuple((dict(settings) | {METADATA_CHECKSUMS_SETTING: serialized_checksums}).items())
    changes["annotations"] += tuple(replaced_edits)
    return replace(metadata, **changes), settings
