"""The interface of an export format. Each module of `formats/` that is listed in `registry.py` defines one."""

from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

from mp7gen.export.export_items import ExportItem, build_export_items
from mp7gen.filesystem.output_guard import OutputType
from mp7gen.filesystem.paths import StrPath
from mp7gen.model import Description, Media
from mp7gen.publication import PublicationPolicy, publish_description


class ExportOptions(NamedTuple):
    """The options of `export_as`, with `level` and `rate` parsed."""

    level: str | None = None
    rate: Fraction | None = None
    track: str | None = None
    base_url: str | None = None
    video_url: str | None = None
    policy: PublicationPolicy = PublicationPolicy()
    overwrite: bool = False
    video: StrPath | None = None
    # Called with (seconds, longest side in pixels). The server sets it, so that no format opens a video itself.
    get_frame_jpeg: Callable[[float, int], bytes] | None = None


class ExportRequest(NamedTuple):
    """One description to render."""

    description: Description  # the publishable copy, unless the format is a working format
    xml_path: StrPath | None  # the file that `description` was read from
    level: str  # `options.level`, or else the format's default
    options: ExportOptions
    stored_media: Media  # has the video's path, for opening it; never write it to the output

    def build_items(self) -> list[ExportItem]:
        return build_export_items(self.description, self.level)


@dataclass(frozen=True, kw_only=True)
class ExportFormat:
    """A format of `mp7gen export`. Only a format that refers to other files needs to override the methods."""

    name: str  # the value of `--to`
    label: str  # the text of its link in the server's download menu
    suffix: str  # ends its file names, and selects it if `--to` is omitted
    file_type: OutputType
    render: Callable[[ExportRequest], bytes]
    option_names: tuple[str, ...] = ("level",)  # the keywords of `export_as` that apply; the others are refused
    default_level: str = "shot"  # "scene" applies only to a video with several scenes
    needs_transcript: bool = False  # if true, `render` returns no bytes for a description without a transcript
    is_self_contained: bool = True  # false if it is usable only with its companion files, and so not as a download
    is_working_format: bool = False  # true if it is for staff, and so has restricted videos and the paths of videos

    def build_request(
        self, description: Description, xml_path: StrPath | None, options: ExportOptions
    ) -> ExportRequest:
        """Return the request for `description`. A publishing format raises `RestrictedVideoError` if it must."""
        default_level = self.default_level if len(description.scenes) > 1 else "shot"
        exported = description if self.is_working_format else publish_description(description, options.policy)
        return ExportRequest(exported, xml_path, options.level or default_level, options, description.media)

    def validate_options(self, options: ExportOptions) -> None:
        """Raise `OptionError` for an invalid option. This is called before anything is read or written."""

    def render_with_warnings(self, request: ExportRequest) -> tuple[bytes, list[str]]:
        return self.render(request), self.list_content_warnings(request)

    def render_with_companion_files(self, request: ExportRequest, output_path: Path) -> tuple[bytes, list[str]]:
        """Write the files that belong next to `output_path`. Return the data for `output_path`, and any warnings."""
        return self.render_with_warnings(request)

    def list_content_warnings(self, request: ExportRequest) -> list[str]:
        """Return warnings about content that `render` omits."""
        return []

    def list_companion_files(self, output_path: Path) -> list[Path]:
        """Return the existing files that `render_with_companion_files` wrote for `output_path`."""
        return []

    def adapt_options_to_video(self, options: ExportOptions, video_name: str | None) -> ExportOptions:
        """Return the options for one video of a store. `video_name` is a file name that no other video has."""
        return options

    def list_command_warnings(self, base_url: str | None, printed_data: bytes) -> list[str]:
        """Return warnings about omitted command-line options. `printed_data` is empty if `-o` was given."""
        return []
