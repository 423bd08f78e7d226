"""Test the video page's current frame, audio track and scene detail."""

import io
import shutil
from dataclasses import replace
from fractions import Fraction

import av
import numpy as np
import pytest
from lxml import html

import mp7gen
from mp7gen.model import SoundStream, Span
from mp7gen.model.audio_channels import AudioChannel, ChannelRole
from mp7gen.model.audio_tracks import list_audio_tracks
from mp7gen.settings import Settings
from mp7gen.web.player_source import PlayerSource
from tests.report.browsers import PLAYER
from tests.report.numbered_video import make_numbered_description, write_numbered_video
from tests.server.conftest import TOUR_KEY, ServerProcess
from tests.video.audio import synthetic_masters as masters

NTSC_RATE = Fraction(30000, 1001)
FRAME_COUNT = 300
BILINGUAL_KEY = "bilingual.mp4.xml"
ENGLISH, FRENCH = masters.generate_speech(1, 3), masters.generate_speech(2, 3)


@pytest.fixture(scope="module")
def browser_store(tmp_path_factory, samples_directory, bilingual_description):
    """A store with the same numbered frames at 29.97 fps, as `direct.mp4` and as the ProRes file `master.mov`.

    It also has the descriptions that `add_descriptions` writes.
    """
    directory = tmp_path_factory.mktemp("browser")
    shutil.copy(samples_directory / TOUR_KEY, directory)
    add_descriptions(directory, bilingual_description)
    master_options = {"codec": "prores", "pixel_format": "yuv422p10le"}
    for name, options in {"direct.mp4": {}, "master.mov": master_options}.items():
        video = write_numbered_video(directory / name, FRAME_COUNT, rate=NTSC_RATE, audio_codec=None, **options)
        description = make_numbered_description(video, FRAME_COUNT, rate=NTSC_RATE, start_timecode="10:00:00:00")
        mp7gen.write(description, directory / f"{name}.xml")
    return directory


@pytest.fixture(scope="module")
def server_url(browser_store, tmp_path_factory):
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        server_process = ServerProcess(browser_store).start_process()
    yield server_process.url
    server_process.kill_process()


def seek_video_element(tab, seconds):
    """Seek as the browser's own bar, a media key and picture-in-picture do: without the page's `Player`."""
    tab.evaluate_script(f"void (document.querySelector('video').currentTime = {seconds})")


@pytest.mark.parametrize("name", ["direct.mp4", "master.mov"])
def test_clock_url_and_split_follow_a_seek_by_the_browser(tab, server_url, browser_store, name):
    description_path = browser_store / f"{name}.xml"
    original_xml = description_path.read_bytes()
    tab.open_url(f"{server_url}/watch?video={name}.xml")
    tab.wait_for_frame(0)
    tab.click_element(".fullscreen")
    tab.wait_until("document.querySelector('video').controls")
    seek_video_element(tab, 7.03)
    tab.wait_until("location.search.includes('t=7.007')")
    tab.evaluate_script("void document.exitFullscreen()")
    tab.wait_until("!document.querySelector('video').controls")
    tab.wait_for_frame(210)
    assert tab.get_texts(".clock") == ["10:00:07:00"]
    tab.press_keys("s")
    tab.wait_until(lambda: description_path.read_bytes() != original_xml)
    tab.wait_for_text("#toast", "Saved")
    shot_starts = [shot.span.start * NTSC_RATE for shot in mp7gen.read(description_path).shots]
    description_path.write_bytes(original_xml)
    assert [start for start in shot_starts if start % 25] == [210]


def test_time_within_a_frame_gives_that_frames_timecode_also_after_steps_and_a_reload(tab, server_url):
    tab.open_url(f"{server_url}/watch?video=direct.mp4.xml&t=8")
    tab.wait_for_frame(239)
    assert tab.get_texts(".clock") == ["10:00:07:29"]
    tab.press_keys(".")
    tab.wait_for_frame(240)
    assert tab.get_texts(".clock") == ["10:00:08:00"]
    # The reload starts before the URL is updated.
    tab.evaluate_script(f"void (window.isOldPage = true, {PLAYER}.stepFrames(1), location.reload())")
    tab.wait_until("!window.isOldPage")
    tab.wait_for_frame(241)


