"""Importing files that describe several videos: plain MPEG-7, OAI-PMH responses and METS."""

import random
import shutil
from pathlib import Path

import pytest
from lxml import etree

import mp7gen
from mp7gen.errors import LimitError, UnreadVideosWarning
from mp7gen.mpeg7.read import document_splitter
from mp7gen.mpeg7.read.document_splitter import split_document

NAMESPACES = 'xmlns="urn:mpeg:mpeg7:schema:2004" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"'
MEDIA_TIME = "<MediaTime><MediaTimePoint>T00:00:00</MediaTimePoint><MediaDuration>PT20S</MediaDuration></MediaTime>"


def format_video(name, text, uri=None):
    return f"""
<Description xsi:type="ContentEntityType"><MultimediaContent xsi:type="VideoType"><Video id="{name}">
<!-- note on {name} --><MediaLocator><MediaUri>{uri or f"{name}.mp4"}</MediaUri></MediaLocator>{MEDIA_TIME}
<TemporalDecomposition><VideoSegment id="{name}-1">
<TextAnnotation><FreeTextAnnotation>{text}</FreeTextAnnotation></TextAnnotation>{MEDIA_TIME}
</VideoSegment></TemporalDecomposition></Video></MultimediaContent></Description>"""


def format_mpeg7(*videos):
    header = (
        "<DescriptionMetadata><Comment><FreeTextAnnotation>shared</FreeTextAnnotation></Comment></DescriptionMetadata>"
    )
    return f"<Mpeg7 {NAMESPACES}>{header}{''.join(videos)}</Mpeg7>"


def format_record(identifier, payload, datestamp="2020-01-01"):
    header = f"<identifier>oai:archive.example:{identifier}</identifier><datestamp>{datestamp}</datestamp>"
    if payload is None:
        return f'<record><header status="deleted">{header}</header></record>'
    about = "<about><terms>free--use</terms></about>"
    return f"<record><header>{header}</header><metadata>{payload}</metadata>{about}</record>"


def format_response(*records):
    return (
        f'<OAI-PMH xmlns="http://www.openarchives.org/OAI/2.0/"><ListRecords>{"".join(records)}</ListRecords></OAI-PMH>'
    )


HARBOUR, COLLIERY = format_video("harbour", "trawler"), format_video("colliery", "miners")
STORE = Path("store")


@pytest.fixture(autouse=True)
def change_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def ingest_text(name, text):
    Path(name).write_text(text, encoding="utf-8")
    return mp7gen.ingest(name, STORE)


def list_actions(report):
    return [outcome.action for outcome in report.outcomes]


def list_stored_names():
    return sorted(path.name for path in STORE.glob("*.xml"))


def find_videos(**filters):
    return [Path(hit.video).name for hit in mp7gen.search(STORE, **filters)]


def test_each_video_is_imported_with_its_own_and_the_shared_xml():
    assert list_actions(ingest_text("all.xml", format_mpeg7(HARBOUR, COLLIERY))) == ["imported"] * 2
    assert list_stored_names() == ["colliery.mp4.xml", "harbour.mp4.xml"]
    assert find_videos(text="miners") == ["colliery.mp4"]
    assert find_videos(xpath='//mpeg7:VideoSegment[contains(., "miners")]') == ["colliery.mp4"]
    xml = (STORE / "colliery.mp4.xml").read_text()
    assert "note on colliery" in xml and "shared" in xml and "harbour" not in xml
    assert list_actions(mp7gen.ingest("all.xml", STORE)) == ["unchanged"] * 2


def test_reordered_and_renamed_document_updates_without_the_catalog():
    ingest_text("all.xml", format_mpeg7(HARBOUR, COLLIERY))
    shutil.rmtree(STORE / ".mp7gen")
    videos = format_video("mill", "looms"), format_video("colliery", "miners and ponies"), HARBOUR
    assert list_actions(ingest_text("later.xml", format_mpeg7(*videos))) == ["imported", "imported", "unchanged"]
    assert list_stored_names() == ["colliery.mp4.xml", "harbour.mp4.xml", "mill.mp4.xml"]
    assert find_videos(text="ponies") == ["colliery.mp4"]


