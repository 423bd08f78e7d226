"""Render a template to a single HTML file that works from `file://`."""

import base64
import hashlib
from collections.abc import Mapping
from importlib.resources import files

from markupsafe import Markup

from mp7gen.filesystem.output_guard import HTML_PAGE_OUTPUT, write_output
from mp7gen.filesystem.paths import StrPath
from mp7gen.report.script_bundler import bundle_modules
from mp7gen.web.page_rendering import create_template_environment


def write_page(output_path: StrPath, page_name: str, context: Mapping[str, object], *, overwrite: bool) -> None:
    """Render the template `PAGE_NAME.html` to `output_path`, with its stylesheet and script inlined.

    The script is bundled from `scripts/offline_PAGE_NAME_main.js`. The page's Content Security Policy allows no other
    script and no network request.
    """
    script = bundle_modules(f"report/scripts/offline_{page_name}_main.js")
    stylesheet = files("mp7gen.web").joinpath("assets", "page.css").read_text(encoding="utf-8")
    template = create_template_environment("mp7gen.report").get_template(f"{page_name}.html")
    html = template.render(
        context,
        layout="offline_layout.html",
        stylesheet=Markup(stylesheet),
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    write_output(output_path, html.encode(errors="replace"), HTML_PAGE_OUTPUT, overwrite=overwrite)