def test_split_at_a_variable_frame_rate_cuts_at_the_frame_shown(chromium_tab, server_url, browser_store):
    timestamps = [4 * number + (3 if number % 2 else 0) for number in range(50)]  # Frames last 70 ms and 10 ms in turn.
    video = write_numbered_video(browser_store / "vfr.mp4", 50, rate=100, audio_codec=None, timestamps=timestamps)
    description = make_numbered_description(video, 50)
    first_shot, second_shot = description.shots
    cut = Fraction(timestamps[25], 100)
    shots = (
        replace(first_shot, span=Span(first_shot.span.start, cut)),
        replace(second_shot, span=Span(cut, second_shot.span.end_exclusive)),
    )
    description_path = browser_store / "vfr.mp4.xml"
    mp7gen.write(replace(description, scenes=(replace(description.scenes[0], children=shots),)), description_path)
    for seconds, frame_number in ((0.46, 10), (0.632, 15)):
        chromium_tab.open_url(f"{server_url}/watch?video=vfr.mp4.xml&t={seconds}")
        chromium_tab.wait_for_frame(frame_number)
        chromium_tab.press_keys("s")
        chromium_tab.wait_for_text("#toast", "Saved")
    shot_starts = [shot.span.start * 100 for shot in mp7gen.read(description_path).shots]
    assert shot_starts == [timestamps[number] for number in (0, 10, 15, 25)]


def test_click_on_the_muted_speaker_makes_only_that_version_audible(tab, server_url):
    tab.open_url(f"{server_url}/compare?a={TOUR_KEY}&b={TOUR_KEY}")
    muted_flags = "[...document.querySelectorAll('video')].map((video) => video.muted).join()"
    tab.wait_until(f"{muted_flags} === 'true,false'")
    for expected_flags in ("false,true", "true,true", "false,true"):
        tab.click_element(".mute")
        tab.wait_until(f"{muted_flags} === '{expected_flags}'", muted_flags)


def test_rate_is_constant_only_if_every_shot_starts_on_a_nominal_frame(browser_store):
    description = mp7gen.read(browser_store / "direct.mp4.xml")
    assert PlayerSource.from_video("", description).constant_rate
    *shots, last_shot = description.shots
    shots.append(replace(last_shot, span=Span(last_shot.span.start + Fraction(1, 100), last_shot.span.end_exclusive)))
    description = replace(description, scenes=(replace(description.scenes[0], children=tuple(shots)),))
    assert not PlayerSource.from_video("", description).constant_rate


@pytest.fixture(scope="module")
def bilingual_description(tmp_path_factory):
    """The description of an MP4 file that browsers can play, with English in stream 1 and French in stream 2."""
    path = tmp_path_factory.mktemp("bilingual") / "bilingual.mp4"
    tags = {0: {"language": "eng"}, 1: {"language": "fre"}}
    return mp7gen.describe(masters.write_master(path, ENGLISH, FRENCH, codec="aac", tags=tags), uri=path.as_uri())


def add_descriptions(store, bilingual_description):
    mp7gen.write(bilingual_description, store / BILINGUAL_KEY)
    mp7gen.edit(store / TOUR_KEY, "scene-detail", "0.001")  # Every level in the menu has more scenes than this.


@pytest.fixture
def store(store, bilingual_description):
    add_descriptions(store, bilingual_description)
    return store


def decode_mono(fragment):
    resampler = av.AudioResampler("flt", "mono", masters.RATE)
    with av.open(io.BytesIO(fragment)) as container:
        frames = [output for frame in container.decode(audio=0) for output in resampler.resample(frame)]
    return np.concatenate([frame.to_ndarray()[0] for frame in frames])


def choose_option(tab, selector, value):
    menu = f"Object.assign(document.querySelector({selector!r}), {{ value: {value!r} }})"
    tab.evaluate_script(f"{menu}.dispatchEvent(new Event('change'))")


