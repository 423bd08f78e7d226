"""The `mp7gen ingest` command."""

import json as json_module
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from mp7gen.cli import shared_options
from mp7gen.cli.terminal import ExitStatus, print_bytes, print_error, show_progress_bar
from mp7gen.errors import OptionError
from mp7gen.filesystem.paths import format_path
from mp7gen.settings import Settings

if TYPE_CHECKING:
    from mp7gen.ingestion.outcomes import IngestReport, Outcome


def run_command(
    store: shared_options.StoreOption,
    sources: Annotated[list[Path] | None, shared_options.make_path_argument("SOURCE...")] = None,
    metadata: Annotated[
        Path | None,
        shared_options.make_path_option(
            metavar="PATH",
            description="A workbook or CSV file with a `file` column, or PBCore, EBUCore or Dublin Core records.",
        ),
    ] = None,
    encoding: shared_options.EncodingOption = None,
    jobs: Annotated[
        int | None, typer.Option(metavar="N", description="Videos to analyse in parallel.  [default: one per core]")
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", description="Analyse on a Dask cluster, such as tcp://host:8786.")
    ] = None,
    force: Annotated[
        bool, typer.Option("--force", description="Analyse videos again even if they are unchanged.")
    ] = False,
    recheck: Annotated[
        bool,
        typer.Option(
            "--recheck", description="Find corrupt frames in videos that a format 1 description did not fully check."
        ),
    ] = False,
    accept_changes: Annotated[
        bool,
        typer.Option("--accept-changes", description="Describe corrupt files as they are, and store their checksums."),
    ] = False,
    timeout: Annotated[
        float, typer.Option(metavar="SECONDS", description="Fail a file after this many seconds without progress.")
    ] = 120,
    motion_detail: shared_options.MotionDetailOption = Settings.motion_detail,
    scene_detail: shared_options.SceneDetailOption = Settings.scene_detail,
    scene_gap: shared_options.SceneGapOption = Settings.scene_gap,
    stream: shared_options.StreamOption = None,
    audio_streams: shared_options.AudioStreamsOption = None,
    rate: shared_options.RateOption = None,
    every_frame: shared_options.EveryFrameOption = Settings.every_frame,
    shots: shared_options.ShotsOption = Settings.shots,
    recognise: shared_options.RecogniseOption = None,
    language: shared_options.LanguageOption = None,
    vocabulary: shared_options.VocabularyOption = None,
    thesaurus: shared_options.ThesaurusOption = None,
    pictures_model: shared_options.PicturesModelOption = None,
    speech_model: shared_options.SpeechModelOption = None,
    writing_model: shared_options.WritingModelOption = None,
    json: Annotated[
        bool, typer.Option("--json", description="Print the outcome of each file as one line of JSON.")
    ] = False,
) -> None:
    """Analyse videos and add their descriptions to a store.

    When run again, it processes only new or changed files.

    \b
    Examples:
      mp7gen ingest videos/ --store archive
      mp7gen ingest videos/ --store archive --metadata catalogue.csv
      mp7gen ingest --store archive --recognise all
    """
    from mp7gen.ingestion.ingest_runner import ingest
    from mp7gen.ingestion.outcomes import Action
    from mp7gen.recognition.recognition_options import RecognitionOptions

    recognition = RecognitionOptions.from_arguments(
        recognise, language, vocabulary, pictures=pictures_model, speech=speech_model, writing=writing_model
    )
    if not sources and metadata is None and not (recognition.passes or thesaurus or store.is_dir()):
        raise OptionError("nothing to ingest: pass a video, a directory, a description, --metadata or --recognise")
    settings = Settings(
        motion_detail=motion_detail,
        scene_detail=scene_detail,
        scene_gap=scene_gap,
        stream=stream,
        audio_streams=audio_streams,
        rate=shared_options.parse_rate_option(rate),
        every_frame=every_frame,
        shots=shots,
    )
    if recognition.passes and scheduler is None:
        from mp7gen.recognition.recognition_passes import download_models

        download_models(recognition)  # It draws its own progress bar, so it runs before the one below.
    with show_progress_bar("Ingesting", "{:.1f} MB/s") as update_progress:
        report = ingest(
            sources or [],
            store,
            metadata=metadata,
            settings=settings,
            recognise=recognition,
            thesaurus=thesaurus,
            force=force,
            recheck=recheck,
            accept_changes=accept_changes,
            encoding=encoding,
            jobs=jobs,
            scheduler=scheduler,
            timeout=timeout,
            progress=lambda completed_bytes, total_bytes: update_progress(
                completed_bytes / 1e6, total_bytes and total_bytes / 1e6
            ),
            notify=_print_outcome_warnings,
        )
    for message in report.warnings + report.error_messages:
        print_error(message)
    if sources and not report.outcomes and not report.metadata_updated_paths:
        raise OptionError(
            "; ".join([f"{format_path(sources[0])}: no video or description found", *_format_skipped_files(report)])
        )
    has_only_failures = bool(report.outcomes) and all(outcome.action is Action.FAILED for outcome in report.outcomes)
    if json:
        print_bytes("".join(map(_format_json_line, report.outcomes)).encode())
        for warning in _format_skipped_files(report):
            print_error(warning)
    elif not has_only_failures:
        print_bytes(f"{format_path(store)}: {_format_summary(report)}\n".encode())
    if has_only_failures:
        raise SystemExit(ExitStatus.FAILED)
    raise SystemExit(ExitStatus.SUCCESS if report.complete else ExitStatus.PARTIAL)


