"""Locate and explain schema violations with the `xmlschema` library.

libxml2 is about 50 times faster, but supports only XSD 1.0 and stops checking an element at its first misplaced child.
"""

import re
import warnings
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

import xmlschema

from mp7gen.errors import OptionError
from mp7gen.filesystem.paths import StrPath, format_path
from mp7gen.mpeg7.document import Element, get_local_name
from mp7gen.mpeg7.schema import clean_error_message, resolve_schema_location
from mp7gen.mpeg7.validate.profile_rules import ElementError

_MAX_CAUSE_LENGTH = 400


class DetailedSchemaValidator:
    """Validate with `xmlschema`, which reports every error and optionally supports XSD 1.1."""

    def __init__(self, path: StrPath, *, use_xsd_1_1: bool = False) -> None:
        schema_directory = Path(path).absolute().parent
        schema_class = xmlschema.XMLSchema11 if use_xsd_1_1 else xmlschema.XMLSchema10
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("error")  # `xmlschema` reports a failed import only as a warning
                self._schema = schema_class(
                    Path(path).absolute().as_uri(),
                    allow="local",
                    defuse="always",
                    uri_mapper=lambda url: (
                        resolve_schema_location(url, schema_directory).absolute().as_uri() if "://" in url else url
                    ),
                )
        except (xmlschema.XMLSchemaException, Warning, SyntaxError, OSError) as error:
            cause = clean_error_message(getattr(error, "message", str(error)))
            raise OptionError(f"{format_path(path)}: not a usable XML schema: {cause}") from error

    def find_errors(
        self, root: Element, elements_to_check: Collection[Element] | None = None
    ) -> list[ElementError] | None:
        """Return the schema errors under `root`, or None if `xmlschema` cannot finish.

        `elements_to_check` restricts validation, and must include the ancestors of its elements. By default all are
        checked.
        """
        try:
            return list(self._iter_errors(root, elements_to_check))
        except xmlschema.XMLSchemaException:  # raised for an xsi:type that the schema does not define
            return None

    def _iter_errors(self, root: Element, elements_to_check: Collection[Element] | None) -> Iterator[ElementError]:
        document: Any = root
        if self._schema.maps.elements.get(str(root.tag)) is None:
            yield root, "the schema does not declare this root element, or is for another namespace"
            return
        should_skip = None if elements_to_check is None else lambda element, _: element not in elements_to_check
        for error in self._schema.iter_errors(document, validation_hook=should_skip):
            element: Any = getattr(error, "invalid_child", None)
            element = next(candidate for candidate in (element, error.elem, root) if candidate is not None)
            cause = _format_cause(error)
            # `find_reference_errors` reports these with their line
            if not re.search(r"IDREF .* not found|duplicated xs:ID", cause):
                yield element, cause if len(cause) <= _MAX_CAUSE_LENGTH else cause[:_MAX_CAUSE_LENGTH] + "..."


def _format_cause(error: Any) -> str:
    if isinstance(error, xmlschema.XMLSchemaChildrenValidationError):
        expected_tags = dict.fromkeys(
            get_local_name(particle.name) for particle in error.expected or () if particle.name
        )
        expectation = f"; {' or '.join(expected_tags)} should come here" if expected_tags else ""
        return ("it ends too soon" if error.invalid_tag is None else "not expected") + expectation
    reason = clean_error_message(error.reason or error.message)
    value = error.obj if isinstance(error.obj, str | int | float) else getattr(error.obj, "text", None)
    if reason.startswith("value") and value is not None:
        return f"the value {str(value).strip()[:60]!r}{reason.removeprefix('value')}"
    return reason
