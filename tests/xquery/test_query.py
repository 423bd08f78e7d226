"""`mp7gen query`: its collection, outputs, errors and isolation from the network."""

import json
import os
import re
import shutil
import signal
import socketserver
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, suppress

import pytest
from lxml import etree

import mp7gen
from mp7gen.cli import main
from mp7gen.errors import OptionError
from mp7gen.xquery import saxon_job
from mp7gen.xquery.query_source import LIBRARY_PATH
from tests.conftest import PROJECT_ROOT

pytestmark = [pytest.mark.slow, pytest.mark.xquery, pytest.mark.usefixtures("recorded_jobs")]

FILE_NAMES_QUERY = "collection() ! mp7gen:get-file-name(.)"
OLD_DOCUMENT = """<?xml version="1.0" encoding="ISO-8859-1"?>{doctype}
<Mpeg7 xmlns="urn:mpeg:mpeg7:schema:2001"><Description><MultimediaContent><Audio>
<CreationInformation><Creation><Title>Été</Title></Creation></CreationInformation><TemporalDecomposition><AudioSegment>
<MediaTime><MediaTimePoint>T00:00:01</MediaTimePoint><MediaDuration>PT2S</MediaDuration></MediaTime>
</AudioSegment></TemporalDecomposition></Audio></MultimediaContent></Description></Mpeg7>"""


def write_stylesheet(path, content):
    path.write_text(
        '<xsl:stylesheet version="3.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform" expand-text="yes"\n'
        f'xmlns:mp7gen="urn:x-mp7gen:functions"><xsl:output method="text"/>\n{content}</xsl:stylesheet>',
        encoding="utf-8",
    )
    return path


@pytest.fixture
def run_query(archive, monkeypatch, capsys, tmp_path):
    """A function that runs the command in this process, and returns its exit status, output and error output."""
    monkeypatch.chdir(tmp_path)

    def run_command(*arguments, store=archive):
        monkeypatch.setattr(sys, "argv", ["mp7gen", "query", "--store", str(store), *map(str, arguments)])
        with pytest.raises(SystemExit) as exit_info:
            main()
        return exit_info.value.code, *capsys.readouterr()

    return run_command


