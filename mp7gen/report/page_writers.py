"""The public functions that write an offline page for a description, search hits, matches or a comparison."""

from collections.abc import Iterable

from mp7gen.filesystem.output_guard import HTML_PAGE_OUTPUT, check_output
from mp7gen.filesystem.paths import StrPath
from mp7gen.identify.results import Answer, Comparison, UnreadableQuery
from mp7gen.model import Description
from mp7gen.mpeg7.read.description_reader import read
from mp7gen.publication import PublicationPolicy, publish_description
from mp7gen.report.embedded_thumbnails import EmbeddedThumbnailProvider
from mp7gen.report.offline_page import write_page
from mp7gen.report.published_thumbnails import PublishedThumbnailProvider
from mp7gen.report.search_view import build_search_context
from mp7gen.store.search.search_results import Hit
from mp7gen.web.comparison_view import build_comparison_context
from mp7gen.web.match_view import build_match_context
from mp7gen.web.storyboard_view import build_storyboard_context


def write_report(
    source: StrPath | Description,
    page: StrPath,
    *,
    video: StrPath | None = None,
    publish_field: str | Iterable[str] = (),
    include_restricted: bool = False,
    overwrite: bool = False,
) -> list[str]:
    """Write the description `source` as a self-contained HTML file at `page`. Return warnings about missing thumbnails.

    Thumbnails are decoded from `video`, which may be a viewing copy. By default it is the video that the description
    names, and the page refers to it by file name only. The other options are those of `write_export`.
    """
    description, description_path = (source, None) if isinstance(source, Description) else (read(source), source)
    check_output(page, HTML_PAGE_OUTPUT, overwrite=overwrite)
    policy = PublicationPolicy.from_options(publish_field, include_restricted=include_restricted)
    thumbnail_provider = PublishedThumbnailProvider(page, description.media)
    published_description = publish_description(description, policy)
    context = build_storyboard_context(published_description, description_path, thumbnail_provider, video)
    write_page(page, "storyboard", context, overwrite=overwrite)
    return thumbnail_provider.staff_warnings


def write_search_report(hits: Iterable[Hit], page: StrPath, *, question: str = "", overwrite: bool = False) -> None:
    """Write `hits`, in order, as a self-contained HTML file at `page`. `question` is the page title."""
    check_output(page, HTML_PAGE_OUTPUT, overwrite=overwrite)
    write_page(
        page,
        "search",
        build_search_context(hits, question or "Search", EmbeddedThumbnailProvider(page)),
        overwrite=overwrite,
    )


def write_match_report(answers: Iterable[Answer | UnreadableQuery], page: StrPath, *, overwrite: bool = False) -> None:
    """Write the `answers` of `match` as a self-contained HTML file at `page`, with query frames above source frames."""
    check_output(page, HTML_PAGE_OUTPUT, overwrite=overwrite)
    write_page(page, "match", build_match_context(list(answers), EmbeddedThumbnailProvider(page)), overwrite=overwrite)


def write_comparison_report(comparison: Comparison, page: StrPath, *, overwrite: bool = False) -> list[str]:
    """Write the result of `compare` as a self-contained HTML file at `page`. Return any warnings."""
    check_output(page, HTML_PAGE_OUTPUT, overwrite=overwrite)
    thumbnail_provider = EmbeddedThumbnailProvider(page)
    write_page(page, "comparison", build_comparison_context(comparison, thumbnail_provider), overwrite=overwrite)
    return thumbnail_provider.warnings
