"""Test the verbs, error conditions, sets and resumption tokens of the OAI-PMH repository."""

import random
import re
from urllib.parse import parse_qsl

import pytest
from lxml import etree

from mp7gen.errors import OptionError
from mp7gen.oai import repository
from mp7gen.oai.item_content import build_set_spec
from mp7gen.oai.repository_options import RepositoryOptions
from mp7gen.oai.request_arguments import ListQuery
from tests.oai.conftest import IDENTIFIER_PREFIX, read_headers, write_video

LIST_QUERY = "verb=ListRecords&metadataPrefix=oai_dc"
QUERIES_BY_ERROR_CODE = {
    "badVerb": ["", "verb=identify", "verb=Identify&verb=Identify", "verb=%00"],
    "badArgument": [
        "verb=Identify&set=a",
        "verb=Identify&%00<=a",
        "verb=ListRecords",
        "verb=GetRecord&metadataPrefix=oai_dc",
        "verb=GetRecord&metadataPrefix=oai_dc&identifier=",
        "verb=ListIdentifiers&metadataPrefix=a b",
        f"{LIST_QUERY}&metadataPrefix=oai_dc",
        f"{LIST_QUERY}&resumptionToken=x",
        f"{LIST_QUERY}&set=a b",
        f"{LIST_QUERY}&from=2020",
        f"{LIST_QUERY}&from=2021-02-29",
        f"{LIST_QUERY}&until=2020-01-01T00:00:00",
        f"{LIST_QUERY}&from=2020-01-01&until=2021-01-01T00:00:00Z",
        f"{LIST_QUERY}&from=2020-01-02&until=2020-01-01",
    ],
    "badResumptionToken": [
        "verb=ListSets&resumptionToken=x",
        "verb=ListRecords&resumptionToken=é%00",
        f"verb=ListRecords&resumptionToken={ListQuery('edl', None, None, None, 'a.xml', 1).encode_token()}",
        f"verb=ListRecords&resumptionToken={ListQuery('mpeg7', None, None, None, 'closed.xml', 1).encode_token()}",
    ],
    "cannotDisseminateFormat": [
        "verb=ListRecords&metadataPrefix=csv",
        f"verb=GetRecord&metadataPrefix=edl&identifier={IDENTIFIER_PREFIX}a.xml",
    ],
    "idDoesNotExist": [
        "verb=GetRecord&metadataPrefix=oai_dc&identifier=a.xml",
        'verb=GetRecord&metadataPrefix=oai_dc&identifier=invalid"id',
        f"verb=ListMetadataFormats&identifier={IDENTIFIER_PREFIX}closed.xml",
    ],
    "noRecordsMatch": [
        f"{LIST_QUERY}&set=secret",
        f"{LIST_QUERY}&until=0001-01-01",
        f"{LIST_QUERY}&from=9999-12-31T23:59:59Z",
    ],
}


@pytest.mark.parametrize("code", QUERIES_BY_ERROR_CODE)
def test_error_conditions(harvester, code):
    for query in QUERIES_BY_ERROR_CODE[code]:
        pairs = parse_qsl(query, keep_blank_values=True)
        _, request, error = etree.fromstring(harvester.repository.answer_request(pairs, "http://localhost/oai"))
        assert error.get("code") == code, query
        assert bool(request.attrib) == (code not in ("badVerb", "badArgument")), query


def test_repository_without_sets_and_item_without_formats(harvester, store):
    harvester.restart_repository(oai_set_field="director")
    assert harvester.send_request("ListSets")[2].get("code") == "noSetHierarchy"
    assert harvester.send_request("ListRecords", metadataPrefix="oai_dc", set="x")[2].get("code") == "noSetHierarchy"
    (store / "a.xml").unlink()
    response = harvester.send_request("ListMetadataFormats", identifier=f"{IDENTIFIER_PREFIX}a.xml")
    assert response[2].get("code") == "noMetadataFormats"


def test_identify(harvester):
    harvester.restart_repository(oai_name="Film & <Sound>", oai_email="desk@example.org", oai_namespace="Example.org")
    headers = read_headers(harvester.send_request("ListIdentifiers", metadataPrefix="mpeg7"))
    assert list(headers) == [f"oai:example.org:{name}" for name in "abc"]
    assert [element.text for element in harvester.send_request("Identify")[2]] == [
        "Film & <Sound>",
        "http://localhost/oai",
        "2.0",
        "desk@example.org",
        min(header.findtext("{*}datestamp") for header in headers.values()),
        "persistent",
        "YYYY-MM-DDThh:mm:ssZ",
    ]


