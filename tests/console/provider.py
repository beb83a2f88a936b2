"""An OpenID provider on loopback, which signs one made-up person in and insists on PKCE."""

import base64
import hashlib
import json
import time
from urllib.parse import parse_qsl, urlencode, urlsplit

import jwt
from cryptography.hazmat.primitives.asymmetric import ec

from harness import unique
from partners.outside import Endpoint

AUDIENCE, CLIENT_ID = "casework-api", "casework-console"
_KEY = ec.generate_private_key(ec.SECP256R1())


class Provider(Endpoint):
    def __init__(self):
        super().__init__(self._serve)
        self.lifetime = 600
        self.reply = {}  # replaces parts of what the browser is sent back with
        self.grants = []
        self._codes, self._refresh_tokens = {}, set()

    def _serve(self, request):
        url = urlsplit(request.path)
        given = dict(parse_qsl(url.query or request.body.decode()))
        match url.path:
            case "/.well-known/openid-configuration":
                paths = {"authorization_endpoint": "authorize", "token_endpoint": "token"}
                paths |= {"jwks_uri": "keys", "end_session_endpoint": "logout"}
                return _json({"issuer": self.url} | {name: f"{self.url}/{to}" for name, to in paths.items()})
            case "/keys":
                key = jwt.get_algorithm_by_name("ES256").to_jwk(_KEY.public_key(), as_dict=True)
                return _json({"keys": [key | {"kid": "only"}]})
            case "/authorize":
                self._codes[code := unique("code")] = given
                back = urlencode({"code": code, "state": given["state"]} | self.reply)
                return 302, {"Location": f"{given['redirect_uri']}?{back}"}, b""
            case "/token":
                return (
                    self._tokens(given) if self._is_valid(given) else _json({"error": "invalid_grant"}, 400)
                )
            case "/logout":
                return 302, {"Location": given["post_logout_redirect_uri"]}, b""
        return 404

    def _is_valid(self, given):
        if given["grant_type"] == "refresh_token":
            self._refresh_tokens.remove(given["refresh_token"])  # each works once
            return True
        asked = self._codes.pop(given["code"])
        challenge = base64.urlsafe_b64encode(hashlib.sha256(given["code_verifier"].encode()).digest())
        return (
            (asked["code_challenge_method"], asked["code_challenge"])
            == ("S256", challenge.decode().rstrip("="))
            and asked["client_id"] == given["client_id"] == CLIENT_ID
            and asked["redirect_uri"] == given["redirect_uri"]
        )

    def _tokens(self, given):
        self.grants.append(given["grant_type"])
        self._refresh_tokens.add(refresh_token := unique("refresh"))
        claims = {"iss": self.url, "aud": AUDIENCE, "sub": "olga", "exp": time.time() + self.lifetime}
        claims |= {"name": "Olga Made-Up", "roles": ["case_worker"]}
        token = jwt.encode(claims, _KEY, "ES256", {"kid": "only"})
        return _json(
            {
                "access_token": token,
                "token_type": "Bearer",
                "expires_in": self.lifetime,
                "refresh_token": refresh_token,
            }
        )


def _json(body, status=200):
    headers = {"Content-Type": "application/json", "Access-Control-Allow-Origin": "*"}
    return status, headers, json.dumps(body).encode()
