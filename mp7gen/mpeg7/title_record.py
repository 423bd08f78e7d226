"""Convert a derived title to and from the `title` record in its scene's `Header`.

The record has a digest of the text, so that a title that was changed or deleted in a text editor is recognised.
"""

from hashlib import blake2b

from mp7gen.model import DerivedTitle, Group, TitleEvidence
from mp7gen.mpeg7 import profile
from mp7gen.mpeg7.document import Element, get_text
from mp7gen.mpeg7.markup import replace_invalid_xml_characters

TITLE_INSTRUMENT_KIND = "title"


def _compute_title_digest(text: str) -> str:
    normalized_text = " ".join(replace_invalid_xml_characters(text).split())
    return blake2b(normalized_text.encode(), digest_size=5).hexdigest()


def format_title_settings(scene: Group) -> list[tuple[str, str]]:
    """Return the settings of the `title` record of `scene`, or an empty list if it needs none."""
    if scene.title:
        return []
    if derived_title := scene.derived_title:
        return [("evidence", derived_title.evidence), ("digest", _compute_title_digest(derived_title.text))]
    return [("deleted", "true")] if scene.is_title_deleted else []


def read_title_settings(segment: Element) -> dict[str | None, str | None] | None:
    """Return the settings of the `title` record of `segment`, or None if it has no record."""
    for header in segment.iterchildren("{*}Header"):
        for tool in header.iterfind("{*}Instrument/{*}Tool"):
            if tool.get("href") == profile.INSTRUMENT_URI_PREFIX + TITLE_INSTRUMENT_KIND:
                return {setting.get("name"): setting.get("value") for setting in tool.itersiblings("{*}Setting")}
    return None


def match_derived_title(segment: Element, text: str) -> DerivedTitle | None:
    """Return `text` as a derived title if the record of `segment` has its digest, and None otherwise."""
    settings = read_title_settings(segment) or {}
    evidence = settings.get("evidence") or ""
    if evidence in TitleEvidence and settings.get("digest") == _compute_title_digest(text):
        return DerivedTitle(text, TitleEvidence(evidence))
    return None


def is_derived_title(title: Element) -> bool:
    """Return whether the `Title` element `title` has the text that its scene's record describes."""
    segment = next(title.iterancestors("{*}VideoSegment", "{*}AudioSegment"), None)
    return segment is not None and match_derived_title(segment, get_text(title) or "") is not None
