import numpy as np

from fsframe import load_model
from support import planted

SHUFFLED = np.random.default_rng(0).permutation(400)
FRAME = planted(400, 3).assign(
    code=[f"c{n}" for n in SHUFFLED], customerId=SHUFFLED * 7, counter=range(1, 401), same="a", blank=np.nan
)


def test_identifiers_and_constants_are_set_aside_and_listed(cli, csv):
    frame = FRAME.assign(price=SHUFFLED * 3, store_id=SHUFFLED % 9, flag=np.where(SHUFFLED < 50, 1, np.nan))
    result = cli("search", csv(frame), "--min-features=6", "--validate=none", "--json").json
    assert result["set_aside"] == {
        "constant": ["same", "blank"],
        "identifiers": ["code", "customerId", "counter"],
    }
    assert result["selected"] == ["x0", "x1", "x2", "price", "store_id", "flag"]
    assert "code, customerId, counter" in result["notes"][1]
    assert len(load_model(result["run_dir"]).predict(frame)) == 400


def test_a_column_that_is_asked_for_stays(cli, csv):
    assert (
        "counter" in cli("search", csv(FRAME), "--include=counter", "--budget=5", "--json").json["selected"]
    )
    assert cli("score", "data.csv", "--features=counter,same", "--json").json["score"] < 0.65
