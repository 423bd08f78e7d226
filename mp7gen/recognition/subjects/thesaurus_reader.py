"""Read an archive's thesaurus from a list, a table or SKOS, and write it as a table."""

import csv
import re
import unicodedata
from collections.abc import Iterable, Sequence
from pathlib import Path

from mp7gen.common.languages import parse_language_tag
from mp7gen.errors import LimitError, OptionError
from mp7gen.filesystem import tables
from mp7gen.filesystem.paths import StrPath, decode_text, format_path, read_bytes_with_limit
from mp7gen.model import TrackKind
from mp7gen.recognition.recognition_options import RecognitionOptions
from mp7gen.recognition.subjects.personal_terms import is_personal_term
from mp7gen.recognition.subjects.skos_reader import read_skos_terms
from mp7gen.recognition.subjects.thesaurus import GENERAL_THESAURUS_NAME, Term, Thesaurus, load_general_thesaurus

MAX_FILE_BYTES = 32 * 2**20
MAX_TERM_COUNT = 20_000
MAX_TERM_CHARACTERS = 120
_MAX_QUOTED_LABELS = 10
_CSV_SUFFIXES, _WORKBOOK_SUFFIXES = (".csv", ".tsv"), (".xlsx", ".xls", ".ods")
# The header of each field of `Term`, in lower case and with only its letters.
_HEADER_PATTERNS = (
    "(skos)?(pref(erred)?)?(terms?|labels?)|keywords?|subjects?|headings?|descriptors?|name",
    "english(term|label)?|(term|label|preflabel)?en",
    "(term|concept)?(ur[il]|iri)|link",
    "(skos)?broader(term)?|bt|parent",
    "lang(uage)?",
)
_TABLE_HEADER = "term", "english", "uri", "broader", "language"
_URI_PATTERN = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*:[^\s<>\"{}|\\^`]+")
_TURTLE_PATTERN = re.compile(r"^\s*(@?(prefix\s+\S*:|base)\s*<|(<[^>\s]+>|_:\S+)\s+<[^>\s]+>\s)", re.I | re.M)


def load_thesaurus(source: StrPath | Thesaurus) -> Thesaurus:
    """Return the thesaurus in the file `source`, or the general one if `source` is "general"."""
    if isinstance(source, Thesaurus):
        return source
    if source == GENERAL_THESAURUS_NAME:
        return load_general_thesaurus()
    data = read_bytes_with_limit(source, MAX_FILE_BYTES, "a thesaurus")
    terms, person_labels = _parse_terms(data, source)
    return _build_thesaurus(terms, person_labels, source)


def resolve_thesaurus(source: StrPath | Thesaurus | None, recognition: RecognitionOptions) -> Thesaurus | None:
    """Return the thesaurus for the `thesaurus` argument of `describe`, or None if no subjects are to be chosen."""
    if TrackKind.PICTURES in recognition.passes:
        return None if source is None else load_thesaurus(source)
    if source not in (None, GENERAL_THESAURUS_NAME):
        raise OptionError("thesaurus needs --recognise pictures")
    return None


def encode_thesaurus(thesaurus: Thesaurus) -> bytes:
    """Return a CSV file from which `load_thesaurus` reads the same terms."""
    return tables.encode_csv(_TABLE_HEADER, thesaurus.terms)


