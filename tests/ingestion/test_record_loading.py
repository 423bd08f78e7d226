"""Loading PBCore, EBUCore and Dublin Core records with `ingest --metadata`, and loading exports back."""

import hashlib
import random
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import pytest

import mp7gen
from mp7gen.errors import OptionError
from mp7gen.ingestion.catalogue_rows import TimedPart
from mp7gen.ingestion.records.timed_parts import merge_timed_parts
from mp7gen.model import Creator, Metadata, TrackKind
from mp7gen.publication import is_restricted
from mp7gen.timecode import Timecode
from tests.mpeg7.examples import make_full_description

STORE = Path("store")
SHA256 = "ab" * 32
DUBLIN_CORE = 'xmlns:dc="http://purl.org/dc/elements/1.1/" xmlns:terms="http://purl.org/dc/terms/"'
MEDIA_TIME = "<MediaTime><MediaTimePoint>T00:00:00</MediaTimePoint><MediaDuration>PT60S</MediaDuration></MediaTime>"
BLANK = mp7gen.read(f"<Mpeg7><Video>{MEDIA_TIME}</Video></Mpeg7>".encode())


@pytest.fixture(autouse=True)
def change_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    STORE.mkdir()


def build_video(uri, identifier=None, **media_values):
    media = replace(BLANK.media, uri=uri, **{"frame_rate": Fraction(25)} | media_values)
    return replace(BLANK, media=media, metadata=Metadata(identifier=identifier), originals=())


def store_video(name, *arguments, **media_values):
    mp7gen.write(build_video(*arguments, **media_values), STORE / f"{name}.xml")


def load_records(text, name="records.xml"):
    Path(name).write_text(text, encoding="utf-8")
    return mp7gen.ingest([], STORE, metadata=name)


def read_metadata(name):
    return mp7gen.read(STORE / f"{name}.xml").metadata


def list_notes(description):
    cues = (cue for track in description.tracks if track.kind is TrackKind.NOTES for cue in track.cues)
    return [(cue.span.start, cue.span.end_exclusive, cue.text) for cue in cues]


def format_dublin_core(identifier, title, extra=""):
    return f"<dc {DUBLIN_CORE}><dc:identifier>{identifier}</dc:identifier><dc:title>{title}</dc:title>{extra}</dc>"


PBCORE = """<pbcoreCollection xmlns="http://www.pbcore.org/PBCore/PBCoreNamespace.html"><pbcoreDescriptionDocument>
<pbcoreAssetDate dateType="broadcast">1957-01-02T20:00:00Z</pbcoreAssetDate>
<pbcoreAssetDate dateType="Created">1956</pbcoreAssetDate>
<pbcoreIdentifier source="Port">F/12</pbcoreIdentifier>
<pbcoreTitle titleType="Series">Coasts</pbcoreTitle><pbcoreTitle titleType="Episode">Le Havre</pbcoreTitle>
<pbcoreSubject>boats</pbcoreSubject><pbcoreSubject>nets</pbcoreSubject>
<pbcoreDescription descriptionType="Abstract">&lt;p&gt;The port&amp;rsquo;s fleet&lt;/p&gt;</pbcoreDescription>
<pbcoreAudienceLevel>Adult</pbcoreAudienceLevel>
<pbcoreCreator><creator>Roe, Ann</creator><creatorRole>Director</creatorRole></pbcoreCreator>
<pbcoreInstantiation><instantiationIdentifier source="Port">tape 4</instantiationIdentifier>
<instantiationLocation>https://port.example/media/reel%201.mp4</instantiationLocation>
<instantiationLanguage>fre</instantiationLanguage></pbcoreInstantiation>
<pbcorePart startTime="10:00:05:00" endTime="10:00:10:05"><pbcoreTitle>Trawlers</pbcoreTitle></pbcorePart>
<pbcorePart startTime="10:00:20:00"><pbcoreTitle>Auction</pbcoreTitle></pbcorePart>
</pbcoreDescriptionDocument></pbcoreCollection>"""


