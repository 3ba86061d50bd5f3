"""A site's own systems, on loopback: a receiver of referrals, and a sign-on provider."""

import base64
import hashlib
import hmac
import json
import threading
import time
from collections import defaultdict
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl
from uuid import uuid4

import jwt
from cryptography.hazmat.primitives.asymmetric import ec

SECRET = b"a secret of well over twenty-four bytes"


class Site(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.key = ec.generate_private_key(ec.SECP256R1())
        self.stopping = threading.Event()
        # By idempotency key: every request, and every notice that was acted on.
        self.requests, self.received = defaultdict(list), defaultdict(list)
        # What to do with the next posts, and whether questions are answered.
        self.script, self.answers = [], True
        # The sign-ons under way, by their codes, and what the next ID token says otherwise.
        self.codes, self.identity = {}, {}
        # The same of the access token, or the whole of it.
        self.access = {}
        self.client_secret = "of-the-pages"

    @property
    def settings(self):
        return {
            "VOUCHLINE_WEBHOOK_URL": f"{self.url}/referrals",
            "VOUCHLINE_WEBHOOK_SECRET": "whsec_" + base64.b64encode(SECRET).decode(),
            "VOUCHLINE_OIDC_ISSUER": self.url,
            "VOUCHLINE_OIDC_AUDIENCE": "vouchline",
            "VOUCHLINE_OIDC_CLIENT_ID": "pages",
            "VOUCHLINE_OIDC_CLIENT_SECRET": "of-the-pages",
            "VOUCHLINE_OIDC_ROLES_CLAIM": "realm_access.roles",
        }

    def access_token(self, key=None, algorithm="ES256", **changes):
        claims = {
            "iss": self.url,
            "aud": "vouchline",
            "sub": "u-17",
            "name": "Study desk",
            "exp": time.time() + 600,
            "realm_access": {"roles": ["vouchline-reviewer"]},
        }
        claims = {name: value for name, value in (claims | changes).items() if value is not None}
        return jwt.encode(claims, key or self.key, algorithm, {"kid": "one"})


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        site = self.server
        if self.path == "/.well-known/openid-configuration":
            paths = {
                "jwks_uri": "keys",
                "authorization_endpoint": "login",
                "token_endpoint": "token",
            }
            return self._answer(200, {name: f"{site.url}/{path}" for name, path in paths.items()})
        if self.path.startswith("/login?"):
            asked, code = dict(parse_qsl(self.path.partition("?")[2])), uuid4().hex
            site.codes[code] = asked
            back = f"{asked['redirect_uri']}?code={code}&state={asked['state']}"
            return self._answer(302, {}, Location=back)
        if self.path == "/keys":
            key = jwt.algorithms.ECAlgorithm.to_jwk(site.key.public_key(), as_dict=True)
            return self._answer(200, {"keys": [key | {"kid": "one"}]})
        key = self._checked(b"")
        site.requests[key].append("ask")
        if site.answers and self.path == f"/referrals/{key}":
            return self._answer(200, {"received": bool(site.received[key])})
        return self._answer(404, {})

    def do_POST(self):
        site, body = self.server, self.rfile.read(int(self.headers["Content-Length"]))
        if self.path == "/token":
            return self._grant(dict(parse_qsl(body.decode())))
        key = self._checked(body)
        site.requests[key].append("send")
        behaviour = site.script.pop(0) if site.script else "accept"
        if behaviour.startswith("accept"):
            site.received[key].append(json.loads(body))
        if behaviour.endswith("hang"):
            site.stopping.wait()
        elif not behaviour.endswith("drop"):
            self._answer(200 if behaviour == "accept" else 400, {})

    def _grant(self, form):
        site = self.server
        asked = site.codes.pop(form["code"], None)
        proof = base64.urlsafe_b64encode(hashlib.sha256(form["code_verifier"].encode()).digest())
        if self.headers["Authorization"] and "client_id" in form:
            # As Okta does.
            return self._answer(401, {"error": "invalid_request"})
        basic = "Basic " + base64.b64encode(f"pages:{site.client_secret}".encode()).decode()
        client = basic if site.client_secret else "pages"
        login = self.headers["Authorization"] or form.get("client_id")
        sent = (proof.decode().rstrip("="), form["redirect_uri"], login)
        if not asked or sent != (asked["code_challenge"], asked["redirect_uri"], client):
            return self._answer(400, {"error": "invalid_grant"})
        identity = {"aud": "pages", "nonce": asked["nonce"], "realm_access": None} | site.identity
        access = site.access if isinstance(site.access, str) else site.access_token(**site.access)
        tokens = {"id_token": site.access_token(**identity), "access_token": access}
        return self._answer(200, tokens)

    def _checked(self, body):
        key, sent_at = self.headers["webhook-id"], self.headers["webhook-timestamp"]
        expected = hmac.digest(SECRET, f"{key}.{sent_at}.".encode() + body, "sha256")
        assert self.headers["webhook-signature"] == "v1," + base64.b64encode(expected).decode()
        assert self.headers["Idempotency-Key"] == key
        return key

    def _answer(self, status, document, **headers):
        body = json.dumps(document).encode()
        self.send_response(status)
        for name, value in (headers | {"Content-Length": str(len(body))}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


@contextmanager
def serving_site():
    with Site() as site:
        threading.Thread(target=site.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield site
        finally:
            site.stopping.set()
            site.shutdown()
