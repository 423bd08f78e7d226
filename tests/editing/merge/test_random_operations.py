"""Test that random sequences of edits, ingests and crashes lose or move no manual edit.

`MP7GEN_SEEDS` sets how many. `test_video_versions.py` does the same with new versions of the video.
"""

import os
import random
import re
import shutil
from fractions import Fraction
from pathlib import Path

import pytest
from lxml import etree

import mp7gen
from mp7gen.errors import OptionError
from mp7gen.model.baseline import find_manual_boundary_ids
from mp7gen.model.segments import get_title_and_annotations, iter_segments
from mp7gen.mpeg7.validate.validator import Validator
from tests.store.builders import write_block_video

pytestmark = pytest.mark.usefixtures("recorded_jobs")
STORED_XML = Path("store/a.mp4.xml")


class SimulatedCrash(BaseException):
    """Simulates the process being killed. It is not an `Exception`, so error handlers do not catch it."""


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(int(os.environ.get("MP7GEN_SEEDS", 4))))
def test_random_operations_never_lose_a_boundary_text_or_element(store, shared_directory, monkeypatch, seed):
    rng = random.Random(seed)
    video_directory = Path("films")
    video = write_block_video(video_directory / "a.mp4", 1, 2, 1, 2, 3, 4, 5, frames_per_shot=15)
    (video_directory / "a.srt").write_text(
        "".join(f"1\n00:00:0{second},000 --> 00:00:0{second},800\ncue {second}\n\n" for second in range(4))
    )
    mp7gen.write(mp7gen.describe(video, uri="a.mp4"), video_directory / "a.mp4.xml")
    unedited_xml = (video_directory / "a.mp4.xml").read_bytes()
    mp7gen.ingest(video_directory, store)
    iso_schema_path = shared_directory / "mpeg7/iso-schemas/mpeg7-v2.xsd"
    validators = [Validator(), Validator(iso_schema_path)]
    markers = []  # Unique strings added as text or XML. Each must stay in the file exactly once.

    def read_structure():
        description = mp7gen.read(STORED_XML)
        shots = [(shot.id, shot.span, description.get_shot_openings()[shot.id].kind) for shot in description.shots]
        return shots, [(scene.id, scene.span) for scene in description.scenes], find_manual_boundary_ids(description)

    def read_marker_spans():
        """Map each marker in a title, a note or a cue to the span of its segment."""
        return {
            marker: segment.span
            for segment in iter_segments(mp7gen.read(STORED_XML))
            for text in (*get_title_and_annotations(segment), getattr(segment, "text", ""))
            for marker in re.findall(r"mark\d+x", text)
        }

    def read_cues():
        tracks = [track for track in mp7gen.read(STORED_XML).tracks if track.kind == "subtitles"]
        return [(cue.id, cue.span, cue.text) for track in tracks for cue in track.cues]

    def edit_random_cue():
        cue_ids = [cue_id for cue_id, _, text in read_cues() if text.startswith("cue")]
        if len(cue_ids) > 1:
            text = rng.choice(["", f"mark{len(markers)}x"])
            mp7gen.edit(STORED_XML, "text", rng.choice(cue_ids), text)
            markers.extend([text] if text else [])

    def rename_sidecar():
        [sidecar] = video_directory.glob("*.srt")
        sidecar.rename(video_directory / rng.choice(["a.srt", "a.en.srt", "a.mp4.srt"]))
        mp7gen.ingest(video_directory, store)

    stale_lists = []  # (format name, content)

    def apply_stale_list():
        """Apply an unchanged list from before the latest edits, and export another for later."""
        if stale_lists:
            format_name, content = rng.choice(stale_lists)
            Path(f"list.{format_name}").write_bytes(content)
            mp7gen.edit(STORED_XML, "apply", f"list.{format_name}", on_conflict=pytest.fail)
        format_name = rng.choice(["csv", "edl"])
        stale_lists.append((format_name, mp7gen.export_as(STORED_XML, format_name)))

    def import_another_delivery():
        """Import a colleague's description, which has one note and none of the stored edits."""
        delivery = video_directory / "a.mp4.xml"
        delivery.write_bytes(unedited_xml)
        markers.append(f"mark{len(markers)}x")
        mp7gen.edit(delivery, "note", "video", markers[-1])
        mp7gen.ingest(video_directory, store)

    def remove_and_undo():
        mp7gen.remove(STORED_XML.name, store)
        mp7gen.ingest(video_directory, store)
        assert not list(store.glob("*.xml"))
        mp7gen.remove(STORED_XML.name, store, undo=True)

    def apply_random_edit():
        description = mp7gen.read(STORED_XML)
        marker = f"mark{len(markers)}x"
        segment = rng.choice([*description.shots, *description.scenes])
        time = Fraction(rng.randrange(105), 25)
        arguments = rng.choice(
            [
                *[("split", time), ("join", segment.id), ("scene", time), ("confirm", segment.id)],
                *[("move", segment.id, segment.span.start + Fraction(rng.randint(-6, 6), 25))] * 2,
                ("transition", segment.id, rng.choice(["cut", "wipe", "dissolve"]), 0.2),
                ("note", segment.id, marker),
                ("title", segment.id, f"{segment.title or ''} {marker}"),
            ]
        )
        try:
            mp7gen.edit(STORED_XML, *arguments)
        except OptionError:
            return
        if arguments[0] in ("note", "title"):
            markers.append(marker)

    def insert_unknown_xml():
        root = etree.fromstring(STORED_XML.read_bytes())
        marker = f"mark{len(markers)}x"
        time_element = rng.choice(root.findall(".//{*}VideoSegment/{*}MediaTime"))
        relation = etree.Element(
            time_element.tag.replace("MediaTime", "Relation"), target=f"urn:{marker}", type="urn:x:r"
        )
        time_element.addprevious(rng.choice([etree.Comment(marker), relation]))
        STORED_XML.write_bytes(etree.tostring(root))
        markers.append(marker)

    def rename_directory():
        nonlocal video_directory
        video_directory = video_directory.rename(f"{video_directory}x")
        mp7gen.ingest(video_directory, store)

    def import_metadata():
        Path("sheet.csv").write_text(f"file,summary\na.mp4,take {rng.random()}\n")
        mp7gen.ingest([], store, metadata="sheet.csv")

    def ingest_with_force():
        mp7gen.ingest(video_directory / "a.mp4", store, force=True)

    def run_until_crash():
        allowed_writes = iter(range(rng.randrange(3)))
        original_replace = Path.replace

        def replace_or_crash(source, target):
            if next(allowed_writes, None) is None:
                raise SimulatedCrash
            return original_replace(source, target)

        with monkeypatch.context() as patch:
            patch.setattr(Path, "replace", replace_or_crash)
            try:
                rng.choice([ingest_with_force, import_metadata, rename_directory])()
            except SimulatedCrash:
                return

    def write_new_description():
        mp7gen.write(mp7gen.describe(video_directory / "a.mp4", uri=f"../{video_directory}/a.mp4"), STORED_XML)

    def delete_cache():
        shutil.rmtree(store / ".mp7gen")
        mp7gen.ingest(video_directory, store)

    operations = [
        *[apply_random_edit] * 6,
        *[insert_unknown_xml] * 2,
        rename_directory,
        import_metadata,
        ingest_with_force,
        write_new_description,
        run_until_crash,
        delete_cache,
        edit_random_cue,
        rename_sidecar,
        *[apply_stale_list] * 2,
        import_another_delivery,
        remove_and_undo,
    ]
    for operation in rng.choices(operations, k=30):
        previous_structure, previous_spans, previous_cues = read_structure(), read_marker_spans(), read_cues()
        operation()
        assert operation is edit_random_cue or read_cues() == previous_cues, operation.__name__
        for marker, span in read_marker_spans().items():
            assert operation is apply_random_edit or span == previous_spans.get(marker, span), operation.__name__
        assert read_marker_spans().keys() >= previous_spans.keys(), operation.__name__
        assert operation is apply_random_edit or read_structure() == previous_structure, operation.__name__
        text = STORED_XML.read_text(encoding="utf-8")
        assert [marker for marker in markers if text.count(marker) != 1] == [], operation.__name__
        violations = [violation for validator in validators for violation in validator.find_violations(STORED_XML)]
        assert violations == [], operation.__name__
    assert [path.name for path in store.glob("*.xml")] == [STORED_XML.name]
