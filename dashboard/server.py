"""What surrounds the pages, however the server is started: who may ask, and plotly.js."""

import secrets
import time
from dataclasses import dataclass, field
from importlib.metadata import version
from importlib.resources import files
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.middleware import Middleware
from starlette.requests import HTTPConnection, Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp, Message, Receive, Scope, Send

COOKIE = "calibcore"
TOKEN = "token"
PLOTLY = f"plotly-{version('plotly')}.js"

_TICKET_SECONDS = 60
_NO_SECRET = (
    "This dashboard is private. Open the whole address that calibcore printed when it started, "
    f"which ends in ?{TOKEN}=..., and then this link will work too."
)


@dataclass
class Lock:
    """Open to all until it is closed."""

    secret: str | None = None
    _tickets: dict[str, float] = field(default_factory=dict)

    def close(self) -> None:
        self.secret = secrets.token_hex(16)

    def ticket(self) -> str:
        """For a browser's command line, which other users can read: it works once, and briefly."""
        ticket = secrets.token_hex(16)
        self._tickets[ticket] = time.monotonic() + _TICKET_SECONDS
        return ticket

    def opens_with(self, given: str) -> bool:
        if self.secret is None or secrets.compare_digest(given.encode(), self.secret.encode()):
            return True
        return time.monotonic() < self._tickets.pop(given, 0)


LOCK = Lock()


async def _refuse(reason: str, scope: Scope, receive: Receive, send: Send) -> None:
    if scope["type"] == "websocket":
        await send({"type": "websocket.close", "code": 1008})
    else:
        await PlainTextResponse(reason, 403)(scope, receive, send)


class SameOriginOnly:
    """Refuse requests made by other sites' pages.

    Streamlit would refuse them too, but only after asking an outside service for this machine's
    public address.
    """

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = Headers(raw=scope.get("headers", []))
        if "origin" not in headers or urlsplit(headers["origin"]).netloc == headers.get("host"):
            await self.app(scope, receive, send)
        else:
            await _refuse("Requests from other sites are refused.", scope, receive, send)


class SecretOnly:
    """Refuse every request without the lock's secret.

    The secret moves from the address to a cookie before any page loads, so no link can hold it.
    """

    def __init__(self, app: ASGIApp, lock: Lock = LOCK) -> None:
        self.app, self.lock = app, lock

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if self.lock.secret is None or scope["type"] == "lifespan":
            await self.app(scope, receive, send)
            return
        request = HTTPConnection(scope)
        # A browser shares its cookies between ports, and may have several dashboards open.
        cookie = f"{COOKIE}-{request.url.port}"
        given = request.query_params.get(TOKEN) if scope["type"] == "http" else None
        if not any(map(self.lock.opens_with, (given or "", request.cookies.get(cookie, "")))):
            await _refuse(_NO_SECRET, scope, receive, send)
        elif given is None:
            await self.app(scope, receive, send)
        else:
            address = request.url.remove_query_params(TOKEN)
            onward = RedirectResponse(address.replace(scheme="", netloc=""))
            onward.set_cookie(cookie, self.lock.secret, httponly=True)
            await onward(scope, receive, send)


class PageHeaders:
    """With a page, a browser is told to fetch plotly.js while it starts Streamlit's own scripts.

    With its first page, it gets the secret that its uploads are kept under.
    """

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.append("link", f"<{PLOTLY}>; rel=preload; as=script")
                if COOKIE not in HTTPConnection(scope).cookies:
                    cookie = f"{COOKIE}={secrets.token_urlsafe()}; Path=/; HttpOnly; SameSite=Lax"
                    headers.append("set-cookie", cookie)
            await send(message)

        # The request says what is wanted. The answer for a page in the browser's cache does not.
        is_page = scope["type"] == "http" and "text/html" in Headers(scope=scope).get("accept", "")
        await self.app(scope, receive, send_with_headers if is_page else send)


async def _plotly_js(request: Request) -> Response:
    # A named encoding stops Streamlit from compressing it, which takes longer than sending it.
    headers = {"content-encoding": "identity", "cache-control": "max-age=31536000, immutable"}
    script = (files("plotly") / "package_data" / "plotly.min.js").read_bytes()
    return Response(script, headers=headers, media_type="text/javascript")


ROUTES = [Route(f"/{PLOTLY}", _plotly_js)]
MIDDLEWARE = [Middleware(SameOriginOnly), Middleware(SecretOnly), Middleware(PageHeaders)]
