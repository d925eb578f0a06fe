"""A loopback HTTP server, for failures that a real server will not produce on demand."""

import json
import socket
import ssl
import threading
import urllib.error
import urllib.parse
import urllib.request
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

HANG = object()


@dataclass
class Reply:
    body: object = b""
    status: int = 200
    headers: dict = field(default_factory=dict)
    cut_at: int = None  # Close the connection after this many bytes of the body.


def status(code, message, **headers):
    return Reply({"kind": "Status", "status": "Failure", "code": code, "message": message}, code, headers)


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        url = urllib.parse.urlsplit(self.path)
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = Request(
            self.command,
            self.path,
            url.path,
            dict(urllib.parse.parse_qsl(url.query)),
            self.headers,
            self.body,
        )
        self.server.requests.append(request)
        reply = self.server.answer(request)
        if reply is HANG:
            self.server.stopping.wait(60)
            return
        reply = reply if isinstance(reply, Reply) else Reply(reply)
        body = json.dumps(reply.body) if isinstance(reply.body, dict) else reply.body
        body = body.encode() if isinstance(body, str) else body
        self.send_response(reply.status)
        for name, value in {"Content-Length": len(body), **reply.headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body[: reply.cut_at])
        self.close_connection = reply.cut_at is not None

    do_POST = do_GET

    def log_message(self, *args):
        pass


@dataclass
class Request:
    method: str
    target: str
    path: str
    query: dict
    headers: object
    body: bytes


class MockServer(ThreadingHTTPServer):
    def __init__(self, answer, tls=None):
        super().__init__(("127.0.0.1", 0), Handler)
        self.answer, self.requests, self.stopping = answer, [], threading.Event()
        if tls:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(tls.server, tls.server_key)
            self.socket = context.wrap_socket(self.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def handle_error(self, request, client_address):
        pass  # Clients hang up on purpose.

    def stop(self):
        self.stopping.set()
        self.shutdown()
        self.server_close()


def fetch(url, data=None, headers=None, method=None, context=None):
    """Never through a proxy. Any status is a reply."""
    opener = urllib.request.build_opener(
        urllib.request.ProxyHandler({}), urllib.request.HTTPSHandler(context=context)
    )
    try:
        with opener.open(
            urllib.request.Request(url, data, headers or {}, method=method), timeout=60
        ) as reply:
            return Reply(reply.read(), reply.status)
    except urllib.error.HTTPError as error:
        return Reply(error.read(), error.code)


class ClosedPort:
    """A loopback port that we hold and do not listen on, so connections to it are refused."""

    def __init__(self):
        self.socket = socket.socket()
        self.socket.bind(("127.0.0.1", 0))
        self.url = f"https://127.0.0.1:{self.socket.getsockname()[1]}"


def api_server(objects):
    """An answer function that lists these objects, each kind in one page."""

    def answer(request):
        if request.path == "/apis":
            return {"groups": []}
        plural = request.path.rsplit("/", 1)[1]
        return {"metadata": {}, "items": [item for item in objects if item["kind"].lower() + "s" == plural]}

    return answer


def kubeconfig(current=None, **contexts):
    """Each context is (cluster, user), named as the context is."""
    return {
        "kind": "Config",
        "apiVersion": "v1",
        "current-context": current or next(iter(contexts)),
        "clusters": [{"name": name, "cluster": cluster} for name, (cluster, _) in contexts.items()],
        "users": [{"name": name, "user": user} for name, (_, user) in contexts.items()],
        "contexts": [{"name": name, "context": {"cluster": name, "user": name}} for name in contexts],
    }
