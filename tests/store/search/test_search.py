"""Test `search` and its command: filters, image similarity, XPath and output formats."""

import csv
import json
import os
import subprocess
import sys
from dataclasses import replace

import av
import pytest

import mp7gen
from mp7gen.errors import OptionError
from mp7gen.export.results.hit_output import render_hits
from mp7gen.model import CameraMove, Metadata, MicroSegment, Motion, Stretch, StretchKind, Transition, TransitionKind
from mp7gen.parallel import worker_pool
from mp7gen.store.search import descriptor_search
from tests.store.builders import make_block_image, make_description, make_shot, make_span, make_static_description

OPENCAST_XML = """<x:Mpeg7 xmlns:x="urn:mpeg:mpeg7:schema:2001"><x:Description><x:MultimediaContent><x:Video>
<x:MediaTime><x:MediaTimePoint>T00:00:00</x:MediaTimePoint><x:MediaDuration>PT9S</x:MediaDuration></x:MediaTime>
<x:TemporalDecomposition><x:VideoSegment><x:TextAnnotation><x:FreeTextAnnotation>slide</x:FreeTextAnnotation>
</x:TextAnnotation><x:MediaTime><x:MediaTimePoint>T00:00:04</x:MediaTimePoint><x:MediaDuration>PT5S</x:MediaDuration>
</x:MediaTime></x:VideoSegment></x:TemporalDecomposition></x:Video></x:MultimediaContent></x:Description></x:Mpeg7>"""


@pytest.fixture(scope="module")
def sample_store(tmp_path_factory):
    store = tmp_path_factory.mktemp("archive")
    harbour_description = make_description(
        "a",
        [
            make_shot(1, 0, 2, (0, 0, 0)),
            make_shot(
                2, 2, 10, (30, 90, 220), [("pan-right", 0.1), ("fixed", 0)], 2, annotations=("A crane unloads fish",)
            ),
        ],
        [make_shot(3, 10, 12, (200, 20, 20), [("pan-right", 0.6)], 5, title="=Søren's CAFÉ"), make_shot(4, 12, 15, 1)],
        transitions=(Transition("transition-1", make_span(9.6, 10.4), TransitionKind.DISSOLVE),),
        stretches=(Stretch("stretch-1", make_span(0, 2.2), StretchKind.BLACK),),
        metadata=Metadata("F/17", "The Harbour"),
    )
    farm_description = make_description(
        "b_farm",
        [
            make_shot(
                1, 0, 5, (40, 160, 50), [("pan-right", 0.2)], 3, annotations=("far from the harbour", "東京の港")
            ),
            make_shot(2, 5, 8, 2, [("pan-left", 0.3), ("zoom-in", 0.1)]),
            make_shot(3, 8, 9, 1),
        ],
    )
    mp7gen.write(harbour_description, store / "a.xml")
    mp7gen.write(farm_description, store / "b.xml")
    return store


