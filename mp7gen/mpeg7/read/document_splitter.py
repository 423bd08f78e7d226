"""Split a file that has several videos, or OAI-PMH records, into one MPEG-7 document for each video.

A video's document is the original without the elements that belong only to other videos. An OAI-PMH envelope is
removed, because it describes the response and not the video. Any other wrapper, such as METS, is preserved.
"""

import re
import secrets
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from lxml import etree

from mp7gen.errors import LimitError
from mp7gen.mpeg7.document import MAX_XML_BYTES, Element, find_elements, get_local_name, parse_xml
from mp7gen.mpeg7.read.content_elements import (
    NotMpeg7Error,
    find_main_content,
    find_mpeg7_root,
    find_mpeg7_roots,
    get_content_label,
    group_contents_by_video,
)
from mp7gen.mpeg7.read.oai_records import OaiRecord, find_oai_records, is_oai_response

_XML_DECLARATION = b'<?xml version="1.0" encoding="UTF-8"?>\n'


@dataclass(frozen=True, slots=True)
class PartIdentity:
    """What identifies a video in every version of its file, and in every harvest."""

    video_label: str = ""  # Empty if the video is the only one in its OAI-PMH record.
    oai_identifier: str = ""

    def __str__(self) -> str:
        return " ".join(f"{self.oai_identifier} {self.video_label}".split())


@dataclass(frozen=True, slots=True)
class DocumentPart:
    """One video's document. If `skip_cause` is set, it is a record that has none, and `xml` is empty."""

    identity: PartIdentity
    xml: bytes = b""
    datestamp: str = ""
    is_deleted: bool = False
    skip_cause: str | None = None


def split_document(xml: bytes, source_name: str) -> list[DocumentPart] | None:
    """Return the parts of `xml`, or None if it describes at most one video and is not from OAI-PMH."""
    root = parse_xml(xml, keep_comments=True, source_name=source_name)
    records = find_oai_records(root, source_name)
    if not records and is_oai_response(root):
        return [DocumentPart(PartIdentity(), skip_cause="the OAI-PMH response has no records")]
    if not records:
        unread_sections = list(_iter_unread_mets_sections(root))
        parts = _split_videos(root, source_name)
        return parts and parts + unread_sections
    parts = [part for record in records for part in _split_record(record, source_name)]
    if not any(part.xml for part in parts) and any(record.payload is not None for record in records):
        raise NotMpeg7Error(
            f"{source_name}: none of its OAI-PMH records is MPEG-7; --metadata reads PBCore, EBUCore and Dublin Core"
        )
    return parts


def _iter_unread_mets_sections(root: Element) -> Iterator[DocumentPart]:
    for section in find_elements(root, "dmdSec"):
        if not find_mpeg7_roots(section):
            cause = "this METS section has no MPEG-7; it is preserved, and not indexed"
            yield DocumentPart(PartIdentity(section.get("ID", "dmdSec")), skip_cause=cause)


def _split_record(record: OaiRecord, source_name: str) -> list[DocumentPart]:
    part = DocumentPart(PartIdentity("", record.identifier), datestamp=record.datestamp)
    if record.is_deleted:
        return [replace(part, is_deleted=True, skip_cause="the repository has deleted this record")]
    if record.payload is None:
        return [replace(part, skip_cause="the record has no metadata")]
    try:
        find_mpeg7_root(record.payload, source_name)
    except NotMpeg7Error:
        return [replace(part, skip_cause=f"the record is <{get_local_name(record.payload.tag)}>, not MPEG-7")]
    # MPEG-7 has no element for a record's origin or its `about` containers.
    about_texts = (
        etree.tostring(about, encoding="unicode").strip() for about in find_elements(record.element, "about")
    )
    comment_text = re.sub("-(?=-)", "- ", "\n".join([f"OAI-PMH record {record.identifier}", *about_texts]))
    xml = b"%s<!-- %s -->\n%s\n" % (
        _XML_DECLARATION,
        comment_text.encode(),
        etree.tostring(record.payload, encoding="utf-8", with_tail=False),
    )
    video_parts = _split_videos(parse_xml(xml, keep_comments=True, source_name=source_name), source_name)
    return [
        replace(part, identity=replace(video.identity, oai_identifier=record.identifier), xml=video.xml)
        for video in video_parts or [replace(part, xml=xml)]
    ]


def _split_videos(root: Element, source_name: str) -> list[DocumentPart] | None:
    """Return a part for each video in `root`, which is modified, or None if there are fewer than two."""
    videos = list(_iter_video_documents(root, source_name))
    if len(videos) < 2:
        return None
    label_counts, parts = Counter(label for label, _, _ in videos), []
    occurrence_counts: Counter[str] = Counter()
    for content_label, element_id, xml in videos:
        # Programmes on one tape have the same URI. A position is the last resort, since it changes between versions.
        label = content_label or "video"
        if label_counts[content_label] > 1 and element_id and element_id != label:
            label = f"{label} {element_id}"
        occurrence_counts[label] += 1
        if occurrence_counts[label] > 1:
            label = f"{label} {occurrence_counts[label]}"
        parts.append(DocumentPart(PartIdentity(label), xml))
    return parts


