"""The table of export formats. To add a format, define an `ExportFormat` in a module of `formats/` and list it here."""

from mp7gen.errors import OptionError
from mp7gen.export.export_format import ExportFormat
from mp7gen.export.formats import (
    captions,
    dublin_core,
    ebucore,
    edl,
    ffmetadata,
    iiif,
    mpeg7_copy,
    opencast,
    otio,
    pbcore,
    plain_text,
    printable_shot_list,
    shot_list,
    subrip,
    webvtt,
)
from mp7gen.filesystem.paths import StrPath, format_path

EXPORT_FORMATS = {
    export_format.name: export_format
    for export_format in (
        otio.FORMAT,
        edl.FORMAT,
        shot_list.FORMAT,
        printable_shot_list.FORMAT,
        webvtt.FORMAT,
        captions.FORMAT,
        subrip.FORMAT,
        plain_text.FORMAT,
        ffmetadata.FORMAT,
        opencast.FORMAT,
        pbcore.FORMAT,
        ebucore.FORMAT,
        dublin_core.FORMAT,
        iiif.FORMAT,
        mpeg7_copy.FORMAT,
    )
}


def find_export_format(name: str | None, output: StrPath | None = None) -> ExportFormat:
    """Return the format called `name`, or if there is no `name`, the format with the suffix of `output`."""
    valid_names = ", ".join(EXPORT_FORMATS)
    if name:
        if name.lower() not in EXPORT_FORMATS:
            raise OptionError(f"the export format must be one of {valid_names}, got {name!r}")
        return EXPORT_FORMATS[name.lower()]
    if output is None:
        raise OptionError(f"--to is required, and must be one of {valid_names}")
    for export_format in sorted(EXPORT_FORMATS.values(), key=lambda export_format: -len(export_format.suffix)):
        if str(output).lower().endswith(export_format.suffix):
            return export_format
    raise OptionError(f"{format_path(output)}: the suffix selects no format; pass --to with one of {valid_names}")