@pytest.fixture
def http_server():
    """The URL of a loopback server, and the list of its connections."""
    connections = []
    with socketserver.TCPServer(("127.0.0.1", 0), lambda _, address, __: connections.append(address)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield f"http://127.0.0.1:{server.server_address[1]}/a", connections
        server.shutdown()


@pytest.mark.linux
def test_collection_is_the_readable_descriptions(archive, run_query, tmp_path):
    store = tmp_path / "störe #1"
    (store / "sub").mkdir(parents=True)
    for name in ("a?#%b.xml", "gone.xml", "sub/c.mp7", ".hidden.xml", "a.xml.old", os.fsdecode(b"d\xff.xml")):
        shutil.copy(archive / "harbour.xml", store / name)
    (store / "old.xml").write_bytes(OLD_DOCUMENT.format(doctype="").encode("latin-1"))
    (store / "camera.xml").write_text("<Clip/>")
    (store / "broken.xml").write_text("<Mpeg7>")
    mp7gen.remove("gone.xml", store)
    exit_status, output, errors = run_query(FILE_NAMES_QUERY, store=store)
    assert (exit_status, output.split()) == (3, ["a?#%b.xml", "d\ufffd.xml", "old.xml", "c.mp7"])
    assert re.fullmatch(r"mp7gen: not queried: .*broken\.xml:1: .*\n", errors)
    hits = mp7gen.query("collection() ! mp7gen:get-shots(.)[1]", store, hits=True)
    assert [(hit.description.name[0], hit.start) for hit in hits] == [("a", 0), ("d", 0), ("o", 1), ("c", 0)]
    assert mp7gen.query("collection()//mpeg7:Audio//mpeg7:Title/string()", store) == ["Été"]


def test_empty_store(tmp_path):
    assert mp7gen.query("count(collection())", tmp_path) == [0]


def test_values_and_variables(archive):
    expression = """xquery version "3.1"; (: a; b :) declare variable $n as xs:integer external;
        declare variable $t external; declare function local:f() { <a>&#59; it's; </a> };
        $n + 1, $t, 1.5, true(), map { 'a': (), 'b': (1, 2) }, ['é;'], local:f()"""
    *values, element = mp7gen.query(expression, archive, variables={"n": "2", "t": "'<é"})
    assert values == [3, "'<é", 1.5, True, {"a": None, "b": [1, 2]}, ["é;"]]
    assert element.text == "; it's; "


def test_undecodable_variable_is_replaced(archive):
    assert mp7gen.query("declare variable $a external; $a", archive, variables={"a": "a\udcff"}) == ["a\ufffd"]


@pytest.mark.parametrize(
    "prolog",
    [
        "declare namespace m = 'urn:x-mp7gen:functions';",
        "import module namespace m = 'urn:x-mp7gen:functions';",
        "xquery version '3.1'; import module namespace m = 'urn:x-mp7gen:functions'\n at '../absent/mp7gen.xqm';",
    ],
)
def test_installed_library_is_imported_for_any_declaration(archive, prolog):
    assert mp7gen.query(f"{prolog} m:to-seconds('PT2S')", archive) == [2]


def test_text_that_resembles_a_refused_call_is_accepted(archive, tmp_path):
    text = "Smith collection (B)"
    assert mp7gen.query(f"'{text}'", archive) == [text]
    content = f"""<xsl:template name="xsl:initial-template"><a b="{text}"/><xsl:value-of select="'{text}'"/>"""
    assert mp7gen.query(write_stylesheet(tmp_path / "a.xsl", f"{content}</xsl:template>"), archive) == [text.encode()]


def test_shipped_query_needs_no_suffix(archive):
    assert [row["decade"] for row in mp7gen.query("shot-length-by-decade", archive)] == [1930, 1950]


def test_output_formats(run_query):
    expression = "collection()[1] ! map { 'title': .//mpeg7:Title, 'n': -1, 'x': xs:double('NaN') }"
    assert run_query(expression)[1] == "title           n   x\n=Quai à l'aube  -1  NaN\n"
    assert json.loads(run_query(expression, "--json")[1]) == {"title": "=Quai à l'aube", "n": -1, "x": "NaN"}
    assert run_query(expression, "--csv")[1] == "\ufefftitle,n,x\r\n'=Quai à l'aube,-1,NaN\r\n"
    assert run_query("<r a='1'><b>2</b></r>", "--csv")[1] == "a,b\r\n1,2\r\n"
    root = etree.fromstring(run_query("'<', <a/>, map { 'k': 1 }", "--to", "xml")[1].encode())
    assert [etree.tostring(child).strip() for child in root] == [
        *(b"<item>&lt;</item>", b"<a/>", b'<item><entry key="k">1</entry></item>')
    ]
    option = "declare option Q{http://www.w3.org/2010/xslt-xquery-serialization}method 'json';"
    assert run_query(f"{option} [1, 2]")[1] == "[1,2]"
    assert run_query("()") == (1, "", "mp7gen: no results\n")


def test_output_replaces_only_its_own_file(run_query, tmp_path):
    for _ in range(2):
        assert run_query("shot-length-by-decade.xq", "-o", "a.csv")[0] == 0
    assert (tmp_path / "a.csv").read_text().startswith("decade,videos,shots,average_seconds\n1930,")
    (tmp_path / "a.csv").write_text("edited")
    assert run_query("1", "-o", "a.csv")[0] == 2
    assert (tmp_path / "a.csv").read_text() == "edited"


def test_xml_output_inside_the_store_is_refused(run_query, archive):
    assert "outside the store" in run_query("collection()[1]", "-o", archive / "copy.xml")[2]
    assert not (archive / "copy.xml").exists()


def test_segments_go_to_timelines_reports_and_clips(run_query, tmp_path):
    expression = "reverse(mp7gen:get-shots(collection()[1])[position() = (3, 4)])"
    assert run_query(expression, "-o", "a.edl")[0] == 0
    assert re.findall(r"(10:\S+) (10:\S+)", (tmp_path / "a.edl").read_text(encoding="utf-8")) == [
        *(("10:00:08:10", "10:00:10:00"), ("10:00:06:15", "10:00:08:10"))
    ]
    exit_status, output, _ = run_query(f"{expression}[1]", "--json", "--report", "a.html", "--clips", "clips")
    assert (exit_status, json.loads(output)["segment"]) == (0, "shot-4")
    assert "shot-4" in (tmp_path / "a.html").read_text(encoding="utf-8")
    assert len(list(tmp_path.glob("clips/*.mp4"))) == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["1 + local:nothing()"], r"query:1:5: XPST0017 .*nothing"),
        (["1,\n 2 +* )"], r"query:2:\d: XPST0003"),
        (["\n\nxs:integer(string(collection()[1]//mpeg7:Title))"], r"query:3:\d+: FORG0001 .*à l'aube"),
        (["pans-with-words.xq"], r"pans-with-words.xq.*XPDY0002.*words"),
        (["1 + 2 3"], "query:1:[78]: XPST0003"),
        (["//mpeg7:Title"], r"query:1:1: .*start the path with collection\(\)"),
        (["absent.xq"], "absent.xq: "),
        (["declare variable $a := 1; $a", "--var", "a=2"], r"no external variable \$a"),
        (["for $d in collection() where mp7gen:get-year($d) > 1950 return error((), 'too late')"], "too late"),
        (["1), (2"], "query:1:[2-4]: XPST0003"),
        (["<a/>", "--hits"], "need nodes of collection"),
        (["count#1"], "a result is a function"),
    ],
)
def test_errors_are_one_line(run_query, arguments, message):
    exit_status, output, errors = run_query(*arguments)
    assert (exit_status, output, errors.count("\n")) == (2, "", 1)
    assert re.search(message, errors)


