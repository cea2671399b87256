"""An LTI platform on loopback, at Moodle's addresses.

The login, the launch's claims and signature, the key set and the access tokens are the work of the
`lti1p3platform` library. Registration, Names and Roles and the gradebook follow a real Moodle's replies.
"""

import html
import json
import re
import secrets
from functools import cache
from types import SimpleNamespace
from urllib.parse import urlencode

import jwt
from jwcrypto.jwk import JWK
from lti1p3platform.ltiplatform import LTI1P3PlatformConfAbstract
from lti1p3platform.message_launch import LTIAdvantageMessageLaunchAbstract
from lti1p3platform.oidc_login import OIDCLoginAbstract
from lti1p3platform.registration import Registration

from tests.data import data_path
from tests.lms.moodle import COURSE, Moodle
from tests.lms.site import Reply
from tests.server import ok

ROLE = "http://purl.imsglobal.org/vocab/lis/v2/membership#"
CLAIM = "https://purl.imsglobal.org/spec/lti/claim/"
_RECORDED_SITE = "http://127.0.0.1:8160"
_MEMBERS = "/mod/lti/services.php/CourseSection/2/bindings/3/memberships"
_LINE_ITEMS = "/mod/lti/services.php/2/lineitems"
_PAGE = 8


@cache
def key_pair(number):
    key = JWK.generate(kty="RSA", size=2048)
    return key.export_to_pem(private_key=True, password=None).decode(), key.export_to_pem().decode()


class _Configuration(LTI1P3PlatformConfAbstract):
    def init_platform_config(self, registration):
        self._registration = registration

    def get_registration_by_params(self):
        return self._registration


class _Login(OIDCLoginAbstract):
    def set_lti_message_hint(self, hint):
        self._lti_message_hint = hint

    def get_redirect(self, url):
        return url


class _Launch(LTIAdvantageMessageLaunchAbstract):
    def render_launch_form(self, launch_data):
        return launch_data


