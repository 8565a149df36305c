from tests.fault_injection import CONCURRENCY, endure, verdicts


def test_twenty_kills_and_a_misbehaving_server_change_no_verdict(tmp_path):
    outcome = endure(tmp_path, seed=7)
    assert outcome.kills == 20 and 0.22 < outcome.faults / outcome.calls < 0.38
    assert len(outcome.calm) == 100 and len({record["stage"] for record in outcome.calm}) == 5
    assert verdicts(outcome.disturbed) == verdicts(outcome.calm)
    assert not outcome.asked_again
    assert outcome.lost_in_flight <= outcome.kills * CONCURRENCY
    assert not (tmp_path / "disturbed/pending").exists()