def test_missing_extra(run_query, monkeypatch):
    monkeypatch.setitem(sys.modules, "saxonche", None)
    assert "needs the extra `xquery`" in run_query("1")[2]


def test_stylesheet_transforms_each_description(run_query, tmp_path):
    content = """<xsl:param name="p"/><xsl:template match="/"><xsl:message>seen</xsl:message
        >{$p} {mp7gen:get-start-timecode(mp7gen:get-shots(.)[1])} {mp7gen:contains-words('é', 'e')}</xsl:template>"""
    path = write_stylesheet(tmp_path / "é.xsl", content)
    assert run_query(path, "--var", "p=é") == (0, "é 10:00:00:00 true\né 23:59:50;00 true\n", "mp7gen: seen\n" * 2)
    assert "no global xsl:param $q" in run_query(path, "--var", "q=1")[2]
    assert run_query(path, "--output-directory", "out")[0] == 0
    assert (tmp_path / "out/harbour.txt").read_text() == " 10:00:00:00 true"


def test_stylesheet_with_an_initial_template_runs_once(archive, tmp_path):
    path = write_stylesheet(
        tmp_path / "a.xsl", '<xsl:template name="xsl:initial-template">{count(collection())}</xsl:template>'
    )
    assert mp7gen.query(path, archive) == [b"2"]
    content = '<xsl:template name="xsl:initial-template"><xsl:message terminate="yes">no reel</xsl:message>'
    with pytest.raises(OptionError, match=r"XTMM9000.*: no reel"):
        mp7gen.query(write_stylesheet(path, f"{content}</xsl:template>"), archive)
    with pytest.raises(OptionError, match=r"a\.xsl:3:\d+: XPST0003"):
        mp7gen.query(write_stylesheet(path, '<xsl:template match="/">{1 +}</xsl:template>'), archive)


@pytest.mark.parametrize(
    "expression",
    [
        "mp7gen:get-shots(collection()) ! mp7gen:get-main-motion(.)",
        "collection()//mpeg7:VideoSegment[1]/@id",
        "collection()/mpeg7:Mpeg7/position()",
        "count(collection() | collection())",
        "declare function local:all() { collection() }; count(local:all() | local:all())",
        "count(collection()//*)",
        "collection()//mpeg7:BinCounts/string()",
        "mp7gen:get-shots(collection())[1]",
        FILE_NAMES_QUERY,
    ],
)
def test_optimizations_for_large_stores_keep_the_answers(run_query, monkeypatch, expression):
    expected = run_query(expression)
    monkeypatch.setattr(saxon_job, "MIN_OPTIMIZED_BYTES", 0)
    assert expected[0] == 0
    assert run_query(expression) == expected


