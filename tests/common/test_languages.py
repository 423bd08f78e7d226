import pytest
from iso639 import iter_langs

from mp7gen.common.languages import get_bibliographic_code, get_language_name, parse_content_language

EXPECTED_TAGS = {
    **{"ger": "de", "deu": "de", "DE": "de", "German": "de", "Deutsch": "de", "franc\u0327ais": "fr", "iw": "he"},
    **{"pt_br": "pt-BR", "fre-ca": "fr-CA", "zh-hant-tw": "zh-Hant-TW", "es-419": "es-419", "Swahili": "sw"},
    **{"yue": "yue", "qaa": "qaa", "zxx": "zxx", "smi": "smi", "und": None, "UND": None, "": None, "forced": None},
    **{"Greek": "el", "Greek, Modern (1453-)": "el", "Ancient Greek": "grc", "Kyrgyz": "ky", "Māori": "mi", "sh": "sh"},
    **{"Gaelic": "gd", "Bantu languages": "bnt", "Castilian": "es", "Punjabi": "pa", "Pashto": "ps", "Tonga": "to"},
}


@pytest.mark.parametrize(("text", "expected_tag"), EXPECTED_TAGS.items())
def test_code_or_name_gives_bcp_47_tag(text, expected_tag):
    assert parse_content_language(text) == expected_tag


def test_every_iso_639_name_is_known():
    names = [name for language in iter_langs() for name in (language.name, *language.other_names())]
    assert len(names) > 8000
    assert [name for name in names if not parse_content_language(name)] == ["Undetermined"]


@pytest.mark.parametrize(
    ("tag", "expected_name", "expected_code"),
    [("el", "Greek", "gre"), ("sw-KE", "Swahili", "swa"), ("yue", "Yue Chinese", "yue"), ("qaa", "qaa", None)],
)
def test_tag_gives_name_and_bibliographic_code(tag, expected_name, expected_code):
    assert (get_language_name(tag), get_bibliographic_code(tag)) == (expected_name, expected_code)