def _print_outcome_warnings(outcome: Outcome) -> None:
    from mp7gen.cli import lost_ranges
    from mp7gen.filesystem.sidecars import find_unread_sidecars

    if outcome.message:
        print_error(outcome.message)
    for problem in outcome.problems:
        print_error(f"{format_path(outcome.source)}: {problem}")
    for problem, remedy in find_unread_sidecars(outcome.source):
        print_error(f"{format_path(outcome.source)}: {problem}; {remedy}")
    if outcome.lost:
        prefix = "" if outcome.action == "corrupt" else "described, but "
        causes = (
            f"{prefix}unreadable from {lost_ranges.format_ranges(outcome.lost)}",
            lost_ranges.format_truncation(outcome.lost, outcome.span),
        )
        print_error(f"{format_path(outcome.source)}: {'; '.join(filter(None, causes))}")


def _format_json_line(outcome: Outcome) -> str:
    record = {
        "source": str(outcome.source),
        "action": outcome.action,
        "description": outcome.description and str(outcome.description),
        "message": outcome.message,
        "problems": outcome.problems,
        "lost": [[float(span.start), float(span.end_exclusive)] for span in outcome.lost],
    }
    return json_module.dumps(record) + "\n"


def _format_summary(report: IngestReport) -> str:
    from mp7gen.ingestion.outcomes import Action

    counts = Counter(outcome.action for outcome in report.outcomes)
    parts = [f"{counts[action]} {action}" for action in Action if counts[action]]
    if report.metadata_updated_paths:
        parts.append(f"{len(report.metadata_updated_paths)} given metadata")
    return ", ".join(parts + _format_skipped_files(report)) or "nothing to do"


def _format_skipped_files(report: IngestReport) -> list[str]:
    """Return a one-item list that counts the skipped files, or an empty list if there are none.

    It names the three most common suffixes, so that the user can notice a film scan that was mistaken for photographs.
    """
    counts = Counter(format_path(path.suffix.lower()) or "with no ending" for path in report.skipped_paths)
    if not counts:
        return []
    summaries = [f"{count} {suffix}" for suffix, count in counts.most_common(3)] + ["..."] * (len(counts) > 3)
    return [f"{counts.total()} {'file' if counts.total() == 1 else 'files'} passed over ({', '.join(summaries)})"]