def search_segment_ids(store, **query):
    """Return the hits of `query` as space-separated "description:segment" ids."""
    return " ".join(f"{hit.description.stem}:{hit.segment}" for hit in mp7gen.search(store, **query))


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ({"level": "scene"}, "a:scene-1 a:scene-2 b:scene-1"),
        ({"motion": "pan-right"}, "a:shot-2.micro-1 a:shot-3.micro-1 b:shot-1.micro-1"),
        ({"motion": "pan-right", "min_duration": 3, "text": "harbour"}, "a:shot-2.micro-1 b:shot-1.micro-1"),
        ({"motion": "pan-right", "min_duration": 4.5}, "b:shot-1.micro-1"),
        ({"motion": "pan-right", "min_duration": 4.5, "level": "shot"}, "a:shot-2 b:shot-1"),
        ({"motion": ["PAN_LEFT", "zoom"]}, "b:shot-2.micro-1 b:shot-2.micro-2"),
        ({"motion": "zoom-in", "level": "video"}, "b:video"),
        ({"motion": "pan", "min_speed": 0.2, "max_speed": 0.3}, "b:shot-1.micro-1 b:shot-2.micro-1"),
        ({"min_speed": 0.5}, "a:shot-3.micro-1"),
        ({"min_duration": 3, "max_duration": 3}, "a:shot-4 b:shot-2"),
        ({"transition": "dissolve"}, "a:shot-3"),
        ({"transition": "gradual", "level": "scene"}, "a:scene-2"),
        ({"transition": "dissolve", "level": "transition"}, "a:transition-1"),
        ({"transition": "cut"}, "a:shot-2 a:shot-4 b:shot-2 b:shot-3"),
        ({"transition": "wipe"}, ""),
        ({"activity": [3, 5]}, "a:shot-3 b:shot-1"),
        ({"activity": 2, "level": "micro-segment"}, "a:shot-2.micro-1 a:shot-2.micro-2"),
        ({"colour": "blue", "activity": [2, 3, 5]}, "a:shot-2"),
        ({"colour": "red,#30A030", "motion": "pan-right", "level": "shot"}, "a:shot-3 b:shot-1"),
        ({"colour": "#000"}, "a:shot-1"),
        ({"kind": "black"}, "a:stretch-1"),
        ({"kind": "black", "level": "shot"}, "a:shot-1"),
        ({"kind": "colour-bars"}, ""),
        ({"text": "HARBOUR"}, "a:video b:shot-1"),
        ({"text": "harbour crane"}, "a:shot-2"),
        ({"text": "crane", "level": "scene"}, "a:scene-1"),
        ({"text": "soren cafe"}, "a:shot-3"),
        ({"text": "cafe\u0301"}, "a:shot-3"),
        ({"text": "unload*"}, "a:shot-2"),
        ({"text": '"unload"'}, ""),
        ({"text": '"crane unloads"'}, "a:shot-2"),
        ({"text": '"unloads crane"'}, ""),
        ({"text": "東京"}, "b:shot-1"),
        ({"text": "f/17"}, "a:video"),
        ({"text": "farm"}, "b:video"),
        ({"text": "crane NEAR(x) text:y ^z"}, ""),
        ({"xpath": "//mpeg7:VideoSegment[mpeg7:TextAnnotation]"}, "a:shot-2 b:shot-1"),
        ({"xpath": "//mp7:FractionalPresence/mp7:ZoomIn"}, "b:shot-2.micro-2"),
        ({"xpath": "//m:PanRight", "level": "scene"}, "a:scene-1 a:scene-2 b:scene-1"),
        ({"xpath": "//m:VideoSegment[m:TextAnnotation]", "activity": 3}, "b:shot-1"),
        ({"xpath": "boolean(//m:ZoomIn)"}, "b:video"),
    ],
)
def test_query_returns_the_expected_segments(sample_store, query, expected):
    assert search_segment_ids(sample_store, **query) == expected


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ({"motion": "left"}, "motion must be one of pan-left, pan-right.*got 'left'"),
        ({"kind": "bars"}, "kind must be one of"),
        ({"level": "micro"}, "level must be one of"),
        ({"level": "shot,scene"}, "level must be a single value"),
        ({"max_speed": -1}, "max_speed must be at least 0, got -1"),
        ({"max_confidence": float("nan")}, "max_confidence must be at least 0, got nan"),
        ({"like": "a.xml#shot-1", "xpath": "//m:Title"}, "xpath cannot be combined with"),
        ({"colour": "#12"}, "colour must be a hex value"),
        ({"activity": 6}, "from 1"),
        ({"min_duration": 3, "max_duration": 2}, r"min_duration must be at most max_duration \(2\), got 3"),
        ({"text": " ?"}, "no word"),
        ({"xpath": "//m:Title["}, "cannot be evaluated"),
        ({"xpath": "//x:Title"}, "the prefix for MPEG-7 is mpeg7:"),
        ({"xpath": "//m:Title[nothing()]"}, "Unregistered function"),
        ({"xpath": "//m:Title[re:test(., '(')]"}, "cannot be evaluated"),
        ({"like": "a.xml#shot-9"}, "no segment 'shot-9'"),
    ],
)
def test_invalid_query_raises_a_descriptive_error(sample_store, query, message):
    with pytest.raises(OptionError, match=message):
        mp7gen.search(sample_store, **query)


