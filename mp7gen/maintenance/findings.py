"""The result types of `status`, and the context that its checks read."""

import shlex
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from mp7gen.common.callbacks import ProgressCallback
from mp7gen.filesystem.paths import StrPath, format_path
from mp7gen.maintenance.fixity import FileCheck, FixityOptions, check_video_files
from mp7gen.store.catalog import Catalog
from mp7gen.store.catalog_row import CatalogRow
from mp7gen.store.withdrawals import WithdrawalIndex


@dataclass(frozen=True, slots=True)
class Remedy:
    """A finding's action in structured form, for a program that offers to carry it out."""

    manual_step: str = ""  # What a person must do first, or instead. It names no command.
    needs_ingest: bool = False  # The video must be ingested again, with the options below.
    pass_name: str = ""
    force: bool = False
    accept_changes: bool = False

    def list_options(self) -> list[str]:
        """Return the options of `mp7gen ingest`."""
        flags = ["--force"] * self.force + ["--accept-changes"] * self.accept_changes
        return ["--recognise", self.pass_name, *flags] if self.pass_name else flags


@dataclass(frozen=True, slots=True)
class Finding:
    """One thing that needs attention."""

    check: str  # A key of `CHECKS`.
    description: Path  # The file in the store.
    video: str | None  # The video's path or URI, if the description can be read.
    problem: str
    action: str  # What the user should do.
    remedy: Remedy = Remedy()

    @property
    def message(self) -> str:
        return format_path(f"{self.check}: {self.video or self.description}: {self.problem}; {self.action}")


@dataclass(frozen=True, slots=True)
class StatusReport:
    """The result of one call of `status`."""

    findings: list[Finding]
    video_count: int
    verified_count: int  # The videos that this call read, and found to have their checksum.
    unverifiable_count: int  # The videos that have no checksum, or whose URI is remote.
    withdrawn_count: int

    @property
    def needs_attention(self) -> bool:
        return bool(self.findings)


class Problem(NamedTuple):
    """What a check yields. `subject` is the description's row, or the path of a file that has no row."""

    subject: CatalogRow | Path
    text: str
    action: str
    remedy: Remedy = Remedy()


class CheckContext:
    """The data that the checks share, each part loaded on first use."""

    def __init__(self, catalog: Catalog, options: FixityOptions, progress: ProgressCallback | None = None) -> None:
        self.catalog, self._options, self._progress = catalog, options, progress
        self.rows = catalog.get_rows()

    @cached_property
    def withdrawal_index(self) -> WithdrawalIndex:
        return WithdrawalIndex(self.catalog.store).refresh()

    @cached_property
    def file_checks(self) -> list[FileCheck]:
        return check_video_files(self.catalog, self.rows, self._options, self._progress)

    def format_command(self, command: str, *arguments: StrPath) -> str:
        """Return an mp7gen command for this store, quoted for a POSIX shell and enclosed in backticks."""
        return f"`mp7gen {command} {shlex.join(map(str, (*arguments, '--store', self.catalog.store)))}`"

    def build_ingest_problem(
        self, row: CatalogRow, text: str, manual_step: str = "", *, pass_name: str = "", force: bool = False
    ) -> Problem:
        """Return a problem whose remedy is to ingest the video of `row` again, after any `manual_step`."""
        remedy = Remedy(manual_step, needs_ingest=True, pass_name=pass_name, force=force)
        action = f"run {self.format_ingest_command(row, *remedy.list_options())}"
        return Problem(row, text, f"{manual_step}, and {action}" if manual_step else action, remedy)

    def format_ingest_command(self, row: CatalogRow, *options: str) -> str:
        video = row.video_display_name if row.video_path else "VIDEO"
        return self.format_command("ingest", f"./{video}" if video.startswith("-") else video, *options)