def test_pbcore_record_is_loaded_once_and_an_update_preserves_edits():
    store_video("a", "reel%201.mp4", start_timecode="10:00:00:00")
    report = load_records(PBCORE)
    assert report.complete and report.warnings == ["records.xml: these elements are not read: pbcoreAudienceLevel (1)"]
    assert read_metadata("a") == Metadata(
        identifier="F/12",
        title="Le Havre",
        summary="The port\u2019s fleet",
        date="1956",
        creators=(Creator("Roe, Ann", "director"),),
        keywords=("boats", "nets"),
        languages=("fr",),
        fields=(("series title", "Coasts"), ("date (broadcast)", "1957-01-02")),
    )
    assert list_notes(mp7gen.read(STORE / "a.xml")) == [(5, Fraction(51, 5), "Trawlers"), (20, 60, "Auction")]
    assert [hit.span.start for hit in mp7gen.search(STORE, text="auction")] == [20]
    assert not load_records(PBCORE).metadata_updated_paths

    mp7gen.edit(STORE / "a.xml", "set", "title", "Corrected")
    load_records(PBCORE.replace("<pbcoreSubject>nets</pbcoreSubject>", "").replace("Auction", "Market"))
    assert (read_metadata("a").title, read_metadata("a").keywords) == ("Corrected", ("boats",))
    assert [text for _, _, text in list_notes(mp7gen.read(STORE / "a.xml"))] == ["Trawlers", "Market"]


def test_ebucore_record_is_matched_by_checksum_and_a_part_by_its_own_file():
    store_video("a", "renamed.mp4", sha256=SHA256)
    store_video("b", "song.mp4")
    report = load_records(f"""<ebuCoreMain xmlns="urn:ebu:metadata-schema:ebucore" {DUBLIN_CORE}><coreMetadata>
<title><dc:title>Final</dc:title></title><date><created startYear="1956" endYear="1957"/></date>
<contributor><contactDetails><givenName>Bo</givenName><familyName>Lee</familyName></contactDetails>
<role typeLabel="Presenter"/></contributor>
<format><start><timecode>01:00:00:00</timecode></start><fileName>final.mxf</fileName>
<hash><hashValue>{SHA256.upper()}</hashValue></hash></format>
<part><title><dc:title>Song</dc:title></title><format><fileName>song.mp4</fileName></format>
<partStartTime><timecode>01:00:02:00</timecode></partStartTime>
<partDuration><editUnitNumber editRate="50">75</editUnitNumber></partDuration></part>
<part partName="Voting"><partStartTime><timecode>03:00:00:00</timecode></partStartTime></part>
</coreMetadata></ebuCoreMain>""")
    assert read_metadata("a") == Metadata(title="Final", date="1956/1957", creators=(Creator("Bo Lee", "presenter"),))
    assert list_notes(mp7gen.read(STORE / "a.xml")) == [(2, Fraction(7, 2), "Song")]
    assert read_metadata("b").title == "Song"
    (message,) = report.error_messages
    assert "the part 'Voting' is skipped: '03:00:00:00' is not a valid time range" in message


