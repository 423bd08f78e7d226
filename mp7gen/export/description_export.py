"""Export one description in any registered format, as bytes or to a file."""

from collections.abc import Iterable
from fractions import Fraction
from pathlib import Path

from mp7gen.errors import MissingFileError, OptionError
from mp7gen.export.export_format import ExportFormat, ExportOptions
from mp7gen.export.export_items import parse_export_level
from mp7gen.export.registry import EXPORT_FORMATS, find_export_format
from mp7gen.filesystem import output_guard
from mp7gen.filesystem.paths import StrPath, format_path, resolve_symlinks
from mp7gen.model import Description
from mp7gen.mpeg7.read.description_reader import read
from mp7gen.publication import PublicationPolicy
from mp7gen.timecode import parse_frame_rate

FrameRateOption = Fraction | float | str | None


class NoTranscriptError(MissingFileError):
    """The export format needs a transcript, and the description has none."""


def parse_export_options(
    export_format: ExportFormat,
    *,
    level: str | None = None,
    rate: FrameRateOption = None,
    track: str | None = None,
    base_url: str | None = None,
    video_url: str | None = None,
    video: StrPath | None = None,
    publish_field: str | Iterable[str] = (),
    include_restricted: bool = False,
) -> ExportOptions:
    """Return the options of `export_as` in parsed form, or raise `OptionError`."""
    parsed_level = parse_export_level(level) if level else None
    parsed_rate = None if rate is None else parse_frame_rate(rate)
    policy = PublicationPolicy.from_options(publish_field, include_restricted=include_restricted)
    options = ExportOptions(parsed_level, parsed_rate, track, base_url, video_url, policy, video=video)
    _refuse_unused_options(export_format, options)
    export_format.validate_options(options)
    return options


def _refuse_unused_options(export_format: ExportFormat, options: ExportOptions) -> None:
    for name in "level", "rate", "track", "base_url", "video_url", "video":
        if getattr(options, name) is not None and name not in export_format.option_names:
            format_names = ", ".join(other.name for other in EXPORT_FORMATS.values() if name in other.option_names)
            option = "--" + name.replace("_", "-")
            raise OptionError(f"{option} does not apply to {export_format.name}; it applies only to {format_names}")
    if export_format.is_working_format and options.policy != PublicationPolicy():
        option = "--publish-field" if options.policy.field_names else "--include-restricted"
        raise OptionError(f"{option} does not apply to {export_format.name}, which is for staff and withholds nothing")


def export_as(
    source: Description | StrPath,
    to: str,
    *,
    level: str | None = None,
    rate: FrameRateOption = None,
    beside: StrPath | None = None,
    track: str | None = None,
    base_url: str | None = None,
    video_url: str | None = None,
    video: StrPath | None = None,
    publish_field: str | Iterable[str] = (),
    include_restricted: bool = False,
) -> bytes:
    """Render `source`, a description or the path of its file, in the format `to`.

    level: "shot" or "scene". The default is shots, except that chapters are scenes if there are several.
    rate: the frame rate for timecodes, instead of the video's.
    beside: the path that the description was read from, against which a timeline resolves the video's URI.
    track: the id, kind or language of the track to export as the transcript. With it, "vtt" gives captions.
    base_url: the URL of the directory in which an "iiif" manifest will be published.
    video_url: the video's URL, absolute or relative to `base_url`.
    video: the video or a viewing copy for the pictures of "html" and "iiif", if it is not at the description's URI.
    publish_field: the headings of private catalogue columns to publish.
    include_restricted: publish the video even if its `access` field restricts it.

    An option that does not apply to the format raises `OptionError`.
    An "iiif" manifest refers to the thumbnails that `write_export` writes next to it.
    """
    export_format = find_export_format(to)
    options = parse_export_options(
        export_format,
        level=level,
        rate=rate,
        track=track,
        base_url=base_url,
        video_url=video_url,
        video=video,
        publish_field=publish_field,
        include_restricted=include_restricted,
    )
    return render_parsed_export(source, export_format, options, beside)[0]


def render_parsed_export(
    source: Description | StrPath, export_format: ExportFormat, options: ExportOptions, beside: StrPath | None = None
) -> tuple[bytes, list[str]]:
    """Implement `export_as` for options that are already parsed. Also return warnings about omitted content."""
    description, xml_path = (source, beside) if isinstance(source, Description) else (read(source), source)
    request = export_format.build_request(description, xml_path, options)
    return export_format.render_with_warnings(request)


def write_export(
    source: Description | StrPath,
    output: StrPath,
    to: str | None = None,
    *,
    level: str | None = None,
    rate: FrameRateOption = None,
    track: str | None = None,
    base_url: str | None = None,
    video_url: str | None = None,
    video: StrPath | None = None,
    publish_field: str | Iterable[str] = (),
    include_restricted: bool = False,
    overwrite: bool = False,
) -> list[str]:
    """Write the result of `export_as` to `output`, in the format `to` or else the one that the suffix implies.

    For a IIIF manifest, thumbnails and captions are written to a directory next to it. Returns warnings about content
    that had to be omitted. With `overwrite`, it also replaces files that mp7gen did not write or that were changed.
    """
    export_format = find_export_format(to, output)
    options = parse_export_options(
        export_format,
        level=level,
        rate=rate,
        track=track,
        base_url=base_url,
        video_url=video_url,
        video=video,
        publish_field=publish_field,
        include_restricted=include_restricted,
    )
    return write_parsed_export(source, output, export_format, options._replace(overwrite=overwrite))


def write_parsed_export(
    source: Description | StrPath, output: StrPath, export_format: ExportFormat, options: ExportOptions
) -> list[str]:
    """Implement `write_export` for options that are already parsed."""
    # Refuse before any companion file is written. Other formats wait, because an identical file is no obstacle.
    is_check_deferred = export_format.is_self_contained
    output_guard.check_output(output, export_format.file_type, overwrite=options.overwrite or is_check_deferred)
    if not isinstance(source, Description) and resolve_symlinks(source) == resolve_symlinks(output):
        raise OptionError(f"{format_path(output)}: the output would replace the description that is being exported")
    description, xml_path = (source, None) if isinstance(source, Description) else (read(source), source)
    request = export_format.build_request(description, xml_path, options)
    data, warnings = export_format.render_with_companion_files(request, Path(output))
    if not data:
        raise NoTranscriptError("the description has no transcript")
    output_guard.write_output(output, data, export_format.file_type, overwrite=options.overwrite)
    return warnings
