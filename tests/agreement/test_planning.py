import json

import pytest

from discovery.agreement.planning import Scenario, power_at


def test_the_planned_size_has_the_power_in_a_fresh_simulation(cli):
    code, out, _ = cli("plan", "--loss", "0.25", "--addressed", "1", "--json")
    found = json.loads(out)
    assert code == 0
    assert found["texts"] < found["texts_if_independent"]
    fresh = Scenario(loss=0.25, addressed=1, seed=1)
    assert power_at(found["texts"], fresh, linked=True) == pytest.approx(0.82, abs=0.06)


def test_power_falls_with_a_smaller_loss_and_rarer_dimensions():
    settings = [(0.2, 1), (0.2, 0.25), (0.05, 0.25)]
    powers = [power_at(60, Scenario(*setting), True, studies=300) for setting in settings]
    assert powers[0] > powers[1] > powers[2]


@pytest.mark.parametrize("flags", [("--loss", "0"), ("--power", "80"), ("--addressed", "nan")])
def test_a_setting_out_of_range_is_named(cli, flags):
    code, _, err = cli("plan", *flags)
    assert code == 2
    assert f"{flags[0]} is" in err