def test_directory_names_ambiguous_unmatched_deleted_and_malformed_records():
    for name, uri, identifier in (
        ("a", "1/x.mp4", None),
        ("b", "2/x.mp4", None),
        ("c", "c.mp4", "F/3"),
        ("d", "d.mp4", None),
    ):
        store_video(name, uri, identifier)
    Path("records").mkdir()

    def format_record(name, datestamp, payload):
        header = f"<identifier>oai:port:{name}</identifier><datestamp>{datestamp}</datestamp>"
        status = "" if payload else ' status="deleted"'
        return f"<record><header{status}>{header}</header><metadata>{payload}</metadata></record>"

    closed = "<terms:accessRights>staff only</terms:accessRights><terms:created>1960</terms:created>"
    contents = {
        "1.xml": f"<OAI-PMH>{format_record(3, 2021, format_dublin_core('F/3', 'New', closed))}</OAI-PMH>",
        "2.xml": f"<all>{format_record(3, 2020, format_dublin_core('F/3', 'Old'))}{format_record(4, 2020, '')}</all>",
        "3.xml": f"<all>{format_dublin_core('x.mp4', 'Which')}{format_dublin_core('F/9', 'None')}</all>",
        "4.xml": "<dc>",
        "5.xml": "<mods/>",
        "d.mp4.dc.xml": format_dublin_core("F/4", "Sidecar"),
    }
    for name, text in contents.items():
        Path("records", name).write_text(text)
    report = mp7gen.ingest([], STORE, metadata="records")
    assert [read_metadata(name).title for name in "abcd"] == [None, None, "New", "Sidecar"]
    assert is_restricted(read_metadata("c")) and read_metadata("c").date == "1960"
    messages = "\n".join(report.warnings + report.error_messages)
    for expected in (
        "oai:port:4: skipped: the repository has deleted",
        "3.xml:1: record skipped: 'x.mp4' matches 2 videos",
        "3.xml:1: no video matches 'F/9'",
        "4.xml:1: not well-formed",
        "5.xml: skipped: it has no PBCore",
    ):
        assert expected in messages


def test_mets_links_each_record_to_its_file():
    store_video("a", "a.mp4")
    store_video("b", "renamed.mp4", sha256=SHA256)
    sections = (
        f'<dmdSec ID="{key}"><mdWrap><xmlData>{format_dublin_core(key, key * 2)}</xmlData></mdWrap></dmdSec>'
        for key in "st"
    )
    load_records(f"""<mets xmlns:xlink="http://www.w3.org/1999/xlink">{"".join(sections)}<fileSec><fileGrp>
<file ID="f"><FLocat xlink:href="file:///data/a.mp4"/></file><file ID="g" DMDID="t" CHECKSUM="{SHA256}"/>
</fileGrp></fileSec><structMap><div DMDID="s"><div><fptr FILEID="f"/></div></div></structMap></mets>""")
    assert [read_metadata(name).title for name in "ab"] == ["ss", "tt"]


@pytest.mark.parametrize(("stored_identifier", "expected_title"), [(None, None), ("F/1", "Port")])
def test_file_name_with_another_checksum_needs_the_identifier(stored_identifier, expected_title):
    store_video("a", "00000.MTS", stored_identifier, sha256="cd" * 32)
    report = load_records(f"""<pbcoreDescriptionDocument><pbcoreIdentifier>F/1</pbcoreIdentifier>
<pbcoreTitle>Port</pbcoreTitle><pbcoreInstantiation><instantiationIdentifier>00000.MTS</instantiationIdentifier>
<instantiationIdentifier>{SHA256}</instantiationIdentifier></pbcoreInstantiation></pbcoreDescriptionDocument>""")
    assert (read_metadata("a").title, report.complete) == (expected_title, bool(expected_title))


def test_md5_selects_one_of_two_files_with_one_name_and_is_cached():
    for name in "ab":
        Path(name).mkdir()
        Path(name, "00000.MTS").write_bytes(name.encode())
        store_video(name, f"../{name}/00000.MTS", sha256=hashlib.sha256(name.encode()).hexdigest())
    record = """<pbcoreDescriptionDocument><pbcoreTitle>Port</pbcoreTitle><pbcoreInstantiation>
<instantiationIdentifier>00000.MTS</instantiationIdentifier>
<instantiationAnnotation annotationType="MD5">92EB5FFEE6AE2FEC3AD71C777531578F</instantiationAnnotation>
</pbcoreInstantiation></pbcoreDescriptionDocument>"""
    assert load_records(record).complete
    assert (read_metadata("a").title, read_metadata("b").title) == (None, "Port")
    Path("b/00000.MTS").unlink()
    load_records(record.replace("Port", "Quay"))
    assert (read_metadata("a").title, read_metadata("b").title) == (None, "Quay")


