"""Test listing, searching, downloading, identifying and comparing videos through the JSON API."""

import csv
import io
import os
import re
import shutil
import time
import zipfile
from dataclasses import replace
from unittest.mock import Mock

import av
import cv2
import lxml.html
import pytest

import mp7gen
from mp7gen.model import Cue, Metadata, Stretch, StretchKind, Track, TrackKind
from mp7gen.model.baseline import record_cue_digests
from mp7gen.server import search_requests
from mp7gen.server.background_jobs import BackgroundJobRunner
from mp7gen.video.decoding.stills import extract_stills
from tests.conftest import PROJECT_ROOT
from tests.report import tour
from tests.report.numbered_video import read_frame_number
from tests.server.conftest import MASTER_KEY, TOUR_KEY


def list_video_keys(client, **parameters):
    return [video["video"] for video in client.get("/api/videos", params=parameters).json()["videos"]]


def test_video_list_has_metadata_counts_and_states(client, store):
    description = mp7gen.read(store / TOUR_KEY)
    lost = Stretch("lost-1", tour.make_frame_span(10, 20), StretchKind.LOST)
    mp7gen.write(replace(description, stretches=(lost,), metadata=Metadata(title="Reel 10")), store / "ten.xml")
    mp7gen.write(replace(description, metadata=Metadata(title="Reel 9", date="1921")), store / "nine.xml")
    (store / "broken.xml").write_text("<Mpeg7")
    body = client.get("/api/videos").json()
    videos = {video["video"]: video for video in body["videos"]}
    assert list(videos) == [TOUR_KEY, MASTER_KEY, "nine.xml", "ten.xml", "specimens.mp4.xml"]
    assert videos[TOUR_KEY]["record"] == {"identifier": "S/1", "title": "A tour", "date": "1956", "genre": "newsreel"}
    assert (videos[MASTER_KEY]["shots"], videos[MASTER_KEY]["doubtful"], videos[MASTER_KEY]["states"]) == (
        8,
        3,
        ["doubtful"],
    )
    assert [problem.partition(":")[0] for problem in body["problems"]] == ["broken.xml"]
    assert list_video_keys(client, state="damaged") == ["ten.xml"]
    assert list_video_keys(client, state="offline") == ["specimens.mp4.xml"]
    assert (
        list_video_keys(client, order="date", per_page=1, page=2)
        == list_video_keys(client, words="NEWSR")
        == [TOUR_KEY]
    )
    (store / "ten.xml").unlink()
    assert list_video_keys(client, state="damaged") == []


@pytest.mark.parametrize(
    ("parameters", "keywords"),
    [
        ({"motion": "pan", "min_duration": "2", "colour": ""}, {"motion": "pan", "min_duration": 2}),
        ({"q": "coffee", "level": "shot"}, {"text": "coffee", "level": "shot"}),
        ({"transition": ["fade", "wipe"], "before": "1960"}, {"transition": "fade,wipe", "before": 1960}),
        ({"said": "coffee"}, {"said": "coffee"}),
        ({"q": "tour", "text": "coffee"}, {"text": "coffee tour"}),
        ({"field": "genre=newsreel"}, {"field": "genre=newsreel"}),
    ],
)
def test_search_returns_the_same_hits_as_the_python_api(client, store, parameters, keywords):
    hits = client.get("/api/search", params=parameters).json()["hits"]
    expected = [(hit.description.name, hit.segment, hit.start) for hit in mp7gen.search(store, **keywords)]
    assert [(hit["video"], hit["segment"], hit["start"]) for hit in hits] == expected != []
    page = lxml.html.fromstring(client.get("/search", params=parameters).text)
    assert page.xpath("//a[@class='card']/@data-id") == [segment for _, segment, _ in expected]


def test_search_pagination_returns_every_hit_and_reports_a_next_page(client, store):
    pages = [
        client.get("/api/search", params={"level": "shot", "per_page": 10, "page": page_number}).json()
        for page_number in (1, 2, 3)
    ]
    assert [page["more"] for page in pages] == [True, True, False]
    assert [hit["start"] for page in pages for hit in page["hits"]] == [hit.start for hit in mp7gen.search(store)]


def test_similarity_search_finds_the_same_camera_setup(client):
    (best_hit,) = client.get("/api/search", params={"like": f"{TOUR_KEY}#shot-3", "per_page": 1}).json()["hits"]
    assert (best_hit["video"], best_hit["segment"]) == (TOUR_KEY, "shot-5")


