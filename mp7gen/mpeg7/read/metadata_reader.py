"""Read a video's catalogue metadata: date, creators, genres, keywords, locations, languages and custom fields."""

import re
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta
from urllib.parse import unquote

from mp7gen import dates
from mp7gen.fields import VERBATIM_DATE_FIELD
from mp7gen.model import Creator, Metadata
from mp7gen.mpeg7 import profile
from mp7gen.mpeg7.document import Element, find_element, find_elements, get_local_name, get_text

MetadataValue = tuple[str, ...]

_PATH_BY_TAG = {
    "Creator": "CreationInformation/Creation/Creator",
    "Location": "CreationInformation/Creation/CreationCoordinates/Location",
    "Genre": "CreationInformation/Classification/Genre",
    "Keyword": "CreationInformation/Classification/Subject/KeywordAnnotation/Keyword",
    "Language": "CreationInformation/Classification/Language",
    "Semantic": "Semantic",
}


def is_custom_field(element: Element) -> bool:
    """Return whether `element` is a `Semantic` element that holds a custom catalogue field."""
    label = find_element(element, "Label") if get_local_name(element.tag) == "Semantic" else None
    return label is not None and label.get("href") == profile.CUSTOM_FIELD_URI


def _read_term_name(term: Element | None) -> str | None:
    """Return the `Name` of a controlled `term`, or else the last segment of its `href` if that is alphabetic."""
    last_uri_segment = "" if term is None else unquote(re.split("[:#/]", term.get("href", ""))[-1])
    return get_text(find_element(term, "Name")) or (
        last_uri_segment.lower() if last_uri_segment.replace("_", "").isalpha() else None
    )


def _read_name(parent: Element | None) -> str | None:
    name = find_element(parent, "Name")
    parts = () if name is None else filter(None, map(get_text, (name, *name)))
    return " ".join(parts) or _read_term_name(find_element(parent, "NameTerm"))


def read_metadata_value(element: Element) -> MetadataValue | None:
    """Return the value of a repeatable metadata element, such as (name, role) for a `Creator`.

    Return None for any other element, and if a part of the value is missing.
    """
    parts: tuple[str | None, ...] = (None,)
    match get_local_name(element.tag):
        case "Creator":
            parts = (
                _read_name(find_element(element, "Agent")),
                _read_term_name(find_element(element, "Role")) or Creator("").role,
            )
        case "Location":
            parts = (_read_name(element),)
        case "Genre":
            parts = (_read_term_name(element),)
        case "Keyword":
            parts = (get_text(element),)
        case "Language" if profile.LANGUAGE_TAG_PATTERN.fullmatch(get_text(element) or ""):
            parts = (get_text(element),)
        case "Semantic" if is_custom_field(element):
            parts = (
                get_text(find_element(element, "Label/Name")),
                get_text(find_element(element, "Definition/FreeTextAnnotation")),
            )
    return tuple(filter(None, parts)) if all(parts) else None


def find_metadata_values(video: Element | None) -> dict[Element, MetadataValue]:
    """Map each repeatable metadata element of `video` to its value."""
    elements = (element for path in _PATH_BY_TAG.values() for element in find_elements(video, path))
    return {element: value for element in elements if (value := read_metadata_value(element))}


def add_catalogue_metadata(metadata: Metadata, video: Element | None) -> Metadata:
    """Return `metadata` with the date and the multi-valued fields that the `video` element holds."""
    values_by_tag: dict[str, dict[MetadataValue, None]] = {tag: {} for tag in _PATH_BY_TAG}
    for element, value in find_metadata_values(video).items():
        values_by_tag[get_local_name(element.tag)][value] = None
    verbatim_dates = [value for value in values_by_tag["Semantic"] if value[0] == VERBATIM_DATE_FIELD]
    date_span = _read_date_span(find_element(video, "CreationInformation/Creation/CreationCoordinates/Date"))
    # If the time point was edited and the verbatim date was not, the two disagree and the time point wins.
    use_verbatim_date = verbatim_dates and (not date_span or dates.span_of(verbatim_dates[0][1]) == date_span)
    genres, keywords, locations, languages = (
        tuple(value[0] for value in values_by_tag[tag]) for tag in ("Genre", "Keyword", "Location", "Language")
    )
    return replace(
        metadata,
        date=verbatim_dates[0][1] if use_verbatim_date else date_span.to_iso() if date_span else None,
        creators=tuple(Creator(*value) for value in values_by_tag["Creator"]),
        genres=genres,
        keywords=keywords,
        places=locations,
        languages=languages,
        fields=tuple((value[0], value[1]) for value in values_by_tag["Semantic"] if value not in verbatim_dates[:1]),
    )


def _read_date_span(date_element: Element | None) -> dates.DateSpan | None:
    point = get_text(find_element(date_element, "TimePoint")) or ""
    date_match = re.match(r"[0-9]{4}(-(0[1-9]|1[0-2])(-(0[1-9]|[12][0-9]|3[01]))?)?(?![0-9])", point)
    span = date_match and (dates.span_of(date_match[0]) or dates.span_of(date_match[0][:7]))
    if span and (days_match := re.match("P([1-9][0-9]{0,6})D", get_text(find_element(date_element, "Duration")) or "")):
        with suppress(OverflowError):
            return span._replace(latest=span.earliest + timedelta(int(days_match[1]) - 1))
    return span or None
