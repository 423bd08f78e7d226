"""Test the page that compares two versions of a video."""

import numpy as np
import pytest
from lxml import html

from mp7gen.identify.comparison import compare
from mp7gen.report.page_writers import write_comparison_report
from mp7gen.web import comparison_view
from tests.identify.synthetic_footage import make_description, make_footage, write_y4m

HTML_INJECTION_NAME = '<img src=x onerror="alert(1)">.mov'


@pytest.fixture(scope="module")
def comparison(tmp_path_factory):
    """Compare offline version A with video B, in which two shots are removed, one is added and one is moved."""
    a_frames, directory = make_footage(2, 36)[:525], tmp_path_factory.mktemp("comparison")
    b_frames = np.concatenate(
        [a_frames[:75], a_frames[450:], a_frames[225:300], make_footage(1)[:50], a_frames[300:450]]
    )
    return compare(
        make_description(HTML_INJECTION_NAME, a_frames, cuts=range(75, 525, 75)),
        write_y4m(directory / "b.y4m", b_frames),
    )


def test_changed_shots_have_thumbnails_and_timeline_links(comparison, tmp_path, open_report):
    (warning,) = write_comparison_report(comparison, tmp_path / "page.html")
    page = open_report(tmp_path / "page.html")
    assert page.inner_text("h1") == f"b.y4m against {HTML_INJECTION_NAME}"
    assert "offline" in warning
    for kind, expected_count in {"same": 0, "removed": 2, "added": 1, "moved": 1}.items():
        assert page.locator(f".change.{kind} .frame-button").count() == expected_count
    assert page.locator(".change.added img").count() == 1
    page.click("#versions a.added rect")
    assert page.inner_text(".change:target .kind") == "Added"
    page.set_viewport_size({"width": 360, "height": 640})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_page_reports_omitted_shots(comparison, tmp_path, monkeypatch):
    monkeypatch.setattr(comparison_view, "MAX_THUMBNAILS_PER_PAGE", 3)
    write_comparison_report(comparison, tmp_path / "page.html")
    assert html.parse(tmp_path / "page.html").xpath("//article/p/text()") == ["1 of its 2 shots"]


def test_other_player_seeks_to_the_corresponding_time_or_reports_none(comparison, tmp_path, open_report):
    write_comparison_report(comparison, tmp_path / "page.html")
    page = open_report(tmp_path / "page.html")
    page.click(".change.moved .frame-button")
    (moved_change,) = (change for change in comparison.changes if change.change == "moved")
    a_seconds, b_seconds = page.locator(".player").evaluate_all(
        "roots => roots.map((root) => root.player.currentSeconds)"
    )
    assert a_seconds - b_seconds == pytest.approx(moved_change.a_start - moved_change.b_start, abs=0.1)
    assert page.locator(".footage-missing").count() == 0
    page.click(".change.added .play-range")
    assert page.inner_text(".footage-missing .label").startswith("A: ")
