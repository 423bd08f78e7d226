"""A common interface to Chromium and Firefox, so that one test runs in both.

Playwright drives Chromium. It supports only its own build of Firefox, so Marionette, which is part of Firefox, drives
the installed one.
"""

import gc
import os
import shutil
import time

import cv2
import numpy as np
import pytest

from tests.report.numbered_video import read_frame_number

TIMEOUT_SECONDS = 30
# A JavaScript expression for the `Player` of the page's first player element.
PLAYER = "document.querySelector('.player').player"
# Both browsers would otherwise contact their vendor's servers at every start.
CHROMIUM_ARGUMENTS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
FIREFOX_PREFERENCES = {
    "network.dns.disabled": True,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
    "media.autoplay.default": 0,
}


def find_executable(*names):
    """Return the path of the first of `names` that is on the PATH, or skip the test."""
    path = next(filter(None, map(shutil.which, names)), None)
    if path is None:
        pytest.skip(f"there is no {names[0]} on the PATH")
    return path


class BrowserTab:
    """Waits and queries for a page. Subclasses implement navigation, input and script evaluation."""

    def evaluate_script(self, expression):
        try:
            return self._evaluate_expression(expression)
        except Exception as error:
            if "unloaded" not in str(error) and "destroyed" not in str(error):
                raise
        return None  # The tab is navigating to another page.

    def wait_until(
        self, condition, diagnostic_expression="document.querySelector('#toast, .player-error')?.textContent"
    ):
        """Wait until `condition`, a JavaScript expression or a Python callable, is truthy, and return its value."""
        deadline = time.monotonic() + TIMEOUT_SECONDS
        guarded_expression = f"(() => {{ try {{ return {condition} }} catch {{ return false }} }})()"
        while not (value := condition() if callable(condition) else self.evaluate_script(guarded_expression)):
            assert time.monotonic() < deadline, (
                f"timed out waiting for {condition}; the page has {self.evaluate_script(diagnostic_expression)}"
            )
            time.sleep(0.1)
        return value

    def discard_policy_violations(self):
        """Do not fail the test for the Content Security Policy violations so far. Only Chromium records them."""

    def get_texts(self, selector):
        return self.evaluate_script(
            f"[...document.querySelectorAll({selector!r})].map((element) => element.textContent.trim())"
        )

    def wait_for_text(self, selector, expected_text):
        """Wait until a visible element that matches `selector` contains `expected_text`."""
        visible_elements = (
            f"[...document.querySelectorAll({selector!r})].filter((element) => element.checkVisibility())"
        )
        self.wait_until(
            f"{visible_elements}.some((element) => element.innerText.includes({expected_text!r}))",
            f"{visible_elements}.map((element) => element.innerText)",
        )

    def wait_until_paused(self):
        """Wait until the player is paused and has finished seeking. Return its time in seconds, as `pytest.approx`."""
        is_paused = "player.isOpen && !player.isPlaying && !player.video.seeking && player.poster.hidden"
        self.wait_until(f"((player) => {is_paused})({PLAYER})")
        return pytest.approx(self.evaluate_script(f"{PLAYER}.currentSeconds"), abs=0.001)

    def wait_for_frame(self, expected_number):
        """Wait until a screenshot of the player shows frame `expected_number` of a numbered video."""
        self.wait_until_paused()
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while (actual_number := self._read_displayed_frame_number()) != expected_number and time.monotonic() < deadline:
            time.sleep(0.2)
        times = self.evaluate_script(f"[{PLAYER}.currentSeconds, {PLAYER}.video.currentTime]")
        assert actual_number == expected_number, (
            f"the screen shows frame {actual_number}; the player's times are {times}"
        )

    def _read_displayed_frame_number(self):
        return read_frame_number(
            cv2.imdecode(np.frombuffer(self.take_screenshot("video"), np.uint8), cv2.IMREAD_GRAYSCALE)
        )


