"""FusionClassifier as scikit-learn's users meet it."""

import pickle
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.compose import make_column_transformer
from sklearn.exceptions import ConvergenceWarning
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.multiclass import OutputCodeClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.svm import SVC
from sklearn.tree import ExtraTreeClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks
from threadpoolctl import threadpool_info

from fusion_core import FusionClassifier, FusionError, Predictor, Recipe, Study, Validation
from fusion_core.fusion.rules import RULES
from fusion_core.training.members import DEFAULT_MEMBERS
from tests.made_up import QUICK, dataset, frame, visits


def columns_and_outcome(counts=(30, 30, 30), seed=0):
    table = frame(counts, shift=3, seed=seed)
    return table, table.pop("outcome")


NOT_AS_COPIES = {
    "check_sample_weight_equivalence_on_dense_data": "Copies of a row would fall in different inner folds."
}


@parametrize_with_checks(
    [FusionClassifier(["lda", ("bayes", GaussianNB())])], expected_failed_checks=lambda _: NOT_AS_COPIES
)
def test_estimator_checks(estimator, check):
    check(estimator)


def test_the_default_pool_on_a_frame_with_text_gaps_and_text_labels():
    X, y = columns_and_outcome()
    sites = np.resize(["north", "south", None], 90)
    X = X.assign(site=pd.array(sites, "string"), ward=pd.Categorical(sites), smokes=X["x3"] > 0)
    X = X.assign(visits=pd.array(np.resize([1, 2, None, 4], 90), "Int64"))
    fitted = FusionClassifier().fit(X, y)
    assert tuple(fitted.pool_.models) == DEFAULT_MEMBERS
    assert fitted.classes_.tolist() == ["a", "b", "c"]
    assert fitted.score(X.assign(site="east"), y) > 0.9
    assert_allclose(pickle.loads(pickle.dumps(fitted)).predict_proba(X[7:8]), fitted.predict_proba(X)[7:8])


@pytest.mark.parametrize("rule", RULES)
def test_every_rule_predicts_new_rows(rule):
    fitted = FusionClassifier(["gaussian_nb", "knn"], rule, calibrate=True).fit(*columns_and_outcome())
    assert fitted.score(*columns_and_outcome(seed=1)) > 0.85


@pytest.mark.parametrize("counts", [(40, 40), (30, 30, 30)])
def test_classifiers_with_probabilities_margins_or_only_labels(counts):
    members = [("svm", SVC()), ("ridge", RidgeClassifier()), ("codes", OutputCodeClassifier(GaussianNB(), code_size=4))]
    fitted = FusionClassifier([*members, ("tree", ExtraTreeClassifier())]).fit(*columns_and_outcome(counts))
    X, y = columns_and_outcome(counts, seed=1)
    profiles = fitted.decision_profiles(X)
    assert_allclose(profiles.sum(axis=2), np.ones((len(X), 4)))
    assert (fitted.classes_[profiles.argmax(axis=2)] == y.to_numpy()[:, None]).mean(axis=0).min() > 0.7
    assert not hasattr(members[0][1], "classes_")


@pytest.mark.parametrize("names", [("no", "yes"), (1, 2)])
def test_one_classifier_alone_is_that_classifier_with_its_class_weights(names):
    X, y = columns_and_outcome((40, 40))
    y, own = np.where(y == "a", *names), LogisticRegression(class_weight={names[0]: 9})
    fitted = FusionClassifier([("own", own)], "average").fit(X, y)
    assert_allclose(fitted.predict_proba(X), own.fit(X, y).predict_proba(X), atol=1e-9)
    with pytest.raises(FusionError, match="names 'maybe'"):
        FusionClassifier([("own", LogisticRegression(class_weight={"maybe": 2}))]).fit(X, y)


def test_a_pipeline_gets_the_frame_as_it_is():
    X, y = columns_and_outcome()
    X = X.assign(site=np.resize(["north", "south"], 90)).set_axis(np.arange(90)[::-1])
    own = make_pipeline(make_column_transformer((OneHotEncoder(), ["site"]), ("passthrough", ["x0"])), GaussianNB())
    fitted = FusionClassifier([("own", own), "knn"]).fit(X, y)
    assert_allclose(fitted.decision_profiles(X)[:, 0], own.fit(X, y).predict_proba(X))


def test_it_trains_through_the_same_code_as_a_study():
    table = dataset()
    predictor = Predictor.fit(Study.run(table, Recipe(QUICK, validation=Validation("holdout"))))
    fitted = FusionClassifier(QUICK).fit(table.features, table.labels)
    assert_array_equal(fitted.pool_.inner, predictor.pool.inner)
    assert_array_equal(
        fitted.decision_profiles(table.features), predictor.pool.profiles(predictor.study.problem.features)
    )


def test_groups_keep_a_patient_out_of_their_own_inner_supports():
    X = visits()
    y, patients = X.pop("outcome"), X.pop("patient_id")
    nearest = FusionClassifier([("nearest", KNeighborsClassifier(1))])
    right = [(nearest.fit(X, y, groups).pool_.inner[:, 0, 0] == (y == "a")).mean() for groups in (None, patients)]
    assert right[0] > 0.95
    assert right[1] < 0.7


def test_it_can_be_tuned_by_grid_search():
    grid = {"rule": ["majority", "blend"]}
    assert GridSearchCV(FusionClassifier(["gaussian_nb"]), grid, cv=2).fit(*columns_and_outcome()).best_score_ > 0.85


