"""Test that a viewing copy shows the correct frame when its fragments arrive out of order."""

from tests.report.browsers import PLAYER
from tests.server.conftest import MASTER_KEY


def test_the_first_frame_is_shown_if_the_second_fragment_arrives_first(chromium_tab, server):
    held_routes = []
    chromium_tab.page.route("**/copy/0", lambda route: held_routes.append(route))
    with chromium_tab.page.expect_request_finished(lambda request: request.url.endswith("/copy/1")):
        chromium_tab.open_url(f"{server.url}/watch?video={MASTER_KEY}")
    chromium_tab.page.wait_for_timeout(300)  # Long enough to append a fragment.
    assert chromium_tab.evaluate_script(f"{PLAYER}.video.buffered.length") == 0
    held_routes[0].continue_()
    chromium_tab.wait_for_frame(0)