@pytest.mark.parametrize(
    ("url", "status", "cause"),
    [
        ("search?motion=sideways", 400, "got 'sideways'"),
        ("search?min_duration=nan", 400, "`min_duration`"),
        ("search?moton=pan", 400, "`moton`"),
        ("search?q=%21%21", 400, "has no words"),
        ("search?page=99999", 400, "narrow the search"),
        ("videos/nothing.xml", 404, "no such video"),
        (f"videos/{MASTER_KEY}/copy/8", 400, "from 0 to 7, got 8"),
        (f"videos/{MASTER_KEY}/picture?t=99", 400, "no frame at 99"),
        (f"videos/{TOUR_KEY}/export?to=doc", 400, "got 'doc'"),
        (f"compare?a={TOUR_KEY}&b={MASTER_KEY}", 400, "fingerprint"),
        ("uploads/abc", 404, "'abc' is unknown or has expired"),
    ],
)
def test_invalid_request_returns_its_status_and_error_message(client, url, status, cause):
    response = client.get(f"/api/{url}")
    assert response.status_code == status and cause in response.json()["error"]


def test_selected_hits_download_as_csv_edl_and_clips(client):
    hits = client.get("/api/search", params={"level": "shot"}).json()["hits"]
    selected_hits = [hits[3], hits[8]]  # The master's fourth shot, and a shot of the offline video.

    def download_hits(output_format):
        return client.post("/api/downloads", json={"to": output_format, "hits": selected_hits})

    rows = list(csv.DictReader(io.StringIO(download_hits("csv").content.decode("utf-8-sig"))))
    assert [(row["segment"], row["start_timecode"]) for row in rows] == [("shot-4", "10:00:03:00"), ("shot-1", "")]
    assert "10:00:03:00 10:00:04:00" in download_hits("edl").text
    clips_response = download_hits("clips")
    with (
        zipfile.ZipFile(io.BytesIO(clips_response.content)) as zip_file,
        av.open(zip_file.open(zip_file.namelist()[0])) as clip,
    ):
        assert [read_frame_number(frame.to_ndarray(format="gray")) for frame in clip.decode(video=0)] == list(
            range(75, 100)
        )
        assert b"specimens.mp4" in zip_file.read("LEFT OUT.txt") and clips_response.headers["x-left-out"] == "1"


def test_description_downloads_as_original_xml_or_as_an_export(client, store):
    assert client.get(f"/api/videos/{TOUR_KEY}/export").content == (store / TOUR_KEY).read_bytes()
    response = client.get(f"/api/videos/{TOUR_KEY}/export?to=srt")
    assert "Coffee is served" in response.text and response.headers["content-disposition"].endswith("tour.mp4.srt")


def test_uploaded_clip_and_image_are_identified_and_xml_is_rejected(client, samples_directory):
    body = client.post("/api/uploads?name=clip.mp4", content=(samples_directory / "clip.mp4").read_bytes()).json()
    assert (body["matches"][0]["video"], round(body["matches"][0]["start"])) == (TOUR_KEY, 5)
    assert "of its 5.0 s identified" in client.get(body["page"]).text
    assert client.get(f"/api/uploads/{body['upload']}/copy/2").status_code == 200

    (png,) = extract_stills(tour.VIDEO_PATH, [21.2], lambda _, rgb: cv2.imencode(".png", rgb[..., ::-1])[1].tobytes())
    body = client.post("/api/uploads?name=cat.png", content=png).json()
    assert 20.3 < body["matches"][0]["start"] < 26.6
    image_url = lxml.html.fromstring(client.get(body["page"]).text).xpath("//div[@class='strip']//img/@src")[0]
    assert client.get(image_url).headers["content-type"] == "image/jpeg"
    assert client.get("/api/search", params={"like": body["upload"]}).json()["hits"][0]["segment"] == "shot-8"

    error_response = client.post("/api/uploads?name=tour.xml", content=(samples_directory / TOUR_KEY).read_bytes())
    assert (error_response.status_code, error_response.json()["error"]) == (
        400,
        "tour.xml: not a video in any known format.",
    )


def test_duplicates_page_links_to_the_version_comparison(client, store):
    shutil.copy(store / TOUR_KEY, store / "again.xml")
    while (pairs := client.get("/api/duplicates").json()["pairs"]) is None:
        time.sleep(0.1)
    assert (pairs[0]["relation"], {pairs[0]["video"], pairs[0]["other_video"]}) == ("copy", {TOUR_KEY, "again.xml"})
    link = lxml.html.fromstring(client.get("/duplicates").text).xpath("//a[starts-with(@href, '/compare')]/@href")[0]
    assert "The same cut" in client.get(link).text
    assert [change["change"] for change in client.get(f"/api{link}").json()["changes"]] == ["same"]


