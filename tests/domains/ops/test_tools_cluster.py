"""Operators, pods and services."""

import re
from collections import Counter

import pytest

from refine.core.errors import SystemFault
from refine.domains.ops.corpus.results import ROOM
from refine.domains.ops.fixture.kube import MARK_SECRET
from refine.domains.ops.questions.readings import Readings
from refine.domains.ops.world import APPS, EMPTY_NAMESPACE, world
from tests.domains.ops.mocks import Agent, agent_of, down, listing, serving, write_kubeconfig

LISTS = ("list_operators", "summarize_pods", "summarize_services")


@pytest.fixture
def real(cluster):
    return Agent(cluster)


@pytest.fixture
def api(tmp_path):
    """It lists `held[kind]`, or answers with that status if it is a number."""
    held = {}

    def script(request):
        found = held.get(request.path.rpartition("/")[2], [])
        return (found, {"message": MARK_SECRET}) if isinstance(found, int) else listing(found)

    with serving(script) as mock:
        mock.held, mock.agent = held, agent_of(write_kubeconfig(tmp_path / "config", mock.url, namespace="mine"))
        yield mock


def thing(name, namespace="shop", spec=None, status=None, **metadata):
    return {"metadata": {"name": name, "namespace": namespace, **metadata}, "spec": spec or {}, "status": status or {}}


@pytest.mark.parametrize("page", [250, 2])
def test_the_lists_hold_the_seeds_world_whatever_the_size_of_a_page(real, monkeypatch, page):
    monkeypatch.setattr("refine.domains.ops.corpus.cluster.PAGE", page)
    for kind in ("pods", "services", "operators"):
        read, held = getattr(Readings(real.call), kind), getattr(world(0), kind)
        assert Counter(read()) == Counter(held)
        assert Counter(read("shop")) == Counter(each for each in held if each.namespace == "shop")


def test_an_empty_namespace_is_an_answer_and_an_unknown_one_is_refused_with_the_nearest(real):
    for tool in LISTS:
        assert re.fullmatch(r"There are no \w+ in namespace sandbox\.", real.call(tool, namespace=EMPTY_NAMESPACE))
        for slip in ("payment", "Payments"):
            assert f"no namespace {slip!r}. Those that exist, nearest first: payments," in real.refusal(
                tool, namespace=slip
            )


def test_a_namespace_never_becomes_part_of_a_path_or_a_query(api):
    for namespaces, said in (([thing("shop")], "There is no namespace"), (403, "cannot be the name of a namespace")):
        api.held["namespaces"] = namespaces
        for text in ("shop/secrets", "..", "shop?watch=1", "shop#", "shop%2F", 'a"{}\\', "shop\nshop", "a" * 5000):
            assert all(said in api.agent.refusal(tool, namespace=text) for tool in LISTS)
    assert {(each.path, *each.query) for each in api.requests} == {("/api/v1/namespaces", "limit")}


def test_the_fixtures_secrets_are_in_no_list(real):
    for namespace in ("", *APPS):
        assert not any(MARK_SECRET in real.call(tool, namespace=namespace) for tool in LISTS)


def test_no_field_that_may_hold_a_secret_is_shown_and_no_secret_is_asked_for(api):
    notes = {"annotations": {"last-applied": MARK_SECRET}, "labels": {"token": MARK_SECRET}}
    container = {"name": "c", "env": [{"name": "KEY", "value": MARK_SECRET}], "args": [MARK_SECRET]}
    ended = {"name": "c", "state": {"terminated": {"reason": "Error", "message": MARK_SECRET}}}
    status = {"phase": "Failed", "message": MARK_SECRET, "containerStatuses": [ended]}
    route = {"host": "web.example", "to": {"name": "web"}, "tls": {"key": MARK_SECRET}}
    api.held.update(
        pods=[thing("web", spec={"containers": [container]}, status=status, **notes)],
        services=[thing("web", spec={"type": "ClusterIP", "ports": [{"port": 80}]}, **notes)],
        routes=[thing("web", spec=route, **notes)],
        clusterserviceversions=[thing("web.v1.0", spec={"version": "1.0", "install": container}, status=status)],
    )
    assert [api.agent.call(tool).splitlines()[2:] for tool in LISTS] == [
        ["web shop 1.0 Failed"],
        ["web shop - Error 0 -"],
        ["web shop ClusterIP 80 web.example"],
    ]
    assert {each.path.rpartition("/")[2] for each in api.requests} == set(api.held)


def test_an_empty_page_does_not_end_a_list_and_an_expired_token_starts_it_again(api):
    replies = [
        listing([thing("gone")], "old"),
        (410, {"reason": "Expired"}),
        listing([thing("a")], "a+b/="),
        listing(None, "last"),
        listing([thing("b")]),
    ]
    api.script = lambda request: replies.pop(0)
    assert [pod.name for pod in Readings(api.agent.call).pods()] == ["a", "b"]
    assert [each.query.get("continue") for each in api.requests] == [None, "old", None, "a+b/=", "last"]