class Lms(Moodle):
    """Moodle with LTI as well. `changes` are claims to put into the next launches."""

    def __init__(self, server):
        super().__init__()
        self.server = server
        self.members = self.recorded("nrps")["members"]
        self.next_page_at = self.url
        self.context, self.changes = str(COURSE), {}
        self.line_items, self.scores, self.registered = [], {}, None
        self.registration = Registration().set_iss(self.url).set_client_id(secrets.token_hex(8))
        self.registration.set_deployment_id("3").set_launch_url(f"{server.url}/lti/launch")
        self.registration.set_oidc_login_url(f"{server.url}/lti/login").set_tool_key_set_url(
            f"{server.url}/lti/jwks"
        )
        self.library = _Configuration(registration=self.registration)
        self.use_key(0)

    def use_key(self, number):
        private, public = key_pair(number)
        self.registration.set_platform_private_key(private).set_platform_public_key(public)

    def details(self):
        addresses = {"auth_url": "auth", "token_url": "token", "jwks_url": "certs"}
        known = {"issuer": self.url, "client_id": self.registration.get_client_id(), "deployment_ids": ["3"]}
        return known | {name: f"{self.url}/mod/lti/{page}.php" for name, page in addresses.items()}

    def register(self):
        self.id = ok(self.server.admin.post("/v1/platforms", json=self.details()))["id"]
        return self

    def registration_address(self, link):
        sent = {
            "openid_configuration": f"{self.url}/mod/lti/openid-configuration.php",
            "registration_token": "once",
        }
        return f"{link}?{urlencode(sent)}"

    def login_address(self, user, role=None):
        login = _Login(None, self.library)
        login.set_lti_message_hint(role or "as listed")
        return login.initiate_login(str(user))

    def signed_form(self, browser, user, role=None):
        """Log in as far as the form that the platform has the browser send."""
        form = browser.get(self.login_address(user, role), follow_redirects=True)
        assert form.status_code == 200, form.text
        return {
            name: html.unescape(value) for name, value in re.findall(r'name="(\w+)" value="(.*?)"', form.text)
        }

    def launch(self, user, role=None, browser=None):
        """Gives a browser, and the page that it lands on."""
        browser = browser or self.server.client()
        form = self.signed_form(browser, user, role)
        return browser, browser.post("/lti/launch", data=form, follow_redirects=True)

    def grades(self):
        """By column, each user's grade."""
        return {
            item["label"]: {
                user: s["scoreGiven"] for user, s in self.scores[item["id"]].items() if "scoreGiven" in s
            }
            for item in self.line_items
        }

    def answer(self, call):
        if call.path == "/frame":
            return Reply(
                f'<iframe title="Tool" width="900" height="500" src="{html.escape(call.query["src"])}">'
            )
        if call.path.startswith("/mod/lti/services.php"):
            return self._service(call)
        if page := re.fullmatch(r"/mod/lti/([\w-]+)\.php", call.path):
            return getattr(self, f"_{page[1].replace('-', '_')}")(call)
        return super().answer(call)

    def recorded(self, name):
        return json.loads(
            data_path(f"moodle-5.1/lti/{name}.json").read_text().replace(_RECORDED_SITE, self.url)
        )

    def _openid_configuration(self, call):
        return Reply(self.recorded("openid-configuration"))

    def _openid_registration(self, call):
        assert call.headers["Authorization"] == "Bearer once"
        self.registered = json.loads(call.body)
        return Reply(self.recorded("registration-reply") | {"client_id": self.registration.get_client_id()})

    def _certs(self, call):
        return Reply(self.library.get_jwks())

    def _token(self, call):
        claims = jwt.decode(call.form["client_assertion"], options={"verify_signature": False})
        assert claims["aud"] == f"{self.url}{call.path}"
        assert claims["iss"] == claims["sub"] == self.registration.get_client_id()
        return Reply(self.library.get_access_token(call.form))

    def _auth(self, call):
        user, role = call.query["login_hint"], call.query["lti_message_hint"]
        member = next((member for member in self.members if member["user_id"] == user), {})
        roles = [ROLE + name for name in member["roles"]] if role == "as listed" else [role]
        launch = _Launch(SimpleNamespace(get_data=call.query), self.library)
        launch.set_user_data(user, roles, member.get("name"), member.get("email"))
        launch.set_resource_link_claim("3")
        launch.set_launch_context_claim(self.context, context_title="Year 6 Maths")
        launch.set_nrps(self.url + _MEMBERS).set_ags(f"{self.url}{_LINE_ITEMS}?type_id=3")
        launch.set_extra_claims(self.changes)
        launch.set_id_token_expiration(None if "exp" in self.changes else 60)
        form = launch.lti_launch()
        fields = "".join(
            f'<input type="hidden" name="{name}" value="{form[name]}">' for name in ("id_token", "state")
        )
        script = "<script>document.forms[0].submit()</script>"
        return Reply(f'<form method="post" action="{form["launch_url"]}">{fields}</form>{script}')

    def _service(self, call):
        def needs(scope, media):
            token = call.headers["Authorization"].removeprefix("Bearer ")
            assert self.library.validate_token(token, [f"https://purl.imsglobal.org/spec/{scope}"])
            assert (
                call.headers["Content-Type" if call.body else "Accept"] == f"application/vnd.ims.{media}+json"
            )

        if call.path == _MEMBERS:
            needs("lti-nrps/scope/contextmembership.readonly", "lti-nrps.v2.membershipcontainer")
            end = int(call.query.get("from", 0)) + _PAGE
            link = {"Link": f'<{self.next_page_at}{_MEMBERS}?from={end}>; rel="next"'}
            return Reply(
                {"members": self.members[end - _PAGE : end]}, headers=link if self.members[end:] else {}
            )
        assert call.query == {"type_id": "3"}
        if call.path == _LINE_ITEMS:
            needs("lti-ags/scope/lineitem", "lis.v2.lineitem" if call.body else "lis.v2.lineitemcontainer")
            if not call.body:
                return Reply(self.line_items)
            address = f"{self.url}{_LINE_ITEMS}/{len(self.line_items)}/lineitem?type_id=3"
            self.line_items.append(json.loads(call.body) | {"id": address})
            self.scores[address] = {}
            return Reply(self.line_items[-1], 201)
        item, _, part = call.path.rpartition("/")
        scores = self.scores[f"{self.url}{item}?type_id=3"]
        if part == "results":
            needs("lti-ags/scope/result.readonly", "lis.v2.resultcontainer")
            return Reply(
                [
                    {"userId": u, "resultScore": s.get("scoreGiven"), "resultMaximum": 100}
                    for u, s in scores.items()
                ]
            )
        needs("lti-ags/scope/score", "lis.v1.score")
        score = json.loads(call.body)
        if all(member["user_id"] != score["userId"] for member in self.members):
            return Reply(status=400)
        scores[score["userId"]] = score
        return Reply()