@pytest.mark.parametrize(
    ("name", "source", "content", "expected_titles"),
    [
        ("a.mp4", "MD5", b"a", ["Port", None]),
        ("a.mp4", "MD5", b"b", [None, "Port"]),
        ("a.mp4", "MD5", b"other", [None, None]),
        ("a.mp4", "UUID", b"other", ["Port", None]),
        ("a", "MD5", b"other", ["Port", None]),
    ],
)
def test_md5_outranks_a_unique_file_name(name, source, content, expected_titles):
    for stem in "ab":
        Path(f"{stem}.mp4").write_bytes(stem.encode())
        store_video(stem, f"../{stem}.mp4", sha256=hashlib.sha256(stem.encode()).hexdigest())
    report = load_records(f"""<pbcoreDescriptionDocument><pbcoreTitle>Port</pbcoreTitle><pbcoreInstantiation>
<instantiationIdentifier>{name}</instantiationIdentifier><instantiationIdentifier source="{source}"
>{hashlib.md5(content).hexdigest()}</instantiationIdentifier></pbcoreInstantiation></pbcoreDescriptionDocument>""")
    assert [read_metadata(stem).title for stem in "ab"] == expected_titles
    assert ("has another MD5" in "".join(report.error_messages)) == (not any(expected_titles))


def test_series_texts_and_episode_numbers_are_not_the_title_or_summary():
    store_video("a", "a.mp4")
    titles = {"Series Title": "Coasts", "Episode Number": "104", "Subtitle": "A visit", "Episode Title": "Whales"}
    elements = "".join(f'<pbcoreTitle titleType="{name}">{text}</pbcoreTitle>' for name, text in titles.items())
    load_records(f"""<pbcoreDescriptionDocument><pbcoreIdentifier>a.mp4</pbcoreIdentifier>{elements}
<pbcoreDescription descriptionType="Series Description">All coasts</pbcoreDescription>
<pbcoreDescription descriptionType="Episode Description">A hunt</pbcoreDescription></pbcoreDescriptionDocument>""")
    assert (read_metadata("a").title, read_metadata("a").summary) == ("Whales", "A hunt")


def test_dublin_core_conventions_of_repositories_are_read():
    store_video("a", "a.mp4")
    elements = """<dc:date>2019-03-04T10:00:00Z</dc:date><dc:date>1956</dc:date><dc:subject>Ships; Nets</dc:subject>
<dc:type>Moving Image;</dc:type><dc:rights>info:eu-repo/semantics/closedAccess</dc:rights>"""
    load_records(format_dublin_core("a.mp4", "Port", elements))
    metadata = read_metadata("a")
    assert (metadata.date, metadata.keywords, metadata.genres) == ("1956", ("Ships", "Nets"), ())
    assert is_restricted(metadata)


def test_xml_without_a_record_is_rejected():
    with pytest.raises(OptionError, match="it has no PBCore, EBUCore or Dublin Core record"):
        load_records("<mods/>")


@pytest.mark.parametrize(
    ("file_timecode", "record_timecode", "start", "expected_seconds"),
    [
        ("10:00:00:00", None, "00:00:05:05", Fraction(26, 5)),
        ("10:00:00:00", None, "00:00:05.5", Fraction(11, 2)),
        ("10:00:00:00", "00:00:00:00", "10:00:05.5", Fraction(11, 2)),
        ("00:00:10:00", None, "00:00:15:00", 5),
        ("00:00:10:00", None, "00:00:15", 15),
        ("23:59:50:00", None, "00:00:05:00", 15),
        (None, "10:00:00", "10:00:05:00", 5),
        (None, None, "PT0.5S", Fraction(1, 2)),
    ],
)
def test_part_time_is_a_timecode_or_an_offset(file_timecode, record_timecode, start, expected_seconds):
    video = build_video("a.mp4", start_timecode=file_timecode)
    description, _ = merge_timed_parts(video, [TimedPart(("x",), start)], record_timecode)
    assert list_notes(description) == [(expected_seconds, 60, "x")]


