"""OpenID Connect against a real provider on loopback, and browsers on listed origins."""

import uuid
from importlib.metadata import version
from operator import attrgetter

import httpx
import pytest
from authlib.integrations.flask_oauth2.requests import FlaskOAuth2Request
from joserfc.jwk import RSAKey
from oidc_provider_mock import run_server_in_thread
from oidc_provider_mock._app import OpenIDCode

from tests.access.accounts import PASSWORD, id_of, invite, is_signed_in, join, new_email
from tests.conftest import COURSE
from tests.server import Server, ok
from tests.web.browser import submit

pytestmark = pytest.mark.filterwarnings("ignore::authlib.deprecate.AuthlibDeprecationWarning")
QUIZ_SITE = "https://quiz.school.example"


def adapt_provider_to_authlib():
    """The provider's last release for Python 3.11 gives its settings under names that Authlib has dropped."""
    if version("oidc-provider-mock") == "0.3.4":
        for name in ("redirect_uri", "data"):
            setattr(FlaskOAuth2Request, name, property(attrgetter(f"payload.{name}")))
        OpenIDCode.get_client_claims = lambda self, _: {"iss": self.get_jwt_config(None)["iss"]}
        OpenIDCode.resolve_client_private_key = lambda self, _: self.get_jwt_config(None)["key"]


@pytest.fixture(scope="module")
def provider():
    adapt_provider_to_authlib()
    with (
        run_server_in_thread(require_nonce=True) as running,
        httpx.Client(base_url=f"http://127.0.0.1:{running.server_port}", trust_env=False) as client,
    ):
        yield client


@pytest.fixture(scope="module")
def school(provider):
    environment = {
        "MASTERYMAP_OIDC_ISSUER": str(provider.base_url),
        "MASTERYMAP_OIDC_CLIENT_ID": "masterymap",
        "MASTERYMAP_OIDC_CLIENT_SECRET": "the-client-secret",
        "MASTERYMAP_OIDC_NAME": "Google",
        "MASTERYMAP_ALLOWED_ORIGINS": f"https://other.example, {QUIZ_SITE}/",
    }
    with Server(environment=environment) as server:
        ok(server.admin.put("/v1/courses/maths", json=COURSE))
        yield server


def account(provider, subject=None, **claims):
    subject = subject or uuid.uuid4().hex
    ok(provider.put(f"/users/{subject}", json={"name": "Kim Day", **claims}))
    return subject


def answer_of(provider, browser, subject, start="/login/school"):
    """The address to which the provider sends the browser back."""
    asked = browser.get(start).headers["location"]
    assert "code_challenge_method=S256" in asked
    return provider.post(asked, data={"sub": subject}).headers["location"]


def sign_in(school, provider, subject, start="/login/school"):
    browser = school.client()
    return browser, browser.get(answer_of(provider, browser, subject, start))


def test_a_verified_address_claims_its_invitation_and_is_then_known_by_subject(school, provider):
    email = new_email()
    link = invite(school, email, membership={"course": "maths", "role": "teacher"})
    assert "Sign in with Google" in school.anonymous.get("/login").text
    kim = account(provider, email=email.upper(), email_verified=True)
    browser, reply = sign_in(school, provider, kim, "/login/school?next=/courses/maths")
    assert browser.get(reply.headers["location"]).url.path == "/courses/maths"
    assert browser.get("/courses/maths").status_code == 200
    assert school.anonymous.get(link).status_code == 404

    account(provider, kim, email=new_email(), email_verified=True)
    assert sign_in(school, provider, kim)[0].get("/courses/maths").status_code == 200
    successor = account(provider, email=email, email_verified=True)
    assert sign_in(school, provider, successor)[1].status_code == 403
    ok(school.admin.delete(f"/v1/people/{id_of(school, email)}"))
    assert sign_in(school, provider, kim)[1].status_code == 403


