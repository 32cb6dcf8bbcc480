"""A quick, seeded run of benchmarks/calibration.py."""

from pathlib import Path
from runpy import run_path

import pytest


@pytest.fixture(scope="module")
def calibration():
    return run_path(Path(__file__).parents[2] / "benchmarks" / "calibration.py")


@pytest.mark.parametrize("null", ["Centroids, no signal", "Nearest neighbour, accuracy"])
def test_equally_good_classifiers_that_fool_a_plain_paired_test_do_not_fool_ours(calibration, null):
    found = calibration["rates"](calibration["NULLS"][null], documents=500, trials=150)
    assert found["Longstory"] < 0.07 < found["Plain paired"]


def test_a_better_classifier_is_found(calibration):
    found = calibration["rates"](calibration["EFFECTS"]["Centroids, 20% more signal"], 5_000, trials=20)
    assert found["Longstory"] >= 0.9
