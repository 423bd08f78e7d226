"""Test the Dublin Core export."""

from lxml import etree

import mp7gen
from mp7gen.model import Creator, Description, Media, Metadata
from tests.store.builders import make_span


def export_elements(description, **options):
    root = etree.fromstring(mp7gen.export_as(description, "oai_dc", **options))
    assert root.tag == "{http://www.openarchives.org/OAI/2.0/oai_dc/}dc"
    return [(element.tag.removeprefix("{http://purl.org/dc/elements/1.1/}"), element.text) for element in root]


def test_record_has_every_published_field():
    metadata = Metadata(
        identifier="F/12",
        title="<Harbour> & quay",
        summary="Boats.",
        date="3 May 1956",
        rights="CC0",
        creators=(Creator("A", "narrator"), Creator("B", "director"), Creator("C", "distributor")),
        genres=("newsreel",),
        keywords=("boats",),
        places=("Leith",),
        languages=("en",),
        fields=(("Gauge", "16 mm"), ("Donor", "private")),
    )
    description = Description(Media("../films/a%20b.mov"), make_span(0, 7), metadata=metadata)
    assert export_elements(description, publish_field="gauge") == [
        ("title", "<Harbour> & quay"),
        ("creator", "B"),
        ("contributor", "A"),
        ("publisher", "C"),
        ("subject", "boats"),
        ("description", "Boats."),
        ("description", "Gauge: 16 mm"),
        ("date", "1956-05-03"),
        ("type", "MovingImage"),
        ("type", "newsreel"),
        ("format", "video/quicktime"),
        ("format", "00:00:07.000"),
        ("identifier", "F/12"),
        ("identifier", "a b.mov"),
        ("language", "en"),
        ("coverage", "Leith"),
        ("rights", "CC0"),
    ]


def test_record_without_metadata_has_no_empty_element():
    elements = export_elements(Description(Media(), make_span(0, 7)))
    assert [term for term, _ in elements] == ["title", "type", "format"]
