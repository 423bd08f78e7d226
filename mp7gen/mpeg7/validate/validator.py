"""Validate a document against an XML schema and the profile's rules, and report each violation with its line."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from lxml import etree

from mp7gen.filesystem.paths import StrPath
from mp7gen.mpeg7.document import (
    Element,
    NotWellFormedError,
    XmlSource,
    check_format_version,
    format_source_name,
    get_line_number,
    get_local_name,
    get_tool_name,
    is_mp7gen_document,
    parse_xml,
)
from mp7gen.mpeg7.schema import PROFILE_SCHEMA_PATH, UnsupportedSchemaError, clean_error_message, load_schema
from mp7gen.mpeg7.validate.profile_rules import ElementError, find_profile_errors, find_reference_errors

if TYPE_CHECKING:
    from mp7gen.mpeg7.validate.schema_diagnostics import DetailedSchemaValidator


@dataclass(frozen=True, slots=True, order=True)
class Violation:
    """One validation error: its line number, the element concerned and the cause."""

    line: int
    element: str  # the tag and any id; empty if the file is not well-formed XML
    cause: str

    def __str__(self) -> str:
        return f"{self.line}: {self.element}: {self.cause}" if self.element else f"{self.line}: {self.cause}"


def validate(source: XmlSource, *, schema: StrPath | None = None) -> list[Violation]:
    """Return all violations in a file or in bytes, ordered by line. An empty list means that the document is valid.

    `schema` is a local XSD file, such as ISO's, to use instead of mp7gen's.
    """
    return Validator(schema).find_violations(source)


class Validator:
    """Validate many documents against one schema. An instance must not be shared between threads."""

    def __init__(self, schema: StrPath | None = None) -> None:
        self.uses_profile_schema = schema is None
        self._schema_path = PROFILE_SCHEMA_PATH if schema is None else schema
        self._libxml2_schema: etree.XMLSchema | None = None
        try:
            self._libxml2_schema = load_schema(self._schema_path)
        except UnsupportedSchemaError:
            _ = self._detailed_validator  # raises `OptionError` if the schema is invalid

    @cached_property
    def _detailed_validator(self) -> DetailedSchemaValidator:
        from mp7gen.mpeg7.validate.schema_diagnostics import DetailedSchemaValidator

        return DetailedSchemaValidator(self._schema_path, use_xsd_1_1=self._libxml2_schema is None)

    def _find_schema_errors(self, root: Element) -> list[ElementError]:
        """Validate with libxml2, which is fast. On failure, recheck the affected elements with `xmlschema`."""
        if self._libxml2_schema is None:
            detailed_errors = self._detailed_validator.find_errors(root)
            if detailed_errors is None:
                return [(root, "the schema's check could not be finished; is an xsi:type misspelt?")]
            return detailed_errors
        with suppress(etree.XMLSchemaValidateError):
            if self._libxml2_schema.validate(root):
                return []
        errors = [
            error for error in self._libxml2_schema.error_log.filter_from_errors() if "'xs:ID'" not in error.message
        ]
        misplaced_lines = {error.line for error in errors if "not expected" in error.message}
        element_by_line = dict.fromkeys((error.line for error in errors), root)
        elements_to_check: set[Element] = {root}
        for element in root.iter():
            if element.sourceline in element_by_line:
                element_by_line[element.sourceline] = element
                elements_to_check.update([element], element.iterancestors())
            if element.sourceline in misplaced_lines:  # libxml2 skipped this element's later siblings
                elements_to_check.update(
                    descendant for sibling in (element, *element.itersiblings()) for descendant in sibling.iter()
                )
        explained_errors = self._detailed_validator.find_errors(root, elements_to_check)
        return explained_errors or [
            (element_by_line[error.line], clean_error_message(error.message)) for error in errors
        ]

    def find_violations(self, source: XmlSource) -> list[Violation]:
        try:
            root = parse_xml(source)
        except NotWellFormedError as error:
            return [Violation(error.line, "", error.cause)]
        is_mp7gen = is_mp7gen_document(root)
        if is_mp7gen:
            check_format_version(root, format_source_name(source))
        elif self.uses_profile_schema:
            tool = get_tool_name(root)
            origin = f" (it comes from {tool[:60]})" if tool else ""
            advice = "to check it against ISO's schema, give your copy with --schema"
            return [_make_violation(root, f"not in mp7gen's profile of MPEG-7{origin}; {advice}")]
        errors = [
            *find_reference_errors(root),
            *self._find_schema_errors(root),
            *(find_profile_errors(root) if is_mp7gen else ()),
        ]
        return sorted({_make_violation(*element_error) for element_error in errors})


def _make_violation(element: Element, cause: str) -> Violation:
    element_id = element.get("id")
    label = get_local_name(element.tag) + (f" {element_id!r}" if element_id else "")
    return Violation(get_line_number(element), label, cause)
