"""The function library and the shipped queries, against the Python model's answers.

With the environment variable BASEX set to BaseX's command, they run in BaseX instead of Saxon: see .ci/basex.
"""

import json
import os
import random
import subprocess
from collections import Counter
from dataclasses import replace
from fractions import Fraction

import pytest

import mp7gen
from mp7gen.mpeg7.time_notation import format_duration, format_time_point, parse_duration, parse_time_point
from mp7gen.timecode import Timecode
from mp7gen.xquery.query_source import LIBRARY_NAMESPACE, LIBRARY_PATH, SHIPPED_QUERY_DIRECTORY
from tests.conftest import PROJECT_ROOT

pytestmark = [pytest.mark.slow, pytest.mark.xquery, pytest.mark.usefixtures("recorded_jobs")]

IMPORT = f'import module namespace mp7gen = "{LIBRARY_NAMESPACE}" at "{LIBRARY_PATH.as_uri()}";'


@pytest.fixture
def evaluate(archive, tmp_path):
    """A function that runs a query, and returns its results as JSON values."""

    def evaluate_query(body, prolog=IMPORT, store=archive, **variables):
        text = f"{prolog} serialize(array {{ {body} }}, map {{ 'method': 'json' }})"
        if "BASEX" not in os.environ:
            return json.loads(mp7gen.query(text, store, variables=variables)[0])
        uris = ", ".join(f'"{path.as_uri()}"' for path in sorted(store.glob("*.xml")))
        (tmp_path / "query.xq").write_text(text.replace("collection()", f"(({uris}) ! doc(.))"), encoding="utf-8")
        bindings = [f"-b{name}={value}" for name, value in variables.items()]
        command = [os.environ["BASEX"], *bindings, tmp_path / "query.xq"]
        return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)

    return evaluate_query


def round_seconds(time):
    return pytest.approx(float(time), abs=5.1e-7, rel=0)


def test_times_equal_the_models(evaluate):
    rng = random.Random(1)
    times = [(Fraction(rng.randrange(rate * 400_000), rate), rate) for rate in (1, 25, 30000, 24000) * 10]
    points = [format_time_point(*pair) for pair in times]
    points += ["T00:01:02.5", "T00:01:02,25+01:00", "2004-07-14T10:00:00:5F10Z", "T10", "01:02", "T00:00:01.5F10"]
    durations = [*(format_duration(*pair) for pair in times), "PT4S7N25F", "-P1DT2H", "PT1,5S", "PT3M"]
    expected = [*(parse_time_point(text)[1] for text in points), *map(parse_duration, durations)]
    assert evaluate(f"{tuple(points + durations)} ! mp7gen:to-seconds(.)") == list(map(round_seconds, expected))


def test_invalid_times_are_errors(evaluate):
    body = "('soon', '12', 'PT7N', '') ! (try { mp7gen:to-seconds(.) } catch mp7gen:time { 'invalid' })"
    assert evaluate(body) == ["invalid"] * 4


def find_main_motion(shot):
    seconds_by_motion = Counter()
    for micro_segment in shot.micro_segments:
        for move in micro_segment.main_moves:
            seconds_by_motion[move.motion.value] += micro_segment.span.duration
    return max(seconds_by_motion, key=seconds_by_motion.get, default=None)


def test_shots_equal_the_models(evaluate, descriptions):
    rows = evaluate("""mp7gen:get-shots(collection()) ! [
        mp7gen:get-file-name(.), string(@id), mp7gen:get-start(.), mp7gen:get-end(.), mp7gen:get-duration(.),
        mp7gen:get-start-timecode(.), mp7gen:get-end-timecode(.), mp7gen:get-main-motion(.),
        array { mp7gen:get-cues-during(., ('speech', 'writing', 'audio')) ! mp7gen:get-text(.) }]""")
    expected_rows = []
    for name, description in descriptions.items():
        timecode = Timecode.of(description.media, description.span.start)
        for shot in description.shots:
            start, end = shot.span.start, shot.span.end_exclusive
            cues = [cue for track in description.tracks for cue in track.cues]
            texts = sorted(cue.text for cue in cues if cue.span.start < end and start < cue.span.end_exclusive)
            times = map(round_seconds, (start, end, end - start))
            timecodes = timecode.at(start), timecode.at(end, is_end=True)
            expected_rows.append([name, shot.id, *times, *timecodes, find_main_motion(shot), texts])
    assert [[*row[:-1], sorted(row[-1])] for row in rows] == expected_rows
    assert len({row[-2] for row in rows}) > 2


