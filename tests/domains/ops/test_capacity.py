"""Tables of load tests, and the plans that are fitted to them."""

import re
from itertools import product
from random import Random

import openpyxl
import pytest

from refine.core.errors import InputError
from refine.domains.ops.corpus.capacity import read_load_tests
from refine.domains.ops.corpus.results import ROOM
from tests.domains.ops.mocks import agent_of

GRID = list(product((1, 2, 4, 8, 16), (1, 2, 4)))


@pytest.fixture
def planner(tmp_path):
    def make(header, rows):
        (path := tmp_path / "tests.csv").write_text("\n".join([header, *(",".join(map(str, row)) for row in rows)]))
        return agent_of(load_tests=path)

    return make


@pytest.fixture
def read(tmp_path):
    def of(text):
        (path := tmp_path / "tests.csv").write_bytes(text.encode())
        return read_load_tests(path)

    return of


def least(agent, target, fixed=""):
    plan = agent.call("plan_capacity", target=target, fixed=fixed)
    configuration, predicted = re.match(r"The least configuration for .*?: (.*) \(predicted ([\d.]+)", plan).groups()
    return configuration, float(predicted)


def test_a_law_is_recovered_through_noise_and_between_the_tested_values(planner):
    def law(replicas, cores):
        return 120 * replicas**0.9 * cores**0.7

    random = Random(0)
    agent = planner("replicas,cores,rps", [(*each, law(*each) * random.uniform(0.98, 1.02)) for each in GRID * 3])
    for replicas in range(2, 17):
        configuration, predicted = least(agent, law(replicas - 0.5, 2), "Cores=2")
        assert configuration == f"replicas={replicas}, cores=2"
        assert predicted == pytest.approx(law(replicas, 2), rel=0.01)
    plan = agent.call("plan_capacity", target=law(3, 2) * 0.995, fixed="cores=2")
    assert "not itself tested" in plan and "margin is smaller" in plan and re.search(r"error of [01]\.\d%", plan)


def test_the_least_configuration_has_the_least_product_and_its_equals_are_named(planner):
    agent = planner("replicas,cores,rps", [(n, cores, 100 * n * cores) for n, cores in GRID])
    assert agent.call("plan_capacity", target=400).splitlines()[:3] == [
        "The least configuration for rps of at least 400: replicas=1, cores=4 (predicted 400).",
        "Equally small: replicas=2, cores=2 (predicted 400).",
        "Equally small: replicas=4, cores=1 (predicted 400).",
    ]


def test_the_fit_bends_where_throughput_saturates(planner):
    agent = planner("replicas,rps", [(n, 100 * n / (1 + 0.15 * (n - 1))) for n in range(1, 33)])
    assert least(agent, 445) == ("replicas=12", pytest.approx(452.8, rel=0.02))
    assert "lies beyond what was tested" in agent.call("plan_capacity", target=620)


@pytest.mark.parametrize("measure", ["p95_ms", "Wartezeit"])
def test_the_target_of_a_measure_that_falls_is_a_ceiling(planner, measure):
    agent = planner(f"replicas,cores,{measure}", [(n, cores, 1200 / n / cores) for n, cores in GRID])
    assert least(agent, 110, "cores=2") == ("replicas=6, cores=2", 100)


def test_settings_may_be_huge_constant_or_zero(planner):
    rows = [(n, gib << 30, 7, cache, 50 * n * gib**0.5 * 2**cache) for (n, gib), cache in product(GRID, (0, 1))]
    agent = planner("replicas,bytes,zone,cache,rps", rows)
    assert least(agent, 950, f"bytes={4 << 30}, cache=1") == (f"replicas=5, bytes={4 << 30}, zone=7, cache=1", 1000)


def test_a_plan_says_when_it_should_not_be_trusted(planner):
    random = Random(0)
    rows = [(n, random.random() + 1, "a" * 5000, random.uniform(10, 1000)) for n, _ in GRID]
    plan = planner("replicas,load,note,rps", rows).call("plan_capacity", target=1)
    assert "poor fit" in plan and "load was taken as a setting" in plan and "left out: note." in plan
    assert len(plan) <= ROOM


