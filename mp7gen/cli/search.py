"""The `mp7gen search` command."""

import re
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from itertools import chain, islice
from typing import TYPE_CHECKING, Annotated, cast

import typer

from mp7gen.cli import shared_options
from mp7gen.cli.output_format import choose_output_format
from mp7gen.cli.result_output import CsvOption
from mp7gen.cli.terminal import ExitStatus, print_bytes, print_error, show_catalog_progress
from mp7gen.filesystem import output_guard
from mp7gen.model import AudioClass, Motion, StretchKind, TransitionKind
from mp7gen.model.segments import SegmentLevel

if TYPE_CHECKING:
    from mp7gen.store.search.search_results import Hit

_DEFAULT_STDOUT_HIT_LIMIT = 1000


def _list_colour_names() -> Iterable[str]:
    from mp7gen.store.colour_names import COLOUR_NAMES

    return COLOUR_NAMES


def run_command(
    context: typer.Context,
    store: shared_options.StoreOption,
    text: Annotated[
        list[str] | None,
        typer.Option(
            metavar="QUERY",
            description='Words in any field, annotation or track. Accepts "a phrase", a prefix*, OR, -word and ( ).',
        ),
    ] = None,
    said: Annotated[
        list[str] | None, typer.Option(metavar="QUERY", description="Words in recognised speech or in subtitles.")
    ] = None,
    written: Annotated[
        list[str] | None,
        typer.Option(metavar="QUERY", description="Words in captions, titles and other on-screen text."),
    ] = None,
    shows: Annotated[
        str | None,
        typer.Option(metavar="TEXT", description="Rank shots by how well their images match this English sentence."),
    ] = None,
    not_shows: Annotated[
        list[str] | None,
        typer.Option(metavar="TEXT", description="Rank shots lower if they show this subject. Can be repeated."),
    ] = None,
    pictures_model: shared_options.PicturesModelOption = None,
    motion: Annotated[
        list[str] | None,
        typer.Option(
            autocompletion=lambda: list(Motion),
            metavar="NAME",
            description="pan[-left|-right], tilt[-up|-down], zoom[-in|-out], roll[-clockwise|-anticlockwise], fixed.",
        ),
    ] = None,
    min_speed: Annotated[
        float | None,
        typer.Option(
            metavar="N", description="The minimum speed of the motion; for a pan, in frame widths per second."
        ),
    ] = None,
    max_speed: Annotated[
        float | None, typer.Option(metavar="N", description="The maximum speed of the motion.")
    ] = None,
    min_duration: Annotated[
        float | None, typer.Option(metavar="SECONDS", description="The minimum duration of a hit.")
    ] = None,
    max_duration: Annotated[
        float | None, typer.Option(metavar="SECONDS", description="The maximum duration of a hit.")
    ] = None,
    transition: Annotated[
        list[str] | None,
        typer.Option(
            autocompletion=lambda: list(TransitionKind),
            metavar="KIND",
            description="The transition at a shot's start: cut, dissolve, fade, wipe, or gradual (any but cut).",
        ),
    ] = None,
    activity: Annotated[
        list[str] | None,
        typer.Option(metavar="1..5", description="Motion activity, from 1 (very low) to 5 (very high)."),
    ] = None,
    colour: Annotated[
        list[str] | None,
        typer.Option(
            "--colour",
            "--color",
            autocompletion=_list_colour_names,
            metavar="NAME|HEX",
            description="A dominant colour, such as blue or '#1e90ff'.",
        ),
    ] = None,
    kind: Annotated[
        list[str] | None,
        typer.Option(
            "--kind",
            autocompletion=lambda: list(StretchKind),
            metavar="KIND",
            description=f"The kind of stretch: {', '.join(StretchKind)}.",
        ),
    ] = None,
    audio: Annotated[
        list[str] | None,
        typer.Option(
            autocompletion=lambda: list(AudioClass),
            metavar="CLASS",
            description=f"The class of sound: {', '.join(AudioClass)}.",
        ),
    ] = None,
    max_confidence: Annotated[
        float | None,
        typer.Option(
            metavar="0..1", description="Shots whose starting boundary was detected with at most this confidence."
        ),
    ] = None,
    from_date: Annotated[
        str | None,
        typer.Option(metavar="DATE", description="Footage that may be from this year, month or day, or later."),
    ] = None,
    to_date: Annotated[
        str | None,
        typer.Option(metavar="DATE", description="Footage that may be from this year, month or day, or earlier."),
    ] = None,
    before: Annotated[
        str | None, typer.Option(metavar="DATE", description="Footage that may be from before this year, month or day.")
    ] = None,
    after: Annotated[
        str | None, typer.Option(metavar="DATE", description="Footage that may be from after this year, month or day.")
    ] = None,
    field: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME=QUERY",
            description="Words in one field of the catalogue, such as genre=newsreel. NAME==VALUE is the whole value.",
        ),
    ] = None,
    genre: Annotated[
        list[str] | None, typer.Option(metavar="VALUE", description="A whole genre. If repeated, all must match.")
    ] = None,
    keyword: Annotated[
        list[str] | None, typer.Option(metavar="VALUE", description="A whole keyword. If repeated, all must match.")
    ] = None,
    level: Annotated[
        str | None,
        typer.Option(
            "--level",
            autocompletion=lambda: list(SegmentLevel),
            metavar="LEVEL",
            description="The type of the hits, such as video, scene, shot, micro-segment or keyframe. "
            "By default, the type that the filters test.",
        ),
    ] = None,
    sort: Annotated[
        str | None,
        typer.Option(
            autocompletion=lambda: ["time", "relevance"],
            metavar="time|relevance",
            description="The order of the hits: by file name and time (the default), or by relevance to the words.",
        ),
    ] = None,
    like: Annotated[
        list[str] | None,
        typer.Option(
            metavar="IMAGE",
            description="Rank shots by similarity to an image, or to a stored shot given as FILE#ID. Can be repeated.",
        ),
    ] = None,
    xpath: Annotated[
        str | None,
        typer.Option(metavar="EXPR", description="Evaluate an XPath on each description. The prefix mpeg7: is bound."),
    ] = None,
    limit: Annotated[
        int | None,
        typer.Option(
            metavar="N",
            description="The maximum number of hits; 0 means all. By default 1000, or 20 if ranked, "
            "or all when writing files.",
        ),
    ] = None,
    json: Annotated[bool, typer.Option("--json", description="Print one JSON object per line.")] = False,
    csv: CsvOption = False,
    to: Annotated[
        str | None,
        typer.Option(
            metavar="table|json|csv|otio|edl",
            description="The output format. By default, the extension of --output selects it.",
        ),
    ] = None,
    output: shared_options.OutputOption = None,
    report: shared_options.HitReportOption = None,
    clips: shared_options.HitClipsOption = None,
    handles: shared_options.HandlesOption = 0,
    overwrite: shared_options.OverwriteOption = False,
) -> None:
    """Find shots, scenes and camera motion in a store.

    A hit must match every filter. If you repeat a filter, any of the values may match. Commas separate values
    too, except in a text query.

    \b
    Examples:
      mp7gen search --store archive --shows "an aeroplane taking off" --before 1960
      mp7gen search --store archive --shows animals --not-shows birds
      mp7gen search --store archive --said '"prime minister"' --level scene
      mp7gen search --store archive --motion pan-right --min-duration 3 --text harbour
      mp7gen search --store archive --motion pan --before 1960 --field genre=newsreel --clips pans/
      mp7gen search --store archive --like still.jpg --report hits.html
      mp7gen search --store archive --transition dissolve --colour blue -o selects.edl
      mp7gen search --store archive --xpath '//mpeg7:VideoSegment[.//mpeg7:ZoomIn]' --level shot
    """
    from mp7gen.export.results.hit_output import HIT_FORMATS, render_hits
    from mp7gen.store.search import stream_hits
    from mp7gen.store.search.filters.filter_registry import (
        FILTER_PARAMETER_NAMES,
        Filters,
        drop_empty_filters,
        format_filters,
    )
    from mp7gen.store.search.search_results import SearchDiagnostics

    to = choose_output_format(HIT_FORMATS, to, json, csv, output)
    output_guard.check_output(output, HIT_FORMATS[to], overwrite=overwrite)
    output_guard.check_output(report, output_guard.HTML_PAGE_OUTPUT, overwrite=overwrite)
    filters = drop_empty_filters({name: context.params[name] for name in FILTER_PARAMETER_NAMES})
    query_summary = format_filters({"shows": shows, "not_shows": not_shows, **filters, "like": like, "xpath": xpath})
    is_ranked = bool(like or not_shows) or shows is not None
    if limit is None and not is_ranked and xpath is None and output is None and clips is None:
        limit = _DEFAULT_STDOUT_HIT_LIMIT
    diagnostics = SearchDiagnostics()
    with show_catalog_progress() as progress, ExitStack() as exit_stack:
        hit_stream = stream_hits(
            store,
            cast(Filters, filters),
            like=like,
            shows=shows,
            not_shows=not_shows,
            pictures_model=pictures_model,
            xpath=xpath,
            limit=limit,
            remarks=diagnostics,
            progress=progress,
        )
        exit_stack.callback(hit_stream.close)
        # Reports and clips need every hit. Otherwise read only the first, to learn whether there are any.
        buffered_hits = list(hit_stream if report or clips else islice(hit_stream, 1))
        hits: Iterator[Hit] = chain(buffered_hits, hit_stream)
        is_streaming = output is None and (xpath is not None or (limit == 0 and to != "table"))
        chunks = render_hits(hits, to, name=query_summary or "search", streaming=is_streaming)
        if output is None:
            for chunk in chunks:
                print_bytes(chunk)
        elif buffered_hits:
            output_guard.write_output(output, b"".join(chunks), HIT_FORMATS[to], overwrite=overwrite)
    if report:
        from mp7gen.report.page_writers import write_search_report

        write_search_report(buffered_hits, report, question=query_summary, overwrite=overwrite)
    are_all_clips_written = True
    if clips and buffered_hits:
        from mp7gen.cli.clips import write_clips_with_progress

        are_all_clips_written = write_clips_with_progress(
            buffered_hits, clips, handles=handles, print_paths=False, overwrite=overwrite
        )
    for problem in diagnostics.problems:
        print_error(f"not searched: {problem.message}")
    for warning in diagnostics.warnings:
        print_error(warning)
    if diagnostics.has_more_hits and not is_ranked:  # a ranked search always has more hits
        print_error("there are more hits than these; --limit 0 gives all")
    if not buffered_hits:
        lacks_prefix = xpath and not re.search(r"\w:[A-Za-z*]", xpath.replace("::", " ").replace("xsi:", ""))
        hint = "; names in an XPath need the prefix, as in //mpeg7:Title" if lacks_prefix else ""
        print_error(f"no hits{', so nothing is written' if output else ''}{hint}")
    if diagnostics.problems or not are_all_clips_written:
        raise SystemExit(ExitStatus.PARTIAL)
    raise SystemExit(ExitStatus.SUCCESS if buffered_hits else ExitStatus.NEGATIVE_RESULT)
