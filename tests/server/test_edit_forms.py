"""The forms of the video page: the catalogue record, transcript lines and subjects, and their layout on a phone."""

from fractions import Fraction

import mp7gen
from mp7gen.model import Creator, Metadata
from mp7gen.model.subjects import get_subjects_by_shot
from mp7gen.server.record_form import list_record_fields
from tests.report.browsers import ChromiumTab
from tests.server.conftest import MASTER_KEY, TOUR_KEY


def test_record_form_lists_every_standard_field_and_marks_private_columns():
    custom_fields = ("Donor", "A"), ("series", "B"), ("working title", "C"), ("language", "silent"), ("access", "open")
    metadata = Metadata(creators=(Creator("Roe, Ann", "director"),), languages=("fr",), fields=custom_fields)
    fields = {field.name: field for field in list_record_fields(metadata)}
    assert " ".join(fields).startswith("identifier title summary date rights uri creator director genre keyword place")
    assert fields["language"].values == ["fr", "silent"]
    assert [name for name, field in fields.items() if field.is_private] == ["Donor", "working title", "access"]


def test_read_only_page_has_no_forms(create_client):
    html = create_client(read_only=True).get("/watch", params={"video": TOUR_KEY}).text
    assert "A tour" in html and "form-data" not in html and "add-line" not in html


def test_record_subjects_and_lines_are_edited(tab, slow_server, store):
    def read_description():
        return mp7gen.read(store / MASTER_KEY)

    def read_cues():
        tracks = (track for track in read_description().tracks if track.kind == "speech")
        return [(cue.span.start, cue.span.end_exclusive, cue.text) for track in tracks for cue in track.cues]

    tab.open_url(f"{slow_server.url}/watch?video={MASTER_KEY}&t=1.2")
    tab.wait_until_paused()
    tab.click_element("[aria-controls=record]")
    tab.click_element("#record [name=date]")
    tab.press_keys(*"1957", "Enter")
    tab.click_element("#record [name=keyword]")
    tab.press_keys(*"a, b", "Enter", *"s", "Enter")
    tab.evaluate_script("document.querySelector('#new-field-form input').focus()")
    tab.press_keys(*"Donor", "Enter", *"Jo", "Enter")
    tab.wait_for_text("#record legend", "Donor private")
    tab.fill_input("#record [name=keyword]", "c")
    tab.press_keys("Enter")
    expected_metadata = Metadata(date="1957", keywords=("c", "s"), fields=(("Donor", "Jo"),))
    tab.wait_until(lambda: read_description().metadata == expected_metadata)

    tab.click_element("#subjects input")
    tab.press_keys(*"ox", "Enter", *"sea", "Enter")
    tab.wait_for_text("#subjects ul", "sea")
    tab.click_element("#subjects li button")
    tab.wait_until("document.querySelectorAll('#subjects li').length === 1")
    assert [subject.label for subject in get_subjects_by_shot(read_description())["shot-2"]] == ["sea"]

    # The video has no transcript yet.
    tab.click_element("[aria-controls=transcript]")
    tab.click_element("#add-line")
    tab.press_keys(*"go on", "Enter", *"so", "Enter")
    tab.wait_for_text("#transcript", "so")
    start = Fraction(6, 5)
    assert read_cues() == [(start, start + 3, "go on"), (start + 3, start + 6, "so")]
    tab.click_element(".time-cue")
    tab.fill_input("#line-timing-form [name=start]", "10:00:00:10")
    tab.press_keys("Enter")
    tab.wait_for_text(".cue", "10:00:00:10")
    tab.click_element(".time-cue")
    tab.click_element("#line-timing-form [name=split]")  # At the player's time.
    tab.wait_until(lambda: read_cues()[:2] == [(Fraction(2, 5), start, "go"), (start, start + 3, "on")])
    assert len(read_description().shots) == 8  # No typed letter was taken as a shortcut.

    tab.wait_for_text("#toast", "split in two")
    tab.open_url(tab.evaluate_script("location.href"))
    tab.wait_for_text("#transcript", "so")  # The URL names the open tab.


def test_undo_and_the_note_field_are_in_reach_on_a_phone(tab, slow_server, store):
    def measure_reachable_height(selector):
        return tab.evaluate_script(
            f"""((element, rect = element.getBoundingClientRect()) =>
                element.contains(document.elementFromPoint(rect.x + rect.width / 2, rect.y + rect.height / 2))
                && rect.height
            )(document.querySelector({selector!r}))"""
        )

    if isinstance(tab, ChromiumTab):
        tab.page.set_viewport_size({"width": 390, "height": 700})
    else:
        tab.firefox.set_window_rect(width=500, height=780)  # Firefox has a minimum width.
    try:
        tab.open_url(f"{slow_server.url}/watch?video={TOUR_KEY}&t=4")
        tab.wait_until_paused()
        for scroll_top in (0, 100_000):
            tab.evaluate_script(f"scrollTo(0, {scroll_top})")
            selectors = ["#undo", "#annotation-form [name=note]", ".player .play"]
            assert min(map(measure_reachable_height, selectors)) >= 44
        tab.click_element("#annotation-toggle")
        assert measure_reachable_height("#annotation-form [name=title]") >= 44
    finally:
        if not isinstance(tab, ChromiumTab):
            tab.firefox.set_window_rect(width=1366, height=900)
