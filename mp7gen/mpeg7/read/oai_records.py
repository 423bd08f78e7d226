"""Find the records in an OAI-PMH response, or in a record that a harvester has saved."""

from dataclasses import dataclass

from mp7gen.errors import DescriptionError
from mp7gen.mpeg7.document import Element, find_element, find_elements, get_local_name, get_text
from mp7gen.mpeg7.read.content_elements import find_outermost_elements


@dataclass(frozen=True, slots=True)
class OaiRecord:
    """One `record` element. `payload` is the root of its metadata, and is None if the record is deleted or empty."""

    element: Element
    identifier: str
    datestamp: str
    is_deleted: bool
    payload: Element | None


def is_oai_response(root: Element) -> bool:
    return get_local_name(root.tag) == "OAI-PMH"


def find_oai_records(root: Element, source_name: str) -> list[OaiRecord]:
    """Return the records in `root`. Raise if it is an OAI-PMH error response."""
    for error in find_elements(root, "error") if is_oai_response(root) else ():
        if error.get("code") != "noRecordsMatch":
            cause = " ".join(f"{error.get('code')}: {get_text(error) or 'no message'}".split())
            raise DescriptionError(f"{source_name}: the OAI-PMH response is the error {cause}")
    if next(root.iter("{*}header"), None) is None:
        return []
    elements = find_outermost_elements(
        root,
        lambda element: (
            get_local_name(element.tag) == "record" and bool(get_text(find_element(element, "header/identifier")))
        ),
    )
    return [*map(_read_record, elements)]


def _read_record(element: Element) -> OaiRecord:
    is_deleted = find_element(element, "header[@status='deleted']") is not None
    return OaiRecord(
        element,
        get_text(find_element(element, "header/identifier")) or "",
        get_text(find_element(element, "header/datestamp")) or "",
        is_deleted,
        None if is_deleted else find_element(element, "metadata/*"),
    )