@pytest.mark.posix  # These file names are invalid on Windows.
def test_file_name_with_special_characters_round_trips_through_urls(client, store):
    (store / "a folder").mkdir()
    description = mp7gen.read(store / TOUR_KEY)
    name = os.fsdecode(b"a folder/50% ~41 #1?&+\n\xff" + "é.xml".encode())
    relocated_media = replace(description.media, uri="../../films/tour.mp4")
    mp7gen.write(replace(description, media=relocated_media, metadata=Metadata(title="Odd")), store / name)
    (video,) = client.get("/api/videos?words=odd").json()["videos"]
    assert "<h1>Odd</h1>" in client.get(video["page"]).text
    assert (
        "x-stand-in" not in (image_response := client.get(video["picture"])).headers
        and image_response.status_code == 200
    )
    assert client.get("/api/search", params={"like": f"{video['video']}#shot-1"}).json()["hits"]


def test_every_page_renders_for_an_empty_store(create_client, store):
    for xml in store.glob("*.xml"):
        xml.unlink()
    client = create_client()
    expected_text_by_url = {
        "/": "is empty",
        "/search?q=a": "Nothing was found",
        "/review": "Nothing to",
        "/duplicates": "No duplicates",
    }
    # Each request waits briefly for the scan.
    assert any(client.get("/api/duplicates").json()["pairs"] == [] for _ in range(60))
    assert [
        url for url, expected_text in expected_text_by_url.items() if expected_text not in client.get(url).text
    ] == []


def test_the_manual_lists_every_route(client):
    manual = "".join((PROJECT_ROOT / "docs" / name).read_text(encoding="utf-8") for name in ("serve.md", "managing.md"))
    routes = [
        re.sub(r"\{(\w+)}", lambda regex_match: regex_match[1].upper(), path)
        for path in client.get("/api/openapi.json").json()["paths"]
    ]
    assert routes and [route for route in routes if not re.search(rf"{route}[`?]", manual)] == []


def test_search_returns_text_and_semantic_hits_and_names_the_model(client, store, monkeypatch):
    cues = (Cue("said-1", tour.make_frame_span(440, 480), "Coffee for two"),)
    speech_track = record_cue_digests(Track("speech", TrackKind.SPEECH, cues, settings=(("model", "whisper-base"),)))
    image_track = Track("pictures", TrackKind.PICTURES, settings=(("model", "siglip"),))
    description = mp7gen.read(store / TOUR_KEY)
    mp7gen.write(replace(description, tracks=(*description.tracks, speech_track, image_track)), store / TOUR_KEY)

    def search_without_model(store, shows=None, **keywords):  # The models are tested separately.
        return mp7gen.search(store, **keywords, **({"transition": "wipe"} if shows == "coffee" else {}))

    monkeypatch.setattr(search_requests, "search", search_without_model)
    page = lxml.html.fromstring(client.get("/search?q=coffee").text)
    assert page.xpath("//section[@id='hits']//span[@class='excerpt']/span[@class='track-text']//text()") == [
        "Coffee",
        " is served",
    ]
    assert set(page.xpath("//*[@title='Recognised by whisper-base']//text()")) == {"Coffee", " for two"}
    assert page.xpath("//section[@id='shown']//@data-id") == ["shot-7"]
    speech_results = client.get("/api/search?q=coffee&within=said").json()
    assert ("said-1", "whisper-base") in [
        (hit["segment"], hit["model"]) for hit in speech_results["hits"]
    ] and not speech_results["shown"]


def test_unexpected_error_ends_the_duplicate_scan_and_the_next_request_retries(client, monkeypatch):
    find_duplicates = Mock(side_effect=[OSError("cannot start a worker"), []])
    monkeypatch.setattr(BackgroundJobRunner, "find_duplicates", find_duplicates)
    response = client.get("/api/duplicates")
    assert (response.status_code, response.json()) == (503, {"error": "Cannot start a worker."})
    assert client.get("/api/duplicates").json()["pairs"] == []


def test_printable_shot_list_has_the_servers_pictures(client):
    page = client.get(f"/api/videos/{TOUR_KEY}/export?to=html&level=scene").text
    assert page.count("<img ") == page.count("<tr id=") > 0
