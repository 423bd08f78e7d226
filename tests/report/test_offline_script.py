"""Test the bundling of an offline page's modules, and the page's Content Security Policy."""

import pytest

import mp7gen
from mp7gen.report.script_bundler import convert_module
from tests.report import tour
from tests.report.browsers import FirefoxTab


@pytest.mark.parametrize(
    "source",
    [
        "export let count = 0;",  # Importers would not see later assignments.
        "export default 1;",
        'export { findElement } from "./dom.js";',
        'import * as dom from "./dom.js";',
        'import "./dom.js";',
        'import { html } from "lit";',
        "// </script>",
    ],
)
def test_source_that_cannot_be_bundled_is_rejected(source):
    with pytest.raises(ValueError, match=r"web/scripts/example\.js: an offline page's script cannot contain"):
        convert_module("web/scripts/example.js", source + "\n")


def test_policy_allows_the_bundled_script_and_blocks_added_scripts(tab, tmp_path):
    page_path = tmp_path / "tour.html"
    mp7gen.write_report(tour.write_description(tmp_path), page_path)
    (tmp_path / "other.js").write_text("window.fileRan = true")
    added_scripts = """
        <script>window.inlineRan = true</script>
        <script src="other.js"></script>
        <script type="module" src="data:text/javascript,window.dataRan = true"></script>
    """
    html = page_path.read_text(encoding="utf-8")
    page_path.write_text(html.replace("</body>", f"{added_scripts}</body>"), encoding="utf-8")
    tab.open_url(page_path.as_uri())
    tab.press_keys("n", "n")
    assert tab.wait_until_paused() == 6.6
    executed_scripts = set(tab.evaluate_script("Object.keys(window).filter((name) => name.endsWith('Ran'))"))
    # On a `file:` page, Firefox 153 runs a `file:` script under any policy, even `script-src 'none'`.
    assert executed_scripts <= ({"fileRan"} if isinstance(tab, FirefoxTab) else set())
    tab.discard_policy_violations()
