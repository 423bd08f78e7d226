"""The routes of the HTML pages. Pages with a video player extend the templates of the offline reports."""

from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Annotated, Any
from urllib.parse import urlencode

from fastapi import APIRouter, Query, Request
from fastapi.responses import HTMLResponse
from pydantic import ConfigDict

from mp7gen.errors import LimitError, OptionError
from mp7gen.export.registry import EXPORT_FORMATS
from mp7gen.export.results.connected_components import find_connected_components
from mp7gen.export.results.match_output import list_match_details
from mp7gen.export.results.sound_labels import (
    format_group_heading,
    format_pair_sound,
    is_true_copy_group,
    label_group_members,
)
from mp7gen.identify.results import Comparison, Duplicate, MatchedBy, Relation, Version
from mp7gen.model import AudioClass, StretchKind
from mp7gen.server import schemas
from mp7gen.server.audio_choices import list_audio_choices
from mp7gen.server.linked_thumbnails import LinkedThumbnailProvider, build_cover_thumbnail
from mp7gen.server.management import video_access
from mp7gen.server.public_url import build_public_path, get_public_url
from mp7gen.server.record_form import build_form_data
from mp7gen.server.request_limits import MAX_UPLOAD_BYTES
from mp7gen.server.routes.dependencies import ServerStateDependency
from mp7gen.server.routes.edit_routes import get_review_queue
from mp7gen.server.routes.video_routes import ListVideosRequest
from mp7gen.server.scene_preview import preview_scene_detail
from mp7gen.server.search_requests import PagePagination, SearchRequest
from mp7gen.server.state import NotFoundError
from mp7gen.server.upload_matching import match_upload
from mp7gen.server.video_listing import list_videos
from mp7gen.store import colour_names
from mp7gen.store.catalog import Catalog
from mp7gen.web.cards import ACTIVITY_LABELS, format_count, format_time_range
from mp7gen.web.comparison_view import build_comparison_context
from mp7gen.web.match_view import build_match_context
from mp7gen.web.page_rendering import create_template_environment
from mp7gen.web.storyboard_view import build_storyboard_context
from mp7gen.web.thumbnails import DEFAULT_ASPECT_RATIO

router = APIRouter(include_in_schema=False)

_TEMPLATE_ENVIRONMENT = create_template_environment("mp7gen.server")
_TEMPLATE_ENVIRONMENT.globals.update(
    ACTIVITY_LABELS=ACTIVITY_LABELS,
    COLOUR_NAMES=colour_names.COLOUR_NAMES,
    AUDIO_CLASSES=tuple(map(str, AudioClass)),
    STRETCH_KINDS=tuple(map(str, StretchKind)),
    DOWNLOAD_FORMATS=[export_format for export_format in EXPORT_FORMATS.values() if export_format.is_self_contained],
    MAX_UPLOAD_BYTES=MAX_UPLOAD_BYTES,
    list_match_details=list_match_details,
    format_group_heading=format_group_heading,
    format_pair_sound=format_pair_sound,
    label_group_members=label_group_members,
    format_time_range=format_time_range,
)


def render_page(
    request: Request, template_name: str, context: Mapping[str, Any], status_code: int = 200, *, url_path: str = ""
) -> HTMLResponse:
    """Render `template_name` with `context`, inside the server's layout. A fragment passes its page's `url_path`."""

    def build_url(**overrides: object) -> str:
        """Return this page's URL with `overrides` applied. `page` is dropped unless `overrides` sets it."""
        retained_parameters = [
            pair for pair in request.query_params.multi_items() if pair[1] and pair[0] not in {"page", *overrides}
        ]
        new_parameters = [(name, value) for name, value in overrides.items() if value]
        query = urlencode([*retained_parameters, *new_parameters], doseq=True)
        return build_public_path(url_path or request.url.path) + f"?{query}" * bool(query)

    default_context = {
        "header_items": [],
        "warnings": [],
        "aspect_ratio": round(DEFAULT_ASPECT_RATIO, 3),
        "search_request": SearchRequest(),
    }
    layout_context = {
        "layout": "server_layout.html",
        "server_state": request.app.state.server_state,
        "path_prefix": get_public_url().path_prefix,
        "current_path": request.url.path,
    }
    html = _TEMPLATE_ENVIRONMENT.get_template(template_name).render(
        {**default_context, **context}, **layout_context, build_url=build_url
    )
    return HTMLResponse(html.encode(errors="replace"), status_code)


