import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest
from sklearn.metrics import confusion_matrix, precision_recall_fscore_support

from longstory.stats.quality import quality, surest_mistakes
from longstory.stats.scores import scores


def test_counts_by_class_are_scikit_learns(simulation):
    simulated = simulation(300, classes=4)
    table = simulated.run("a", simulated.probabilities(1))
    found, answers = quality(table), (table["label"], table["predicted"])
    classes = pd.DataFrame(found["classes"]).sort_values("label")
    precision, recall, _, support = precision_recall_fscore_support(*answers, average=None)
    np.testing.assert_allclose(classes[["precision", "recall", "documents"]].T, [precision, recall, support])
    cells = pd.DataFrame(found["confusion"]).pivot(index="label", columns="predicted", values="documents")
    np.testing.assert_array_equal(cells.fillna(0), confusion_matrix(*answers))


def test_confidence_is_set_against_how_often_answers_are_right():
    """Of 200 answers at 0.99 one is wrong; of 100 at 0.85, twelve; of 100 at 0.55, half."""
    sure = np.repeat([0.99, 0.99, 0.85, 0.85, 0.55, 0.55], [199, 1, 88, 12, 50, 50])
    labels = np.repeat(["a", "b"] * 3, [199, 1, 88, 12, 50, 50])
    table = pd.DataFrame({"id": range(400), "label": labels, "predicted": "a", "p_a": sure, "p_b": 1 - sure})
    found = quality(table)
    assert found["calibration_error"] == pytest.approx((2 * 0.005 + 0.03 + 0.05) / 4)
    assert [(each["share"], each["threshold"]) for each in found["coverage"]] == [(0.75, 0.85), (0.5, 0.99)]
    assert surest_mistakes(table)[0] == {"id": 199, "label": "b", "predicted": "a", "confidence": 0.99}
    assert quality(table[:10])["coverage"][0]["threshold"] is None  # ten right answers do not show 95%


def test_one_models_interval_is_the_binomial_one(simulation):
    simulated = simulation(1000, folds=1)
    row = scores(simulated.run("a", simulated.wrong_on(np.arange(200))), one_model=True).set_index("metric")
    np.testing.assert_allclose(
        row.loc["accuracy", ["low", "high"]].tolist(), binomtest(800, 1000).proportion_ci(), atol=0.003
    )
