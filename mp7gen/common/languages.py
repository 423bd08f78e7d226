"""Convert language codes and names to BCP 47 tags, and back."""

import re
import unicodedata
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from iso639 import Lang

_TAG_PATTERN = re.compile(r"([A-Za-z]{2,3})((?:-[A-Za-z0-9]{1,8})*)")
_PRIVATE_USE_PATTERN = re.compile(r"q[a-t][a-z]")  # broadcasters use `qaa` for the original language
# Withdrawn codes that older files still have, the codes of subtitle sites, and common names that ISO 639 lacks.
_TAG_BY_ALIAS = {
    **{"iw": "he", "in": "id", "ji": "yi", "jw": "jv", "mo": "ro", "mol": "ro", "scc": "sr", "scr": "hr"},
    **{"pob": "pt-BR", "brazilian": "pt-BR", "flemish": "nl-BE", "greek": "el", "farsi": "fa"},
    **{"mandarin": "zh", "cantonese": "yue", "slovene": "sl", "deutsch": "de"},
    **{"français": "fr", "francais": "fr", "español": "es", "espanol": "es", "italiano": "it", "português": "pt"},
    **{"portugues": "pt", "nederlands": "nl", "svenska": "sv", "dansk": "da", "norsk": "no", "suomi": "fi"},
    **{"polski": "pl", "čeština": "cs", "magyar": "hu", "türkçe": "tr", "cymraeg": "cy", "gaeilge": "ga"},
    **{"català": "ca", "русский": "ru", "українська": "uk", "中文": "zh", "日本語": "ja", "한국어": "ko"},
    **{"ελληνικά": "el", "العربية": "ar", "kiswahili": "sw", "sesotho": "st", "setswana": "tn", "isizulu": "zu"},
    **{"isixhosa": "xh", "luganda": "lg", "cambodian": "km", "frisian": "fy", "scots gaelic": "gd", "sami": "smi"},
    **{"brazilian portuguese": "pt-BR", "serbo-croat": "sh"},
}


def _fold_name(name: str) -> str:
    """Return `name` in lower case and without accents."""
    decomposed_name = unicodedata.normalize("NFKD", name.casefold())
    return "".join(character for character in decomposed_name if not unicodedata.combining(character))


@cache
def _index_names() -> dict[str, Lang]:
    """Map every English name in ISO 639, folded, to its language.

    A name also counts without its qualifier, as in `Ancient Greek (to 1453)`, unless several languages share the rest.
    """
    from iso639 import iter_langs

    # Later entries win: reference names over other names, and languages that have a two-letter code over the rest.
    languages = sorted(iter_langs(), key=lambda language: bool(language.pt1))
    names = [(name, language) for language in languages for name in language.other_names()]
    names += [(language.name, language) for language in languages]
    languages_by_short_name: dict[str, list[Lang]] = {}
    for name, language in names:
        if " (" in name:
            languages_by_short_name.setdefault(_fold_name(name.partition(" (")[0]), []).append(language)
    return (
        {name: matches[-1] for name, matches in languages_by_short_name.items() if len(set(matches)) == 1}
        | {name: matches[-1] for name, matches in languages_by_short_name.items() if matches[-1].pt1}
        | {_fold_name(name): language for name, language in names}
        | {name.casefold(): language for name, language in names}
    )


@cache
def _find_language(tag: str) -> Lang | None:
    """Return the language whose ISO 639 code starts `tag`, or None."""
    from iso639 import Lang, is_language

    code = tag_match[1].lower() if (tag_match := _TAG_PATTERN.fullmatch(tag)) else ""
    code = "hbs" if code == "sh" else code  # ISO has withdrawn `sh`, but BCP 47 has not.
    return Lang(code) if is_language(code, ("pt1", "pt2b", "pt2t", "pt3", "pt5")) else None


def _get_tag(language: Lang) -> str:
    return "sh" if language.pt3 == "hbs" else language.pt1 or language.pt3 or language.pt5 or language.pt2t


def _format_subtag(subtag: str) -> str:
    """Return `subtag` in its conventional case: `BR` for a region, `Hans` for a script."""
    return subtag.upper() if len(subtag) == 2 else subtag.title() if len(subtag) == 4 else subtag.lower()


@cache
def parse_language_tag(text: str) -> str | None:
    """Convert a language code or name to a BCP 47 tag, or return None if ISO 639 does not have it.

    `fre`, `fra`, `French` and `Français` give `fr`, and `pt_br` gives `pt-BR`.
    """
    text = unicodedata.normalize("NFC", text).strip().replace("_", "-").lower()
    code, subtags = tag_match.groups() if (tag_match := _TAG_PATTERN.fullmatch(text)) else (text, "")
    if language := _find_language(text):
        tag = _get_tag(language)
    elif code in _TAG_BY_ALIAS or _PRIVATE_USE_PATTERN.fullmatch(code):
        tag = _TAG_BY_ALIAS.get(code, code)
    elif language := _index_names().get(text.casefold()) or _index_names().get(_fold_name(text)):
        return _get_tag(language)
    else:
        return None
    return "-".join([tag, *map(_format_subtag, subtags.split("-")[1:])])


def parse_content_language(text: str | None) -> str | None:
    """Return the BCP 47 tag for the language of a stream or file, or None if `text` is missing, `und` or unknown."""
    tag = parse_language_tag(text) if text and text != "und" else None
    return None if tag == "und" else tag


def get_bibliographic_code(tag: str) -> str | None:
    """Return the three-letter ISO 639-2/B code for a language `tag`: `fr` gives `fre`."""
    return (language.pt2b or language.pt3 or language.pt5) if (language := _find_language(tag)) else None


def get_language_name(tag: str) -> str:
    """Return the English name for a language `tag`: `sw` gives `Swahili`, where ISO adds `(macrolanguage)`."""
    if not (language := _find_language(tag)):
        return tag
    return language.name.partition(" (")[0].removeprefix("Modern ") if language.pt1 else language.name
