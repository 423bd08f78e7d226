"""A store with a marker in each kind of private data."""

import shutil
from contextlib import ExitStack, closing
from dataclasses import replace

import pytest

import mp7gen
from mp7gen.model import Cue, Metadata, Track, TrackKind
from mp7gen.model.baseline import record_cue_digests
from tests.audio_recordings import make_audio_description
from tests.publication.markers import COLUMN_MARKER, DIRECTORY_MARKER, RESTRICTED_MARKER, STORED_NAMES
from tests.report import tour


@pytest.fixture(scope="package")
def marked_template(tmp_path_factory, samples_directory):
    """A store with a public video, a restricted copy of it, two offline items and an unreadable file."""
    root = tmp_path_factory.mktemp("marked")
    store, video_directory = root / f"store {DIRECTORY_MARKER}", root / f"Mrs {DIRECTORY_MARKER}"
    (store / DIRECTORY_MARKER).mkdir(parents=True), video_directory.mkdir()
    for name in "tour.mp4", f"{RESTRICTED_MARKER}.mp4":
        shutil.copy(tour.VIDEO_PATH, video_directory / name)
    settings = (
        ("model", f"/models/{DIRECTORY_MARKER}/whisper"),
        ("problem", f"/mnt/{DIRECTORY_MARKER}/tour.srt: unreadable"),
    )
    track = Track(
        "speech", TrackKind.SPEECH, (Cue("cue-1", tour.make_frame_span(90, 140), "lift off"),), settings=settings
    )
    donor_field = ("Donor", f"{COLUMN_MARKER} 555 0100")
    restricted_fields = (donor_field, ("Access", "closed until 2040"), (RESTRICTED_MARKER, "x"))
    uris_and_metadata = {
        "public": (
            f"../../Mrs%20{DIRECTORY_MARKER}/tour.mp4",
            Metadata(title="Tour", fields=(donor_field, ("Can", "B4"))),
        ),
        "restricted": (
            f"../Mrs%20{DIRECTORY_MARKER}/{RESTRICTED_MARKER}.mp4",
            Metadata(title=f"Tour {RESTRICTED_MARKER}", fields=restricted_fields),
        ),
        "offline": (f"D:%5C{DIRECTORY_MARKER}%5Clost.mp4", Metadata(uri=f"file:///{DIRECTORY_MARKER}/lost.mp4")),
    }
    sample = mp7gen.read(samples_directory / "tour.mp4.xml")
    for role, (uri, metadata) in uris_and_metadata.items():
        xml = mp7gen.to_xml(
            replace(
                sample, media=replace(sample.media, uri=uri), metadata=metadata, tracks=(record_cue_digests(track),)
            )
        )
        comment = f"<!-- from /home/{DIRECTORY_MARKER} --></Mpeg7>"
        (store / STORED_NAMES[role]).write_bytes(xml.replace(b"</Mpeg7>", comment.encode()))
    recording = make_audio_description()
    sound = (replace(recording.media.sound[0], file=f"../{DIRECTORY_MARKER}/mix.wav", sha256="0" * 64),)
    media = replace(recording.media, uri=f"/{DIRECTORY_MARKER}/interview.wav", sound=sound)
    recording = replace(recording, media=media, metadata=Metadata(fields=(donor_field,)))
    (store / STORED_NAMES["audio"]).write_bytes(mp7gen.to_xml(recording))
    (store / f"{RESTRICTED_MARKER} draft.xml").write_text("<Mpeg7>")
    return root


@pytest.fixture
def marked_store(marked_template, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    shutil.copytree(marked_template, tmp_path, dirs_exist_ok=True)
    return tmp_path / f"store {DIRECTORY_MARKER}"


@pytest.fixture
def create_client(marked_store):
    """Return a function that creates a test client for an in-process server of the marked store."""
    from fastapi.testclient import TestClient

    from mp7gen.server.app import create_app
    from mp7gen.server.state import ServerState

    def create_test_client(**options):
        server_state = exit_stack.enter_context(closing(ServerState(marked_store, **options)))
        server_state.prepare_caches()
        return TestClient(create_app(server_state), base_url="http://localhost:8477")

    with ExitStack() as exit_stack:
        yield create_test_client
