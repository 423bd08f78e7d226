"""Render a description's metadata and chapters as an FFmpeg metadata file."""

import math
import re
from collections.abc import Sequence

from mp7gen.export.export_format import ExportFormat, ExportRequest
from mp7gen.export.export_items import ExportItem, sanitize_line
from mp7gen.filesystem.output_guard import OutputType

_MAX_TICKS_PER_SECOND = 1_000_000


def render_ffmetadata(request: ExportRequest) -> bytes:
    metadata, items = request.description.metadata, request.build_items()
    ticks_per_second = _choose_ticks_per_second(items)
    tags = {"title": metadata.title, "comment": metadata.summary, "date": metadata.date, "copyright": metadata.rights}
    lines = [";FFMETADATA1", *(f"{key}={_escape_value(value)}" for key, value in tags.items() if value)]
    for item in items:
        start, end = (round(time * ticks_per_second) for time in (item.span.start, item.span.end_exclusive))
        lines += ["", "[CHAPTER]", f"TIMEBASE=1/{ticks_per_second}", f"START={start}", f"END={end}"]
        lines.append(f"title={_escape_value(item.chapter_name)}")
        if item.combined_annotations:
            lines.append(f"comment={_escape_value('; '.join(item.combined_annotations))}")
    return "\n".join([*lines, ""]).encode()


def _choose_ticks_per_second(items: Sequence[ExportItem]) -> int:
    """Return the least multiple of 1000 at which all times are exact, or else `_MAX_TICKS_PER_SECOND`."""
    ticks_per_second = 1000
    for item in items:
        ticks_per_second = math.lcm(ticks_per_second, item.span.start.denominator, item.span.end_exclusive.denominator)
        if ticks_per_second > _MAX_TICKS_PER_SECOND:
            return _MAX_TICKS_PER_SECOND
    return ticks_per_second


def _escape_value(text: str) -> str:
    escaped = re.sub(r"[=;#\\]", r"\\\g<0>", sanitize_line(text))
    # FFmpeg before version 7 treats a trailing backslash as a line continuation.
    return escaped + " " if escaped.endswith("\\") else escaped


FORMAT = ExportFormat(
    name="ffmetadata",
    label="Chapters (FFmpeg)",
    suffix=".ffmetadata",
    file_type=OutputType("an FFmpeg metadata file"),
    render=render_ffmetadata,
    default_level="scene",
)
