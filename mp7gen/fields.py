"""Catalogue metadata fields: their names and column headings, and creator roles."""

import re
from collections.abc import Iterable, Iterator

from mp7gen.model import Creator, Metadata

# Each field's accepted column headings, in order of preference, in lower case and without spaces.
SINGLE_VALUED_FIELDS = {
    "identifier": ("identifier", "id", "archiveid", "reference"),
    "title": ("title",),
    "summary": ("summary", "description", "abstract", "synopsis"),
    "date": ("date", "year", "productiondate", "productionyear", "datecreated", "creationdate"),
    "rights": ("rights", "copyright"),
    "uri": ("uri", "url", "link"),
}
MULTI_VALUED_FIELDS = {
    "genre": ("genre",),
    "keyword": ("keyword", "subject", "tag", "topic"),
    "place": ("place", "location", "filminglocation"),
    "language": ("language",),
}
PUBLISHER_ROLES = "publisher", "distributor", "broadcaster"
ORGANISATION_ROLES = "production company", "studio", "sponsor", *PUBLISHER_ROLES
CONTRIBUTOR_ROLES = (
    *("contributor", "camera", "camera operator", "cameraman", "cinematographer", "photographer", "editor", "animator"),
    *("composer", "narrator", "commentator", "presenter", "reporter", "interviewer", "interviewee", "cast", "actor"),
    "performer",
)
ROLES = (
    "creator",
    "director",
    "producer",
    "writer",
    "screenwriter",
    "author",
    "filmmaker",
    *CONTRIBUTOR_ROLES,
    *ORGANISATION_ROLES,
)
DURATION_COLUMN = "duration"  # in the video table, where it is computed and is no field
VIDEO_TABLE_COLUMNS = "file", *SINGLE_VALUED_FIELDS, DURATION_COLUMN
VERBATIM_DATE_FIELD = "date as written"
MACHINE_MARK = "machine-generated"  # marks an exported value that no person wrote
# The headings of a video's other titles, by PBCore's title type. Their values are stored in `Metadata.fields`.
TITLE_TYPES = {
    "Series": ("series", "seriestitle", "seriesname"),
    "Episode": ("episodetitle",),
    "Program": ("programtitle", "programmetitle"),
    "Alternative": ("alternativetitle", "alternatetitle", "alttitle", "alternative", "othertitle", "varianttitle"),
    "Original": ("originaltitle",),
    "Translated": ("translatedtitle",),
    "Working": ("workingtitle",),
}

_FIELD_NAME_BY_HEADING = {
    heading: name for name, headings in (SINGLE_VALUED_FIELDS | MULTI_VALUED_FIELDS).items() for heading in headings
}
_FIELD_NAME_BY_HEADING |= {role.replace(" ", ""): role for role in ROLES}
_SEPARATOR_PATTERN = re.compile(r"[;|\n]")
# In other fields a comma is part of the value: "Grierson, John"; "Le Havre, France".
_COMMA_SEPARATED_FIELDS = "genre", "keyword", "language"


def normalize_heading(heading: str) -> str:
    """Normalize a column heading for comparison: `dc:Date Created` gives `datecreated`."""
    unprefixed_heading = re.sub(r"\A\s*dc(terms)?[^a-z]", "", heading.casefold())
    return "".join(filter(str.isalnum, unprefixed_heading)) or heading


def resolve_field_name(heading: str) -> str:
    """Return the field or role for `heading` (`Subjects 2` gives `keyword`), or else the normalized heading."""
    normalized_heading = normalize_heading(heading)
    singular_field = _FIELD_NAME_BY_HEADING.get(normalized_heading.rstrip("0123456789").removesuffix("s"), "")
    return (
        _FIELD_NAME_BY_HEADING.get(normalized_heading)
        or (singular_field if singular_field not in SINGLE_VALUED_FIELDS else "")
        or normalized_heading
    )


def get_title_type(heading: str) -> str | None:
    """Return the key of `TITLE_TYPES` for `heading` (`Alternative titles 2` gives `Alternative`), or None."""
    name = normalize_heading(heading).rstrip("0123456789")
    return next((key for key, names in TITLE_TYPES.items() if name in names or name.removesuffix("s") in names), None)


def choose_separator(name: str, cells: Iterable[str]) -> re.Pattern[str]:
    """Return the pattern that separates the values of the multi-valued field or role `name` in `cells`."""
    is_comma_separated = name in _COMMA_SEPARATED_FIELDS and not any(map(_SEPARATOR_PATTERN.search, cells))
    return re.compile(",") if is_comma_separated else _SEPARATOR_PATTERN


def split_values(cell: str, separator: re.Pattern[str]) -> list[str]:
    return [*filter(None, map(str.strip, separator.split(cell)))]


def parse_creator(text: str, role: str) -> Creator:
    """Parse `text`. In a generic column it may name the role: `Ann Lee (director)` or `Director: Ann Lee`."""
    suffix_match = re.fullmatch(r"(?P<name>.+?) ?\((?P<role>[^()]+)\)", text)
    prefix_match = re.fullmatch(r"(?P<role>[^:]+): ?(?P<name>.+)", text)
    for role_match in filter(None, (suffix_match, prefix_match) if role in ("creator", "contributor") else ()):
        if (explicit_role := resolve_field_name(role_match["role"])) in ROLES:
            return Creator(role_match["name"], explicit_role)
    return Creator(text, role)


def get_dublin_core_term(role: str) -> str:
    return "contributor" if role in CONTRIBUTOR_ROLES else "publisher" if role in PUBLISHER_ROLES else "creator"


def iter_field_values(metadata: Metadata) -> Iterator[tuple[str, str]]:
    """Yield (field or role name, value) for every value in `metadata` except its annotations."""
    yield from ((name, value) for name in SINGLE_VALUED_FIELDS if (value := getattr(metadata, name)))
    yield from ((creator.role, creator.name) for creator in metadata.creators)
    yield from ((name, value) for name in MULTI_VALUED_FIELDS for value in getattr(metadata, f"{name}s"))
    yield from metadata.fields


def join_field_values(metadata: Metadata) -> dict[str, str]:
    """Map each field or role name in `metadata` to its values, joined with semicolons."""
    values_by_name: dict[str, str] = {}
    for name, value in iter_field_values(metadata):
        values_by_name[name] = f"{values_by_name[name]}; {value}" if name in values_by_name else value
    return values_by_name
