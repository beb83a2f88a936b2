"""Sending through a mail server on loopback that has a certificate and asks for a password."""

import ssl
from contextlib import contextmanager
from urllib.parse import quote

import pytest
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

from harness import reserve_port, wait_until
from partners.outside import own_certificate, request_approval

pytestmark = pytest.mark.only("sqlite")

USER, PASSWORD = "casework@agency.example", "made-up p@ss/wörd:100%"
SIGN_IN = f"{quote(USER, safe='')}:{quote(PASSWORD, safe='')}@"


class Relay:
    def __init__(self):
        self.port = reserve_port()
        self.sign_ins = []  # whether each was encrypted
        self.messages = []

    def check(self, server, session, envelope, mechanism, given):
        self.sign_ins.append(server.transport.get_extra_info("ssl_object") is not None)
        return AuthResult(success=given == (USER.encode(), PASSWORD.encode()), handled=False)

    async def handle_DATA(self, server, session, envelope):
        self.messages.append((envelope.rcpt_tos, bool(session.authenticated)))
        return "250 OK"


@pytest.fixture
def certificate(tmp_path):
    return own_certificate(tmp_path)


@contextmanager
def relaying(certificate, implicit=False, **options):
    relay, tls = Relay(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate)
    # aiosmtpd counts only STARTTLS as encryption.
    options |= {"ssl_context": tls, "auth_require_tls": False} if implicit else {"tls_context": tls}
    controller = Controller(
        relay, "127.0.0.1", relay.port, server_hostname="localhost", authenticator=relay.check, **options
    )
    controller.start()
    try:
        yield relay
    finally:
        controller.stop()


def cause_a_mail(deploy, url, trusted=None):
    env = {"CASEWORK_SMTP_URL": url, "CASEWORK_PUBLIC_URL": "https://casework.example"}
    site = deploy(env=env | {"SSL_CERT_FILE": trusted})
    site.admin().mutate("setUser", "", id="sam", email="sam@agency.example", roles=["SUPERVISOR"])
    request_approval(site.system())
    wait_until(lambda: not site.sql("SELECT 1 FROM notices") or "Mail could not be sent" in site.logs())
    return site


@pytest.mark.parametrize(("scheme", "refused"), [("smtp", "LOGIN"), ("smtp", "PLAIN"), ("smtps", "LOGIN")])
def test_mail_is_sent_encrypted_with_a_password(deploy, certificate, scheme, refused):
    with relaying(certificate, scheme == "smtps", auth_exclude_mechanism=[refused]) as relay:
        cause_a_mail(deploy, f"{scheme}://{SIGN_IN}localhost:{relay.port}", certificate)
    assert (relay.sign_ins, relay.messages) == ([True], [(["sam@agency.example"], True)])


@pytest.mark.parametrize(("host", "is_trusted"), [("localhost", False), ("127.0.0.1", True)])
def test_no_password_goes_to_a_wrong_certificate_and_the_log_says_why(deploy, certificate, host, is_trusted):
    with relaying(certificate) as relay:
        site = cause_a_mail(
            deploy, f"smtp://{SIGN_IN}{host}:{relay.port}", certificate if is_trusted else None
        )
    assert (relay.sign_ins, relay.messages) == ([], [])
    assert "SSLCertVerificationError" in site.logs()
    assert site.sql("SELECT count(*) FROM notices") == [(1,)]


def test_this_machines_relay_takes_mail_whatever_its_certificate(deploy, certificate):
    with relaying(certificate) as relay:
        cause_a_mail(deploy, f"smtp://127.0.0.1:{relay.port}")
    assert relay.messages == [(["sam@agency.example"], False)]
