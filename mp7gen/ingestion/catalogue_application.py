"""Apply an archive's catalogue to the stored descriptions, at the end of an ingest."""

from functools import partial

from mp7gen.errors import Mp7genError, StoreError
from mp7gen.ingestion.catalogue_matching import match_sheet_rows
from mp7gen.ingestion.catalogue_rows import Sheet
from mp7gen.ingestion.ingest_progress import IngestProgress
from mp7gen.ingestion.records.file_checksums import compute_file_checksums
from mp7gen.ingestion.store_updater import StoreUpdater


def apply_sheet(sheet: Sheet, updater: StoreUpdater, tracker: IngestProgress) -> None:
    """Merge each row of `sheet` into the descriptions that it matches, and add the results to `tracker.report`."""
    description_paths = (outcome.description for outcome in tracker.list_outcomes() if outcome.description)
    preferred_names = {path.relative_to(updater.store).as_posix() for path in description_paths}
    checksum_warnings: list[str] = []
    compute_checksums = partial(compute_file_checksums, updater.store, checksum_warnings.append)
    matches = match_sheet_rows(sheet, updater.catalog.get_rows(), preferred_names, compute_checksums)
    matches.warnings += checksum_warnings
    report = tracker.report
    report.warnings, report.error_messages = matches.warnings, sheet.error_messages + matches.error_messages
    for row, sheet_row in matches.assignments:
        location = sheet.format_row_location(sheet_row)
        try:
            is_changed, problems = updater.apply_sheet_row(row, sheet_row)
        except StoreError:
            raise
        except Mp7genError as error:
            is_changed, problems = False, [f"left out: {error}"]
        report.error_messages += (f"{location}: {problem}" for problem in problems)
        if is_changed:
            report.metadata_updated_paths.append(row.path)
