"""The OAI-PMH endpoint, which takes its arguments from the query string or from a form."""

from urllib.parse import parse_qsl

import anyio
from fastapi import APIRouter, Request
from fastapi.responses import PlainTextResponse, Response

from mp7gen.errors import Mp7genError
from mp7gen.server.public_url import get_public_url
from mp7gen.server.request_logging import log_request_error
from mp7gen.server.routes.dependencies import ServerStateDependency
from mp7gen.server.security import OAI_PATH

router = APIRouter(include_in_schema=False)


@router.api_route(OAI_PATH, methods=["GET", "POST"])
async def answer_oai_request(server_state: ServerStateDependency, request: Request) -> Response:
    # `token` belongs to `SecurityMiddleware`, and not to the protocol.
    pairs = [(name, value) for name, value in request.query_params.multi_items() if name != "token"]
    if request.method == "POST":
        pairs += parse_qsl((await request.body()).decode(errors="replace"), keep_blank_values=True)
    base_url = get_public_url().build_url(OAI_PATH)
    try:
        xml = await anyio.to_thread.run_sync(server_state.oai_repository.answer_request, pairs, base_url)
    except (Mp7genError, OSError) as error:  # Its message has a path, which even a writable server must not send.
        log_request_error(request, 503, error, str(error))
        return PlainTextResponse("The repository cannot access its files.\n", 503, {"Retry-After": "600"})
    return Response(xml, media_type="text/xml")