def test_viewing_copy_has_the_chosen_audio_track(client):
    url = f"/api/videos/{BILINGUAL_KEY}/copy"
    assert client.get(url).json()["audio_tracks"] == [
        {"id": "", "label": "Main mix (English)"},
        {"id": "2", "label": "Stream 2 (French)"},
    ]
    for query, expected_samples in {"": ENGLISH, "?audio=2": FRENCH, "?audio=": ENGLISH}.items():
        assert masters.correlate(decode_mono(client.get(f"{url}/0{query}").content), expected_samples) > 0.8
    response = client.get(f"{url}/0?audio=3")
    assert (response.status_code, "audio must be one of '', '2'" in response.text.lower()) == (400, True)


def test_tracks_are_the_mixes_and_the_programme_sound_outside_them():
    def make_stream(index, *mix_numbers, role=ChannelRole.PROGRAMME):
        return SoundStream(
            index, "pcm_s24le", language="en", roles=tuple(AudioChannel(role, mix=n) for n in mix_numbers)
        )

    streams = [
        make_stream(1, 1, 2, None, None, None, None),
        make_stream(2, None, None),
        make_stream(3, None, role=ChannelRole.TIMECODE),
        SoundStream(4),
    ]
    assert list_audio_tracks(streams) == [("", None), ("1:2", None), ("1:3,1:4", "en"), ("1:5,1:6", "en"), ("2", "en")]
    assert [track.selection for track in list_audio_tracks([make_stream(1), make_stream(2)])] == ["", "1", "2"]
    assert list_audio_tracks([make_stream(1)]) == list_audio_tracks([]) == [("", None)]


def test_audio_track_is_kept_in_the_url_and_changes_at_the_same_frame(tab, server_url):
    tab.open_url(f"{server_url}/watch?video={BILINGUAL_KEY}&t=1.4")
    tab.wait_until(f"{PLAYER}.isOpen && {PLAYER}.video.src.endsWith('/file')")
    choose_option(tab, "#audio-track", "2")
    has_french_fragment = "performance.getEntriesByType('resource').some(({ name }) => name.endsWith('/1?audio=2'))"
    tab.wait_until(has_french_fragment)
    assert tab.wait_until_paused() == 1.4
    tab.open_url(tab.evaluate_script("location.href"))
    tab.wait_until(has_french_fragment)
    assert tab.evaluate_script("document.querySelector('#audio-track').value") == "2"
    choose_option(tab, "#audio-track", "")
    tab.wait_until(f"{PLAYER}.video.src.endsWith('/file') && !location.search.includes('audio')")
    assert tab.wait_until_paused() == 1.4


@pytest.mark.parametrize("read_only", [False, True])
def test_preview_of_a_scene_detail_saves_nothing_and_has_no_editing_controls(create_client, store, read_only):
    client, original_xml = create_client(read_only=read_only), (store / TOUR_KEY).read_bytes()
    saved_page, fine_page = (
        html.fromstring(client.get(f"/watch?video={TOUR_KEY}{query}").text) for query in ("", "&scene_detail=4")
    )
    scene_path = "//*[@id='contents']/details"
    assert len(fine_page.xpath(scene_path)) > len(saved_page.xpath(scene_path))
    assert not fine_page.xpath("//*[@id='split' or @id='annotation-form']")
    assert bool(fine_page.xpath("//*[@id='save-scene-detail']")) is not read_only
    assert (store / TOUR_KEY).read_bytes() == original_xml


def test_scene_detail_is_saved_as_it_was_previewed_and_can_be_undone(tab, server_url, browser_store):
    description_path = browser_store / TOUR_KEY
    original_xml = description_path.read_bytes()
    tab.open_url(f"{server_url}/watch?video={TOUR_KEY}&t=4")
    choose_option(tab, "#scene-detail", "4")
    tab.wait_for_text("#scene-preview", "At the saved level")
    scene_count = len(tab.get_texts("#contents > details"))
    tab.wait_until(f"{PLAYER}.currentSeconds === 4")
    tab.click_element("#save-scene-detail")
    tab.wait_until(f"!document.querySelector('#undo').disabled && {PLAYER}.currentSeconds === 4")
    description = mp7gen.read(description_path)
    assert (len(description.scenes), Settings.from_pairs(description.settings).scene_detail) == (scene_count, 4)
    tab.click_element("#undo")
    tab.wait_until(lambda: description_path.read_bytes() == original_xml)
    tab.wait_until("document.querySelector('#scene-detail').value === '0.001'")