def test_source_timecodes_give_the_exact_frame():
    generator = random.Random(3)
    for _ in range(50):
        rate, separator = generator.choice(
            [(Fraction(25), ":"), (Fraction(30000, 1001), ";"), (Fraction(24000, 1001), ":")]
        )
        start_timecode = f"{generator.randrange(24):02}:{generator.randrange(60):02}:30{separator}10"
        video = build_video("a.mp4", frame_rate=rate, start_timecode=start_timecode)
        start, end = (frame / rate for frame in sorted(generator.sample(range(1400), 2)))
        part = TimedPart(("x",), Timecode.of(video.media).at(start), Timecode.of(video.media).at(end))
        assert list_notes(merge_timed_parts(video, [part], None)[0]) == [(start, end, "x")]


CATALOGUE = """file,identifier,title,date,director,camera,keyword,language,series,uri,can,duration,rights
tour.mp4,F/1,=Tour,c. 1956,"Roe, Ann",Bo (camera),"Le Havre, France|nets",fr-CA;silent,Coasts,/mnt/a/b.mov,B4,2 reels,"A
B"
"""


def store_annotated_videos(samples_directory):
    tour = mp7gen.read(samples_directory / "tour.mp4.xml")
    mp7gen.write(tour, STORE / "tour.xml")
    load_records(CATALOGUE, "catalogue.csv")
    mp7gen.edit(STORE / "tour.xml", "set", "genre", "Newsreel")
    mp7gen.edit(STORE / "tour.xml", "title", "shot-2", "Quay <b>side</b>")
    mp7gen.write(make_full_description(), STORE / "full.xml")
    for name in "ab":  # These have no title, and one file name.
        video = build_video(f"{name}/same.mp4")
        mp7gen.write(replace(video, metadata=Metadata(annotations=(f"note {name}",))), STORE / f"{name}.xml")
    store_video("c", "reel%201.mp4", start_timecode="10:00:00:00")
    load_records(PBCORE)


def read_store_files():
    return {path.name: path.read_bytes() for path in STORE.glob("*.xml")}


def test_loading_an_export_changes_no_byte(samples_directory):
    store_annotated_videos(samples_directory)
    expected_files = read_store_files()
    mp7gen.export_store(STORE, "table.csv", level="video")
    for format_name in ("pbcore", "ebucore", "oai_dc"):
        mp7gen.export_store(STORE, f"records/{format_name}", format_name, publish_field="can")
    for path in ("table.csv", "records/pbcore", "records/ebucore", "records/oai_dc", "records"):
        report = mp7gen.ingest([], STORE, metadata=path)
        assert (path, report.error_messages, report.metadata_updated_paths) == (path, [], [])
        assert not any("no video matches" in warning for warning in report.warnings)
        assert read_store_files() == expected_files

    load_records(Path("table.csv").read_text(encoding="utf-8").replace("B4", "B5"), "table.csv")
    old_metadata = mp7gen.read(expected_files["tour.xml"]).metadata
    assert set(read_metadata("tour").fields) ^ set(old_metadata.fields) == {("can", "B4"), ("can", "B5")}
    assert replace(read_metadata("tour"), fields=old_metadata.fields) == old_metadata


@pytest.mark.parametrize("format_name", ["pbcore", "ebucore"])
def test_export_gives_another_store_only_what_people_wrote(samples_directory, format_name):
    tour = mp7gen.read(samples_directory / "tour.mp4.xml")
    mp7gen.write(tour, STORE / "tour.xml")
    mp7gen.write(tour, "edited.xml")
    mp7gen.edit("edited.xml", "title", "shot-2", "Quay")
    mp7gen.edit("edited.xml", "set", "date", "c. 1956")
    mp7gen.write_export("edited.xml", "record.xml", format_name)
    assert mp7gen.ingest([], STORE, metadata="record.xml").complete
    ((start, _, text),) = list_notes(mp7gen.read(STORE / "tour.xml"))
    assert (float(start), text) == (pytest.approx(float(tour.shots[1].span.start), abs=0.001), "Quay")
    assert read_metadata("tour") == replace(tour.metadata, date="c. 1956")
