"""What a reader in a hurry needs: what to use, how often it is right, what it costs, and what to type next."""

import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from longstory.files import read_json
from longstory.labels import shown
from longstory.progress import duration
from longstory.report.plain import choice_in_words
from longstory.report.recommendation import cautions, choices, recommended
from longstory.report.results import KEY, Results
from longstory.stats.quality import quality


@dataclass
class Opening:
    results: Results
    dataset: str

    @cached_property
    def table(self) -> pd.DataFrame:
        return choices(self.results, self.dataset)

    @cached_property
    def pick(self) -> pd.Series:
        return recommended(self.table)

    @cached_property
    def tested(self) -> dict[str, Any] | None:
        """Its scores on a test set that was kept from the study."""
        path = self.results.folder / "data/tested.json"
        return read_json(path).get(self.dataset) if path.exists() else None

    @cached_property
    def errors(self) -> dict[str, Any]:
        """On the test set if there is one, or else in the folds, with the first seed."""
        if self.tested:
            return self.tested
        run, path = self.results.run(self.pick), self.results.folder / "data/mistakes.json"
        listed = [each for each in (read_json(path) if path.exists() else []) if all(each[k] == run[k] for k in KEY)]
        tested = self.results.predictions(run, seed=run["trainings"][0]["seed"])
        return quality(tested) | {"mistakes": listed[0]["mistakes"] if listed else []}

    @property
    def advice(self) -> str:
        return f"Use {choice_in_words(self.results, self.pick)}."

    @property
    def command(self) -> str:
        dataset = ["--dataset", self.dataset] * (len(self.results.datasets) > 1)
        return shlex.join(["longstory", "export", f"results/{self.results.settings['name']}", "model", *dataset])

    @property
    def cautions(self) -> list[str]:
        return cautions(self.results, self.dataset)

    def facts(self) -> Iterator[str]:
        accuracy = self.results.csv("scores").query("metric == 'accuracy'")
        scores = self.table[[*KEY, "kind"]].merge(accuracy, on=KEY)
        own, documents = scores.iloc[self.pick.name], self.errors["documents"]
        commonest = self.errors["commonest"]
        always = f"Always answering {shown(commonest['label'])[:40]!r} gets {commonest['documents'] / documents:.1%}"
        right = "right in every label" if self.results.several else "right"
        if self.tested:
            low, high = self.tested["intervals"]["accuracy"]
            sure = (
                "they are too alike to say how surely"
                if low is None
                else f"{low:.1%} to {high:.1%}, with 95% confidence"
            )
            yield (
                f"It is {right} on {self.tested['accuracy']:.1%} of your {documents:,} test documents, which had "
                f"no part in the choice ({sure}). {always}."
            )
        words = scores[scores["kind"] == "tfidf"]["value"].head(int(own["kind"] != "tfidf"))
        rivals = [always] * (not self.tested) + [f"A model of words alone gets {value:.1%}" for value in words]
        lead, sure = ("In the comparison, it", "") if self.tested else ("It", ", with 95% confidence")
        yield (
            f"{lead} was {right} on {own['value']:.1%} of documents that it had not trained on "
            f"({own['low']:.1%} to {own['high']:.1%}{sure})." + "".join(f" {rival}." for rival in rivals)
        )
        if self.tested and self.results.several:
            micro, macro = self.tested["micro_f1"], self.tested["macro_f1"]
            yield f"On the test documents its micro-F1 is {micro:.3f}, and its macro-F1 {macro:.3f}."
        tokens = f", and reads {self.pick['tokens_read']:,.0f} tokens of each on average"
        yield (
            f"It takes about {duration(max(self.pick['seconds_per_1000'], 1))} for 1,000 documents on the machine that "
            f"ran the study{tokens * self.results.has_model(self.pick['classifier'])}."
        )
        yield f"In the tables below it is {self.pick['name']}."
