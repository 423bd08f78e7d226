"""Read the concepts of a SKOS thesaurus in RDF/XML, Turtle or N-Triples."""

import io
import logging
from collections import Counter
from collections.abc import Iterable
from typing import TYPE_CHECKING

from mp7gen.common.languages import parse_language_tag
from mp7gen.errors import OptionError
from mp7gen.filesystem.paths import StrPath, format_path
from mp7gen.recognition.subjects.thesaurus import Term

if TYPE_CHECKING:
    from rdflib import Graph
    from rdflib.term import Node

_SKOS_XL = "http://www.w3.org/2008/05/skos-xl#"
# The base of relative URIs, which would otherwise be the current directory. Such a URI identifies nothing.
_PLACEHOLDER_BASE = "https://relative.invalid/"
_PERSON_TYPE_SUFFIXES = "Person", "PersonConcept", "PersonalName"


def _parse_graph(content: bytes | str, path: StrPath) -> Graph:
    from rdflib import Graph

    logging.getLogger("rdflib").setLevel(logging.ERROR)  # It logs a traceback for each malformed date.
    syntax, syntax_name = ("xml", "RDF/XML") if isinstance(content, bytes) else ("turtle", "Turtle")
    data = content if isinstance(content, bytes) else content.encode()  # XML declares its own encoding.
    try:
        return Graph().parse(io.BytesIO(data), format=syntax, publicID=_PLACEHOLDER_BASE)
    except Exception as error:  # rdflib's parsers have no common exception type.
        cause = " ".join(str(error).replace(_PLACEHOLDER_BASE, "").split())[:200]
        raise OptionError(f"{format_path(path)}: not valid {syntax_name}: {cause}") from error


def _read_labels(graph: Graph, concept: Node) -> dict[str, str]:
    """Return the preferred labels of `concept` by language tag, which is empty if a label has none."""
    from rdflib import SKOS, Literal, URIRef

    literals = [*graph.objects(concept, SKOS.prefLabel)]
    for label_node in graph.objects(concept, URIRef(f"{_SKOS_XL}prefLabel")):
        literals += graph.objects(label_node, URIRef(f"{_SKOS_XL}literalForm"))
    return dict(sorted((literal.language or "", str(literal)) for literal in literals if isinstance(literal, Literal)))


def _is_english(language: str) -> bool:
    return language.lower().partition("-")[0] == "en"


def _rank_languages(graph: Graph, concept_labels: Iterable[dict[str, str]]) -> list[str]:
    """Return the language tags of `concept_labels`, the thesaurus's own language first.

    That is the one that its concept scheme declares, or else the one that most concepts have. If exactly one other
    language is as complete as English, the English labels are taken to be the translation.
    """
    from rdflib import DC, DCTERMS, RDF, SKOS

    declared_languages = {
        parse_language_tag(str(value).rpartition("/")[2])
        for scheme in graph.subjects(RDF.type, SKOS.ConceptScheme)
        for value in (*graph.objects(scheme, DCTERMS.language), *graph.objects(scheme, DC.language))
    }
    counts = Counter(language for labels in concept_labels for language in labels)
    max_count = max(counts.values(), default=0)
    is_bilingual = sum(count == max_count and bool(tag) and not _is_english(tag) for tag, count in counts.items()) == 1

    def compute_priority(tag: str) -> tuple[bool, int, bool]:
        is_declared = bool({tag, tag.partition("-")[0]} & declared_languages)
        return is_declared, counts[tag], bool(tag) and _is_english(tag) != is_bilingual

    return sorted(sorted(counts), key=compute_priority, reverse=True)


def read_skos_terms(content: bytes | str, path: StrPath) -> tuple[list[Term], list[str]]:
    """Return the terms of `content`, and the labels of the persons in it. Bytes are RDF/XML, and text is Turtle.

    A term's label is in the thesaurus's own language. Its description is its English label, if it has one.
    """
    from rdflib import OWL, RDF, SKOS, URIRef

    graph = _parse_graph(content, path)
    concepts = {*graph.subjects(SKOS.prefLabel), *graph.subjects(URIRef(f"{_SKOS_XL}prefLabel"))}
    concepts -= {concept for concept, value in graph.subject_objects(OWL.deprecated) if str(value) in ("true", "1")}
    for container_type in (SKOS.ConceptScheme, SKOS.Collection, SKOS.OrderedCollection):
        concepts -= set(graph.subjects(RDF.type, container_type))
    labels_by_concept = {concept: labels for concept in concepts if (labels := _read_labels(graph, concept))}
    languages = _rank_languages(graph, labels_by_concept.values())
    language_by_concept = {concept: min(labels, key=languages.index) for concept, labels in labels_by_concept.items()}
    label_by_concept = {concept: labels_by_concept[concept][tag] for concept, tag in language_by_concept.items()}
    terms, person_labels = [], []
    for concept, label in sorted(label_by_concept.items(), key=lambda item: (item[1], str(item[0]))):
        if any(str(value).endswith(_PERSON_TYPE_SUFFIXES) for value in graph.objects(concept, RDF.type)):
            person_labels.append(label)
            continue
        parents = *graph.objects(concept, SKOS.broader), *graph.subjects(SKOS.narrower, concept)
        broader_label = min(
            (label_by_concept[parent] for parent in parents if parent in label_by_concept), default=None
        )
        description = next((text for tag, text in labels_by_concept[concept].items() if _is_english(tag)), label)
        has_uri = isinstance(concept, URIRef) and not str(concept).startswith(_PLACEHOLDER_BASE)
        uri = str(concept) if has_uri else None
        terms.append(Term(label, description, uri, broader_label, language_by_concept[concept] or None))
    return terms, person_labels