@pytest.mark.parametrize("verified", [{}, {"email_verified": False}, {"email_verified": "false"}])
def test_an_unverified_address_claims_nothing_but_the_link_does(school, provider, verified):
    invited, holder = new_email(), new_email()
    link = invite(school, invited, admin=True)
    join(school, invite(school, holder))
    for email in (invited, holder):
        browser, reply = sign_in(school, provider, account(provider, email=email, **verified))
        assert (reply.status_code, is_signed_in(browser)) == (403, False)
        assert "not known here" in reply.text
    start = f"/login/school?invitation={link.split('/')[-1]}"
    browser, _ = sign_in(school, provider, account(provider, email=invited, **verified), start)
    assert browser.get("/people").status_code == 200


def test_an_account_is_connected_by_its_password_and_not_by_its_address(school, provider):
    email = new_email()
    kim, subject = join(school, invite(school, email)), account(provider, email=email, email_verified=True)
    assert "connect it" in sign_in(school, provider, subject)[1].text
    assert submit(kim, "/account/school", present="wrong").status_code == 403
    start = submit(kim, "/account/school", present=PASSWORD).headers["location"]
    assert kim.get(start, headers={"Sec-Fetch-Site": "cross-site"}).status_code == 403
    assert kim.get(answer_of(provider, kim, subject, start)).status_code == 303
    assert email in sign_in(school, provider, subject)[0].get("/account").text
    ok(school.admin.post(f"/v1/people/{id_of(school, email)}/password-reset"))
    assert sign_in(school, provider, subject)[1].status_code == 403


def test_an_answer_works_once_and_only_in_the_browser_that_asked(school, provider):
    email = new_email()
    invite(school, email)
    subject = account(provider, email=email, email_verified=True)
    browser, other = school.client(), school.client()
    answer = answer_of(provider, browser, subject)
    assert other.get(answer).status_code == 403
    # With its own state and the first browser's code, the nonce gives it away.
    own = httpx.URL(answer_of(provider, other, subject))
    assert other.get(own.copy_set_param("code", httpx.URL(answer).params["code"])).status_code == 403
    assert not is_signed_in(other)

    answer, copy = answer_of(provider, browser, subject), school.client()
    copy.cookies.update(browser.cookies)
    assert browser.get(answer).status_code == 303
    assert copy.get(answer).status_code == 403
    assert "the-client-secret" not in school.log.read_text()


@pytest.mark.parametrize(
    "fault",
    [
        {"iss": "https://elsewhere.example"},
        {"aud": "another"},
        {"aud": "another", "azp": "masterymap"},
        {"exp": 1},
        "key",
    ],
)
def test_a_misaddressed_expired_or_wrongly_signed_token_is_refused(school, provider, monkeypatch, fault):
    email = new_email()
    invite(school, email)
    subject = account(provider, email=email, email_verified=True)
    with monkeypatch.context() as patch:
        if fault == "key":
            key = RSAKey.generate_key(parameters={"kid": ok(provider.get("/jwks"))["keys"][0]["kid"]})
            patch.setattr(OpenIDCode, "resolve_client_private_key", lambda *_: key)
        else:
            honest = OpenIDCode.get_compatible_claims
            patch.setattr(OpenIDCode, "get_compatible_claims", lambda *given: honest(*given) | fault)
        assert sign_in(school, provider, subject)[1].status_code == 403
    assert is_signed_in(sign_in(school, provider, subject)[0])


def test_scripts_on_listed_origins_may_call_the_api_and_nothing_else(school):
    token = school.client(ok(school.admin.post("/v1/courses/maths/students/ada/tokens"))["key"])
    path = "/v1/courses/maths/students/ada/next"
    asking = {
        "Access-Control-Request-Method": "POST",
        "Access-Control-Request-Headers": "authorization,content-type",
    }
    for origin, allowed in ((QUIZ_SITE, QUIZ_SITE), ("https://elsewhere.example", None)):
        for reply in (
            school.anonymous.options(path, headers=asking | {"Origin": origin}),
            token.post(path, headers={"Origin": origin}),
            school.anonymous.post(path, headers={"Origin": origin}),
        ):
            assert reply.headers.get("access-control-allow-origin") == allowed
            assert "access-control-allow-credentials" not in reply.headers
    assert (
        "access-control-allow-origin"
        not in school.anonymous.get("/login", headers={"Origin": QUIZ_SITE}).headers
    )