def test_each_record_is_in_the_namespace_that_its_format_declares(harvester, store):
    write_video(store, "Été 100% #1")
    formats = harvester.send_request("ListMetadataFormats")[2]
    assert [element[0].text for element in formats] == ["oai_dc", "mpeg7", "pbcore", "ebucore"]
    for prefix, schema, namespace in formats:
        identifier = f"{IDENTIFIER_PREFIX}%C3%89t%C3%A9%20100%25%20%231.xml"
        (record,) = harvester.send_request("GetRecord", metadataPrefix=prefix.text, identifier=identifier).find(
            ".//{*}metadata"
        )
        assert etree.QName(record).namespace == namespace.text
        assert f"{namespace.text} {schema.text}" in record.attrib.values()
        assert "Été 100% #1" in record.itertext()


def test_sets(harvester):
    sets = [(spec.text, name.text) for spec, name in harvester.send_request("ListSets")[2]]
    assert sets == [("home-movie", "Home movie"), ("newsreel", "Newsreel")]
    assert list(harvester.list_statuses(set="newsreel")) == ["a", "b"]
    harvester.restart_repository(oai_set_field="DONOR", publish_field="donor")
    assert list(harvester.list_statuses(set="ann")) == ["a"]
    harvester.restart_repository()
    (harvester.store / "a.xml").unlink()
    assert b"Ann" not in etree.tostring(harvester.send_request("ListSets"))


def test_set_specs_are_legal_and_distinct():
    values = ["Actualités", "Actualites", "记录片", "新闻", "a:b", "a/b", "a b", "?"]
    specs = set(map(build_set_spec, values))
    assert len(specs) == len(values)
    assert all(re.fullmatch(r"[a-z0-9_.-]+", spec) for spec in specs)


def test_date_ranges_are_inclusive_at_both_granularities(harvester, store, advance_clock):
    harvester.list_statuses()
    advance_clock(3 * 86400)
    write_video(store, "b", title="Changed")
    harvester.list_statuses()
    datestamp = harvester.response_date
    advance_clock(86400)
    write_video(store, "c", title="Changed")
    for bound in datestamp, datestamp[:10]:
        assert list(harvester.list_statuses(from_=bound, until=bound)) == ["b"]
        assert list(harvester.list_statuses(from_=bound)) == ["b", "c"]
        assert list(harvester.list_statuses(until=bound)) == ["a", "b"]


def test_tokens_list_each_item_once_while_the_store_changes(harvester, store, monkeypatch):
    monkeypatch.setattr(repository, "MAX_PAGE_ITEMS", 2)
    generator, names = random.Random(1), [f"video-{index}" for index in range(9)]
    for name in names:
        write_video(store, name)
    listed_names, arguments = [], {"metadataPrefix": "pbcore"}
    while all(arguments.values()):
        root = harvester.send_request("ListRecords", **arguments)
        token = root.find(".//{*}resumptionToken")
        assert int(token.get("cursor")) == len(listed_names)
        listed_names += read_headers(root)
        arguments = {"resumptionToken": token.text}
        (store / f"{generator.choice(names)}.xml").unlink(missing_ok=True)
        write_video(store, generator.choice(names), title="Changed")
        write_video(store, f"added-{len(listed_names)}")
        harvester.restart_repository()
    assert [name for name in listed_names if not name.startswith("added")] == ["a", "b", "c", *names]
    assert int(token.get("completeListSize")) == len(listed_names)


def test_token_gives_no_error_if_the_remaining_items_leave_the_set(harvester, store, monkeypatch):
    monkeypatch.setattr(repository, "MAX_PAGE_BYTES", 1)
    root = harvester.send_request("ListIdentifiers", metadataPrefix="oai_dc", set="newsreel")
    assert list(read_headers(root)) == ["a"]
    write_video(store, "b")
    root = harvester.send_request("ListIdentifiers", resumptionToken=root.findtext(".//{*}resumptionToken"))
    assert (list(read_headers(root)), root.findtext(".//{*}resumptionToken")) == (["b"], "")


@pytest.mark.parametrize(
    "options", [{"oai_name": " "}, {"oai_email": "desk"}, {"oai_namespace": "../x"}, {"oai_set_field": "donor"}]
)
def test_invalid_option_is_refused(options):
    with pytest.raises(OptionError, match=next(iter(options))):
        RepositoryOptions.from_options(**options)


def test_mpeg7_responses_have_unique_ids_and_omit_a_video_restricted_during_the_harvest(harvester, store):
    statuses, arguments = {}, {"metadataPrefix": "mpeg7"}
    while all(arguments.values()):
        root = harvester.send_request("ListRecords", **arguments)
        assert len(root.xpath("//@id")) == len(set(root.xpath("//@id")))
        statuses |= {name: header.get("status", "live") for name, header in read_headers(root).items()}
        arguments = {"resumptionToken": root.findtext(".//{*}resumptionToken")}
        write_video(store, "b", fields=(("access", "closed"),))
    assert statuses == {"a": "live", "b": "deleted", "c": "live"}
