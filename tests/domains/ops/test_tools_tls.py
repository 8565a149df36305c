"""Servers with an authority of their own, and users who are known by a certificate."""

import ssl

import pytest
import trustme

from tests.domains.ops.mocks import agent_of, listing, serving, write_kubeconfig


@pytest.fixture
def authority(tmp_path):
    made = trustme.CA()
    made.cert_pem.write_to_path(tmp_path / "ca.pem")
    return made


@pytest.fixture
def tls(authority):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    return context


def test_the_kubeconfigs_client_certificate_is_presented(authority, tls, tmp_path):
    authority.configure_trust(tls)
    tls.verify_mode = ssl.CERT_REQUIRED
    own, trusted = authority.issue_cert("me@example.com"), {"certificate-authority": "ca.pem"}
    own.cert_chain_pems[0].write_to_path(tmp_path / "me.crt")
    own.private_key_pem.write_to_path(tmp_path / "me.key")
    with serving(lambda request: listing([]), tls) as mock:
        agent_of(write_kubeconfig(tmp_path / "config", mock.url, **trusted)).refusal("summarize_pods")
        assert mock.requests == []
        user = {"client-certificate": "me.crt", "client-key": "me.key"}
        agent_of(write_kubeconfig(tmp_path / "config", mock.url, user, **trusted)).call("summarize_pods")
    assert [(request.path, request.authorization) for request in mock.requests] == [("/api/v1/pods", None)]


def test_prometheus_is_trusted_by_the_environments_bundle(tls, tmp_path, monkeypatch):
    with serving(lambda request: (200, {"status": "success", "data": ["up"]}), tls) as mock:
        assert "certificate is not trusted" in agent_of(prometheus=mock.url).refusal("list_metrics")
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
        assert "up" in agent_of(prometheus=mock.url).call("list_metrics")