def test_more_flag_is_set_if_the_limit_omitted_hits(sample_store):
    all_hits = mp7gen.search(sample_store)
    assert (len(all_hits), all_hits.more) == (7, False)
    for limit in (1, 4, 7):
        hits = mp7gen.search(sample_store, limit=limit)
        assert (hits, hits.more) == (all_hits[:limit], limit < 7)


def test_image_query_ranks_similar_shots_first(sample_store, tmp_path):
    encoder = av.CodecContext.create("png", "w")
    encoder.width, encoder.height, encoder.pix_fmt = 384, 240, "rgb24"
    frame = av.VideoFrame.from_ndarray(make_block_image(2).repeat(3, axis=0).repeat(3, axis=1), format="rgb24")
    (tmp_path / "a#1.png").write_bytes(b"".join(map(bytes, encoder.encode(frame) + encoder.encode())))
    hits = mp7gen.search(sample_store, like=tmp_path / "a#1.png")
    assert (hits[0].description.stem, hits[0].segment, len(hits)) == ("b", "shot-2", 7)
    assert hits[0].distance < 0.3 < hits[1].distance
    assert [hit.distance for hit in hits] == sorted(hit.distance for hit in hits)


def test_stored_shot_query_finds_similar_shots_but_not_itself(sample_store):
    [hit] = mp7gen.search(sample_store, like=f"{sample_store}/a.xml#shot-4", limit=1)
    assert (hit.description.stem, hit.segment, hit.distance) == ("b", "shot-3", 0)
    assert search_segment_ids(sample_store, like="a#shot-4", activity=5) == "a:shot-3"
    assert search_segment_ids(sample_store, like="b.xml#shot-2", level="video") == "b:video a:video"


def test_shortlist_gives_the_same_result_as_exhaustive_search(store, monkeypatch):
    store.mkdir()
    mp7gen.write(make_static_description("a", *range(30)), store / "a.xml")
    mp7gen.write(make_static_description("b", *range(40, 17, -1)), store / "b.xml")
    all_hits = mp7gen.search(store, like="a#shot-21", limit=0)
    monkeypatch.setattr(descriptor_search, "MIN_SHORTLIST_SIZE", 1)
    assert len(all_hits) == 52
    assert mp7gen.search(store, like="a#shot-21", limit=1) == all_hits[:1]


def test_xpath_gives_values_and_reads_any_namespace(store):
    store.mkdir()
    (store / "2001.xml").write_text(OPENCAST_XML)
    (store / "none.xml").write_text(OPENCAST_XML.replace("<x:", "<").replace("</x:", "</"))
    hits = mp7gen.search(store, xpath="//mpeg7:FreeTextAnnotation/text()")
    assert [(hit.start, hit.end, hit.value) for hit in hits] == [(4, 9, "slide")] * 2
    assert [hit.value for hit in mp7gen.search(store, xpath="count(//m:MediaTime)")] == ["2", "2"]


@pytest.mark.slow
def test_workers_give_the_same_catalog_and_xpath_hits(sample_store, store, monkeypatch):
    store.mkdir()
    for path in sample_store.glob("*.xml"):
        (store / path.name).write_bytes(path.read_bytes())
    expected = search_segment_ids(sample_store, xpath="//m:PanRight", colour="blue,green")
    monkeypatch.setattr(worker_pool, "MIN_PARALLEL_BYTES", 0)
    assert search_segment_ids(store, xpath="//m:PanRight", colour="blue,green") == expected != ""


