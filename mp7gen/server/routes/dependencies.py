"""FastAPI dependencies that resolve the server's state, and the video or upload that a route's path names."""

from typing import Annotated

from fastapi import Depends, Request

from mp7gen.server.proxy import ProxySource
from mp7gen.server.served_summary import ServedSummary
from mp7gen.server.state import ServerState


async def _get_server_state(request: Request) -> ServerState:
    server_state: ServerState = request.app.state.server_state
    return server_state


ServerStateDependency = Annotated[ServerState, Depends(_get_server_state)]


def _get_summary(server_state: ServerStateDependency, video: str) -> ServedSummary:
    return server_state.get_summary(video)


SummaryDependency = Annotated[ServedSummary, Depends(_get_summary)]


def _get_stored_source(server_state: ServerStateDependency, summary: SummaryDependency) -> ProxySource:
    return server_state.get_proxy_source(summary)


StoredSourceDependency = Annotated[ProxySource, Depends(_get_stored_source)]


def _get_upload_source(server_state: ServerStateDependency, upload: str) -> ProxySource:
    source = server_state.uploads[upload].source
    assert source
    return source


UploadSourceDependency = Annotated[ProxySource, Depends(_get_upload_source)]