def test_optimizations_keep_the_shots_of_a_document_on_one_line(archive, monkeypatch, tmp_path):
    (tmp_path / "a.xml").write_bytes(re.sub(rb">\s+<", b"><", (archive / "harbour.xml").read_bytes()))
    monkeypatch.setattr(saxon_job, "MIN_OPTIMIZED_BYTES", 0)
    expected = [shot.id for shot in mp7gen.read(archive / "harbour.xml").shots]
    assert mp7gen.query("mp7gen:get-shots(collection()) ! string(@id)", tmp_path) == expected


def test_queries_open_no_connection(archive, http_server, tmp_path, monkeypatch):
    url, connections = http_server
    monkeypatch.chdir(tmp_path)
    (tmp_path / "dtd.xml").write_text(f'<!DOCTYPE a SYSTEM "{url}"><a/>')
    (tmp_path / "entity.xml").write_text(f'<!DOCTYPE a [<!ENTITY e SYSTEM "{url}">]><a>&e;</a>')
    (tmp_path / "list.xml").write_text(f'<collection><doc href="{url}"/></collection>')
    (tmp_path / "m.xqm").write_text("module namespace m = 'm'; declare variable $m:v := collection('list.xml');")
    expressions = [
        *(f"{function}('{url}')" for function in ("doc", "unparsed-text", "json-doc", "collection")),
        *("doc('dtd.xml')", "doc('entity.xml')", "parse-xml(unparsed-text('entity.xml'))"),
        *("fn:collection('list.xml')", "'list.xml' => collection()", "collection#1('list.xml')"),
        """<a b="{collection('list.xml')}"/>""",
        "function-lookup(xs:QName('fn:collection'), 1)('list.xml')",
        f"transform(map {{ 'stylesheet-text': '', 'source-location': '{url}' }})",
        f"import module namespace m = 'm' at '{url}'; 1",
        "import module namespace m = 'm' at 'm.xqm'; $m:v",
    ]
    instructions = [
        f'<xsl:result-document href="{url}">a</xsl:result-document>',
        '<xsl:result-document href="written.txt">a</xsl:result-document>',
        f'<xsl:source-document href="{url}">{{.}}</xsl:source-document>',
        "{collection('list.xml')}",
        """<a b="it's {collection('list.xml')}"/>""",
        """<xsl:evaluate xpath="'collec' || 'tion(&quot;list.xml&quot;)'"/>""",
    ]
    contents = [f'<xsl:template name="xsl:initial-template">{text}</xsl:template>' for text in instructions]
    contents += [f'<xsl:include href="{url}"/>', """<xsl:variable name="a" _select="{'1'}"/>"""]
    expressions += [write_stylesheet(tmp_path / f"{index}.xsl", content) for index, content in enumerate(contents)]
    for expression in expressions:
        with pytest.raises(OptionError, match=r"network|prohibited|cannot write files|XTDE3175"):
            mp7gen.query(expression, archive)
    (store := tmp_path / "store").mkdir()
    for name, subset in (("dtd.xml", f'SYSTEM "{url}"'), ("entity.xml", f'[<!ENTITY e SYSTEM "{url}">]')):
        (store / name).write_bytes(OLD_DOCUMENT.format(doctype=f"<!DOCTYPE Mpeg7 {subset}>").encode("latin-1"))
    result = mp7gen.query(FILE_NAMES_QUERY, store)
    assert (result, [problem.path.name for problem in result.problems]) == (["dtd.xml"], ["entity.xml"])
    assert connections == []
    assert not (tmp_path / "written.txt").exists()


@pytest.mark.posix
def test_interrupt_stops_a_running_query(archive, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    command = [sys.executable, "-m", "mp7gen", "query", "unparsed-text('pipe')", "--store", archive]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE) as process, ExitStack() as stack:
        while process.poll() is None:
            with suppress(OSError):  # Opening the pipe fails until Saxon is reading it.
                stack.callback(os.close, os.open(tmp_path / "pipe", os.O_WRONLY | os.O_NONBLOCK))
                break
            time.sleep(0.02)
        process.send_signal(signal.SIGINT)
        assert process.wait(30) == 130
        assert b"Traceback" not in process.stderr.read()


def test_manual_lists_every_public_function():
    names = re.findall(r"^declare function mp7gen:([\w-]+)", LIBRARY_PATH.read_text(encoding="utf-8"), re.MULTILINE)
    page = (PROJECT_ROOT / "docs/xquery.md").read_text(encoding="utf-8")
    assert names
    assert [name for name in names if f"`{name}(" not in page] == []
