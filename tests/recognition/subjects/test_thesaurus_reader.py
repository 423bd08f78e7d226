"""Reading thesauri, and the content of the general vocabulary."""

import pytest

from mp7gen.errors import LimitError, OptionError
from mp7gen.recognition.subjects import thesaurus_reader
from mp7gen.recognition.subjects.personal_terms import is_personal_term
from mp7gen.recognition.subjects.thesaurus import Term, load_general_thesaurus
from mp7gen.recognition.subjects.thesaurus_reader import encode_thesaurus, load_thesaurus

TURTLE = """# A thesaurus
@prefix skos: <http://www.w3.org/2004/02/skos/core#> .
@prefix xl: <http://www.w3.org/2008/05/skos-xl#> .
@prefix t: <https://example.org/t/> .
t:scheme a skos:ConceptScheme ; skos:prefLabel "Begriffe"@de .
t:1 skos:prefLabel "Tier"@de, "animal"@en ; skos:narrower t:2 .
t:2 skos:prefLabel "Pferd"@de, "horse"@en-GB .
t:3 xl:prefLabel [ xl:literalForm "Hafen"@de ] .
t:4 skos:prefLabel "Ross"@de ; <http://www.w3.org/2002/07/owl#deprecated> true .
t:5 a <http://xmlns.com/foaf/0.1/Person> ; skos:prefLabel "Name"@de .
"""
RDF_XML = """<?xml version="1.0" encoding="{}"?>
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns="http://www.w3.org/2004/02/skos/core#">
<Concept rdf:about="https://example.org/t/1"><prefLabel xml:lang="en">café</prefLabel></Concept>
<Concept rdf:about="#2"><prefLabel xml:lang="en">horse</prefLabel></Concept>
</rdf:RDF>"""


@pytest.fixture
def load_text(tmp_path):
    def load(name, text, encoding="utf-8"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return load_thesaurus(tmp_path / name)

    return load


def test_general_vocabulary_has_a_thousand_distinct_impersonal_terms():
    terms = load_general_thesaurus().terms
    labels = {term.label for term in terms}
    assert len(labels) == len(terms) >= 1000
    assert {term.broader_label for term in terms} - {None} <= labels
    assert not [label for label in labels if is_personal_term(label)]


@pytest.mark.parametrize(
    ("name", "text", "encoding"),
    [
        ("a.txt", "# Terms\r\n horse \r\n\r\ncafe\u0301\r\nHorse\r\n---\r\n", "utf-8-sig"),
        ("a.txt", "café\nhorse", "utf-16"),
        ("a.csv", "horse\ncafé\n", "utf-8"),
        ("a.csv", "Our terms;\n;\nID;Preferred term\n1;horse\n2;café\n", "utf-8"),
        ("a.txt", "id\tterm\n1\thorse\n2\tcafé\n", "utf-8"),
    ],
)
def test_lists_and_tables_give_the_same_terms(load_text, name, text, encoding):
    assert load_text(name, text, encoding).terms == (Term("café", "café"), Term("horse", "horse"))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "iso-8859-1"])
def test_rdf_xml_keeps_only_absolute_uris(load_text, encoding):
    terms = load_text("a.rdf", RDF_XML.format(encoding), encoding).terms
    assert [(term.label, term.uri) for term in terms] == [("café", "https://example.org/t/1"), ("horse", None)]


def test_turtle_gives_labels_in_the_main_language_and_survives_saving(load_text):
    thesaurus = load_text("a.ttl", TURTLE)
    assert thesaurus.terms == (
        Term("Hafen", "Hafen", "https://example.org/t/3", None, "de"),
        Term("Pferd", "horse", "https://example.org/t/2", "Tier", "de"),
        Term("Tier", "animal", "https://example.org/t/1", None, "de"),
    )
    assert [warning.rpartition(": ")[2] for warning in thesaurus.warnings] == ["'Name'", "'Hafen'"]
    assert load_text("b.csv", encode_thesaurus(thesaurus).decode()).digest == thesaurus.digest


@pytest.mark.parametrize(
    ("statements", "expected_label"),
    [
        ("", "Pferd"),
        ('t:1 skos:prefLabel "cheval"@fr .', "horse"),
        ('t:s a skos:ConceptScheme ; dct:language "en" .', "horse"),
        ('t:1 skos:prefLabel "cheval"@fr . t:s a skos:ConceptScheme ; dct:language <http://a.example/fre> .', "cheval"),
    ],
)
def test_fully_translated_thesaurus_is_written_in_its_own_language(load_text, statements, expected_label):
    prefixes = TURTLE.partition("t:scheme")[0] + "@prefix dct: <http://purl.org/dc/terms/> .\n"
    (term,) = load_text("a.ttl", f'{prefixes}t:1 skos:prefLabel "Pferd"@de, "horse"@en . {statements}').terms
    assert (term.label, term.description) == (expected_label, "horse")


def test_personal_terms_are_named_and_not_used(load_text):
    thesaurus = load_text("a.txt", "Muslims\nwheelchair\nLumière, Louis, 1864-1948\nhorse racing\nhospitality\n")
    assert [term.label for term in thesaurus.terms] == ["horse racing", "hospitality"]
    assert thesaurus.warnings[0].endswith("'Muslims', 'wheelchair', 'Lumière, Louis, 1864-1948'")


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.txt", "\n", "has no terms"),
        ("a.txt", "café", "not UTF-8 text"),
        ("a.csv", "term\ncafé", "not UTF-8 text; save"),
        ("a.csv", "1,horse\n2,dog\n", "needs a header row"),
        ("a.rdf", "<?xml version='1.0'?><rdf:RDF", "not valid RDF/XML"),
        ("a.ttl", "@prefix a: <urn:a> .\na:1 b:2", "not valid Turtle"),
        ("a.jsonld", '{"@context": {}}', "JSON is not supported"),
    ],
)
def test_unusable_files_name_the_cause(load_text, name, text, message):
    with pytest.raises(OptionError, match=f"{name}: .*{message}"):
        load_text(name, text, "cp1252")


def test_term_count_is_limited(load_text, monkeypatch):
    monkeypatch.setattr(thesaurus_reader, "MAX_TERM_COUNT", 1)
    with pytest.raises(LimitError, match="has 2 terms"):
        load_text("a.txt", "horse\ndog")