def test_a_list_with_no_end_is_refused_and_not_shown_in_part(api, monkeypatch):
    monkeypatch.setattr("refine.domains.ops.corpus.cluster.CALL_SECONDS", 0.05)
    api.script = lambda request: listing([thing("a")], "more")
    assert api.agent.refusal("summarize_pods") == "Listing pods took over 0.05 s. Ask for one namespace."


def test_a_long_list_fits_the_budget_counts_everything_and_keeps_what_is_unwell(api):
    well = [thing(f"a{number}", spec={"type": "ClusterIP"}, status={"phase": "Running"}) for number in range(3000)]
    many = [*well, thing("z", spec={"type": "NodePort"}, status={"phase": "Pending"})]
    api.held.update(pods=many, services=many, clusterserviceversions=many)
    for tool in LISTS:
        head, _, *rows, rest = (text := api.agent.call(tool)).splitlines()
        assert len(text) <= ROOM and re.fullmatch(r"3001 \w+ in all namespaces: 3000 \w+, 1 \w+\.", head)
        assert rest.startswith(f"[{3001 - len(rows)} more ") and "Ask for one namespace" in rest
        assert rows[0].startswith("z ") or tool == "summarize_services"


def test_an_operator_that_olm_copied_counts_once(api):
    copy = thing("etcd.v0.9.4", "shop", {"version": "0.9.4"}, {"phase": "Succeeded", "reason": "Copied"})
    api.held["clusterserviceversions"] = [copy, thing("etcd.v0.9.4", "olm", copy["spec"], {"phase": "Succeeded"})]
    assert api.agent.call("list_operators").splitlines()[2:] == ["etcd olm 0.9.4 Succeeded"]
    api.held["clusterserviceversions"] = [copy]
    assert api.agent.call("list_operators", namespace="shop").splitlines()[2:] == ["etcd shop 0.9.4 Succeeded"]


def test_a_route_belongs_to_each_of_its_backends_in_its_own_namespace(api):
    spec = {"type": "ClusterIP", "ports": [{"port": 80}, {"port": 443}]}
    api.held["services"] = [thing("blue", spec=spec), thing("green", spec=spec), thing("blue", "test", spec)]
    api.held["routes"] = [
        thing("r", spec={"host": "h", "to": {"name": "blue"}, "alternateBackends": [{"name": "green"}]})
    ]
    assert api.agent.call("summarize_services").splitlines()[2:] == [
        "blue shop ClusterIP 80,443 h",
        "green shop ClusterIP 80,443 h",
        "blue test ClusterIP 80,443 -",
    ]


def test_a_cluster_that_is_not_openshift_still_has_services(api):
    api.held.update(services=[thing("web", spec={"type": "ExternalName"})], routes=404, clusterserviceversions=404)
    head, _, row = api.agent.call("summarize_services").splitlines()
    assert "This cluster has no routes" in head and row == "web shop ExternalName - -"
    assert "This cluster has no clusterserviceversions" in api.agent.refusal("list_operators")


def test_a_refusal_by_rbac_says_what_to_try(api):
    api.held["pods"] = 403
    assert api.agent.refusal("summarize_pods") == (
        "RBAC does not let these credentials list pods in all namespaces. Try one namespace. "
        "The kubeconfig's own namespace is 'mine'."
    )
    assert api.agent.refusal("summarize_pods", namespace="mine").endswith("list pods in 'mine'. Say so.")


def test_what_rbac_hides_is_not_reported_as_absent(api):
    api.held.update(services=[thing("web", spec={"type": "ClusterIP"})], routes=403, namespaces=403)
    head, _, row = api.agent.call("summarize_services").splitlines()
    assert "routes are unknown" in head and row.endswith(" ?")
    assert "It may not exist" in api.agent.call("summarize_pods", namespace="shpo")


@pytest.mark.parametrize(
    ("reply", "said"),
    [
        ((503, {"message": MARK_SECRET}), "could not list pods (HTTP 503)"),
        ((410, {}), "could not list pods (HTTP 410)"),
        ((302, ""), "could not list pods (HTTP 302)"),
        ((200, "<html>Log in</html>"), "does not answer as a Kubernetes API server"),
        ((200, {"status": "ok"}), "does not answer as a Kubernetes API server"),
    ],
)
def test_a_reply_that_is_no_list_never_passes_for_an_empty_one(api, reply, said):
    api.script = lambda request: reply
    assert said in (message := api.agent.refusal("summarize_pods")) and MARK_SECRET not in message


def test_a_users_server_that_is_down_is_a_refusal_and_a_fixtures_is_a_fault(tmp_path):
    def died():
        raise SystemFault("it has died")

    with down() as address:
        servers = write_kubeconfig(tmp_path / "config", f"https://{address}"), f"http://me:hunter2@{address}"
        for tool in (*LISTS, "list_metrics"):
            message = agent_of(*servers).refusal(tool)
            assert "is down, too slow or unreachable" in message and "hunter2" not in message
            with pytest.raises(SystemFault, match="it has died"):
                agent_of(*servers, check=died).call(tool)