class ChromiumTab(BrowserTab):
    """A Chromium tab, driven by Playwright."""

    def __init__(self, page):
        self.page = page
        self.policy_violations = []

    def discard_policy_violations(self):
        self.policy_violations.clear()

    def open_url(self, url):
        self.page.goto(url)

    def _evaluate_expression(self, expression):
        return self.page.evaluate(expression)

    def click_element(self, selector, click_count=1):
        self.page.locator(selector).first.click(click_count=click_count)

    def press_keys(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def fill_input(self, selector, text):
        self.page.locator(selector).first.fill(text)

    def set_input_file(self, selector, path):
        self.page.locator(selector).first.set_input_files(path)

    def drag_mouse(self, start, end):
        self.page.mouse.move(*start)
        self.page.mouse.down()
        self.page.mouse.move(*end, steps=3)
        self.page.mouse.up()

    def take_screenshot(self, selector):
        return self.page.locator(selector).first.screenshot()


class FirefoxTab(BrowserTab):
    """A Firefox tab, driven by Marionette."""

    def __init__(self, firefox):
        self.firefox = firefox

    def _find_element(self, selector):
        return self.firefox.find_element("css selector", selector)

    def open_url(self, url):
        self.firefox.navigate(url)

    def _evaluate_expression(self, expression):
        return self.firefox.execute_script(f"return {expression}", sandbox=None)

    def click_element(self, selector, click_count=1):
        for _ in range(click_count):
            self._find_element(selector).click()

    def press_keys(self, *keys):
        from marionette_driver.keys import Keys

        key_code_by_name = {
            "Enter": Keys.ENTER,
            "Escape": Keys.ESCAPE,
            "Control": Keys.CONTROL,
            "ArrowRight": Keys.RIGHT,
            "ArrowLeft": Keys.LEFT,
            "ArrowDown": Keys.DOWN,
        }
        for key in keys:
            chord, actions = [key_code_by_name.get(part, part) for part in key.split("+")], self.firefox.actions
            sequence = actions.sequence("key", "keyboard")
            for part in chord:
                sequence.key_down(part)
            for part in reversed(chord):
                sequence.key_up(part)
            sequence.perform()

    def fill_input(self, selector, text):
        self.evaluate_script(f"document.querySelector({selector!r}).value = ''")
        self._find_element(selector).send_keys(text)

    def set_input_file(self, selector, path):
        self._find_element(selector).send_keys(str(path))

    def drag_mouse(self, start, end):
        mouse = self.firefox.actions.sequence("pointer", "mouse", {"pointerType": "mouse"})
        mouse.pointer_move(*map(round, start)).pointer_down().pointer_move(*map(round, end), 60).pointer_up().perform()

    def take_screenshot(self, selector):
        return self.firefox.screenshot(self._find_element(selector), format="binary")


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    chromium = find_executable("chromium", "chromium-browser", "google-chrome")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium, args=CHROMIUM_ARGUMENTS)


@pytest.fixture(scope="session")  # Firefox takes seconds to start.
def firefox(tmp_path_factory):
    marionette = pytest.importorskip("marionette_driver.marionette")
    workspace_directory = tmp_path_factory.mktemp("firefox")
    os.environ["MOZ_REMOTE_SETTINGS_DEVTOOLS"] = "1"  # Otherwise Firefox ignores `services.settings.server`.
    firefox = marionette.Marionette(
        bin=find_executable("firefox-esr", "firefox"),
        headless=True,
        port=0,
        workspace=str(workspace_directory),
        gecko_log=str(workspace_directory / "log"),
        prefs=FIREFOX_PREFERENCES,
    )
    firefox.start_session()
    firefox.timeout.implicit = TIMEOUT_SECONDS
    firefox.set_window_rect(width=1366, height=900)
    tab = FirefoxTab(firefox)
    yield tab
    firefox.quit(in_app=False)
    del firefox, tab.firefox
    # Marionette's profiles delete themselves when collected, and print errors if that happens at interpreter exit.
    gc.collect()


@pytest.fixture
def chromium_tab(browser):
    """A Chromium tab. The test fails on any script error, policy violation or request to another host."""
    page, errors = browser.new_page(viewport={"width": 1366, "height": 800}), []
    page.set_default_timeout(1000 * TIMEOUT_SECONDS)
    page.on("pageerror", lambda error: errors.append(str(error)))
    tab = ChromiumTab(page)
    page.on(
        "console", lambda message: "Content Security" in message.text and tab.policy_violations.append(message.text)
    )
    allowed_url_prefixes = "file:", "data:", "blob:", "http://127.0.0.1:", "http://localhost:"
    page.on("request", lambda request: request.url.startswith(allowed_url_prefixes) or errors.append(request.url))
    yield tab
    page.close()
    assert errors + tab.policy_violations == []


@pytest.fixture(params=["chromium", "firefox"])
def tab(request):
    if request.param == "chromium":
        yield request.getfixturevalue("chromium_tab")
    else:
        firefox = request.getfixturevalue("firefox")
        yield firefox
        firefox.open_url("about:blank")
