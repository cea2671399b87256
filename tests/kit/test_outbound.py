import asyncio
import gzip
import time

import pytest

from app.kit import outbound
from app.kit.outbound import Outbound, SiteBusy, SiteFailure, origin, read_reply, together
from tests.lms.site import Reply, Site


@pytest.fixture
def site(monkeypatch):
    monkeypatch.setattr(outbound, "_PAUSES", (0, 0))
    with Site(lambda call: Reply([1, 2])) as running:
        yield running


def get(site, address=None, times=1, **options):
    async def calls():
        async with Outbound([site.url]) as client:
            return await together(client.request("GET", address or site.url, **options) for _ in range(times))

    return asyncio.run(calls())[0]


def test_an_origin_is_spelt_one_way():
    assert origin("HTTPS://LMS.Example.org:443/moodle?x") == "https://lms.example.org"
    assert origin("http://[::1]:8080/") == "http://[::1]:8080"


@pytest.mark.parametrize(
    "address",
    [
        "lms.example.org",
        "http://lms.example.org",
        "ftp://localhost",
        "https://me@lms.example.org",
        "https://",
        "https://a b",
        "https://a:99999",
    ],
)
def test_an_address_that_is_not_plain_https_is_refused(address):
    with pytest.raises(ValueError, match="an address"):
        origin(address)


def test_neither_a_link_nor_a_redirect_reaches_another_site(site):
    with Site(lambda call: Reply()) as other:
        with pytest.raises(SiteFailure, match="not registered"):
            get(site, other.url)
        site.interfere = lambda call: Reply(status=307, headers={"Location": other.url})
        with pytest.raises(SiteFailure, match="redirect"):
            get(site)
        assert other.calls == []


def test_a_reply_is_limited_in_size_even_when_packed(site):
    site.interfere = lambda call: Reply(b" " * 2_000_000)
    with pytest.raises(SiteFailure, match="more than 1 MB"):
        get(site, limit=2**20)
    packed = gzip.compress(b" " * 2_000_000 + b"[]")
    site.interfere = lambda call: Reply(packed, headers={"Content-Encoding": "gzip"})
    with pytest.raises(SiteFailure, match="cannot be read"):
        read_reply(get(site, limit=2**20), list[int], "numbers")


def test_a_trickle_meets_the_time_limit(site, monkeypatch):
    monkeypatch.setenv("MASTERYMAP_LMS_TIMEOUT_SECONDS", "0.3")
    site.interfere = lambda call: Reply(b" " * 1000, seconds_a_byte=0.02)
    with pytest.raises(SiteBusy, match=r"within 0\.3 seconds"):
        get(site, retry=False)


def test_a_busy_site_is_asked_again_unless_it_wants_a_long_rest(site):
    site.interfere = lambda call: len(site.calls) < 3 and Reply(status=503)
    assert read_reply(get(site), list[int], "numbers") == [1, 2]
    site.interfere = lambda call: Reply(status=429, headers={"Retry-After": 900})
    with pytest.raises(SiteBusy) as refusal:
        get(site)
    assert (refusal.value.seconds, len(site.calls)) == (900, 4)


def test_only_a_few_requests_go_at_once(site):
    site.interfere = lambda call: time.sleep(0.02)
    get(site, times=12)
    assert len(site.calls) == 12
    assert site.most_at_once <= 3