def test_videos_with_one_uri_or_one_file_name_stay_separate():
    uri_by_name = {"a": "tape.mp4", "b": "tape.mp4", "c": "1956/reel.mp4", "d": "1957/reel.mp4"}
    document = format_mpeg7(*(format_video(name, name * 5, uri) for name, uri in uri_by_name.items()))
    assert list_actions(ingest_text("all.xml", document)) == ["imported"] * 4
    shutil.rmtree(STORE / ".mp7gen")
    assert list_actions(ingest_text("copy.xml", document)) == ["unchanged"] * 4
    assert len(list_stored_names()) == 4


def test_later_harvest_replaces_a_record_and_an_earlier_one_does_not_revert_it():
    first_page = format_response(format_record("1", format_mpeg7(HARBOUR)), format_record("2", format_mpeg7(COLLIERY)))
    ingest_text("first.xml", first_page)
    names = list_stored_names()
    stored_xml = (STORE / names[0]).read_bytes()
    assert etree.QName(etree.fromstring(stored_xml)).localname == "Mpeg7" and b"free- -use" in stored_xml
    shutil.rmtree(STORE / ".mp7gen")
    moved_video = format_mpeg7(format_video("harbour", "lifeboat", "quay.mp4"))
    assert list_actions(ingest_text("second.xml", format_response(format_record("1", moved_video, "2021-01-01")))) == [
        "imported"
    ]
    assert list_actions(ingest_text("first again.xml", first_page)) == ["unchanged"] * 2
    assert list_stored_names() == names
    assert (find_videos(text="lifeboat"), find_videos(text="trawler")) == (["quay.mp4"], [])


def test_harvested_copies_of_one_file_stay_separate(samples_directory):
    payload = (samples_directory / "tour.mp4.xml").read_text(encoding="utf-8").partition("?>")[2]
    report = ingest_text("page.xml", format_response(format_record("a", payload), format_record("b", payload)))
    assert list_actions(report) == ["imported"] * 2
    assert [mp7gen.validate(outcome.description) for outcome in report.outcomes] == [[], []]


def test_deleted_foreign_and_corrupt_records_are_named():
    ingest_text("first.xml", format_response(format_record("1", format_mpeg7(HARBOUR))))
    payloads = None, "<dc/>", f"<Mpeg7 {NAMESPACES}/>", format_mpeg7(COLLIERY)
    report = ingest_text("page.xml", format_response(*map(format_record, "1234", payloads, strict=True)))
    assert list_actions(report) == ["withdrawn", "skipped", "failed", "imported"]
    deleted, foreign, corrupt, _ = (outcome.message for outcome in report.outcomes)
    assert "example:1: the repository has deleted" in deleted and "--undo" in deleted
    assert "example:2: skipped: the record is <dc>, not MPEG-7" in foreign
    assert "example:3: nothing of use" in corrupt


def test_deleted_record_is_withdrawn_until_it_is_published_again():
    first_page = format_response(format_record("1", format_mpeg7(HARBOUR, COLLIERY)))
    deletion_page = format_response(format_record("1", None, "2021-01-01"))
    ingest_text("first.xml", first_page)
    path = STORE / list_stored_names()[0]
    path.write_text(path.read_text().replace("miners", "miners and ponies"))
    assert list_actions(ingest_text("deletion.xml", deletion_page)) == ["withdrawn"]
    shutil.rmtree(STORE / ".mp7gen")
    assert list_actions(mp7gen.ingest("first.xml", STORE)) == ["skipped"] * 2
    assert list_stored_names() == []
    assert list_actions(ingest_text("last.xml", first_page.replace("2020-", "2022-"))) == ["imported"] * 2
    assert list_actions(mp7gen.ingest("deletion.xml", STORE)) == ["skipped"]
    assert (find_videos(text="ponies"), find_videos(text="trawler")) == (["colliery.mp4"], ["harbour.mp4"])


def test_deletion_does_not_block_the_video_under_another_identifier(samples_directory):
    payload = (samples_directory / "tour.mp4.xml").read_text(encoding="utf-8").partition("?>")[2]
    ingest_text("first.xml", format_response(format_record("a", payload)))
    page = format_response(format_record("a", None, "2021-01-01"), format_record("b", payload, "2021-01-01"))
    assert list_actions(ingest_text("renamed.xml", page)) == ["withdrawn", "imported"]


