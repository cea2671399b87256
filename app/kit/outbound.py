"""The only way that the service calls another site: registered addresses, no redirects, bounded replies."""

import asyncio
import ipaddress
import re
import ssl
from collections.abc import Awaitable, Iterable
from functools import cache
from typing import Annotated, Any, Self, TypeVar

import httpx
from pydantic import AfterValidator, StringConstraints, TypeAdapter, ValidationError

from app.errors import Problem
from app.formats.limits import MEGABYTE
from app.settings import Settings

T = TypeVar("T")
AT_ONCE = 3
_BUSY = (429, 502, 503, 504)
_PAUSES = (1, 4)
_LONGEST_PAUSE = 30


class SiteFailure(Problem):
    """Another site could not be used. The message names its host, and never a token or a reply's text."""

    status = 502


class SiteBusy(SiteFailure):
    """A failure that may pass. `seconds` is how long the site asked to be left alone, if it said."""

    def __init__(self, detail: str, seconds: int | None = None) -> None:
        super().__init__(detail)
        self.seconds = seconds


def origin(address: str) -> str:
    """The scheme, host and port of an address that may be called. Any other raises ValueError."""
    try:
        url = httpx.URL(address)
    except httpx.InvalidURL:
        url = httpx.URL()
    named = re.fullmatch(rb"[a-z0-9._:-]+", url.raw_host) and (url.port or 0) < 2**16
    if url.scheme not in ("http", "https") or not named or url.userinfo:
        raise ValueError("an address looks like https://lms.example.org, with no user name or password")
    if url.scheme == "http" and not _is_loopback(url.host):
        raise ValueError("an address must begin with https://, unless it is on this machine")
    return f"{url.scheme}://{url.netloc.decode()}".removesuffix(":443" if url.scheme == "https" else ":80")


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _checked(address: str) -> str:
    origin(address)
    return address


Address = Annotated[str, StringConstraints(strip_whitespace=True, max_length=2000), AfterValidator(_checked)]


class Outbound:
    """`async with Outbound(sites) as client`. It calls the origins of `sites`, a few requests at a time."""

    def __init__(self, sites: Iterable[str]) -> None:
        self._origins = {origin(site) for site in sites}
        self._seconds = Settings().lms_timeout_seconds
        self._turns = asyncio.Semaphore(AT_ONCE)
        # A compressed reply could unpack to far more than its limit.
        headers = {"User-Agent": "masterymap", "Accept-Encoding": "identity"}
        self._client = httpx.AsyncClient(headers=headers, timeout=None, verify=_trusted_certificates())

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._client.aclose()

    def check(self, address: str) -> str:
        """The origin of an address, which must be a registered one."""
        try:
            site = origin(address)
        except ValueError as fault:
            raise SiteFailure(f"The LMS gave an address that cannot be used: {fault}.") from None
        if site not in self._origins:
            raise SiteFailure(
                f"The LMS pointed to {site}, which is not registered. If that is the LMS's own address, an "
                "admin can add it on the LMS page."
            )
        return site

    async def request(
        self, method: str, address: str, *, limit: int = 4 * MEGABYTE, retry: bool = True, **content: Any
    ) -> httpx.Response:
        """A whole reply of any status but a redirect or "busy". Retry only what is safe to send twice."""
        site = self.check(address)
        # A pause keeps its turn, so that a busy site is not sent the next request meanwhile.
        async with self._turns:
            for pause in _PAUSES if retry else ():
                try:
                    return await self._send(site, method, address, limit, content)
                except SiteBusy as busy:
                    if (busy.seconds or 0) > _LONGEST_PAUSE:
                        raise
                    await asyncio.sleep(pause if busy.seconds is None else busy.seconds)
            return await self._send(site, method, address, limit, content)

    async def _send(
        self, site: str, method: str, address: str, limit: int, content: dict[str, Any]
    ) -> httpx.Response:
        body = bytearray()
        try:
            # httpx's own timeouts restart with every byte, so a trickle would never meet them.
            async with (
                asyncio.timeout(self._seconds),
                self._client.stream(method, address, **content) as reply,
            ):
                _check_status(site, reply)
                async for chunk in reply.aiter_raw():
                    body += chunk
                    if len(body) > limit:
                        raise SiteFailure(f"{site} sent a reply of more than {limit // MEGABYTE} MB.")
        except TimeoutError:
            raise SiteBusy(f"{site} did not answer within {self._seconds:g} seconds.") from None
        except httpx.HTTPError as error:
            if "CERTIFICATE_VERIFY_FAILED" in str(error):
                raise SiteFailure(f"{site} has a certificate that this server does not trust.") from None
            raise SiteBusy(f"{site} could not be reached.") from None
        reply.headers.pop("content-encoding", None)
        return httpx.Response(
            reply.status_code, headers=reply.headers, content=bytes(body), request=reply.request
        )


def _check_status(site: str, reply: httpx.Response) -> None:
    if reply.is_redirect:
        raise SiteFailure(f"{site} answered with a redirect, which is not followed. Check its address.")
    if reply.status_code in _BUSY:
        asked = re.fullmatch(r"[0-9]{1,6}", reply.headers.get("retry-after", ""))
        raise SiteBusy(f"{site} is busy (HTTP {reply.status_code}).", int(asked[0]) if asked else None)


@cache
def _trusted_certificates() -> ssl.SSLContext:
    return httpx.create_ssl_context()


def read_reply(reply: httpx.Response, shape: type[T], what: str) -> T:
    """The JSON of a successful reply. `what` completes "when asked for ..."."""
    site = origin(str(reply.url))
    if not reply.is_success:
        raise SiteFailure(f"{site} answered HTTP {reply.status_code} when asked for {what}.")
    return read_json(reply.content, shape, site=site, what=what)


def read_json(text: bytes | str, shape: type[T], *, site: str, what: str) -> T:
    try:
        found: T = _adapter(shape).validate_json(text)  # type: ignore[arg-type]
    except ValidationError:
        raise SiteFailure(f"{site} sent a reply that cannot be read when asked for {what}.") from None
    return found


@cache
def _adapter(shape: type[Any]) -> TypeAdapter[Any]:
    return TypeAdapter(shape)


async def together(calls: Iterable[Awaitable[T]]) -> list[T]:
    """Like `asyncio.gather`, but the first failure ends the other calls."""
    tasks = [asyncio.ensure_future(call) for call in calls]
    try:
        return await asyncio.gather(*tasks)
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
