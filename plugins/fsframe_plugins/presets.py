"""Named bundles of parameters."""

from fsframe import hookimpl

# The values of Lu, Chen, Wu and Chang. They stand here even where they are also the defaults,
# so that a better default never changes the published method.
PAPER = {
    "search.guide": "none",
    "search.generations": 500,
    "search.patience": 0,
    "search.abandon": False,
    "search.ensemble": 7,
    "search.labels": "votes",
    "clonal.population": 20,
    "clonal.elite": 7,
    "clonal.beta": 2.0,
    "clonal.newcomers": 20,
    "rf_us.votes": "hard",
    "rf_us.tree_rows": None,
    # The paper leaves these two open. An odd number of trees avoids tied votes.
    "clonal.mutations": 3,
    "rf_us.trees": 15,
}


@hookimpl
def fsframe_presets() -> dict[str, dict[str, object]]:
    return {"paper": PAPER}