class LibraryPageRequest(ListVideosRequest):
    """The query parameters of the library page."""

    # Mail clients add parameters to links.
    model_config = ConfigDict(extra="ignore")

    compare: str | None = None  # Key of the video for which the user is choosing a second version.


@router.get("/")
def render_library_page(
    request: Request, server_state: ServerStateDependency, list_request: Annotated[LibraryPageRequest, Query()]
) -> HTMLResponse:
    def build_context(catalog: Catalog) -> dict[str, Any]:
        list_matching_videos = partial(
            list_videos, server_state, catalog, state=list_request.state, order=list_request.order
        )
        try:
            video_listing, query_errors = list_matching_videos(list_request.words), []
        except (OptionError, LimitError) as error:  # Render the form, so that the user can correct it.
            video_listing, query_errors = list_matching_videos(""), [f"The library is not narrowed: {error}"]
        with catalog.read_transaction():
            covers = [
                (summary, build_cover_thumbnail(catalog, summary))
                for summary in video_listing.summaries[list_request.page_slice]
            ]
        return {
            "video_listing": video_listing,
            "tiles": covers,
            "warnings": server_state.format_user_messages(query_errors + video_listing.catalog_errors),
        }

    compared_summary = server_state.get_summary(list_request.compare) if list_request.compare else None
    extra_context = {"title": "Library", "list_request": list_request, "compared_summary": compared_summary}
    return render_page(request, "library.html", server_state.run_with_catalog(build_context) | extra_context)


@router.get("/watch")
def render_video_page(
    request: Request, server_state: ServerStateDependency, video: str, scene_detail: float | None = None
) -> HTMLResponse:
    try:
        summary = server_state.get_summary(video)
    except NotFoundError:
        if server_state.read_only or not (withdrawals := video_access.list_withdrawn_videos(server_state, video)):
            raise
        return render_page(
            request, "withdrawn.html", {"title": "This video is withdrawn", "withdrawals": withdrawals}, 404
        )
    description, revision = server_state.read_description(summary)
    description, scene_menu = preview_scene_detail(description, scene_detail)
    # An edit names the saved scenes, which a preview does not show.
    can_edit = not server_state.read_only and not (scene_menu and scene_menu.is_preview)
    context = build_storyboard_context(description, summary.row.path, LinkedThumbnailProvider(server_state))
    context |= {"can_edit": can_edit, "scene_menu": scene_menu, "audio_choices": []}
    with suppress(NotFoundError):  # The page already says that the video is offline.
        context["audio_choices"] = list_audio_choices(server_state.get_proxy_source(summary))
    video_details = replace(schemas.VideoDetails.from_description(summary.key, description, revision), tracks=[])
    context["form_data"] = build_form_data(description) if can_edit else None
    if not server_state.read_only:
        context["restrictions"] = video_access.list_restrictions(description.metadata)
        context["identical_summaries"] = video_access.list_identical_videos(server_state, summary)
    return render_page(request, "watch.html", context | {"video_summary": summary, "video_details": video_details})


@router.get("/review")
def render_review_page(request: Request, server_state: ServerStateDependency, video: str | None = None) -> HTMLResponse:
    queue = get_review_queue(server_state, video)
    summary = server_state.get_summary(queue.video) if queue.video else None
    aspect_ratio = float(summary.row.media.aspect or DEFAULT_ASPECT_RATIO) if summary else DEFAULT_ASPECT_RATIO
    return render_page(
        request,
        "review.html",
        {"title": "Review", "queue": queue, "video_summary": summary, "aspect_ratio": aspect_ratio},
    )


