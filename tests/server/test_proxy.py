"""Decode viewing copies, to test that their frames have the right timestamps and their audio has no gaps."""

import io
from contextlib import closing
from dataclasses import replace
from fractions import Fraction
from threading import Event

import av
import cv2
import lxml.html
import numpy as np
import pytest

import mp7gen
from mp7gen.errors import VideoError
from mp7gen.model import Stretch, StretchKind
from mp7gen.server.file_cache import FileCache
from mp7gen.server.state import ServerState
from mp7gen.video.verified_video import VerifiedVideoFile
from tests.report import tour
from tests.report.numbered_video import (
    SAMPLE_RATE,
    get_tone_frequency,
    make_numbered_description,
    read_frame_number,
    write_numbered_video,
)
from tests.server.conftest import MASTER_KEY, TOUR_KEY


def open_fragment(client, video, fragment_index):
    response = client.get(f"/api/videos/{video}/copy/{fragment_index}")
    assert response.status_code == 200, response.text
    return av.open(io.BytesIO(response.content))


def read_fragment_frames(client, video, fragment_index):
    """Return (time in seconds, frame number) for each frame in a fragment of a numbered video."""
    with open_fragment(client, video, fragment_index) as file:
        return [(frame.time, read_frame_number(frame.to_ndarray(format="gray"))) for frame in file.decode(video=0)]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "rate", "options"),
    [
        ("a.mxf", "25", {"codec": "mpeg2video", "audio_codec": "pcm_s16le"}),
        ("a.mkv", "24000/1001", {"codec": "ffv1", "audio_codec": "flac", "delay_frames": 3}),
        ("a.m2v", "25", {"codec": "mpeg2video", "audio_codec": None}),
        ("a.dv", "25", {"codec": "dvvideo", "audio_codec": "pcm_s16le", "size": (720, 576)}),
    ],
)
def test_fragments_requested_in_any_order_have_the_correct_frames(client, store, name, rate, options):
    rate, delay_frames = Fraction(rate), options.get("delay_frames", 0)
    video = write_numbered_video(store / name, 100, rate=rate, **options)
    description = (
        mp7gen.describe(video, uri=name)
        if name == "a.m2v"
        else make_numbered_description(video, 100, rate=rate, delay_frames=delay_frames)
    )
    mp7gen.write(description, store / "a.xml")
    viewing_copy, frames_per_fragment = client.get("/api/videos/a.xml/copy").json(), round(rate)
    assert (viewing_copy["pieces"], viewing_copy["file"], "mp4a" in viewing_copy["type"]) == (
        4,
        None,
        bool(options["audio_codec"]),
    )
    for fragment_index in (2, 3, 0):
        times, frame_numbers = zip(*read_fragment_frames(client, "a.xml", fragment_index), strict=True)
        assert frame_numbers == tuple(
            range(
                frames_per_fragment * fragment_index,
                100 if fragment_index == 3 else frames_per_fragment * (fragment_index + 1),
            )
        )
        assert times == pytest.approx(
            [viewing_copy["start"] + frame_number / rate for frame_number in frame_numbers], abs=0.001
        )


@pytest.mark.slow
def test_image_sequence_has_a_viewing_copy(client, store):
    (sequence_directory := store.with_name("scan")).mkdir()
    with av.open(str(store.parent / "films" / "master.mov")) as master:
        for frame_number, frame in zip(range(48), master.decode(video=0), strict=False):
            cv2.imwrite(str(sequence_directory / f"reel.{frame_number:06}.tif"), frame.to_ndarray(format="bgr24"))
    (outcome,) = mp7gen.ingest([sequence_directory], store).outcomes
    assert [frame_number for _, frame_number in read_fragment_frames(client, outcome.description.name, 1)] == list(
        range(24, 48)
    )