def test_withdrawn_record_is_not_harvested_again():
    ingest_text("first.xml", format_response(format_record("1", format_mpeg7(HARBOUR))))
    mp7gen.remove(list_stored_names()[0], STORE)
    page = format_response(format_record("1", format_mpeg7(COLLIERY), "2021-01-01"))
    assert list_actions(ingest_text("second.xml", page)) == ["withdrawn"]


@pytest.mark.parametrize(("code", "expected_action"), [("noRecordsMatch", "skipped"), ("badArgument", "failed")])
def test_error_response_is_reported(code, expected_action):
    assert list_actions(ingest_text("page.xml", f'<OAI-PMH><error code="{code}"/></OAI-PMH>')) == [expected_action]


def test_mets_sections_and_files_go_with_their_video():
    sections = {
        "s1": format_mpeg7(HARBOUR),
        "s2": format_mpeg7(COLLIERY, format_video("mill", "looms")),
        "s3": "<mods/>",
    }
    report = ingest_text(
        "mets.xml",
        '<mets xmlns="http://www.loc.gov/METS/">'
        + "".join(
            f'<dmdSec ID="{key}"><mdWrap><xmlData>{xml}</xmlData></mdWrap></dmdSec>' for key, xml in sections.items()
        )
        + '<fileSec><fileGrp><file ID="f1" DMDID="s1"/><file ID="f2" DMDID="s2"/></fileGrp></fileSec></mets>',
    )
    assert list_actions(report) == ["imported"] * 3 + ["skipped"] and "s3" in report.outcomes[3].message
    root = etree.parse(STORE / "mill.mp4.xml")
    assert root.xpath("//@ID") == ["s2", "s3", "f2"] and root.xpath("//@id") == ["mill", "mill-1"]


@pytest.mark.parametrize("tag", ["Audio", "Video"])
def test_audio_without_a_uri_is_a_track_of_the_content_before_it(tag):
    track = format_video("track", "words").replace("Video", "Audio").replace("<MediaUri>track.mp4</MediaUri>", "")
    harbour, colliery = (video.replace("Video", tag) for video in (HARBOUR, COLLIERY))
    assert split_document(format_mpeg7(harbour, track).encode(), "a") is None
    parts = split_document(format_mpeg7(harbour, track, colliery).encode(), "a")
    assert [b"words" in part.xml for part in parts] == [True, False]


def test_read_warns_about_the_other_videos():
    with pytest.warns(UnreadVideosWarning, match=r"only harbour\.mp4 is read.* 1 more: colliery\.mp4"):
        mp7gen.read(format_mpeg7(HARBOUR, COLLIERY).encode())


def test_file_that_was_stored_whole_is_reported_and_then_split():
    STORE.mkdir()
    (STORE / "all.xml").write_text(format_mpeg7(HARBOUR, COLLIERY))
    assert find_videos(xpath='//mpeg7:VideoSegment[contains(., "miners")]') == []
    assert "describes 2 videos" in str(mp7gen.status(STORE))
    ingest_text("all.xml", format_mpeg7(HARBOUR, COLLIERY))
    assert list_stored_names() == ["all.xml", "colliery.mp4.xml"]
    assert "describes 2 videos" not in str(mp7gen.status(STORE))


def test_split_documents_partition_the_videos_in_any_order():
    generator, xml_by_label = random.Random(7), {}
    for _ in range(20):
        names = generator.sample("abcdefgh", generator.randint(2, 8))
        parts = split_document(format_mpeg7(*(format_video(name, "é &amp; x") for name in names)).encode(), "a")
        assert [mp7gen.read(part.xml).shots[0].id for part in parts] == [f"{name}-1" for name in names]
        assert all(xml_by_label.setdefault(part.identity, part.xml) == part.xml for part in parts)


def test_shared_xml_is_limited(monkeypatch):
    monkeypatch.setattr(document_splitter, "MAX_XML_BYTES", 300)
    with pytest.raises(LimitError, match="2 videos share"):
        split_document(format_mpeg7(HARBOUR, COLLIERY).encode(), "a")
