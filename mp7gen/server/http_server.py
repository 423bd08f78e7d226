"""Implement `serve`: validate its options, open the listening socket and run Uvicorn, with secure defaults."""

import ipaddress
import logging
import math
import os
import re
import secrets
import signal
import socket
import sys
import threading
import webbrowser
from collections.abc import Callable, Iterable
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from mp7gen.common.callbacks import ProgressCallback
from mp7gen.common.extras import require_extra
from mp7gen.errors import MissingFileError, OptionError
from mp7gen.filesystem.network_shares import record_named_share
from mp7gen.filesystem.paths import StrPath, format_path, translate_os_errors

if TYPE_CHECKING:
    import uvicorn

logger = logging.getLogger(__name__)

DEFAULT_PORT = 8477
DEFAULT_CACHE_GIGABYTES = 5
_MAX_PORT_ATTEMPTS = 20
_MIN_TOKEN_LENGTH = 16
_SHUTDOWN_TIMEOUT_SECONDS = 3
_STOP_SIGNAL_NAMES = "SIGTERM", "SIGHUP", "SIGBREAK"  # Not every system has all of them.
# A search releases the GIL for each file and row that it reads, and waits this long to reacquire it while another
# thread computes. With Python's default of 5 ms, a search of a large store lasts as long as that computation.
_GIL_SWITCH_INTERVAL_SECONDS = 0.0002


def _print_url(url: str) -> None:
    print(url, flush=True)


def serve(
    store: StrPath,
    *,
    host: str = "127.0.0.1",
    port: int | None = None,
    token: str | None = None,
    no_token: bool = False,
    read_only: bool = False,
    publish_field: str | Iterable[str] = (),
    base_url: str | None = None,
    oai_name: str | None = None,
    oai_email: str | None = None,
    oai_namespace: str | None = None,
    oai_set_field: str | None = None,
    videos: Iterable[StrPath] = (),
    ingest_from: StrPath | Iterable[StrPath] = (),
    cache_size: float = DEFAULT_CACHE_GIGABYTES,
    pictures_model: StrPath | None = None,
    speech_model: StrPath | None = None,
    writing_model: StrPath | None = None,
    browser: bool = False,
    ready: Callable[[str], None] = _print_url,
    progress: ProgressCallback | None = None,
) -> None:
    """Serve `store` until the process is interrupted. `ready` is called with the URL to open.

    token: the secret that clients must send. By default one is generated. It is part of the URL.
    no_token: admit every client. This needs `read_only`, or a loopback `host`.
    browser: open the URL in a web browser.
    port: by default 8477, or the next free port. With 0, the operating system chooses one.
    read_only: reject edits, and hide restricted videos, private catalogue columns and directories.
    publish_field: the headings of private columns that a read-only server shows and searches, and that `/oai` offers.
    base_url: the URL at which a reverse proxy publishes the server. By default, the proxy's headers state it.
    oai_name, oai_email: the name of the OAI-PMH repository, and the address of its administrator.
    oai_namespace: the domain name in the repository's identifiers.
    oai_set_field: the catalogue field whose values are the repository's sets. By default "genre".
    videos: directories whose videos are served without proof that they are the described ones.
    ingest_from: directories from which clients may add videos and catalogues. `store` is then created if necessary.
    cache_size: the maximum size of the cached viewing copies and images, in gigabytes.
    pictures_model: as for `search`. Ingest jobs use it too.
    speech_model, writing_model: the models of ingest jobs, as for `ingest`.
    progress: receives the progress of updating the catalog, if it is out of date.
    """
    require_extra("serve", "serving")
    import uvicorn

    from mp7gen.oai.repository_options import RepositoryOptions
    from mp7gen.server.app import create_app
    from mp7gen.server.public_url import PublicUrl
    from mp7gen.server.search_workers import preload_search_workers
    from mp7gen.server.security import is_loopback_host
    from mp7gen.server.state import ServerState
    from mp7gen.server.video_listing import list_videos

    if token is not None and not re.fullmatch(rf"[\w.~+/=-]{{{_MIN_TOKEN_LENGTH},200}}", token, re.ASCII):
        raise OptionError(f"token must have {_MIN_TOKEN_LENGTH} to 200 characters from A-Z a-z 0-9 - _ . ~ + / =")
    if no_token and token:
        raise OptionError("token and no_token cannot both be given; MP7GEN_TOKEN also sets token")
    if not 0 < cache_size < math.inf:
        raise OptionError(f"cache_size must be finite and greater than 0 gigabytes, got {cache_size:g}")
    public_url = None if base_url is None else PublicUrl.from_text(base_url)
    if no_token and not read_only and public_url and not is_loopback_host(public_url.host):
        raise OptionError(f"no_token at {public_url.host} would let anyone edit the store; add read_only")
    publish_field = [publish_field] if isinstance(publish_field, str) else list(publish_field)
    oai_options = RepositoryOptions.from_options(
        oai_name=oai_name,
        oai_email=oai_email,
        oai_namespace=oai_namespace,
        oai_set_field=oai_set_field,
        publish_field=publish_field,
    )
    has_oai_option = any((oai_name, oai_email, oai_namespace, oai_set_field))
    video_directories = _parse_directories(videos, "videos")
    source_directories = _parse_directories(ingest_from, "ingest_from")
    if source_directories and read_only:
        raise OptionError("--ingest-from and --read-only cannot both be given; a read-only server adds no videos")
    if (speech_model or writing_model) and not source_directories:
        raise OptionError("--speech-model and --writing-model apply only with --ingest-from")
    with ExitStack() as exit_stack:
        listener = exit_stack.enter_context(closing(_open_listening_socket(host, port)))
        bound_host, bound_port, *_ = listener.getsockname()
        ip_address = ipaddress.ip_address(bound_host.partition("%")[0])
        if no_token and not (read_only or ip_address.is_loopback):
            raise OptionError(f"no_token on {bound_host} would let anyone edit the store; add read_only")
        if not (read_only or Path(store).exists()):
            _create_store(Path(store), can_ingest=bool(source_directories))
        server_state = ServerState(
            Path(store),
            read_only=read_only,
            publish_field=publish_field,
            video_directories=video_directories,
            cache_bytes=cache_size * 1e9,
            pictures_model=pictures_model,
            oai_options=oai_options,
            source_directories=source_directories,
        )
        exit_stack.callback(server_state.close)
        if publish_field and not (server_state.read_only or has_oai_option):
            raise OptionError(
                "--publish-field requires --read-only or an --oai option; a server that allows edits shows every field"
            )
        server_state.prepare_caches(progress)
        preload_search_workers(server_state)
        if has_oai_option:  # Otherwise the first harvester starts the scan, and other users do not pay for it.
            server_state.oai_repository.scanner.scan_store(progress)
        # Fill the caches that the first page request needs.
        server_state.run_with_catalog(lambda catalog: list_videos(server_state, catalog, "", None, "title"))
        if source_directories:
            server_state.start_job_queue({"speech": speech_model, "writing": writing_model})
        token = None if no_token else token or secrets.token_urlsafe(24)
        launch_token = secrets.token_urlsafe(24) if token and browser else None
        url_host = f"[{ip_address}]" if ip_address.version == 6 else bound_host
        if ip_address.is_unspecified:
            url_host = socket.gethostname()
        uvicorn_config = uvicorn.Config(
            create_app(server_state, token=token, launch_token=launch_token, base_url=public_url),
            log_level="warning",
            access_log=False,
            server_header=False,
            ws="none",
            lifespan="off",
            timeout_graceful_shutdown=_SHUTDOWN_TIMEOUT_SECONDS,
        )
        logger.info("listening on %s port %d, %s a token", bound_host, bound_port, "with" if token else "without")
        server = uvicorn.Server(uvicorn_config)
        root_url = public_url.build_url("/") if public_url else f"http://{url_host}:{bound_port}/"
        _stop_on_signals(server, exit_stack)
        ready(_add_token(root_url, token))
        if browser:
            threading.Thread(target=webbrowser.open, args=(_add_token(root_url, launch_token),), daemon=True).start()
        exit_stack.callback(sys.setswitchinterval, sys.getswitchinterval())
        sys.setswitchinterval(_GIL_SWITCH_INTERVAL_SECONDS)
        with suppress(KeyboardInterrupt):  # Uvicorn raises it again after it has shut down.
            server.run([listener])


