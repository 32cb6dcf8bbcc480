import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax


class Simulation:
    """Tables of predictions for made-up documents, by models whose skill is known."""

    def __init__(self, documents=400, classes=2, folds=5, seed=0, truth=None, group=None):
        self.rng = np.random.default_rng(seed)
        self.truth = self.rng.integers(classes, size=documents) if truth is None else np.asarray(truth)
        self.classes, self.place = classes, np.arange(len(self.truth))
        self.group = self.place if group is None else group
        self.fold = self.group % folds

    def probabilities(self, skill):
        """With two classes, the accuracy to expect is norm.cdf(skill / sqrt(2))."""
        right = np.eye(self.classes)[self.truth]
        return softmax(self.rng.normal(size=right.shape) + right * np.reshape(skill, (-1, 1)), axis=1)

    def wrong_on(self, documents):
        predicted = self.truth.copy()
        predicted[documents] = (predicted[documents] + 1) % self.classes
        return np.eye(self.classes)[predicted]

    def run(self, strategy, *seeds, budget=64, classifier="linear", dataset="news"):
        names = np.array([f"{dataset} {label:03}" for label in range(self.classes)])
        probabilities, place = np.concatenate(seeds), np.tile(self.place, len(seeds))
        return pd.DataFrame(
            {
                "dataset": dataset,
                "classifier": classifier,
                "strategy": strategy,
                "budget": pd.array([budget] * len(place), dtype="Int64"),
                "seed": np.repeat(np.arange(len(seeds)) * 7, len(self.place)),
                "fold": self.fold[place],
                "id": place.astype(str),
                "group": self.group[place],
                "label": names[self.truth[place]],
                "predicted": names[probabilities.argmax(axis=1)],
            }
            | {f"p_{name}": column for name, column in zip(names, probabilities.T, strict=True)}
        )

    def study(self, **strategies):
        """One run for each strategy, given its probabilities or a list of them, one a seed."""
        runs = [self.run(name, *(p if isinstance(p, list) else [p])) for name, p in strategies.items()]
        return pd.concat(runs, ignore_index=True)


@pytest.fixture
def simulation():
    return Simulation
