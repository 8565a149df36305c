from importlib.metadata import entry_points

import pytest

from refine.cli.optimize import command
from refine.optimizers.gepa import Gepa
from refine.optimizers.method import Method
from refine.optimizers.simba import Simba
from refine.records.optimization import Split


def split(size):
    ids = [str(number) for number in range(2 * size)]
    return Split(train=ids[:size], validation=ids[size:], test=())


@pytest.mark.parametrize("tasks", [1, 2, 7, 62, 300])
def test_every_accepted_budget_has_room_for_a_candidate_and_is_never_passed(tasks):
    for max_rollouts in [*range(Gepa.LEAST, 260), 600, 1000, 2000, 5000]:
        gepa = Gepa.within(max_rollouts, split(tasks))
        assert 2 * (gepa.batch + len(gepa.validation)) <= max_rollouts and gepa.batch <= tasks
        if max_rollouts >= Simba.LEAST:
            simba = Simba.within(max_rollouts, split(tasks))
            assert simba.rollouts <= max_rollouts and 1 <= simba.batch <= len(simba.train)


def test_gepa_can_validate_several_candidates_at_80_and_simba_takes_several_steps_at_200():
    gepa, simba = Gepa.within(80, split(62)), Simba.within(200, split(62))
    assert len(gepa.validation) + 4 * (2 * gepa.batch + len(gepa.validation)) <= 80
    assert len(gepa.validation) >= 10
    assert min(simba.steps, simba.batch, simba.samples) >= 3


def test_the_command_offers_every_installed_optimizer_and_states_its_default_budget():
    options = {option.name: option for option in command.params}
    for entry in entry_points(group="refine.optimizers"):
        assert entry.name in options["optimizer"].type.choices
        assert f"{entry.name} {Method(optimizer=entry.name).max_rollouts}" in options["rollouts"].help
    assert Method(optimizer="simba").optimizer_class is Simba
