"""The state of a shot or scene at the time of an export, which is the base of the three-way merge in `edit apply`.

Each row of a shot list, and each clip of a timeline, carries its own as a token. A list therefore needs no record
elsewhere, and its rows can be sorted, copied and deleted.
"""

import json
import zlib
from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

from mp7gen.editing.importers.retyped_cells import is_retypable, is_retyped
from mp7gen.errors import OptionError
from mp7gen.filesystem import tables
from mp7gen.model import Description, Group, Shot, baseline

ANNOTATION_SEPARATOR = " | "
EDL_COMMENT_PREFIX = "* MP7GEN REVISION: "
_LITERAL_PREFIX = "="


class BaseBoundary(NamedTuple):
    """The start of a segment at the time of the export. `id` is None for the end of the video."""

    id: str | None
    time: Fraction
    is_manual: bool
    texts_digest: str | None = None  # of that segment, which has no row of its own if the list joins it


class BaseTexts(NamedTuple):
    """The digests of a segment's title and annotations."""

    title: str = ""
    annotations: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class RowRevision:
    """What one row or clip held when it was exported. An EDL has only the fields that have no default."""

    description_revision: str
    video_digest: str
    is_scene: bool
    start: BaseBoundary
    end: BaseBoundary
    texts: BaseTexts = BaseTexts()  # noqa: RUF009 - immutable
    transition: str | None = None
    scene_id: str | None = None
    scene_texts: BaseTexts = BaseTexts()  # noqa: RUF009 - immutable
    timecode_digests: tuple[str, ...] = ()  # of `timecode_in` and `timecode_out`, which may be at another frame rate


def _normalize_text(text: str) -> str:
    """Remove what an export or a spreadsheet may change: white space, and the apostrophe that marks a cell as text."""
    return " ".join(tables.unescape_formulas(tables.clean_cell(text)).lstrip("'").split())


def compute_digest(text: str) -> str:
    return f"{zlib.crc32(text.encode(errors='replace')):08x}"


def compute_text_digest(text: str | None) -> str:
    """Return a short hash of `text`, or the text itself if it is needed to recognise a spreadsheet's conversion."""
    text = _normalize_text(text or "")
    if is_retypable(text):
        return _LITERAL_PREFIX + text
    return text and compute_digest(text)


def is_retyped_cell(digest: str, cell: str) -> bool:
    """Return whether `cell` differs from the text of `digest` only by a spreadsheet's conversion."""
    return (
        digest.startswith(_LITERAL_PREFIX)
        and compute_text_digest(cell) != digest
        and is_retyped(digest.removeprefix(_LITERAL_PREFIX), _normalize_text(cell))
    )


def split_annotations(cell: str) -> list[str]:
    return [*filter(None, map(str.strip, cell.split(ANNOTATION_SEPARATOR)))]


def compute_annotation_digests(annotations: Iterable[str]) -> tuple[str, ...]:
    return tuple(map(compute_text_digest, split_annotations(ANNOTATION_SEPARATOR.join(annotations))))


def compute_base_texts(segment: Group | Shot) -> BaseTexts:
    """Return the digests of the exported texts of `segment`, so that a derived title that comes back is no change."""
    return BaseTexts(compute_text_digest(segment.display_title), compute_annotation_digests(segment.annotations))


def compute_texts_digest(segment: Group | Shot) -> str:
    """Return one digest of the manual title and annotations of `segment`, or "" if it has none."""
    texts = compute_base_texts(segment)._replace(title=compute_text_digest(segment.title))
    return compute_digest(json.dumps(texts)) if any(texts) else ""


def get_video_digest(description: Description) -> str:
    return (description.media.sha256 or "")[:6]


def build_row_revisions(description: Description, *, is_scene_level: bool) -> dict[str, RowRevision]:
    """Return the present state of each shot or scene, by its id."""
    manual_ids, openings = baseline.find_manual_boundary_ids(description), description.get_shot_openings()
    revision, video_digest = baseline.compute_revision(description), get_video_digest(description)
    scene_texts = {scene.id: compute_base_texts(scene) for scene in description.scenes}
    pairs: list[tuple[Group | Shot, Group]] = [
        (segment, scene) for scene in description.scenes for segment in ([scene] if is_scene_level else scene.shots())
    ]
    starts = [
        BaseBoundary(segment.id, segment.span.start, segment.id in manual_ids, compute_texts_digest(segment))
        for segment, _ in pairs
    ]
    ends = [*starts[1:], BaseBoundary(None, description.span.end_exclusive, is_manual=False)]
    return {
        segment.id: RowRevision(
            revision,
            video_digest,
            is_scene_level,
            start,
            end,
            compute_base_texts(segment),
            None if is_scene_level else openings[segment.id].kind,
            scene.id,
            scene_texts[scene.id],
        )
        for (segment, scene), start, end in zip(pairs, starts, ends, strict=False)
    }


def encode_row_revision(row: RowRevision, *, include_texts: bool = True) -> str:
    """Return `row` as one word, which starts with a letter so that a spreadsheet keeps it as text."""
    values: list[object] = [row.video_digest, int(row.is_scene)]
    values += (
        [boundary.id, str(boundary.time), int(boundary.is_manual), boundary.texts_digest]
        for boundary in (row.start, row.end)
    )
    if include_texts:
        values += row.texts, row.transition, row.scene_id, row.scene_texts, row.timecode_digests
    data = json.dumps(values, separators=(",", ":")).encode()
    body = f"{row.description_revision}.{urlsafe_b64encode(data).decode().rstrip('=')}"
    return f"{body}.{compute_digest(body)}"


def decode_row_revision(token: str) -> RowRevision:
    """Parse the result of `encode_row_revision`, or raise `OptionError`."""
    try:
        revision, payload, checksum = token.split(".")
        if checksum != compute_digest(f"{revision}.{payload}"):
            raise ValueError(checksum)
        video_digest, is_scene, *values = json.loads(urlsafe_b64decode(payload + "=="))
        start, end = (
            BaseBoundary(segment_id, Fraction(time), bool(is_manual), digest)
            for segment_id, time, is_manual, digest in values[:2]
        )
        if not values[2:]:
            return RowRevision(revision, video_digest, bool(is_scene), start, end)
        texts, transition, scene_id, scene_texts, timecodes = values[2:]
        texts, scene_texts = (BaseTexts(title, tuple(annotations)) for title, annotations in (texts, scene_texts))
    except (ValueError, TypeError, ZeroDivisionError) as error:
        raise OptionError("the revision was changed or truncated; restore it, or export the list again") from error
    return RowRevision(
        revision, video_digest, bool(is_scene), start, end, texts, transition, scene_id, scene_texts, tuple(timecodes)
    )
