"""Default exports of scikit-learn, against scikit-learn itself."""

import harness
import numpy as np
import onnx_graphs
import pytest
import runtimes
from skl2onnx import to_onnx
from sklearn import datasets, ensemble, linear_model, model_selection, svm
from sklearn.impute import SimpleImputer
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

CLASSIFIERS = {
    "forest": ensemble.RandomForestClassifier(random_state=0),
    "boosting": ensemble.GradientBoostingClassifier(n_estimators=10, random_state=0),
    "logistic": linear_model.LogisticRegression(),
    "svm": svm.SVC(),
}
LABELS = {"numbers": np.array([3, 10, 20]), "names": np.array(["run", "sit", "walk"])}


def noisy_rows(classes):
    x, y = datasets.make_classification(
        600, 12, n_informative=5, n_classes=classes, flip_y=0.3, random_state=0
    )
    return model_selection.train_test_split(
        np.float32(x * 10.0 ** np.arange(-6, 6)), y, random_state=0
    )


@pytest.mark.parametrize(("classes", "labels"), [(2, "names"), (3, "numbers")])
@pytest.mark.parametrize("name", CLASSIFIERS)
def test_micro_predicts_the_same(tmp_path, name, classes, labels):
    train, test, answers, _ = noisy_rows(classes)
    pipeline = make_pipeline(StandardScaler(), CLASSIFIERS[name]).fit(
        train, LABELS[labels][answers]
    )
    flags = "--target", "micro", "--emit-c", tmp_path / "firmware"
    micro = runtimes.Micro(onnx_graphs.convert(to_onnx(pipeline, train[:1]), tmp_path, *flags))
    predicted = np.concatenate([micro.run([row[None]])[0] for row in test])
    predicted = pipeline.classes_[predicted] if labels == "names" else predicted
    names = ", ".join(f'"{each}"' for each in pipeline.classes_)
    assert (
        f"MODEL_OUTPUT_1_CLASSES {{{names}}}" in (tmp_path / "firmware/model.h").read_text()
        or name == "svm"
    )
    np.testing.assert_array_equal(predicted, pipeline.predict(test))


@pytest.mark.parametrize("classes", [2, 3])
def test_tied_votes_go_to_the_first_class(tmp_path, classes):
    train, test, answers, _ = noisy_rows(classes)
    forest = ensemble.RandomForestClassifier(20, random_state=0).fit(train, answers)
    best = np.sort(forest.predict_proba(test))
    assert (best[:, -1] == best[:, -2]).any()
    expected = {
        "output_label": forest.predict(test),
        "output_probability": forest.predict_proba(test),
    }
    onnx_graphs.assert_gives(
        onnx_graphs.convert(to_onnx(forest, train[:1]), tmp_path), {"X": test}, expected
    )


@pytest.mark.parametrize(
    "estimator",
    [
        ensemble.HistGradientBoostingClassifier(max_iter=5),
        make_pipeline(SimpleImputer(), StandardScaler(), KNeighborsClassifier()),
    ],
    ids=["boosting", "imputed neighbours"],
)
def test_missing_values(tmp_path, estimator):
    train, test, answers, _ = noisy_rows(3)
    for rows in (train, test):
        rows[np.random.default_rng(0).random(rows.shape) < 0.1] = np.nan
    result = onnx_graphs.convert(to_onnx(estimator.fit(train, answers), train[:1]), tmp_path)
    harness.assert_close(
        harness.run(result, {"X": test})["output_probability"], estimator.predict_proba(test)
    )