def test_a_grid_search_tunes_listed_members_and_the_callers_own():
    own = KNeighborsClassifier()
    grid = {"tree__depth": [1, 3], "near__n_neighbors": [3, 30]}
    found = GridSearchCV(FusionClassifier(["tree", ("near", own)], "minimum"), grid, cv=2).fit(*columns_and_outcome())
    fitted = found.best_estimator_.pool_.models
    assert (fitted["tree"].estimator.max_depth, fitted["near"].estimator.n_neighbors) == (
        found.best_params_["tree__depth"],
        found.best_params_["near__n_neighbors"],
    )
    assert len(set(found.cv_results_["mean_test_score"])) > 1
    assert own.n_neighbors == 5
    with pytest.raises(FusionError, match='Did you mean "tree"'):
        found.estimator.set_params(tre__depth=2)


@pytest.mark.parametrize("kind", ["category", object])
def test_one_gap_does_not_respell_integer_categories(kind):
    codes = np.resize([1, 2, 3], 90)
    X, gap = pd.DataFrame({"site": codes}).astype(kind), pd.DataFrame({"site": [np.nan, *codes[1:]]}).astype(kind)
    for train, test in ((X, gap), (gap, X), (X, X.astype(float))):
        assert FusionClassifier(["tree"], "average").fit(train, codes == 2).score(test[1:], codes[1:] == 2) == 1


def test_ordered_categories_keep_their_order():
    levels = ["low", "middle", "high"]
    X = pd.DataFrame({"grade": pd.Categorical(np.resize(levels, 90), levels, ordered=True)})
    y = np.random.default_rng(0).random(90) < np.resize([0.2, 0.9, 0.8], 90)
    as_numbers = pd.DataFrame({"grade": X["grade"].cat.codes})
    found, expected = (FusionClassifier(["logistic"]).fit(one, y).predict_proba(one) for one in (X, as_numbers))
    assert_allclose(found, expected)


@pytest.mark.parametrize("names", [(-1, 1), (1, 2), ("no", "yes")])
@pytest.mark.parametrize("kind", [LogisticRegression, SVC])
def test_a_frozen_estimator_keeps_its_own_labels(names, kind):
    X, y = columns_and_outcome((40, 40))
    X, y = X.to_numpy(), np.where(y == "a", *names)
    frozen = FrozenEstimator(kind().fit(X, y))
    assert (FusionClassifier([("old", frozen)], "average").fit(X, y).predict(X) == frozen.predict(X)).mean() > 0.97
    with pytest.raises(FusionError, match="was trained on the classes"):
        FusionClassifier([("old", frozen)]).fit(X, np.where(y == names[0], 5, 6))


@pytest.mark.parametrize("counts", [(30, 30, 30), (20, 20, 20, 20)])
def test_margins_for_each_pair_of_classes_are_not_taken_for_each_class(counts):
    X, y = columns_and_outcome(counts)
    pairs, classes = (FusionClassifier([("svm", SVC(decision_function_shape=shape))]) for shape in ("ovo", "ovr"))
    assert_allclose(pairs.fit(X, y).predict_proba(X), classes.fit(X, y).predict_proba(X))


def test_sample_weights_reach_members_that_take_them_and_shift_those_that_do_not():
    table = frame((100, 100))
    X, y = table, table.pop("outcome")
    weights = np.where(y == "a", 0.4, 1.6)
    fitted = FusionClassifier([("own", LogisticRegression()), "knn", "lda"]).fit(X, y, sample_weight=weights * 7)
    profiles = fitted.decision_profiles(X)
    assert_allclose(profiles[:, 0], LogisticRegression().fit(X, y, weights).predict_proba(X), atol=1e-6)
    assert_allclose(np.average(profiles[:, :, 0], axis=0, weights=weights), 0.2, atol=0.02)


def test_threads_that_fit_at_once_leave_the_process_as_it_was():
    def state():
        return list(warnings.filters), threadpool_info(), np.geterr()

    def fit(seed):
        return FusionClassifier(["tree", "mlp"], random_state=np.int64(seed)).fit(*columns_and_outcome())

    fit(0)
    before = state()
    with ThreadPoolExecutor(3) as threads:
        assert len(list(threads.map(fit, range(3)))) == 3
    assert state() == before
    assert "__signature__" not in vars(ExtraTreeClassifier.__base__.__init__)


class Broken(ClassifierMixin, BaseEstimator):
    def fit(self, X, y):
        raise RuntimeError("out of order")


def test_failures_and_warnings_reach_the_caller():
    with pytest.warns(UserWarning, match='"broken" failed and was dropped: out of order'):
        assert list(FusionClassifier([("broken", Broken()), "knn"]).fit(*columns_and_outcome()).pool_.models) == ["knn"]
    with pytest.warns(ConvergenceWarning):
        FusionClassifier([("hasty", LogisticRegression(max_iter=1))]).fit(*columns_and_outcome())


@pytest.mark.parametrize("wrong", [{"members": ["kn"]}, {"members": [SVC()]}, {"members": []}, {"rule": "mean"}])
def test_mistaken_settings_are_refused_when_fitting(wrong):
    classifier = FusionClassifier(**wrong)
    with pytest.raises(FusionError):
        classifier.fit(*columns_and_outcome())