@router.get("/identify")
def render_identify_page(request: Request, server_state: ServerStateDependency, upload: str) -> HTMLResponse:
    stored_upload = server_state.uploads[upload]
    thumbnail_provider = LinkedThumbnailProvider(server_state, stored_upload)
    context = build_match_context([match_upload(server_state, stored_upload)], thumbnail_provider)
    context["warnings"] = server_state.format_user_messages(context["warnings"])
    page_url_by_source_index = {
        source_index: summary.page_url for source_index, summary in thumbnail_provider.summary_by_source_index.items()
    }
    extra_context = {
        "title": f"Where {stored_upload.name} comes from",
        "header_items": [],
        "upload": stored_upload,
        "page_url_by_source_index": page_url_by_source_index,
    }
    return render_page(request, "identify.html", context | extra_context)


@router.get("/compare")
def render_comparison_page(request: Request, server_state: ServerStateDependency, a: str, b: str) -> HTMLResponse:
    thumbnail_provider = LinkedThumbnailProvider(server_state)
    summaries = server_state.get_summary(a), server_state.get_summary(b)
    changes = server_state.job_runner.compare_versions(*(summary.row.path for summary in summaries))
    version_a, version_b = (
        Version(summary.title, server_state.read_description(summary)[0], xml=summary.row.path) for summary in summaries
    )
    context = build_comparison_context(Comparison(version_a, version_b, changes), thumbnail_provider)
    return render_page(
        request, "compare.html", context | {"video_summaries": thumbnail_provider.summary_by_source_index}
    )


@router.get("/duplicates")
def render_duplicates_page(
    request: Request, server_state: ServerStateDependency, pagination: Annotated[PagePagination, Query()]
) -> HTMLResponse:
    scan = server_state.poll_duplicates()
    groups = _group_duplicates(scan.pairs or [])

    def load_groups(catalog: Catalog) -> list[dict[str, Any]]:
        group_views = []
        with catalog.read_transaction():
            for pairs in groups[pagination.page_slice]:
                description_paths = (path for pair in pairs for path in (pair.description, pair.other_description))
                summaries = (
                    server_state.find_summary(catalog, server_state.get_name_in_store(path))
                    for path in dict.fromkeys(description_paths)
                )
                members = [(summary, build_cover_thumbnail(catalog, summary)) for summary in summaries if summary]
                if len(members) > 1:
                    group_views.append({"pairs": pairs, "members": members})
        return group_views

    group_counts = Counter(map(_get_group_nouns, groups))
    header_items = [format_count(count, *nouns) for nouns, count in group_counts.items()]
    extra_context = {
        "groups": server_state.run_with_catalog(load_groups),
        "group_count": len(groups),
        "list_request": pagination,
        "scan": scan,
    }
    return render_page(
        request, "duplicates.html", {"title": "Duplicates", "header_items": header_items} | extra_context
    )


def _get_group_nouns(pairs: list[Duplicate]) -> tuple[str, str]:
    """Return the singular and the plural name of the kind of group that `pairs` form."""
    if pairs[0].relation is Relation.COPY:
        noun = "copies" if is_true_copy_group(pairs) else "versions"
        return f"group of {noun}", f"groups of {noun}"
    if pairs[0].relation is Relation.EXCERPT:
        return "excerpt", "excerpts"
    noun = "sound" if pairs[0].matched_by is MatchedBy.AUDIO else "footage"
    return f"pair with {noun} in common", f"pairs with {noun} in common"


def _group_duplicates(pairs: list[Duplicate]) -> list[list[Duplicate]]:
    """Group the pairs that are copies of the same video. Every other pair forms a group by itself."""
    copy_pairs = [pair for pair in pairs if pair.relation is Relation.COPY]
    representative_by_path = find_connected_components(
        (pair.description, pair.other_description) for pair in copy_pairs
    )
    groups: dict[object, list[Duplicate]] = {}
    for index, pair in enumerate(pairs):
        groups.setdefault(
            representative_by_path[pair.description] if pair.relation is Relation.COPY else index, []
        ).append(pair)
    return list(groups.values())