def test_timecode_equals_the_models_at_any_time(evaluate, descriptions):
    rng = random.Random(2)
    times = [f"{rng.uniform(0, limit):.3f}" for limit in (30, 700, 90_000) * 30]
    expected = [Timecode.of(item.media).at(Fraction(time)) for item in descriptions.values() for time in times]
    body = f"for $video in collection(), $time in ({', '.join(times)}) return mp7gen:to-timecode($video, $time)"
    assert evaluate(body) == expected


def test_scenes_overlap_fields_and_words(evaluate, descriptions):
    assert evaluate("""let $video := head(collection()), $shots := mp7gen:get-shots($video) return (
        array { mp7gen:get-scenes($video) ! count(mp7gen:get-shots(.)) },
        mp7gen:get-overlap($shots[1], $shots[2]),
        mp7gen:get-overlap($shots[2], mp7gen:get-cues($video, 'audio')[1]),
        mp7gen:get-overlap($shots[1], mp7gen:get-shots(collection()[2])[1]),
        mp7gen:get-field($video, 'Shelf'),
        array { ('CAFE opens', 'caf', '', '港') ! mp7gen:contains-words('The café, opens 香港人', .) })""") == [
        [len(list(scene.shots())) for scene in descriptions["harbour.xml"].scenes],
        *(0, 2.4, 0, "B 7"),
        [True, False, False, True],
    ]


def test_other_tools_notations_equal_the_models(evaluate, tmp_path):
    def format_segment(point, duration, children=""):
        return f"<VideoSegment><MediaTime>{point}{duration}</MediaTime>{children}</VideoSegment>"

    increments = "<MediaIncrDuration>50</MediaIncrDuration>"
    child = format_segment(
        '<MediaRelTimePoint mediaTimeBase="../../../../MediaTime">PT0S</MediaRelTimePoint>', increments
    )
    segments = format_segment("<MediaRelIncrTimePoint>0</MediaRelIncrTimePoint>", increments) + format_segment(
        "<MediaRelTimePoint>T00:00:02:0F1000</MediaRelTimePoint>",
        "<MediaDuration>PT2S</MediaDuration>",
        f"<TemporalDecomposition>{child}</TemporalDecomposition>",
    )
    (tmp_path / "other.xml").write_text(
        '<Mpeg7 xmlns="urn:mpeg:mpeg7:schema:2004"><Description><MultimediaContent><Video mediaTimeUnit="PT1N25F">'
        "<MediaTime><MediaTimePoint>T00:00:10</MediaTimePoint><MediaDuration>PT4S</MediaDuration></MediaTime>"
        f"<TemporalDecomposition>{segments}</TemporalDecomposition></Video></MultimediaContent></Description></Mpeg7>"
    )
    expected = [[shot.span.start, shot.span.end_exclusive] for shot in mp7gen.read(tmp_path / "other.xml").shots]
    actual = evaluate("mp7gen:get-shots(collection()) ! [mp7gen:get-start(.), mp7gen:get-end(.)]", store=tmp_path)
    assert actual == expected == [[10, 12], [12, 14]]


