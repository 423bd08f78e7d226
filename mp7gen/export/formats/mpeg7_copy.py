"""Render the publishable copy of a description as MPEG-7, for another institution to ingest."""

from mp7gen.export.export_format import ExportFormat, ExportRequest
from mp7gen.filesystem.output_guard import OutputType
from mp7gen.filesystem.suffixes import DESCRIPTION_SUFFIXES
from mp7gen.mpeg7.write.description_writer import to_xml


def render_mpeg7_copy(request: ExportRequest) -> bytes:
    return to_xml(request.description)


FORMAT = ExportFormat(
    name="mpeg7",
    label="MPEG-7 (publishable copy)",
    suffix=".mpeg7.xml",
    file_type=OutputType("a publishable copy of a description", allowed_suffixes=DESCRIPTION_SUFFIXES),
    render=render_mpeg7_copy,
    option_names=(),
)
