"""The manual's promises to plugin authors, and the private names that fsframe borrows from libraries."""

import re
from pathlib import Path

import numpy as np
import optuna
import pytest
from sklearn.metrics import get_scorer
from sklearn.preprocessing import StandardScaler
from sklearn.utils._set_output import _get_output_config

import fsframe
import fsframe_plugins
from fsframe_plugins.algorithms.clonal import Clonal
from support import planted

FRAME = planted(150, 30)
X, Y = FRAME.iloc[:, :30], FRAME["label"]


def n_abandoned(*plugins):
    class Counter:
        def fsframe_observe(self, search):
            self.count = int(np.isnan(search.archive.in_order()).sum())

    options = {"budget": 90, "guide": "none", "params": {"rf_us.trees": 3}}
    fsframe.FeatureSearch(plugins=[*plugins, counter := Counter()], **options).fit(X, Y)
    return counter.count


def test_an_addons_cutoff_of_none_has_all_subsets_scored():
    class ScoreAll:
        def fsframe_cutoff(self):
            return None

    assert n_abandoned(ScoreAll()) == 0 < n_abandoned()


def test_the_conformance_suite_calls_the_cutoff():
    class Broken(Clonal):
        def fsframe_cutoff(self, parents):
            return parents.fitness

    with pytest.raises(AssertionError, match=r"racing: .*fsframe_cutoff"):
        fsframe.testing.check_algorithm(Broken)


@pytest.mark.parametrize("mark", ["tryfirst", "trylast"])
def test_a_mark_that_would_have_no_effect_is_refused(mark):
    class Eager:
        @fsframe.hookimpl(**{mark: True})
        def fsframe_affinity(self, scores):
            return scores

    with pytest.raises(fsframe.PluginError, match=mark):
        fsframe.FeatureSearch(plugins=[Eager()]).fit(X, Y)


def test_the_built_ins_use_only_documented_members():
    manual = (Path(__file__).parents[2] / "docs/hooks.md").read_text("utf-8")
    documented = set(re.findall(r"\w+", " ".join(re.findall(r"`([^`\n]+)`", manual))))
    source = "".join(file.read_text("utf-8") for file in Path(fsframe_plugins.__file__).parent.rglob("*.py"))
    owners = "search|features|limits|moves|archive|data|schema"
    used = set(re.findall(rf"(?<![\w\"`])(?<!\w\.data\.)(?:{owners})\.(?=([a-z_]+))", source))
    assert len(used) > 40
    assert used - documented - set(dir(np.ndarray)) == set()


def test_score_subsets_takes_what_the_selector_takes():
    def score(**options):
        return fsframe.score_subsets(X, Y, np.ones(30), params={"rf_us.trees": 3}, **options)

    assert score(cv=None) == score(cv=5) != score(order=np.arange(150))
    assert score(random_state=np.random.RandomState(1)) == score(random_state=np.random.RandomState(1))
    assert score(preset="paper") != score()


def test_the_private_names_still_mean_the_same():
    assert [get_scorer(name)._response_method == "predict" for name in ("f1", "roc_auc")] == [True, False]
    scalers = StandardScaler(), StandardScaler().set_output(transform="pandas")
    assert [_get_output_config("transform", each)["dense"] for each in scalers] == ["default", "pandas"]
    (study := optuna.create_study()).ask().suggest_int("n", 7, 7)
    assert optuna.Trial(study, study.trials[0]._trial_id).params == {"n": 7}
