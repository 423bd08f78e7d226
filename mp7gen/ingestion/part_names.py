"""Name the descriptions that are imported from one file with several videos, or from OAI-PMH records."""

import re
from pathlib import Path
from urllib.parse import unquote

from mp7gen.mpeg7.read.document_splitter import PartIdentity
from mp7gen.publication import compute_name_digest, get_base_name
from mp7gen.store.store_paths import build_default_name

_HARVESTED_NAME_PATTERN = re.compile(r".*-oai-[0-9a-f]{10}\.xml")


def list_part_names(identity: PartIdentity) -> list[str]:
    """Return the file names for a video's description, in order of preference. They depend only on `identity`.

    A harvested record has one name, so that a later harvest finds it even if its video and the catalog have changed.
    """
    label = identity.video_label or identity.oai_identifier.split(":", 2)[-1]
    stem = build_default_name(Path(f"{get_base_name(unquote(label)).removesuffix('.xml') or 'video'}.xml"))[:-4]
    digest = compute_name_digest(str(identity))
    return [f"{stem}-oai-{digest}.xml"] if identity.oai_identifier else [f"{stem}.xml", f"{stem}-{digest}.xml"]


def is_harvested_name(name: str) -> bool:
    return _HARVESTED_NAME_PATTERN.fullmatch(name) is not None
