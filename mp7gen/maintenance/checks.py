"""The checks of `status`. To add one, write a function that yields `Problem`s, and list it in `CHECKS`."""

from collections.abc import Callable, Iterator
from functools import partial

from mp7gen.analysis.audio.results import needs_audio_passes
from mp7gen.filesystem import sidecars
from mp7gen.filesystem.paths import format_path
from mp7gen.maintenance.findings import CheckContext, Problem, Remedy
from mp7gen.maintenance.fixity import FileState
from mp7gen.maintenance.removal import find_earlier_withdrawal
from mp7gen.model import StretchKind
from mp7gen.model.audio_summary import AUDIO_STREAMS_SETTING, list_audio_notices
from mp7gen.model.baseline import LOW_CONFIDENCE_THRESHOLD
from mp7gen.model.caption_errors import list_caption_notices
from mp7gen.model.caption_results import needs_caption_pass
from mp7gen.model.segments import SegmentLevel
from mp7gen.model.subtitle_versions import has_current_reader
from mp7gen.model.track_kinds import TRACK_KIND_SPECS
from mp7gen.model.unread_streams import is_about_bitmap_subtitles, list_unread_streams
from mp7gen.model.unread_text import list_unread_text_notices
from mp7gen.recognition.registry import PASS_SPECS
from mp7gen.store.catalog_row import CatalogRow
from mp7gen.store.record_builder import encode_flags
from mp7gen.store.segment_columns import SegmentColumns
from mp7gen.store.subject_state import has_outdated_subjects, load_store_thesaurus
from mp7gen.store.video_summary import find_low_confidence_shots
from mp7gen.timecode import format_clock_time

type Check = Callable[[CheckContext], Iterator[Problem]]


def _find_unreadable_files(context: CheckContext) -> Iterator[Problem]:
    for problem in (*context.catalog.problems, *context.withdrawal_index.problems):
        cause = problem.message.removeprefix(format_path(problem.path)).lstrip(":, ")
        yield Problem(problem.path, cause, "repair this file, or restore it from a backup")


def _find_files_in_state(state: FileState, context: CheckContext) -> Iterator[Problem]:
    for check in context.file_checks:
        if check.state is state:
            remedy = Remedy(needs_ingest=state is not FileState.OFFLINE, accept_changes=state is FileState.CORRUPT)
            yield Problem(check.row, check.cause, _format_file_action(state, context, check.row), remedy)


def _format_file_action(state: FileState, context: CheckContext, row: CatalogRow) -> str:
    if state is FileState.CORRUPT:
        return f"restore it from a backup, or accept it with {context.format_ingest_command(row, '--accept-changes')}"
    if state is FileState.CHANGED:
        return f"run {context.format_ingest_command(row)}, which keeps the description of a corrupt file"
    remove_command = context.format_command("remove", row.path)
    return f"make it available, ingest it from its new location, or withdraw it with {remove_command}"


def _find_damaged_videos(context: CheckContext) -> Iterator[Problem]:
    for row in context.rows:
        columns = SegmentColumns(context.catalog, row.id)
        if (is_lost := columns.match_flags(SegmentLevel.STRETCH, encode_flags([StretchKind.LOST]))).any():
            lost_spans = columns.get_spans(SegmentLevel.STRETCH)[is_lost]
            lost_seconds = float((lost_spans[:, 1] - lost_spans[:, 0]).sum())
            first_time = format_clock_time(float(lost_spans[:, 0].min()))
            yield Problem(
                row,
                f"{lost_seconds:.2f} s could not be decoded when it was described, first at {first_time}",
                f"replace it with an intact copy, and run {context.format_ingest_command(row, '--accept-changes')}",
                Remedy(needs_ingest=True, accept_changes=True),
            )


def _find_restored_withdrawals(context: CheckContext) -> Iterator[Problem]:
    for row in context.rows if context.withdrawal_index.withdrawals else ():
        file_digest = context.catalog.get_file_digest(row.name)
        if withdrawal := find_earlier_withdrawal(context.withdrawal_index, row, file_digest):
            problem = f"it was withdrawn on {withdrawal.time.date()}, but its description is in the store"
            yield Problem(row, problem, f"run {context.format_command('remove', row.path)}")


