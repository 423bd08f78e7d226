"""Write the result of `usage` as a printable page, which has no scripts and no links to other files."""

from pathlib import Path

from mp7gen.export.results import usage_output
from mp7gen.export.results.match_output import list_transformations
from mp7gen.filesystem.output_guard import HTML_PAGE_OUTPUT, write_output
from mp7gen.filesystem.paths import StrPath, format_path
from mp7gen.identify.usage.usage_results import Usage
from mp7gen.web.page_rendering import create_template_environment


def write_usage_report(usage: Usage, page: StrPath, *, overwrite: bool = False) -> None:
    """Write the result of `usage` as a self-contained HTML file at `page`."""
    html = (
        create_template_environment("mp7gen.report")
        .get_template("usage.html")
        .render(
            usage=usage,
            notes=usage_output.list_usage_notes(usage),
            format_file_name=lambda path: format_path(Path(path).name),
            format_path=format_path,
            format_in_out=usage_output.format_in_out,
            format_alternative=usage_output.format_alternative,
            format_channel_sum=usage_output.format_channel_sum,
            list_transformations=list_transformations,
        )
    )
    write_output(page, html.encode(errors="replace"), HTML_PAGE_OUTPUT, overwrite=overwrite)
