"""Render chapters as WebVTT, or the captions of a track if one is selected."""

import html

from mp7gen.errors import OptionError
from mp7gen.export.export_format import ExportFormat, ExportOptions, ExportRequest
from mp7gen.export.export_items import sanitize_line
from mp7gen.export.formats.captions import format_cue_times, render_captions
from mp7gen.filesystem.output_guard import OutputType
from mp7gen.filesystem.sidecars import CHAPTERS_NOTE


def render_webvtt(request: ExportRequest) -> bytes:
    if request.options.track:
        return render_captions(request)
    blocks = ["WEBVTT\n"]
    for item in request.build_items():
        blocks.append(f"{item.id}\n{format_cue_times(item.span)}\n{html.escape(item.chapter_name, quote=False)}\n")
        blocks += [f"NOTE {sanitize_line(note).replace('-->', '->')}\n" for note in item.combined_annotations]
    return "\n".join([*blocks, f"{CHAPTERS_NOTE}\n"]).encode()


class _WebVttFormat(ExportFormat):
    def validate_options(self, options: ExportOptions) -> None:
        if options.track and options.level:
            raise OptionError("--level selects the chapters of vtt, so it cannot be combined with --track")


FORMAT = _WebVttFormat(
    name="vtt",
    label="Chapters (WebVTT)",
    suffix=".vtt",
    file_type=OutputType("WebVTT chapters"),
    render=render_webvtt,
    default_level="scene",
    option_names=("level", "track"),
)
