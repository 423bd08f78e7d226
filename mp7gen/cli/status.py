"""The `mp7gen status` command."""

import json as json_module
from collections import Counter
from typing import TYPE_CHECKING, Annotated

import typer

from mp7gen.cli import shared_options
from mp7gen.cli.terminal import ExitStatus, print_bytes, print_error, show_progress_bar
from mp7gen.filesystem.paths import format_path

if TYPE_CHECKING:
    from mp7gen.maintenance.findings import Finding, StatusReport


def run_command(
    store: shared_options.StoreOption,
    verify: Annotated[bool, typer.Option("--verify", description="Read every video, and check its SHA-256.")] = False,
    ignore: Annotated[
        list[str] | None, typer.Option(metavar="CHECKS", description="Omit these checks, such as offline,doubtful.")
    ] = None,
    jobs: Annotated[
        int | None, typer.Option(metavar="N", description="Videos to read in parallel.  [default: one per core]")
    ] = None,
    timeout: Annotated[
        float, typer.Option(metavar="SECONDS", description="Fail a file after this many seconds without progress.")
    ] = 120,
    json: Annotated[bool, typer.Option("--json", description="Print each finding as one line of JSON.")] = False,
) -> None:
    """List what needs attention in a store, and what to do about it.

    The exit status is 1 if anything is listed.

    \b
    Examples:
      mp7gen status --store archive
      mp7gen status --store archive --verify --ignore doubtful
    """
    from mp7gen.maintenance.store_status import status

    with show_progress_bar("Checking", "{:.1f} MB/s") as update_progress:
        report = status(
            store,
            verify=verify,
            ignore=ignore or (),
            jobs=jobs,
            timeout=timeout,
            progress=lambda completed_bytes, total_bytes: update_progress(
                completed_bytes / 1e6, total_bytes and total_bytes / 1e6
            ),
        )
    summary = f"{format_path(store)}: {_format_summary(report, is_verified=verify)}"
    if json:
        print_bytes("".join(map(_format_json_line, report.findings)).encode())
        print_error(summary)
    else:
        print_bytes("\n".join([*(finding.message for finding in report.findings), summary, ""]).encode())
    raise SystemExit(ExitStatus.NEGATIVE_RESULT if report.needs_attention else ExitStatus.SUCCESS)


def _format_json_line(finding: Finding) -> str:
    record = {
        "check": finding.check,
        "description": str(finding.description),
        "video": finding.video,
        "problem": finding.problem,
        "action": finding.action,
    }
    return json_module.dumps(record) + "\n"


def _format_summary(report: StatusReport, *, is_verified: bool) -> str:
    parts = [f"{report.video_count} {'video' if report.video_count == 1 else 'videos'}"]
    if is_verified:
        parts.append(f"{report.verified_count} verified")
    if report.unverifiable_count:
        parts.append(f"{report.unverifiable_count} remote or without a checksum")
    if report.withdrawn_count:
        parts.append(f"{report.withdrawn_count} more withdrawn")
    counts = Counter(finding.check for finding in report.findings)
    findings = ", ".join(f"{count} {check}" for check, count in counts.items())
    return f"{', '.join(parts)}; {f'findings: {findings}' if findings else 'nothing needs attention'}"