def test_hits_are_formatted_as_table_json_and_csv(sample_store):
    hits = mp7gen.search(sample_store, motion="pan-right", level="shot")
    table, json_lines, csv_text = (
        b"".join(render_hits(hits, output_format)).decode("utf-8-sig") for output_format in ("table", "json", "csv")
    )
    assert table.splitlines()[1].split()[1:5] == ["shot-2", "00:00:02.000", "00:00:10.000", "10:00:02:00"]
    expected_fields = {"video": str(sample_store / "a"), "start": 2, "end": 10}
    assert json.loads(json_lines.splitlines()[0]).items() >= expected_fields.items()
    assert [row["end_timecode"] for row in csv.DictReader(csv_text.splitlines())] == [
        "10:00:10:00",
        "10:00:12:00",
        "10:00:05:00",
    ]
    formula_csv = b"".join(render_hits([replace(hits[0], title="=1+1")], "csv"))
    assert b",'=1+1," in formula_csv


def test_hits_are_exported_as_an_otio_timeline(sample_store):
    timeline = b"".join(render_hits(mp7gen.search(sample_store, motion="pan-right", level="shot"), "otio"))
    ranges = [clip["source_range"] for clip in json.loads(timeline)["tracks"]["children"][0]["children"]]
    frame_ranges = [(times["start_time"]["value"] - 900_000, times["duration"]["value"]) for times in ranges]
    assert frame_ranges == [(50, 200), (250, 50), (0, 125)]


def test_search_command_output_and_exit_status(sample_store, run_cli, tmp_path):
    result = run_cli(
        "search",
        "--store",
        sample_store,
        "--motion",
        "pan",
        "--limit",
        "2",
        "--json",
        "--report",
        tmp_path / "report.html",
    )
    assert [json.loads(line)["segment"] for line in result.stdout.splitlines()] == ["shot-2.micro-1", "shot-3.micro-1"]
    assert (result.returncode, result.stderr) == (0, b"mp7gen: there are more hits than these; --limit 0 gives all\n")
    assert "The Harbour" in (tmp_path / "report.html").read_text("utf-8")
    assert run_cli("search", "--store", sample_store, "--text", "crane", "-o", tmp_path / "a.edl").returncode == 0
    assert "10:00:02:00 10:00:10:00" in (tmp_path / "a.edl").read_text()
    result = run_cli("search", "--store", sample_store, "--xpath", "//Title")
    assert (result.returncode, result.stdout) == (1, b"")
    assert b"need the prefix" in result.stderr
    result = run_cli("search", "--store", sample_store, "-o", sample_store / "a.xml")
    assert (result.returncode, len(result.stderr.splitlines())) == (2, 1)


@pytest.mark.slow
def test_closed_output_pipe_prints_no_error(sample_store):
    read_descriptor, write_descriptor = os.pipe()
    os.close(read_descriptor)
    command = [sys.executable, "-m", "mp7gen", "search", "--store", sample_store, "--xpath", "//m:*"]
    assert subprocess.run(command, stdout=write_descriptor, stderr=subprocess.PIPE, check=False).stderr == b""
    os.close(write_descriptor)


def test_camera_move_across_micro_segments_is_one_hit(store):
    pan, zoom = CameraMove(Motion.PAN_RIGHT, 127, 400), CameraMove(Motion.ZOOM_IN, 127, 100)
    moves_per_segment = [(pan,), (pan, zoom), (replace(pan, amount=1000),), (CameraMove(Motion.PAN_LEFT, 127, 400),)]
    micro_segments = tuple(
        MicroSegment(f"micro-{segment_index}", make_span(2 * segment_index, 2 * segment_index + 2), moves)
        for segment_index, moves in enumerate(moves_per_segment)
    )
    store.mkdir()
    mp7gen.write(make_description("a", [replace(make_shot(1, 0, 8), micro_segments=micro_segments)]), store / "a.xml")

    def search_moves(**filters):
        return [(hit.segment, hit.level, hit.start, hit.end) for hit in mp7gen.search(store, **filters)]

    assert search_moves(motion="pan", min_duration=3) == [("micro-0", "micro-segment", 0, 6)]
    assert [hit[2:] for hit in search_moves(motion="pan,zoom")] == [(0, 6), (2, 4), (6, 8)]
    assert len(search_moves(motion="pan-right", min_speed=0.29, max_speed=0.3)) == 1
