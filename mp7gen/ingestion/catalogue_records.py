"""Find a video's row in the catalogue, before the catalogue is applied at the end of an ingest."""

from collections import defaultdict
from pathlib import Path, PurePosixPath

from mp7gen.ingestion.catalogue_rows import Sheet, SheetRow
from mp7gen.ingestion.pending_restrictions import collect_name_keys, compute_name_key
from mp7gen.model import Metadata


class CatalogueRecords:
    """The rows of `sheet`, by file name."""

    def __init__(self, sheet: Sheet | None) -> None:
        self._rows_by_name_key: dict[str, list[SheetRow]] = defaultdict(list)
        for sheet_row in sheet.rows if sheet else ():
            for name_key in collect_name_keys(sheet_row):
                self._rows_by_name_key[name_key].append(sheet_row)

    def find_metadata(self, video_path: Path) -> Metadata:
        """Return the metadata in the row that names `video_path`. It is empty if several rows may and they disagree."""
        rows = self._rows_by_name_key.get(compute_name_key(str(video_path)), [])
        directory_names = video_path.absolute().parent.parts
        candidates = set()
        for row in rows:
            row_directory_name = PurePosixPath(row.file.replace("\\", "/")).parent.name
            if len(rows) == 1 or row_directory_name in ("", *directory_names[-1:]):
                candidates.add(row.metadata)
        return candidates.pop() if len(candidates) == 1 else Metadata()
