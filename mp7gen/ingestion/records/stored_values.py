"""Remove from an exported table or a record the values that only repeat the stored ones.

An export changes the form of some values: Dublin Core has no roles, PBCore has three-letter languages, and a table
joins a list into one cell. Loading such a value must neither change the description nor make it the catalogue's.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from typing import Any
from urllib.parse import unquote

from mp7gen import dates
from mp7gen.common.languages import get_bibliographic_code
from mp7gen.fields import (
    DURATION_COLUMN,
    SINGLE_VALUED_FIELDS,
    get_dublin_core_term,
    get_title_type,
    join_field_values,
    normalize_heading,
    parse_creator,
)
from mp7gen.filesystem.tables import clean_cell
from mp7gen.ingestion.catalogue_rows import Cell, FieldValue, SheetRow, build_metadata
from mp7gen.ingestion.records.record_reader import clean_text
from mp7gen.model import Creator, Metadata
from mp7gen.publication import PublicationPolicy, get_base_name, is_restricted, publish_metadata
from mp7gen.store.catalog_row import CatalogRow


def compute_text_key(text: str) -> str:
    """Return a key that is equal for a stored text and for what is read from its export."""
    return " ".join(clean_text(text).split())


def select_changed_metadata(sheet_row: SheetRow, row: CatalogRow) -> Metadata:
    """Return the metadata of `sheet_row`. If it may be an export, omit the fields that equal those of `row`."""
    if sheet_row.record:
        return build_metadata(_iter_changed_record_values(sheet_row.metadata, row))
    duration_cell = next((cell for cell in sheet_row.cells if cell.heading == DURATION_COLUMN), None)
    if not (duration_cell and (sheet_row.is_exported or _is_computed_duration(duration_cell, row))):
        return sheet_row.metadata
    stored_texts = {" ".join(name.split()): clean_cell(text) for name, text in join_field_values(row.metadata).items()}
    changed_cells = (
        cell for cell in sheet_row.cells if cell is not duration_cell and cell.text != stored_texts.get(cell.heading)
    )
    return build_metadata(value for cell in changed_cells for value in cell.values)


def _is_computed_duration(cell: Cell, row: CatalogRow) -> bool:
    is_number = re.fullmatch(r"[0-9]{1,9}([.,][0-9]{1,9})?", cell.text)
    return bool(is_number) and float(cell.text.replace(",", ".")) == round(float(row.span.duration), 3)


def _iter_changed_record_values(metadata: Metadata, row: CatalogRow) -> Iterator[FieldValue]:
    stored = row.metadata
    file_name = get_base_name(unquote(row.media.uri or "")) or "Untitled"
    identifiers = stored.identifier, stored.uri, publish_metadata(stored, PublicationPolicy()).uri, file_name
    date_span = dates.span_of(stored.date)
    field_texts = [f"{heading}: {value}" for heading, value in stored.fields]
    equivalents_by_name: dict[str, Iterable[str | None]] = {
        "identifier": identifiers,
        "uri": identifiers,
        "title": [stored.title, file_name],
        "summary": [stored.summary, *stored.annotations, *field_texts],
        "date": [stored.date, date_span.to_iso() if date_span and not date_span.is_open else None],
        "rights": [stored.rights],
    }
    for name in SINGLE_VALUED_FIELDS:
        if (value := getattr(metadata, name)) and compute_text_key(value) not in _collect_keys(
            equivalents_by_name[name]
        ):
            yield name, value

    # Dublin Core has one element for the summary, the annotations and the custom fields.
    other_keys, annotation_keys = _collect_keys([stored.summary, *field_texts]), _collect_keys(stored.annotations)
    annotations = [
        *(text for text in [metadata.summary] if text and compute_text_key(text) in annotation_keys),
        *(text for text in metadata.annotations if compute_text_key(text) not in other_keys - annotation_keys),
    ]
    identifier_keys = _collect_keys(identifiers)
    fields = [
        (heading, value)
        for heading, value in metadata.fields
        if not (heading.startswith(("identifier (", "uri (")) and compute_text_key(value) in identifier_keys)
        # A publishable copy replaces the reason for a restriction.
        if not ((heading, value) == ("access", "restricted") and is_restricted(stored))
    ]
    yield from _iter_changed_items("annotations", annotations, stored.annotations, _list_text_keys)
    for name in ("genres", "keywords", "places"):
        yield from _iter_changed_items(name, getattr(metadata, name), getattr(stored, name), _list_term_keys)
    yield from _iter_changed_items(
        "languages", metadata.languages, stored.languages, lambda tag: [tag, get_bibliographic_code(tag) or tag]
    )
    yield from _iter_changed_items("creators", metadata.creators, stored.creators, _list_creator_keys)
    yield from _iter_changed_items("fields", fields, stored.fields, _list_field_keys)


def _collect_keys(texts: Iterable[str | None]) -> set[str]:
    return {compute_text_key(text) for text in texts if text}


def _list_text_keys(text: str) -> list[object]:
    return [compute_text_key(text)]


def _list_term_keys(text: str) -> list[object]:
    """The Dublin Core reader splits a term at its semicolons."""
    return [*map(compute_text_key, (text, *text.split(";")))]


def _list_creator_keys(creator: Creator) -> list[object]:
    name, term = compute_text_key(creator.name), get_dublin_core_term(creator.role)
    return [(name, creator.role.lower()), (name, term), tuple(parse_creator(name, term))]


def _list_field_keys(field: tuple[str, str]) -> list[object]:
    heading, key = field[0], compute_text_key(field[1])
    keys: list[object] = [(normalize_heading(heading), key)]
    if title_type := get_title_type(heading):  # Dublin Core has no types of title, and a cell may have several.
        titles = key, *map(compute_text_key, re.split(r"[;|\n]", field[1]))
        keys += ((f"{name.lower()}title", title) for name in (title_type, "alternative") for title in titles)
    return keys


def _iter_changed_items(
    name: str, items: Sequence[Any], stored_items: Sequence[Any], list_keys: Callable[[Any], Sequence[object]]
) -> Iterator[FieldValue]:
    """Yield the `items` of the list field `name` in their stored form, except for categories that are unchanged.

    The first of `list_keys` identifies an item, and the others are the forms that it may have in an export.
    """
    stored_items_by_key = defaultdict(list)
    for stored_item in stored_items:
        for key in dict.fromkeys(list_keys(stored_item)):
            stored_items_by_key[key].append(stored_item)

    def find_stored_forms(item: Any) -> list[Any]:
        keys = list_keys(item) if name == "languages" and "-" not in item else list_keys(item)[:1]
        return next(filter(None, map(stored_items_by_key.get, reversed(keys))), [item])

    def get_category(item: Any) -> str:
        return str(item.role if name == "creators" else item[0] if name == "fields" else "")

    items_by_category: dict[str, dict[Any, None]] = defaultdict(dict)
    for item in chain.from_iterable(map(find_stored_forms, items)):
        items_by_category[get_category(item)][item] = None
    for category, category_items in items_by_category.items():
        if set(category_items) != {item for item in stored_items if get_category(item) == category}:
            yield from ((name, item) for item in category_items)
