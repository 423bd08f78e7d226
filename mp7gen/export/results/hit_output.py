"""Format search hits as a text table, JSON Lines, CSV or an editing timeline."""

import json
from collections.abc import Iterable, Iterator
from fractions import Fraction
from itertools import chain, islice

from mp7gen.errors import OptionError
from mp7gen.export.formats import edl, otio
from mp7gen.export.formats.timeline_events import Clip
from mp7gen.filesystem.output_guard import OutputType
from mp7gen.filesystem.paths import format_path
from mp7gen.filesystem.tables import encode_csv, iter_csv_lines
from mp7gen.model.segments import SegmentLevel
from mp7gen.store.search.search_results import Hit
from mp7gen.store.search.text.excerpts import Excerpt
from mp7gen.timecode import format_clock_time, format_source_timecode

_HIT_LIST_FILE_TYPE = OutputType("a list of hits")
HIT_FORMATS = {
    "table": _HIT_LIST_FILE_TYPE,
    "json": _HIT_LIST_FILE_TYPE,
    "csv": _HIT_LIST_FILE_TYPE,
    "otio": otio.FORMAT.file_type,
    "edl": edl.FORMAT.file_type,
}
_TIMELINE_RENDERERS = {"otio": otio.render_otio, "edl": edl.render_edl}
_MAX_CELL_LENGTH = 200
_MAX_MATCHED_LENGTH = 40
_TABLE_HEADER = (
    *("SCORE", "DISTANCE", "VIDEO", "SEGMENT", "START", "END", "TIMECODE"),
    *("CONFIDENCE", "IDENTIFIER", "DATE", "TITLE", "MATCHED", "DETAILS"),
)
_HIT_COLUMNS = (
    *("video", "description", "segment", "level", "start", "end", "start_timecode", "end_timecode"),
    *("title", "summary", "distance", "value", "confidence", "set_by", "identifier", "date", "rights"),
    *("words", "score", "moment", "model", "matched", "is_variant", "context"),
)


def _format_hit_timecode(hit: Hit, seconds: Fraction, *, is_end: bool = False) -> str | None:
    return format_source_timecode(hit.media, seconds, hit.video_span.start, is_end=is_end)


def _get_hit_values(hit: Hit) -> list[object]:
    """Return the values of `hit` in the order of `_HIT_COLUMNS`."""
    time_values = (
        round(hit.start, 6),
        round(hit.end, 6),
        _format_hit_timecode(hit, hit.span.start),
        _format_hit_timecode(hit, hit.span.end_exclusive, is_end=True),
    )
    id_values = hit.video, str(hit.description), hit.segment, hit.level.value
    detail_values = hit.title, hit.summary or None, hit.distance, hit.value, hit.confidence, hit.set_by
    matched_text = " | ".join(text_match.text for text_match in hit.words)
    moment = None if hit.moment is None else float(hit.moment)
    model_names = ", ".join(dict.fromkeys(filter(None, (hit.model, *(text_match.model for text_match in hit.words)))))
    recognition_values = matched_text or None, hit.score, moment, model_names or None
    text_values = " | ".join(hit.matched) or None, hit.is_variant if hit.excerpts else None, hit.context
    return [
        *id_values,
        *time_values,
        *detail_values,
        hit.identifier,
        hit.date,
        hit.rights,
        *recognition_values,
        *text_values,
    ]


def _format_details(hit: Hit) -> str:
    """Return the XPath value of `hit`, or else its matched text and summary. Recognized text names its model."""
    details = []
    for cue in hit.words:
        text = Excerpt(cue.text, cue.marks).format_context("", "")
        if cue.model or hit.level is not SegmentLevel.CUE:
            text = f'{cue.kind} by {cue.model}: "{text}"' if cue.model else f'{cue.kind}: "{text}"'
        details.append(text)
    if not any(cue.text == hit.summary for cue in hit.words):
        details.append(hit.summary)
    shown_text = f"{hit.title} {hit.summary} {hit.identifier} {hit.date}"
    details += [item.format_context("", "") for item in hit.excerpts if not item.is_cue and item.text not in shown_text]
    return hit.value or "; ".join(filter(None, details))


