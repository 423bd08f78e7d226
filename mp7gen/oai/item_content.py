"""Derive an item's identifier, sets and content digest from its description."""

import hashlib
import os
import re
import unicodedata
from functools import cache
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from mp7gen.common.callbacks import ProgressCallback
from mp7gen.fields import iter_field_values, resolve_field_name
from mp7gen.model import Metadata
from mp7gen.mpeg7.document import read_xml_bytes
from mp7gen.mpeg7.read.content_elements import NotMpeg7Error
from mp7gen.oai.catalog_entries import CatalogEntry
from mp7gen.oai.metadata_formats import METADATA_FORMATS, export_record
from mp7gen.oai.repository_options import RepositoryOptions
from mp7gen.publication import RestrictedVideoError, is_restricted, publish_metadata, publish_name
from mp7gen.store.store_paths import compute_digest
from mp7gen.store.stored_xml import parse_description

_PROVISIONAL_DIGEST_PREFIX = "provisional-"


class ItemContent(NamedTuple):
    """What one description file publishes."""

    file_digest: str
    content_digest: str | None  # Of the records in all formats, and the sets. None if the file publishes nothing.
    set_names: dict[str, str]  # By `setSpec`.


def build_local_identifier(name: str) -> str:
    """Return the last part of the OAI identifier of the description whose path in its store is `name`."""
    return quote(os.fsencode(publish_name(name)), safe="!*'();?:@&=+$,")  # The oai-identifier scheme's characters.


def build_set_spec(value: str) -> str:
    """Return the `setSpec` for a field's `value`. Values that differ only in case, spaces and hyphens share one."""
    text = re.sub(r"[\s-]+", "-", unicodedata.normalize("NFC", value).casefold().strip())
    if re.fullmatch(r"[a-z0-9_.-]+", text):
        return text
    # A `setSpec` is ASCII, and a colon in it means a subset. The digest keeps the values distinct.
    ascii_words = re.findall(r"[a-z0-9]+", re.sub(r"[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text)))
    return "-".join([*ascii_words, compute_digest(text.encode(errors="replace")).hex()[:8]])


def _list_set_names(metadata: Metadata, options: RepositoryOptions) -> dict[str, str]:
    field_values = iter_field_values(publish_metadata(metadata, options.policy))
    texts = (text for heading, text in field_values if resolve_field_name(heading) == options.set_field)
    values = (value.strip() for text in texts for value in re.split(r"[;|\n]", text))
    return {build_set_spec(value): value for value in values if value}


def read_item_content(
    path: str, known_file_digest: str | None, options: RepositoryOptions, progress: ProgressCallback
) -> ItemContent | None:
    """Return what the file at `path` publishes, or None if its digest is still `known_file_digest`."""
    xml = read_xml_bytes(path)
    file_digest = compute_digest(xml).hex()
    if file_digest == known_file_digest:
        return None
    try:
        description = parse_description(xml, path)
        records = [export_record(description, prefix, options.policy) for prefix in METADATA_FORMATS]
    except NotMpeg7Error, RestrictedVideoError:
        return ItemContent(file_digest, None, {})
    set_names = _list_set_names(description.metadata, options)
    content_digest = compute_digest(b"\0".join([*records, *map(str.encode, sorted(set_names))]))
    return ItemContent(file_digest, content_digest.hex(), set_names)


def build_provisional_content(entry: CatalogEntry, options: RepositoryOptions) -> ItemContent:
    """Like `read_item_content`, without rendering the records. The content digest is a provisional one."""
    if is_restricted(entry.description.metadata):
        return ItemContent(entry.file_digest, None, {})
    set_names = _list_set_names(entry.description.metadata, options)
    return ItemContent(entry.file_digest, _build_provisional_digest(entry.file_digest, options), set_names)


def _build_provisional_digest(file_digest: str, options: RepositoryOptions) -> str:
    """Return a substitute for the content digest, which changes whenever the records can have changed."""
    return f"{_PROVISIONAL_DIGEST_PREFIX}{file_digest}-{compute_renderer_digest(options)}"


def extend_provisional_digest(provisional_digest: str, item_digest: str | None) -> str:
    """Return the digest of a pending item whose records are presumed to be still those of `item_digest`.

    `item_digest` alone would hide a change that is reverted before the rendering, after a harvester has received it.
    """
    if item_digest and not item_digest.startswith(_PROVISIONAL_DIGEST_PREFIX):
        return f"{provisional_digest}/{item_digest}"
    return item_digest if item_digest and item_digest.startswith(provisional_digest) else provisional_digest


def has_same_records(item_digest: str | None, content: ItemContent, options: RepositoryOptions) -> bool:
    """Return whether an item with `item_digest` keeps its datestamp when it gets the published `content`."""
    provisional_digest = _build_provisional_digest(content.file_digest, options)
    is_presumed_unchanged = content.content_digest == f"{provisional_digest}/{item_digest}"
    confirmed_digests = content.content_digest, provisional_digest, f"{provisional_digest}/{content.content_digest}"
    return is_presumed_unchanged or item_digest in confirmed_digests


def compute_renderer_digest(options: RepositoryOptions) -> str:
    """Return a digest of everything except the description that `read_item_content` depends on."""
    return compute_digest(options.record_settings + _compute_source_code_digest().encode()).hex()


@cache
def _compute_source_code_digest() -> str:
    """Return a digest of mp7gen's modules. An upgrade can change the records without changing the version number."""
    digest = hashlib.blake2b()
    for path in sorted(Path(__file__).parents[1].rglob("*.py")):
        digest.update(path.read_bytes())
    return digest.hexdigest()