def test_a_call_that_cannot_be_planned_is_refused_with_what_to_change(planner):
    agent = planner("replicas,cores,rps", [(n, cores, 100 * n * cores) for n, cores in GRID])
    for target, fixed, said in [
        (0, "", "must be a number above 0"),
        ("nan", "", "must be a number above 0"),
        (9, "core=2", "no setting 'core'. Those that exist, nearest first: cores,"),
        (9, "cores=two", "cores must be a number"),
        (9, "cores=64", "beyond what was tested: 1 to 4"),
    ]:
        assert said in agent.refusal("plan_capacity", target=target, fixed=fixed)
    in_step = planner("replicas,cores,rps", [(n, 2 * n, 100 * n) for n in range(1, 9)])
    assert "replicas, cores vary independently" in in_step.refusal("plan_capacity", target=9)
    assert "No table of load tests was given" in agent_of().refusal("plan_capacity", target=9)


@pytest.mark.parametrize(
    "text",
    [
        "replicas,cores,rps\n1,0.5,210.5\n2,1,1650.25\n",
        "\ufeffLoad tests, March\r\n\r\nreplicas,cores,rps,\r\n1, 0.5, 210.5,\r\n,,,\r\n2, 1, 1650.25,\r\n",
        "replicas;cores;rps\n1;0,5;210,5\n2;1;1.650,25\n",
        "replicas\tcores\trps\n1\t.5\t2.105E2\n2\t1\t1\u202f650.25\n",
        'replicas,cores,rps\n1,0.5,210.5\n2,1,"1,650.25"\nTotal,1.5,"1,860.75"\n',
        "run,date,replicas,cores,rps,note\n1,15.03.2026,1,0.5,210.5,ok\n2,16.03.2026,2,1,1650.25,\n",
        ",replicas,cores,rps\n0,1,0.5,210.5\n1,2,1,1650.25\n",
        "rps,replicas,cores\n210.5,1,0.5\n1650.25,2,1\n",
        '{"replicas": 1, "cores": 0.5, "rps": 210.5}\n{"rps": 1650.25, "replicas": 2, "cores": "1"}\n',
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(read, text):
    tests = read(text)
    assert (tests.settings, tests.measure) == (("replicas", "cores"), "rps")
    assert (tests.configurations.tolist(), tests.results.tolist()) == ([[1, 0.5], [2, 1]], [210.5, 1650.25])


def test_a_workbook_is_a_table_too(tmp_path):
    book = openpyxl.Workbook()
    for row in (["March"], ["replicas", "rps"], [1, 210.5], [2, "415"]):
        book.active.append(row)
    book.save(tmp_path / "tests.xlsx")
    assert read_load_tests(tmp_path / "tests.xlsx").results.tolist() == [210.5, 415]


def test_a_rate_with_a_few_levels_is_the_load_that_was_offered(read):
    assert read("rps,replicas,p95\n100,1,80\n100,2,41\n200,1,170\n200,2,83\n").settings == ("rps", "replicas")


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("replicas,rps\n", "no rows below its header"),
        ("1,210\n2,415\n", "needs a header over two columns"),
        ("1,0.5,210.5\n2,1.5,415.5\n4,2.5,800.5\n", "needs a header over two columns"),
        ("replicas,rps\n1,210\n2,n/a\n4,800\n", "line 3: 'n/a' under 'rps' is not a number"),
        ("replicas,cores,rps\n1,1,210\n2,2,n/a\n4,1,n/a\n", "line 3: 'n/a' under 'rps' is not a number"),
        ("replicas,cores,rps\n1,1,210\n2,,415\n", "line 3: 'cores' is empty"),
        ("replicas,cores,rps\n1,1,\n2,2,\n", "line 2: 'rps' is empty"),
        ("replicas,rps\n1,210\n2,0\n", "line 3: 'rps' must be above 0"),
        ("replicas,memory,rps\n1,512Mi,210\n2,1Gi,415\n", "'512Mi' under 'memory' is not a number; put the unit in"),
        ('replicas,rps\n1,210\n8,"1,650"\n', "line 3: the mark in '1,650' may be for thousands or decimals"),
        ("replicas;rps\n1;210\n8;1.650\n", "line 3: the mark in '1.650' may be for thousands or decimals"),
        ("replicas,p95_ms,rps\n1,80,210\n2,41,415\n", "'p95_ms' looks measured"),
        ("score,replicas\n210,1\n415,2\n", "'replicas' is a setting; keep one measured column, and put it last"),
        ("replicas,rps,errors\n1,210,0\n2,415,3\n", "'rps' looks measured, but the last column of numbers is 'errors'"),
    ],
)
def test_a_table_that_could_be_misread_is_refused_with_the_cause(read, text, said):
    with pytest.raises(InputError, match=re.escape(said)):
        read(text)