def _format_matched_words(hit: Hit) -> str:
    words = _format_cell_text(", ".join(hit.matched), _MAX_MATCHED_LENGTH)
    return f"{words} (variant)" if hit.is_variant else words


def build_hit_row(hit: Hit) -> dict[str, object]:
    return dict(zip(_HIT_COLUMNS, _get_hit_values(hit), strict=True))


def _format_cell_text(text: str, max_length: int = _MAX_CELL_LENGTH) -> str:
    """Return `text` as one printable line of at most `max_length` characters."""
    line = format_path(" ".join(text.split()))
    return line if len(line) <= max_length else line[: max_length - 3] + "..."


def _format_table_cells(hit: Hit) -> list[str]:
    """Return the cells of `hit` in the order of `_TABLE_HEADER`."""
    score = "" if hit.score is None else f"{hit.score:.3f}"
    distance = "" if hit.distance is None else f"{hit.distance:.3f}"
    times = format_clock_time(hit.start), format_clock_time(hit.end), _format_hit_timecode(hit, hit.span.start) or ""
    confidence = "person" if hit.set_by == "person" else "" if hit.confidence is None else f"{hit.confidence:.2f}"
    texts = hit.identifier, hit.date, hit.title, _format_matched_words(hit), _format_details(hit)
    details = (_format_cell_text(text or "") for text in texts)
    return [score, distance, format_path(hit.video), format_path(hit.segment), *times, confidence, *details]


def _render_table(hits: Iterator[Hit], lookahead_count: int) -> Iterator[bytes]:
    """Yield the lines of a text table.

    The first `lookahead_count` hits determine the visible columns and their widths. A wider cell in a later row shifts
    the rest of that row.
    """
    leading_rows = [_format_table_cells(hit) for hit in islice(hits, lookahead_count)]
    if not leading_rows:
        return
    width_by_visible_column = {
        column: max(len(heading), *(len(row[column]) for row in leading_rows))
        for column, heading in enumerate(_TABLE_HEADER)
        if heading == "DETAILS" or any(row[column] for row in leading_rows)
    }
    for row in chain([_TABLE_HEADER], leading_rows, map(_format_table_cells, hits)):
        line = "  ".join(row[column].ljust(width) for column, width in width_by_visible_column.items())
        yield f"{line.rstrip()}\n".encode()


def _build_hit_clips(hits: Iterable[Hit]) -> list[Clip]:
    """Return one clip for each hit, except that the nodes that an XPath query selects in one segment share a clip.

    The segment's id does not identify a hit: camera moves that start together have the id of the same micro-segment.
    """
    distinct_hits = {(hit.description, hit.segment, hit.span): hit for hit in hits}
    return [
        Clip(
            name=f"{hit.title or hit.description.stem} {hit.segment}",
            span=hit.span,
            media=hit.media,
            video_span=hit.video_span,
            location=hit.video_path,
            note=hit.summary,
        )
        for hit in distinct_hits.values()
    ]


def render_hits(hits: Iterable[Hit], to: str, *, name: str = "search", streaming: bool = False) -> Iterator[bytes]:
    """Yield `hits` in the format `to`, one of `HIT_FORMATS`, as chunks of bytes.

    If `streaming` is true, each hit is yielded without waiting for later ones, except in a timeline. `name` is the
    title of a timeline.
    """
    if to == "table":
        yield from _render_table(iter(hits), 1 if streaming else 1000)
    elif to == "json":
        yield from (json.dumps(build_hit_row(hit)).encode() + b"\n" for hit in hits)
    elif to == "csv":
        rows = map(_get_hit_values, hits)
        yield from iter_csv_lines(_HIT_COLUMNS, rows) if streaming else [encode_csv(_HIT_COLUMNS, rows)]
    elif to in _TIMELINE_RENDERERS:
        if clips := _build_hit_clips(hits):
            yield _TIMELINE_RENDERERS[to](clips, name=name)
    else:
        raise OptionError(f"the output format must be one of {', '.join(HIT_FORMATS)}, got {to!r}")