def _iter_video_documents(root: Element, source_name: str) -> Iterator[tuple[str | None, str | None, bytes]]:
    """Yield the label, the XML id and the document of each video. Yield nothing for a document with a single video."""
    mpeg7_roots = find_mpeg7_roots(root) or [root]
    if len(mpeg7_roots) == 1:
        groups = group_contents_by_video(mpeg7_roots[0])
        for group, xml in zip(groups, _serialize_groups(root, groups, source_name), strict=True) if groups[1:] else ():
            yield get_content_label(group[0]), group[0].get("id"), xml
        return
    documents = _serialize_groups(root, [[mpeg7_root] for mpeg7_root in mpeg7_roots], source_name)
    for mpeg7_root, xml in zip(mpeg7_roots, documents, strict=True):
        if len(group_contents_by_video(mpeg7_root)) > 1:
            yield from _iter_video_documents(parse_xml(xml, keep_comments=True, source_name=source_name), source_name)
        else:
            section_ids = (section.get("ID") for section in mpeg7_root.iterancestors() if section.get("ID"))
            content = find_main_content(mpeg7_root)
            yield None if content is None else get_content_label(content), next(section_ids, None), xml


def _assign_owners(root: Element, groups: Sequence[Sequence[Element]]) -> dict[Element, int]:
    """Map the largest subtrees that belong to a single one of `groups` to that group's index."""
    indices_by_element: dict[Element, set[int]] = defaultdict(set)
    for group_index, group in enumerate(groups):
        for element in group:
            for ancestor in (element, *element.iterancestors()):
                indices_by_element[ancestor].add(group_index)
    owner_by_element = {
        element: min(indices)
        for element, indices in indices_by_element.items()
        if len(indices) == 1 and (parent := element.getparent()) is not None and len(indices_by_element[parent]) > 1
    }
    # In METS, a file or a division belongs to the video whose metadata section it refers to.
    owner_by_section_id = {
        section_id: owner
        for element, owner in owner_by_element.items()
        for section in element.iter(etree.Element)
        if (section_id := section.get("ID"))
    }
    for element in root.iter("{*}file", "{*}div") if owner_by_section_id else ():
        section_ids = (
            section_id
            for descendant in element.iter("{*}file", "{*}div")
            for section_id in f"{descendant.get('DMDID', '')} {descendant.get('ADMID', '')}".split()
        )
        owners = {owner_by_section_id[section_id] for section_id in section_ids if section_id in owner_by_section_id}
        is_nested = any(ancestor in owner_by_element for ancestor in element.iterancestors())
        if len(owners) == 1 and not is_nested and element not in indices_by_element:
            owner_by_element[element] = owners.pop()
    return owner_by_element


def _serialize_groups(root: Element, groups: Sequence[Sequence[Element]], source_name: str) -> list[bytes]:
    """Return the document of each group. The tree is serialized once and cut at markers, which preserves prefixes."""
    marker = f"part-{secrets.token_hex(8)}"
    for element, owner in _assign_owners(root, groups).items():
        # A video's bytes must not depend on its position, which determines the whitespace around it.
        if (previous := element.getprevious()) is not None and not (previous.tail or "").strip():
            previous.tail = "" if isinstance(previous, etree._ProcessingInstruction) else "\n"
        if not (element.tail or "").strip():
            element.tail = "\n"
        element.addprevious(etree.ProcessingInstruction(marker, str(owner)))
        element.addnext(etree.ProcessingInstruction(marker, "end"))
    serialized = _XML_DECLARATION + etree.tostring(root.getroottree(), encoding="utf-8") + b"\n"
    head, *tokens = re.split(rb"<\?%s (\w+)\?>" % marker.encode(), serialized)
    shared_chunks, chunks_by_owner = [(-1, head)], defaultdict(list)
    for position, (owner_text, chunk) in enumerate(zip(tokens[::2], tokens[1::2], strict=True)):
        if owner_text != b"end":
            chunks_by_owner[int(owner_text)].append((position, chunk))
        elif chunk:
            shared_chunks.append((position, chunk))
    if sum(len(chunk) for _, chunk in shared_chunks) * len(groups) > MAX_XML_BYTES:
        raise LimitError(
            f"{source_name}: copying the XML that its {len(groups)} videos share to each of them would exceed the "
            f"limit of {MAX_XML_BYTES // 2**20} MiB for XML"
        )
    return [
        b"".join(chunk for _, chunk in sorted(shared_chunks + chunks_by_owner[owner])) for owner in range(len(groups))
    ]
