"""A reverse proxy on loopback, which publishes a local server under `PATH_PREFIX` and nothing else."""

from contextlib import closing, contextmanager, suppress
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

PATH_PREFIX = "/archive/films"


class ProxyHandler(BaseHTTPRequestHandler):
    """Removes the prefix, replaces `Host` and adds the `X-Forwarded` headers. It does not rewrite responses."""

    def forward_request(self):
        if not self.path.startswith(f"{PATH_PREFIX}/"):
            self.server.unprefixed_paths.append(self.path)
            self.send_error(404)
            return
        headers = {name: value for name, value in self.headers.items() if name.lower() != "host"}
        headers |= {"X-Forwarded-Host": self.headers["Host"], "X-Forwarded-Prefix": PATH_PREFIX}
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        with closing(HTTPConnection("127.0.0.1", self.server.upstream_port)) as connection, suppress(ConnectionError):
            connection.request(self.command, self.path.removeprefix(PATH_PREFIX), body, headers)
            response = connection.getresponse()
            self.send_response_only(response.status)
            for name, value in response.getheaders():
                if name.lower() not in ("transfer-encoding", "connection"):
                    self.send_header(name, value)
            self.end_headers()
            self.wfile.write(response.read())

    do_GET = do_POST = forward_request


@contextmanager
def run_reverse_proxy(upstream_port):
    """Yield the proxy. `url` is its public URL, and `unprefixed_paths` lists the requests that it did not forward."""
    with ThreadingHTTPServer(("127.0.0.1", 0), ProxyHandler, bind_and_activate=False) as proxy:
        proxy.request_queue_size = 64  # A page requests all its scripts at once.
        proxy.server_bind(), proxy.server_activate()
        proxy.upstream_port, proxy.unprefixed_paths = upstream_port, []
        proxy.url = f"http://127.0.0.1:{proxy.server_port}{PATH_PREFIX}"
        Thread(target=proxy.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield proxy
        finally:
            proxy.shutdown()