def test_date_ranges_count_in_their_middle_year(evaluate, descriptions, tmp_path):
    tape = descriptions["tape é.xml"]
    dates = ("c. 1960", "1950s", "20th century", "before 1940", "after 1980", "wartime")
    for index, date in enumerate(dates):
        (tmp_path / f"{index}.xml").write_bytes(
            mp7gen.to_xml(replace(tape, metadata=replace(tape.metadata, date=date)))
        )
    years = evaluate("collection() ! [mp7gen:get-year(.)]", store=tmp_path)
    assert years == [[1960], [1955], [1950], [None], [None], [None]]
    prolog, body = split_query(SHIPPED_QUERY_DIRECTORY / "shot-length-by-decade.xq")
    assert [(row["decade"], row["videos"]) for row in evaluate(body, prolog, tmp_path)] == [(1950, 1), (1960, 1)]


def test_phrase_continues_into_the_next_cue(evaluate, descriptions):
    prolog, body = split_query(SHIPPED_QUERY_DIRECTORY / "pans-with-words.xq")
    segment_ids = evaluate(f"({body}) ! string(@id)", prolog, words="opens a harbour")
    assert set(segment_ids) >= set(build_expected_rows(descriptions["harbour.xml"])["pans-with-words"])


def split_query(path):
    """Return the prolog and the body of a shipped query."""
    prolog, _, body = path.read_text(encoding="utf-8").replace("../mp7gen.xqm", LIBRARY_PATH.as_uri()).rpartition(";")
    return f"{prolog};", body


def build_expected_rows(harbour):
    """Return the rows that each shipped query gives. A segment's row is its id."""
    shot_count, tape_name = len(harbour.shots), "tape é.xml"
    average_seconds = round(29.32 / shot_count, 2)
    motion_counts = Counter(filter(None, map(find_main_motion, harbour.shots)))
    return {
        "shot-length-by-decade": [
            {"decade": decade, "videos": 1, "shots": shot_count, "average_seconds": average_seconds}
            for decade in (1930, 1950)
        ],
        "pans-with-words": [
            micro_segment.id
            for shot in harbour.shots[1:]
            for micro_segment in shot.micro_segments
            if any(move.motion.startswith("pan") for move in micro_segment.main_moves)
        ],
        "camera-motion-by-genre": [
            {"genre": "newsreel", "motion": motion, "shots": count}
            for motion, count in sorted(motion_counts.items(), key=lambda pair: (-pair[1], pair[0]))
        ],
        "clean-shots": [shot.id for shot in harbour.shots if shot.span.start >= 10 and shot.span.duration >= 2.5],
        "music-cue-sheet": [
            {
                "description": "harbour.xml",
                "title": "=Quai à l'aube",
                "in": "10:00:04:00",
                "out": "10:00:06:10",
                "seconds": 2.4,
            }
        ],
        "speaking-time": [
            {"speaker": "Guest", "descriptions": 1, "seconds": 25.76},
            {"speaker": "Host", "descriptions": 1, "seconds": 3.24},
        ],
        "catalogue-gaps": [{"description": tape_name, "missing": "identifier, title, rights"}],
        "hours-by-format": [{"container": "mov", "codec": "h264", "files": 2, "hours": 0.016}],
        "damaged-footage": [{"description": "harbour.xml", "stretches": 1, "seconds": 1.5, "first": "10:00:02:00"}],
        "shared-creators": [{"creator": "Harbour Films", "first": "harbour.xml", "second": tape_name}],
    }


@pytest.mark.parametrize("path", sorted(SHIPPED_QUERY_DIRECTORY.glob("*.xq")), ids=lambda path: path.stem)
def test_shipped_query(evaluate, descriptions, path):
    prolog, body = split_query(path)
    variables = {"pans-with-words": {"words": "Harbour at"}, "clean-shots": {"seconds": "2.5"}}.get(path.stem, {})
    rows = evaluate(f"({body}) ! (if (. instance of element()) then string(@id) else .)", prolog, **variables)
    assert rows
    assert rows == build_expected_rows(descriptions["harbour.xml"])[path.stem]
    assert f"`{path.name}`" in (PROJECT_ROOT / "docs/xquery.md").read_text(encoding="utf-8")
