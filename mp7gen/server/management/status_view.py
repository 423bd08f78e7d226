"""Present the findings of `status` to clients, each with its video and any job that remedies it."""

from collections import Counter
from dataclasses import dataclass

from mp7gen.common.extras import has_extra
from mp7gen.filesystem.paths import format_path
from mp7gen.maintenance.findings import Finding
from mp7gen.server.jobs.job_records import JobRequest
from mp7gen.server.management.job_views import format_page_message
from mp7gen.server.served_summary import ServedSummary
from mp7gen.server.state import ServerState

# The heading of each check, and its advice for the findings that have none of their own.
CHECK_TEXTS = {
    "corrupt": ("Corrupt files", "Restore the file from a backup. If the change was intended, accept it."),
    "unreadable": ("Unreadable descriptions", "Have this file repaired, or restored from a backup."),
    "withdrawn": ("Withdrawn, but back in the store", "Withdraw it again."),
    "changed": ("Changed files", "Examine the file again. If it is corrupt, its description is kept."),
    "offline": ("Offline videos", "Connect its drive, add it again from where it is now, or withdraw it."),
    "damaged": ("Damaged videos", "Replace the file with an intact copy, and then accept that."),
    "unread": ("Not read", ""),
    "passes": ("Missing analysis", ""),
    "doubtful": ("Doubtful boundaries", ""),
}


@dataclass(frozen=True)
class FindingView:
    """One finding. `action` is the advice of `mp7gen status`, and `advice` is the same for a user of the pages."""

    check: str
    video: str | None  # The video's key, or None if the description cannot be read.
    title: str
    problem: str
    action: str
    advice: str
    job: JobRequest | None  # The body for `POST /api/jobs`, if a job is the remedy and the server may run it.
    needs_ingest: bool


@dataclass(frozen=True)
class StatusView:
    """One page of a store's findings, in order of urgency. `counts` has the number of findings of each check."""

    video_count: int
    withdrawn_count: int
    counts: dict[str, int]
    total: int
    findings: list[FindingView]


def build_status_view(server_state: ServerState, check: str | None, page_slice: slice) -> StatusView:
    """Run `status` in a worker process, and return the findings of `check`, or of all checks, in `page_slice`."""
    report = server_state.job_runner.check_status(server_state.store)
    findings = [finding for finding in report.findings if check in (None, finding.check)]
    paths = [finding.description for finding in findings[page_slice] if finding.video is not None]
    summary_by_path = server_state.run_with_catalog(lambda catalog: server_state.get_summaries_by_path(catalog, paths))
    return StatusView(
        report.video_count,
        report.withdrawn_count,
        dict(Counter(finding.check for finding in report.findings)),
        len(findings),
        [_build_view(server_state, item, summary_by_path.get(item.description)) for item in findings[page_slice]],
    )


def _build_view(server_state: ServerState, finding: Finding, summary: ServedSummary | None) -> FindingView:
    manual_step = finding.remedy.manual_step
    return FindingView(
        check=finding.check,
        video=summary.key if summary else None,
        title=summary.title if summary else format_path(server_state.get_name_in_store(finding.description)),
        problem=format_page_message(server_state, finding.problem),
        action=format_path(finding.action),
        advice=format_page_message(server_state, manual_step) if manual_step else CHECK_TEXTS[finding.check][1],
        job=_build_job_request(server_state, finding, summary),
        needs_ingest=finding.remedy.needs_ingest,
    )


def _build_job_request(server_state: ServerState, finding: Finding, summary: ServedSummary | None) -> JobRequest | None:
    remedy, video_path = finding.remedy, summary.row.video_path if summary else None
    if not (remedy.needs_ingest and video_path) or (remedy.pass_name and not has_extra("recognise")):
        return None
    if not (key := server_state.source_directories.find_path_key(video_path)):
        return None
    pass_names = [remedy.pass_name] if remedy.pass_name else []
    return JobRequest(sources=[key], recognise=pass_names, force=remedy.force, accept_changes=remedy.accept_changes)
