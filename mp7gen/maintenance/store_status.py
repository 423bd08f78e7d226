"""Run the checks of `status` on a store."""

import os
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from mp7gen.common.callbacks import ProgressCallback
from mp7gen.errors import OptionError
from mp7gen.filesystem.paths import StrPath
from mp7gen.maintenance.checks import CHECKS
from mp7gen.maintenance.findings import CheckContext, Finding, Problem, StatusReport
from mp7gen.maintenance.fixity import FileState, FixityOptions
from mp7gen.parallel.worker_process import DEFAULT_TIMEOUT_SECONDS
from mp7gen.store.catalog import Catalog, run_with_catalog


def status(
    store: StrPath,
    *,
    verify: bool = False,
    ignore: str | Iterable[str] = (),
    jobs: int | None = None,
    timeout: float = DEFAULT_TIMEOUT_SECONDS,
    progress: ProgressCallback | None = None,
) -> StatusReport:
    """Return what needs attention in `store`. No description is changed.

    verify: read every video, and compare its SHA-256 with the description's.
    ignore: the names of checks to omit, such as "offline". They may be comma-separated.
    jobs: the number of videos to read at once. The default is one per core.
    timeout: the number of seconds without progress after which reading a file fails.
    progress: called with the number of video bytes read, and their total.
    """
    name_lists = [ignore] if isinstance(ignore, str) else ignore
    ignored_names = {name.strip() for name_list in name_lists for name in name_list.split(",")} - {""}
    if unknown_names := ignored_names - CHECKS.keys():
        raise OptionError(f"ignore must be one of {', '.join(CHECKS)}, got {min(unknown_names)!r}")
    if jobs is not None and jobs < 1:
        raise OptionError(f"jobs must be at least 1, got {jobs}")
    if not timeout > 0:
        raise OptionError(f"timeout must be greater than 0, got {timeout:g}")

    def run_checks(catalog: Catalog) -> StatusReport:
        context = CheckContext(catalog, FixityOptions(verify, jobs, timeout), progress)
        findings = [
            finding
            for name, check in CHECKS.items()
            if name not in ignored_names
            for finding in sorted(
                (_build_finding(name, problem) for problem in check(context)),
                key=lambda finding: os.fspath(finding.description),
            )
        ]
        state_counts = Counter(check.state for check in context.file_checks)
        return StatusReport(
            findings,
            video_count=len(context.rows),
            verified_count=state_counts[FileState.VERIFIED],
            unverifiable_count=state_counts[FileState.UNVERIFIABLE],
            withdrawn_count=len(context.withdrawal_index.withdrawals),
        )

    return run_with_catalog(store, run_checks)


def _build_finding(check_name: str, problem: Problem) -> Finding:
    if isinstance(problem.subject, Path):
        return Finding(check_name, problem.subject, None, problem.text, problem.action, problem.remedy)
    row = problem.subject
    return Finding(check_name, row.path, row.video_display_name, problem.text, problem.action, problem.remedy)
