"""Parse stored XML files for the catalog, and replace the `MediaUri` in them."""

import re
from dataclasses import replace

from mp7gen.common.callbacks import ProgressCallback
from mp7gen.errors import DescriptionError, LimitError
from mp7gen.filesystem.paths import StrPath, format_path
from mp7gen.model import Description
from mp7gen.mpeg7.document import read_xml_bytes
from mp7gen.mpeg7.markup import escape_xml
from mp7gen.mpeg7.read.content_elements import NotMpeg7Error
from mp7gen.mpeg7.read.description_reader import read_main_video
from mp7gen.publication import PublicationPolicy, RestrictedVideoError, publish_description
from mp7gen.store.catalog_row import serialize_summary
from mp7gen.store.record_builder import CatalogRecord, build_record
from mp7gen.store.store_paths import compute_digest


def parse_description(xml: bytes, path: StrPath) -> Description:
    """Parse `xml`, which was read from `path`. Error messages include `path`."""
    try:
        return read_main_video(xml, format_path(path))
    except (DescriptionError, LimitError) as error:
        message = str(error)
        # Malformed XML counts as MPEG-7 only if it mentions MPEG-7, since a camera's sidecar may be malformed too.
        mentions_mpeg7 = re.search(rb"(?i)mpeg-?7", xml[:8192].replace(b"\0", b""))
        if isinstance(error, NotMpeg7Error) or (len(xml.strip(b"\0")) > 64 and not mentions_mpeg7):
            raise NotMpeg7Error(message) from error
        raise (LimitError if isinstance(error, LimitError) else DescriptionError)(message) from error


def read_record(
    path: str, known_digest: bytes | None, policy: PublicationPolicy | None, progress: ProgressCallback
) -> CatalogRecord | None:
    """Return the catalog record of the file at `path`, or None if its digest is still `known_digest`.

    With a `policy`, the record is of the publishable copy. A restricted video counts as not MPEG-7.
    """
    xml = read_xml_bytes(path)
    if compute_digest(xml) == known_digest:
        return None
    try:
        description = parse_description(xml, path)
        return _build_published_record(description, xml, policy) if policy else build_record(description, xml)
    except NotMpeg7Error, RestrictedVideoError:
        return CatalogRecord(compute_digest(xml), error_suffix="")
    except (DescriptionError, LimitError) as error:
        return CatalogRecord(compute_digest(xml), error_suffix=str(error).removeprefix(format_path(path)))


def _build_published_record(description: Description, xml: bytes, policy: PublicationPolicy) -> CatalogRecord:
    """Index only the publishable copy, but keep the paths by which the video and its models are opened."""
    published = publish_description(description, policy)
    record = build_record(published, xml)
    record.media = description.media
    record.summary_json = serialize_summary(replace(published, media=description.media, tracks=description.tracks))
    return record


def replace_media_uri(description: Description, uri: str) -> Description:
    return replace(description, media=replace(description.media, uri=uri))


def replace_media_uri_in_xml(xml: bytes, old_uri: str, new_uri: str) -> bytes | None:
    """Return `xml` with its `MediaUri` changed from `old_uri` to `new_uri`, and every other byte preserved.

    Return None if `old_uri` is encoded or escaped in another way, as in a UTF-16 file.
    """
    pattern = rb"(MediaUri\s*>\s*)" + re.escape(escape_xml(old_uri).encode()) + rb"(?=\s*</)"
    new_xml, replacement_count = re.subn(pattern, lambda uri_match: uri_match[1] + escape_xml(new_uri).encode(), xml)
    return new_xml if replacement_count else None
