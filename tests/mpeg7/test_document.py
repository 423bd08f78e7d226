"""Test that XML parsing and schema loading resolve nothing external and enforce their limits."""

import os
import pickle
import socket

import pytest

from mp7gen.errors import DescriptionError, LimitError, MissingFileError, OptionError
from mp7gen.mpeg7 import document
from mp7gen.mpeg7.document import parse_xml
from mp7gen.mpeg7.validate.validator import validate

XSD_TEMPLATE = '<schema xmlns="http://www.w3.org/2001/XMLSchema">{}<element name="a"/></schema>'


@pytest.fixture
def monitored_server_url():
    """The URL of a local server. The test fails if anything connects to it."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        yield f"http://127.0.0.1:{server.getsockname()[1]}"
        with pytest.raises(BlockingIOError):
            server.accept()


@pytest.mark.parametrize(
    "xml_template",
    [
        '<!DOCTYPE a [<!ENTITY e SYSTEM "{entity_uri}">]><a>&e;</a>',
        '<!DOCTYPE a [<!ENTITY % e SYSTEM "{entity_uri}"> %e;]><a/>',
        '<!DOCTYPE a SYSTEM "{entity_uri}"><a>&secret;</a>',
    ],
)
def test_entities_are_never_resolved(xml_template, tmp_path, monitored_server_url):
    (tmp_path / "other").write_text('<!ENTITY secret "not well-formed if it were read')
    for entity_uri in (tmp_path / "other").as_uri(), f"{monitored_server_url}/other":
        with pytest.raises(DescriptionError, match="entities, which mp7gen never resolves"):
            parse_xml(xml_template.format(entity_uri=entity_uri).encode())


def test_exponential_entity_expansion_is_rejected():
    entity_declarations = "".join(f'<!ENTITY e{level + 1} "{f"&e{level};" * 10}">' for level in range(12))
    with pytest.raises(DescriptionError, match="entities"):
        parse_xml(f'<!DOCTYPE a [<!ENTITY e0 "ha">{entity_declarations}]><a b="&e12;">&e12;</a>'.encode())


def test_no_schema_is_fetched(tmp_path, monitored_server_url):
    xml_with_schema_hint = (
        '<a xmlns:i="http://www.w3.org/2001/XMLSchema-instance" '
        f'i:noNamespaceSchemaLocation="{monitored_server_url}/a.xsd"/>'
    )
    schema = tmp_path / "a.xsd"
    xml_namespace = "http://www.w3.org/XML/1998/namespace"
    schema.write_text(
        XSD_TEMPLATE.format(f'<import namespace="{xml_namespace}" schemaLocation="{monitored_server_url}/xml.xsd"/>')
    )
    assert validate(xml_with_schema_hint.encode(), schema=schema) == []
    schema.write_text(XSD_TEMPLATE.format(f'<include schemaLocation="{monitored_server_url}/more.xsd"/>'))
    with pytest.raises(OptionError, match=r"more\.xsd, and mp7gen downloads no schemas"):
        validate(b"<a/>", schema=schema)
    (tmp_path / "more.xsd").write_text(XSD_TEMPLATE.format("").replace('"a"', '"b"'))
    assert validate(b"<b/>", schema=schema) == []


def test_schema_include_resolves_in_directory_with_special_characters(tmp_path):
    directory = tmp_path / "é 100% #1"
    directory.mkdir()
    (directory / "a.xsd").write_text(XSD_TEMPLATE.format('<include schemaLocation="more.xsd"/>'))
    (directory / "more.xsd").write_text(XSD_TEMPLATE.format("").replace('"a"', '"b"'))
    assert validate(b"<b/>", schema=directory / "a.xsd") == []


def test_nesting_beyond_the_depth_limit_is_rejected():
    assert len(list(parse_xml(b"<a>" * 256 + b"</a>" * 256).iter())) == 256
    with pytest.raises(LimitError, match="limit of 256"):
        parse_xml(b"<a>" * 258 + b"</a>" * 258)


# The libxml2 in lxml's Windows wheels accepts longer element text.
@pytest.mark.parametrize("xml_template", [pytest.param(b"<a>%s</a>", marks=pytest.mark.posix), b'<a b="%s"/>'])
def test_text_beyond_the_size_limit_is_rejected(xml_template):
    with pytest.raises(LimitError, match="10,000,000 bytes"):
        parse_xml(xml_template % (b"x" * 10_100_000))


@pytest.mark.slow
@pytest.mark.linux
def test_oversized_files_are_rejected_under_a_memory_limit(run_cli, tmp_path):
    import resource

    def set_resource_limits():
        resource.setrlimit(resource.RLIMIT_AS, (400 * 2**20,) * 2)
        resource.setrlimit(resource.RLIMIT_CPU, (10, 10))

    path = tmp_path / "big.xml"
    for tag_count, size_bytes, expected_cause in (
        (1, 50 * 2**30, b"limit of 512 MiB"),
        (document.MAX_TAG_COUNT + 1, None, b"limit of 20,000,000 XML tags"),
        (5_000_000, None, b"not enough memory"),
    ):
        path.write_bytes(b"<r>" + b"<a/>" * tag_count + b"</r>")
        if size_bytes:
            os.truncate(path, size_bytes)
        result = run_cli("show", path, preexec_fn=set_resource_limits)
        assert (result.returncode, result.stderr.count(b"\n")) == (2, 1)
        assert expected_cause in result.stderr
    path.unlink()


def test_errors_name_the_file_and_can_be_pickled(tmp_path):
    with pytest.raises(MissingFileError, match=r"missing\.xml"):
        parse_xml(tmp_path / "missing.xml")
    (tmp_path / "truncated.xml").write_text("<a>\n<b>")
    with pytest.raises(DescriptionError, match=r"truncated\.xml:2: not well-formed") as exception_info:
        parse_xml(tmp_path / "truncated.xml")
    assert str(pickle.loads(pickle.dumps(exception_info.value))) == str(exception_info.value)
