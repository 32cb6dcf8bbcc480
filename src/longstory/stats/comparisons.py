"""Paired tests between runs, and the verdicts that follow from them."""

from dataclasses import dataclass, replace
from functools import cache
from math import ceil, comb
from typing import Any

import numpy as np
import pandas as pd

from longstory.stats.estimate import Estimate, estimate
from longstory.stats.multiplicity import Chance, holm
from longstory.stats.resampling import resample
from longstory.stats.runs import KEY, Predictions, Run, datasets, table
from longstory.stats.uncertainty import LEVEL, ROUNDING, Uncertainty, uncertainty

STATISTICS = ["metric", "difference", "low", "high", "p", "p_holm", "p_unpaired", "stars", "verdict", "p_adjusted"]
MOST_NEEDED = 100  # times the documents that were tested; past that, a count says only that the runs are very close
BEST = ["best_classifier", "best_strategy", "best_budget"]


@dataclass(frozen=True)
class Difference:
    """One run's score less that of a reference."""

    value: float
    uncertainty: Uncertainty
    p_unpaired: float
    bounds: tuple[float, float]

    @property
    def p(self) -> float:
        return float(np.minimum(2 * self.uncertainty.chance_above(abs(self.value)), 1))

    def within(self, margin: float) -> bool:
        return abs(self.value) + self.uncertainty.reach() <= margin + ROUNDING

    def statistics(self, p_holm: float, p_adjusted: float, equivalent: bool) -> dict[str, Any]:
        differs = "better" if self.value > 0 else "worse"
        low, high = np.clip(self.value + np.array([-1, 1]) * self.uncertainty.reach(), *self.bounds)
        return {
            "difference": self.value,
            "low": low,
            "high": high,
            "p": self.p,
            "p_holm": p_holm,
            "p_adjusted": p_adjusted,
            "p_unpaired": self.p_unpaired,
            "stars": "*" * sum(self.p_unpaired < level for level in (0.1, 0.01, 0.001)),
            "verdict": "equivalent" if equivalent else differs if p_adjusted < LEVEL else "inconclusive",
        }


class PairedTest:
    """Compares runs of one dataset on one metric, and works nothing out twice."""

    def __init__(self, metric: str, resamples: int) -> None:
        self.resamples = resamples
        self.estimate = cache(lambda run: estimate(metric, run))
        self._alone = cache(lambda reference: resample([reference], resamples)[0])

    def __call__(self, run: Run, reference: Run) -> Difference:
        ours: Estimate = self.estimate(run)
        theirs: Estimate = self.estimate(reference)
        paired = ours - theirs
        # Fiok et al. 2021: the share of the reference's resamples that reach the other's point value.
        unpaired = np.heaviside(self._alone(theirs) - ours.value + ROUNDING, 1).mean()
        spread = uncertainty(paired, resample([paired], self.resamples)[0])
        return Difference(paired.value, spread, float(unpaired), (0, 0) if run is reference else paired.bounds)


def comparisons(
    predictions: Predictions, *, baseline: str, metric: str, margin: float, resamples: int = 10_000
) -> pd.DataFrame:
    """Each strategy against the baseline, corrected for the others of a dataset, classifier and budget.

    A strategy without a budget is compared at every budget, and its row carries that budget.
    A classifier that did not run the baseline has no rows.
    """
    rows = []
    for runs in datasets(predictions):
        paired = PairedTest(metric, resamples)
        test = cache(paired)
        for budget, family in _families(runs):
            reference = next((run for run in family if run.key["strategy"] == baseline), None)
            if reference is None:
                continue
            differences = {run: test(run, reference) for run in family if run is not reference}
            p = [difference.p for difference in differences.values()]
            adjusted = (
                Chance([*map(paired.estimate, family)]).step_down(p, family.index(reference)) if len(p) > 1 else p
            )
            for (run, difference), p_holm, p_adjusted in zip(differences.items(), holm(p), adjusted, strict=True):
                names = run.key | {"budget": budget, "baseline": baseline, "metric": metric}
                rows.append(names | difference.statistics(p_holm, p_adjusted, difference.within(margin)))
    return table(rows, [*KEY, "baseline", *STATISTICS])


def against_best(predictions: Predictions, *, metric: str, margin: float, resamples: int = 10_000) -> pd.DataFrame:
    """Every run of a dataset against its top-scoring one, whose own row has a difference of 0 and holds.

    `holds`: shown to be no more than `margin` below the best. `might_gain` and `might_lose`: how far above and below
    the best it could be, as bounds that hold for all rivals at once. `documents_needed`: for an inconclusive row,
    roughly how many tested documents would give a verdict if the difference is what it seems.
    """
    rows = []
    for runs in datasets(predictions):
        test = PairedTest(metric, resamples)
        best = runs[int(np.argmax([test.estimate(run).value for run in runs]))]
        names = {f"best_{name}": best.key[name] for name in KEY[1:]} | {"metric": metric}
        differences = [test(run, best) for run in runs]
        # Any run might have won, so the family is every pair, though only the winner's are looked at.
        rivals, pairs = len(runs) - 1, comb(len(runs), 2)
        p, chance = [difference.p for difference in differences], Chance([*map(test.estimate, runs)])
        # Picking the best widens the gaps to it, so these bounds need only allow for the number of rivals.
        level = chance.level_for_the_rivals(runs.index(best))
        for run, difference, *corrected in zip(
            runs, differences, holm(p, pairs), chance.among_all_pairs(p), strict=True
        ):
            reach = 0 if run is best else difference.uncertainty.reach(level)
            holds = bool(run is best or (reach - difference.value <= margin + ROUNDING and difference.within(margin)))
            row = run.key | names | difference.statistics(corrected[0], corrected[1], holds) | {"holds": holds}
            row["might_gain"] = min(difference.value + reach, difference.bounds[1])
            row["might_lose"] = min(reach - difference.value, -difference.bounds[0])
            if row["verdict"] == "inconclusive":
                documents = len(run.documents)
                row["documents_needed"] = _documents_needed(difference, documents, margin, rivals, pairs)
            rows.append(row)
    columns = [*KEY, *BEST, *STATISTICS, "holds", "might_gain", "might_lose", "documents_needed"]
    return table(rows, columns).astype({"documents_needed": "Int64"})


def _families(runs: list[Run]) -> list[tuple[int | None, list[Run]]]:
    """The runs of each classifier and budget, among them those that ignore the budget."""
    families = []
    for classifier in dict.fromkeys(run.key["classifier"] for run in runs):
        own = [run for run in runs if run.key["classifier"] == classifier]
        for budget in sorted({run.key["budget"] for run in own} - {None}) or [None]:
            families.append((budget, [run for run in own if run.key["budget"] in (budget, None)]))
    return families


def _documents_needed(difference: Difference, documents: int, margin: float, rivals: int, pairs: int) -> int | None:
    """The count at which the error, falling as its square root, shows the run to hold or to be worse."""
    gap, spread = -difference.value, replace(difference.uncertainty, groups=np.inf)
    if not spread.error > 0:
        return None
    settled = max((margin - gap) / spread.reach(LEVEL * min(2 / rivals, 1)), gap / spread.reach(LEVEL / pairs))
    return max(ceil(documents / settled**2), documents + 1) if settled**2 > 1 / MOST_NEEDED else None