def test_audio_is_continuous_across_separately_encoded_fragments(client):
    packets = {}
    for fragment_index in (4, 3):
        with open_fragment(client, MASTER_KEY, fragment_index) as file:
            stream = file.streams.audio[0]
            extradata = stream.cctx.extradata
            packets[fragment_index] = [(packet.pts, bytes(packet)) for packet in file.demux(stream) if packet.size]
    timestamps, payloads = zip(*packets[3], *packets[4], strict=True)
    assert set(np.diff(timestamps)) == {1024}
    decoder = av.CodecContext.create("aac", "r")
    decoder.extradata = extradata
    decoded_samples = np.concatenate(
        [audio_frame.to_ndarray()[0] for payload in payloads for audio_frame in decoder.decode(av.Packet(payload))]
    )
    seconds = (timestamps[0] + np.arange(len(decoded_samples))) / SAMPLE_RATE
    error = np.abs(decoded_samples - 0.3 * np.sin(2 * np.pi * get_tone_frequency(seconds) * seconds))
    assert error[2048:].max() < 0.05


def test_original_file_is_served_only_if_browsers_can_play_it(client, store):
    url = client.get(f"/api/videos/{TOUR_KEY}/copy").json()["file"]
    range_response = client.get(url, headers={"Range": "bytes=100-199"})
    assert range_response.content == (store.parent / "films" / "tour.mp4").read_bytes()[100:200]
    assert client.get(f"/api/videos/{MASTER_KEY}/file").status_code == 404


def test_offline_video_has_placeholders_until_it_is_online(client, store, samples_directory):
    image_url = "/api/videos/specimens.mp4.xml/picture?t=1"
    assert client.get(image_url).headers["x-stand-in"] == "true"
    assert "is not where its description says" in client.get("/api/videos/specimens.mp4.xml/copy").json()["error"]
    (store.parent / "films" / "specimens.mp4").write_bytes((samples_directory / "specimens.mp4").read_bytes())
    assert "x-stand-in" not in client.get(image_url).headers


def test_cache_evicts_least_recently_used_files_at_its_size_limit(tmp_path):
    cache = FileCache(tmp_path, 250)
    for key in "ab":
        cache.put(key, key.encode() * 100)
    cache.get("a")
    cache.put("c", b"c" * 100)
    cache.put("too large", bytes(251))
    assert [key for key in ("a", "b", "c", "too large") if cache.get(key)] == ["a", "c"]
    FileCache(tmp_path, 150)
    assert sum(file.stat().st_size for file in tmp_path.iterdir()) == 100


@pytest.mark.slow
def test_unseekable_video_is_not_decoded_once_per_thumbnail(client, store, monkeypatch):
    description = mp7gen.read(store / TOUR_KEY)
    break_stretch = Stretch("break-1", tour.make_frame_span(165, 166), StretchKind.BREAK)
    mp7gen.write(replace(description, stretches=(break_stretch,)), store / TOUR_KEY)
    page = lxml.html.fromstring(client.get("/watch", params={"video": TOUR_KEY}).text)
    decode_calls, original_method = [], VerifiedVideoFile.extract_stills
    monkeypatch.setattr(
        VerifiedVideoFile,
        "extract_stills",
        lambda *arguments, **options: decode_calls.append(1) or original_method(*arguments, **options),
    )
    responses = [client.get(url) for url in page.xpath("//button[@class='card']/span/img/@src")]
    assert [response.status_code for response in responses if "x-stand-in" not in response.headers] == [200] * 11
    assert len(decode_calls) == 2


def test_cancelled_fragment_is_encoded_completely_on_the_next_request(store):
    with closing(ServerState(store)) as server_state:
        source, cancel_event = server_state.get_proxy_source(server_state.get_summary(MASTER_KEY)), Event()
        cancel_event.set()
        with pytest.raises(VideoError, match="was cancelled"):
            server_state.proxy_service.get_fragment(source, 2, cancel_event)
        with av.open(io.BytesIO(server_state.proxy_service.get_fragment(source, 2, Event()))) as file:
            assert [read_frame_number(frame.to_ndarray(format="gray")) for frame in file.decode(video=0)] == [
                *range(50, 75)
            ]