def _find_unread_sources(context: CheckContext) -> Iterator[Problem]:
    # Visit one directory at a time, because only a few directory listings are cached.
    for row in sorted(context.rows, key=lambda row: str(row.video_path and row.video_path.parent)):
        if row.other_video_count:
            problem = f"its XML file describes {row.other_video_count + 1} videos, of which only one is indexed"
            action = "ingest a copy of that file from outside the store, which splits it"
            yield Problem(row, problem, action, Remedy(action))
        for track in row.tracks:
            if track.problem:
                yield context.build_ingest_problem(row, track.problem, "correct it", force=not track.source_digest)
        writing_command = context.format_ingest_command(row, "--recognise", "writing")
        for notice in list_unread_text_notices(row.tracks):
            problem, _, remedy = notice.partition("; ")
            yield Problem(
                row,
                problem,
                f"{remedy}; then run {writing_command}",
                Remedy(remedy, needs_ingest=True, pass_name="writing"),
            )
        for message in list_unread_streams(row.settings, row.tracks):
            if is_about_bitmap_subtitles(message):
                action = f"run {writing_command}; `--ignore unread` omits this line"
                yield Problem(row, message, action, Remedy(needs_ingest=True, pass_name="writing"))
                continue
            is_subtitle = message.startswith("subtitle")
            remedy = "convert it to an SRT file beside the video" if is_subtitle else "copy it to a file of its own"
            action = f"to search it, {remedy}, and ingest that; `--ignore unread` omits this line"
            yield Problem(row, message, action, Remedy(f"to search it, {remedy}, and add that"))
        for message in list_caption_notices(row.tracks):
            action = "correct the text with `mp7gen edit`; `--ignore unread` omits this line"
            yield Problem(row, message, action, Remedy("correct the text in the video's transcript"))
        # Once a person has chosen the streams, the others need no attention.
        for message in (
            () if AUDIO_STREAMS_SETTING in dict(row.settings) else list_audio_notices(row.media, row.settings)
        ):
            action = context.format_ingest_command(row, "--audio-streams", "LIST")
            yield Problem(
                row,
                message,
                f"check the mix in `mp7gen show`, and confirm or change it with {action}",
                Remedy("listen to the video, and have an administrator confirm or change its audio streams"),
            )
        if row.video_path is None:
            continue
        stored_digests = {track.source_digest for track in row.tracks}
        current_digests = {track.source_digest for track in row.tracks if has_current_reader(track)}
        for sidecar in sidecars.read_sidecars(row.video_path):
            if sidecar.digest not in current_digests:
                cause = (
                    "was read by an earlier version" if sidecar.digest in stored_digests else "is new or has changed"
                )
                problem = f"its {sidecar.name_suffix} file {cause}"
                yield context.build_ingest_problem(row, problem)
        for problem, remedy in sidecars.find_unread_sidecars(row.video_path):
            yield context.build_ingest_problem(row, problem, remedy)


def _find_missing_passes(context: CheckContext) -> Iterator[Problem]:
    """Yield the default passes that a video lacks, and the recognition passes that only other videos have."""
    stored_kinds = {track.kind for row in context.rows for track in row.tracks if track.model}
    used_pass_names = [name for name, spec in PASS_SPECS.items() if spec.track_kind in stored_kinds]
    thesaurus = load_store_thesaurus(context.catalog.store)
    for row in context.rows:
        is_video = not row.media.is_audio_only
        if is_video and not context.catalog.has_fingerprint(row.id):
            problem = "it has no fingerprint, so `match` and `duplicates` cannot find it"
            yield context.build_ingest_problem(row, problem)
        elif needs_audio_passes(row.media, row.tracks):
            problem = "its audio passes are missing or outdated"
            yield context.build_ingest_problem(row, problem)
        elif needs_caption_pass(row.media, row.settings, row.tracks):
            problem = "it has not been searched for broadcast captions, or its subtitle tracks are outdated"
            yield context.build_ingest_problem(row, problem)
        if has_outdated_subjects(context.catalog, row, thesaurus):
            action = f"run {context.format_command('ingest')}"
            yield Problem(row, "its subjects are missing or outdated", action, Remedy(needs_ingest=True))
        for name in used_pass_names:
            has_input = row.media.has_audio if TRACK_KIND_SPECS[PASS_SPECS[name].track_kind].is_speech else is_video
            if has_input and (problem := _check_recognition_pass(context, row, name)):
                yield context.build_ingest_problem(row, problem, pass_name=name)


def _check_recognition_pass(context: CheckContext, row: CatalogRow, name: str) -> str:
    """Return why `row` needs the recognition pass `name`, or an empty string."""
    kind = PASS_SPECS[name].track_kind
    tracks = [track for track in row.tracks if track.kind is kind and track.model]
    if TRACK_KIND_SPECS[kind].has_embeddings:
        tracks = [track for track in tracks if context.catalog.has_embeddings(row.id, track.weights)]
    if not tracks:
        return f"it lacks the {name} pass, which other videos have"
    return (
        f"its {name} pass is from an earlier version of the video" if all(track.is_outdated for track in tracks) else ""
    )


def _find_doubtful_boundaries(context: CheckContext) -> Iterator[Problem]:
    action = f"confirm or correct each on the Review page of {context.format_command('serve')}"
    for row in context.rows:
        if count := len(find_low_confidence_shots(SegmentColumns(context.catalog, row.id), LOW_CONFIDENCE_THRESHOLD)):
            yield Problem(
                row, f"{count} shot {'boundary has' if count == 1 else 'boundaries have'} low confidence", action
            )


# In order of urgency, which is the order of the findings.
CHECKS: dict[str, Check] = {
    "corrupt": partial(_find_files_in_state, FileState.CORRUPT),
    "unreadable": _find_unreadable_files,
    "withdrawn": _find_restored_withdrawals,
    "changed": partial(_find_files_in_state, FileState.CHANGED),
    "offline": partial(_find_files_in_state, FileState.OFFLINE),
    "damaged": _find_damaged_videos,
    "unread": _find_unread_sources,
    "passes": _find_missing_passes,
    "doubtful": _find_doubtful_boundaries,
}
