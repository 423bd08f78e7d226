"""The state of each OAI-PMH record that was ingested, in the store's `harvested` directory.

It is not in the catalog, because it cannot be derived from the descriptions: it tells whether one was edited in the
store, and whether a response is older than a deletion.
"""

import hashlib
import json
import os
from dataclasses import asdict, dataclass, field
from pathlib import Path

from mp7gen.errors import DescriptionError
from mp7gen.filesystem.atomic_write import write_atomically
from mp7gen.filesystem.paths import format_path, read_bytes_with_limit, translate_os_errors
from mp7gen.mpeg7.document import MAX_XML_BYTES
from mp7gen.store.source_records import ImportRecord

_DIRECTORY_NAME = "harvested"


@dataclass(slots=True)
class HarvestState:
    """The latest ingested version of the record `identifier`."""

    identifier: str
    datestamp: str = ""
    is_deleted: bool = False
    import_by_video_label: dict[str, ImportRecord] = field(default_factory=dict)
    # The withdrawals that its deletion caused, as opposed to those made with `remove`.
    withdrawal_record_names: list[str] = field(default_factory=list)


def _build_state_path(store: Path, identifier: str) -> Path:
    return store / _DIRECTORY_NAME / f"{hashlib.sha256(identifier.encode()).hexdigest()[:32]}.json"


def read_harvest_state(store: Path, identifier: str) -> HarvestState:
    """Return the state of the record `identifier`, which is empty if it was never ingested."""
    path = _build_state_path(store, identifier)
    if not os.path.lexists(path):
        return HarvestState(identifier)
    try:
        values = json.loads(read_bytes_with_limit(path, MAX_XML_BYTES, "harvest state"))
        imports = {label: ImportRecord(**item) for label, item in values["import_by_video_label"].items()}
        withdrawal_names = list(values["withdrawal_record_names"])
        return HarvestState(identifier, str(values["datestamp"]), bool(values["is_deleted"]), imports, withdrawal_names)
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError) as error:
        raise DescriptionError(
            f"{format_path(path)}: not a valid harvest state; restore this file from a backup, or delete it"
        ) from error


def write_harvest_state(store: Path, state: HarvestState) -> None:
    path = _build_state_path(store, state.identifier)
    with translate_os_errors(path.parent):
        path.parent.mkdir(exist_ok=True)
    write_atomically(path, f"{json.dumps(asdict(state), indent=2)}\n".encode())
