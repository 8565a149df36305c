"""The runbooks and the load tests of a seed. They stand in for a user's own."""

from dataclasses import dataclass
from functools import cache
from itertools import product
from random import Random

from refine.domains.ops.world import APPS

REPLICAS, CORES = range(1, 9), (1, 2, 4)
_TEAMS = (
    "amber",
    "basalt",
    "cedar",
    "delta",
    "ember",
    "fjord",
    "garnet",
    "harbor",
    "indigo",
    "juniper",
    "kelp",
    "lotus",
)


@dataclass(frozen=True)
class Runbook:
    app: str
    team: str
    extension: int
    restart_minutes: int
    latency_objective_ms: int
    peak_requests_per_second: int

    def __str__(self) -> str:
        app = self.app
        return (
            f"# Runbook: {app}\n\n"
            f"## Who to call about {app}\n\nTeam {self.team} owns {app}. Its on-call extension is {self.extension}.\n\n"
            f"## Restarting {app}\n\nDrain {app} for {self.restart_minutes} minutes before a restart.\n\n"
            f"## Objectives of {app}\n\nThe p95 latency of {app} should stay under {self.latency_objective_ms} ms. "
            f"Plan its capacity for a peak of {self.peak_requests_per_second} requests per second.\n"
        )


@dataclass(frozen=True)
class Documents:
    runbooks: tuple[Runbook, ...]
    per_core: float
    """The law behind the load tests: requests a second are this, times replicas, times cores."""
    load_tests: tuple[tuple[int, int, float], ...]
    """`replicas`, `cpu_cores` and `requests_per_second`, with 1% of noise."""


@cache
def documents(seed: int) -> Documents:
    random = Random(f"papers {seed}")
    apps, per_core = [app for names in APPS.values() for app in names], random.uniform(60, 160)
    runbooks = [
        # A peak lies midway between what two numbers of replicas of two cores serve, so that noise cannot decide.
        Runbook(
            app,
            team,
            extension,
            random.randint(2, 30),
            50 * random.randint(10, 24),
            round(per_core * 2 * (random.randint(1, 7) + 0.5)),
        )
        for app, team, extension in zip(
            apps, random.sample(_TEAMS, len(apps)), random.sample(range(2000, 9000), len(apps)), strict=True
        )
    ]
    tests = [
        (n, cores, round(per_core * n * cores * random.uniform(0.99, 1.01), 1))
        for n, cores, _ in product(REPLICAS, CORES, range(3))
    ]
    return Documents(tuple(runbooks), per_core, tuple(tests))
