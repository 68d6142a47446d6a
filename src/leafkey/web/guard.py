"""Decide which requests reach the application."""

import asyncio
import secrets
import time
from collections.abc import Collection
from dataclasses import dataclass

from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

LOOPBACK_NAMES = ("localhost", "127.0.0.1", "[::1]")
_SLOWEST = 10_000
"""Bytes a second."""
_BUSY = "leafkey is busy with other leaves. Try again in a moment."
_COOKIE = "leafkey_token"
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; img-src 'self' data: blob:; frame-ancestors 'none'; base-uri 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


@dataclass(frozen=True)
class Access:
    hosts: Collection[str] = LOOPBACK_NAMES
    token: str | None = None
    max_upload_mb: int = 100
    max_in_progress: int = 8
    stall_seconds: float = 20
    """An upload that sends nothing for this long, or averages less than `_SLOWEST` after it, is dropped."""


class Guard:
    def __init__(self, app: ASGIApp, access: Access) -> None:
        self.app, self.access, self.in_progress = app, access, 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                for name, value in _HEADERS.items():
                    MutableHeaders(scope=message).setdefault(name, value)
            await send(message)

        received, started, has_place = 0, time.monotonic(), False

        async def receive_within_limits() -> Message:
            nonlocal received, has_place
            if has_place:
                return await receive()
            stall = self.access.stall_seconds
            try:
                message = await asyncio.wait_for(
                    receive(), min(stall, started + stall + received / _SLOWEST - time.monotonic())
                )
            except TimeoutError:
                raise HTTPException(408, "The upload stalled. Try again.") from None
            received += len(message.get("body", b""))
            if received > self.access.max_upload_mb * 10**6:
                raise HTTPException(413, self._too_large)
            # A request takes a place only once it has all arrived, so that slow uploads keep nobody out.
            if message["type"] == "http.request" and not message.get("more_body"):
                if self.in_progress >= self.access.max_in_progress:
                    raise HTTPException(503, _BUSY)
                self.in_progress, has_place = self.in_progress + 1, True
            return message

        if response := self._intercept(Request(scope)):
            return await response(scope, receive, send_with_headers)
        try:
            await self.app(scope, receive_within_limits if scope["method"] == "POST" else receive, send_with_headers)
        finally:
            self.in_progress -= has_place

    @property
    def _too_large(self) -> str:
        return f"The upload is larger than {self.access.max_upload_mb} MB. Send fewer or smaller images."

    def _intercept(self, request: Request) -> Response | None:
        host = request.headers.get("host", "").lower()
        # Another site can point its own name at this address, and can make a browser post here.
        if not any(
            host == name or (host.startswith(f"{name}:") and host[len(name) + 1 :].isdigit())
            for name in self.access.hosts
        ):
            return _refusal(400, "This server answers only at the address that it printed.")
        if request.headers.get("origin", f"http://{host}") != f"http://{host}":
            return _refusal(403, "Requests from other sites are refused.")
        if token := self.access.token:
            in_link = request.query_params.get("token", "")
            offered = (
                in_link,
                request.cookies.get(_COOKIE, ""),
                request.headers.get("authorization", "").removeprefix("Bearer "),
            )
            if not any(secrets.compare_digest(one.encode(), token.encode()) for one in offered):
                return _refusal(401, "Scan the QR code, or open the link, that leafkey printed.")
            if in_link and request.url.path == "/":
                # Keeps the token out of the address bar.
                redirect = RedirectResponse("/", 303)
                redirect.set_cookie(_COOKIE, token, httponly=True, samesite="lax")
                return redirect
        length = request.headers.get("content-length", "0")
        if not length.isdigit() or int(length) > self.access.max_upload_mb * 10**6:
            return _refusal(413, self._too_large)
        if request.method == "POST" and self.in_progress >= self.access.max_in_progress:
            return _refusal(503, _BUSY)
        return None


def _refusal(status: int, detail: str) -> Response:
    return JSONResponse({"detail": detail}, status)