def _parse_directories(paths: StrPath | Iterable[StrPath], parameter_name: str) -> list[Path]:
    directories = [Path(paths)] if isinstance(paths, str | os.PathLike) else list(map(Path, paths))
    for directory in directories:
        if not directory.is_dir():
            raise OptionError(f"{format_path(directory)}: no such directory (given for {parameter_name})")
        record_named_share(directory)
    return directories


def _create_store(store: Path, *, can_ingest: bool) -> None:
    """Create an empty `store`, unless the server could not fill it. A missing parent may be an unmounted drive."""
    if not can_ingest:
        raise MissingFileError(
            f"{format_path(store)}: no such store; to start one, add --ingest-from with the directory of your videos"
        )
    with translate_os_errors(store.parent):
        store.mkdir(exist_ok=True)


def _add_token(url: str, token: str | None) -> str:
    return f"{url}?token={token.replace('+', '%2B')}" if token else url


def _stop_on_signals(server: uvicorn.Server, exit_stack: ExitStack) -> None:
    """Until `exit_stack` closes, make a service manager or a closed terminal stop `server` as Ctrl-C does.

    Their signals would otherwise end the process before it deletes the uploads. Uvicorn handles SIGTERM only while it
    runs, and then raises it again.
    """
    if threading.current_thread() is not threading.main_thread():
        return
    for signal_number in signal.Signals:
        if signal_number.name in _STOP_SIGNAL_NAMES and signal.getsignal(signal_number) == signal.SIG_DFL:
            signal.signal(signal_number, lambda *_: setattr(server, "should_exit", True))
            exit_stack.callback(signal.signal, signal_number, signal.SIG_DFL)


def _open_listening_socket(host: str, port: int | None) -> socket.socket:
    """Listen on `port`, or on the first free port from `DEFAULT_PORT` if `port` is None."""
    if port is not None and not 0 <= port < 2**16:
        raise OptionError(f"port must be from 0 to 65535, got {port}")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    *earlier_ports, last_port = range(DEFAULT_PORT, DEFAULT_PORT + _MAX_PORT_ATTEMPTS) if port is None else [port]
    for candidate_port in earlier_ports:
        with suppress(OSError, TypeError):
            return socket.create_server((host.strip("[]"), candidate_port), family=family)
    try:
        return socket.create_server((host.strip("[]"), last_port), family=family)
    except (OSError, TypeError) as error:  # A host name that cannot be encoded raises TypeError.
        cause = str(getattr(error, "strerror", None) or error).partition(" (while")[0]
        raise OptionError(f"cannot listen on {format_path(host)}, port {last_port}: {cause}") from error
