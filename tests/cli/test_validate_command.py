"""Tests of `mp7gen validate`."""

import mp7gen
from tests.mpeg7.examples import make_full_description


def test_every_file_is_checked_and_the_worst_sets_the_status(run_cli, tmp_path):
    data = mp7gen.to_xml(make_full_description())
    (tmp_path / "good.xml").write_bytes(data)
    (tmp_path / "bad.xml").write_bytes(data.replace(b'idref="shot-1"', b'idref="shot-9"'))
    line_number = data.count(b"\n", 0, data.index(b'idref="shot-1"')) + 1
    assert run_cli("validate", "good.xml", cwd=tmp_path).returncode == 0
    result = run_cli("validate", "bad.xml", "good.xml", cwd=tmp_path)
    assert result.returncode == 1
    assert result.stdout.decode().splitlines() == [
        f"bad.xml:{line_number}: SegmentRef: refers to 'shot-9', and no element has that id",
        "good.xml: valid",
    ]
    result = run_cli("validate", "gone.xml", "bad.xml", cwd=tmp_path)
    assert (result.returncode, result.stdout.count(b"\n"), result.stderr.count(b"gone.xml")) == (2, 1, 1)


def test_schema_option_replaces_the_default_schema(run_cli, tmp_path):
    (tmp_path / "a.xsd").write_text('<schema xmlns="http://www.w3.org/2001/XMLSchema"><element name="a"/></schema>')
    (tmp_path / "a.xml").write_text("<a/>")
    assert run_cli("validate", "--schema", "a.xsd", "a.xml", cwd=tmp_path).stdout == b"a.xml: valid\n"