def _parse_terms(data: bytes, path: StrPath) -> tuple[list[Term], list[str]]:
    """Return the terms in `data`, and the labels that it declares to be persons' names."""
    suffix = Path(path).suffix.lower()
    if suffix in _WORKBOOK_SUFFIXES:
        if table := tables.parse_table(data, path, _count_known_columns):
            return _read_table_terms(table), []
        raise OptionError(f"{format_path(path)}: a workbook needs a header row with a column `term`")
    if re.match(rb"\s*<(\?xml|!|(\w+:)?RDF\b)", data[:4096].replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe")):
        return read_skos_terms(data, path)
    text = _decode_thesaurus(data, path)
    if suffix in _CSV_SUFFIXES:
        table = tables.parse_table(data, path, _count_known_columns)
        return _read_table_terms(table) if table else _read_headerless_column(text, path), []
    if _TURTLE_PATTERN.search(text):
        return read_skos_terms(text, path)
    if re.match(r"\s*[\[{]\s*[\"{]", text):
        raise OptionError(f"{format_path(path)}: JSON is not supported; export the thesaurus as Turtle, RDF/XML or CSV")
    lines = [line for line in map(str.strip, text.splitlines()) if not line.startswith("#")]
    if any("\t" in line for line in lines):
        table = tables.parse_table(data, path, _count_known_columns)
        if table is None:
            raise _build_missing_header_error(path)
        return _read_table_terms(table), []
    return [Term(line, line) for line in lines], []


def _decode_thesaurus(data: bytes, path: StrPath) -> str:
    try:
        text = decode_text(data).removeprefix("\ufeff")
    except UnicodeError:
        text = "\0"
    if "\0" in text:
        raise OptionError(f"{format_path(path)}: not UTF-8 text; save the thesaurus as UTF-8")
    return text


def _find_columns(header: Sequence[str]) -> list[int | None]:
    """Return the index of the column of each field of `Term`."""
    names = [re.sub("[^a-z]", "", name.lower()) for name in header]
    return [
        next((index for index, name in enumerate(names) if re.fullmatch(pattern, name)), None)
        for pattern in _HEADER_PATTERNS
    ]


def _count_known_columns(header: list[str]) -> int:
    columns = _find_columns(header)
    return 0 if columns[:2] == [None, None] else sum(column is not None for column in columns)


def _read_table_terms(table: tables.Table) -> list[Term]:
    columns, terms = _find_columns(table.header), []
    for _, cells in table.rows:
        label, description, uri, broader, language = (
            tables.unescape_formulas(cells[column]) if column is not None and column < len(cells) else ""
            for column in columns
        )
        terms.append(Term(label or description, description or label, uri or None, broader or None, language or None))
    return terms


def _build_missing_header_error(path: StrPath) -> OptionError:
    return OptionError(f"{format_path(path)}: a table of several columns needs a header row with a column `term`")


def _read_headerless_column(text: str, path: StrPath) -> list[Term]:
    """Return the terms of a CSV file that has no known header, which is unambiguous only with one column."""
    rows = [[*filter(None, cells)] for cells in csv.reader(text.splitlines())]
    if any(len(cells) > 1 or re.search("[;\t]", cells[0]) for cells in rows if cells):
        raise _build_missing_header_error(path)
    return [Term(cells[0], cells[0]) for cells in rows if cells]


def _clean_text(text: str) -> str:
    return unicodedata.normalize("NFC", " ".join(tables.clean_cell(text).split()))


def _format_labels(labels: Sequence[str]) -> str:
    quoted_labels = ", ".join(repr(label[:MAX_TERM_CHARACTERS]) for label in labels[:_MAX_QUOTED_LABELS])
    remaining_count = len(labels) - _MAX_QUOTED_LABELS
    return f"{quoted_labels} and {remaining_count:,} more" if remaining_count > 0 else quoted_labels


def _build_thesaurus(raw_terms: Iterable[Term], person_labels: list[str], path: StrPath) -> Thesaurus:
    """Return the distinct, usable terms of `raw_terms`, with a warning for each kind of entry that is not used."""
    term_by_key: dict[tuple[str, str], Term] = {}
    personal_labels, long_labels, invalid_uris = list(person_labels), [], []
    for raw_term in raw_terms:
        label, description = _clean_text(raw_term.label), _clean_text(raw_term.description)
        uri, language = raw_term.uri, parse_language_tag(raw_term.language) if raw_term.language else None
        if uri and not _URI_PATTERN.fullmatch(uri):
            invalid_uris.append(uri)
            uri = None
        if max(len(label), len(description)) > MAX_TERM_CHARACTERS:
            long_labels.append(label)
        elif is_personal_term(label) or is_personal_term(description):
            personal_labels.append(label)
        elif any(map(str.isalnum, label)):  # Other lines are rules or blank.
            term = Term(label, description or label, uri, _clean_text(raw_term.broader_label or "") or None, language)
            term_by_key.setdefault((label.casefold(), term.description.casefold()), term)
    label_by_uri = {term.uri: term.label for term in term_by_key.values() if term.uri}
    terms = tuple(
        term._replace(broader_label=label_by_uri.get(term.broader_label or "", term.broader_label))
        for _, term in sorted(term_by_key.items())
    )
    untranslated_labels = [
        term.label for term in terms if term.label == term.description and (term.language or "en").split("-")[0] != "en"
    ]
    problems = (
        ("terms about a person's identity, ethnicity, religion, health or sexuality are not used", personal_labels),
        (f"terms of more than {MAX_TERM_CHARACTERS} characters are not used", long_labels),
        ("values that are not absolute URIs are not written", invalid_uris),
        ("the default model reads only English, and these terms have no English label", untranslated_labels),
    )
    warnings = tuple(f"{format_path(path)}: {text}: {_format_labels(labels)}" for text, labels in problems if labels)
    if not terms:
        raise OptionError(warnings[0] if warnings else f"{format_path(path)}: the thesaurus has no terms")
    if len(terms) > MAX_TERM_COUNT:
        raise LimitError(f"{format_path(path)}: has {len(terms):,} terms; the limit is {MAX_TERM_COUNT:,}")
    return Thesaurus(terms, warnings=warnings)
