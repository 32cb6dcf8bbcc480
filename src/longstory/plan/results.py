"""The steps that write a study's own folder."""

from pathlib import Path

from longstory.plan.corpus import Corpus
from longstory.plan.fingerprint import checksum
from longstory.plan.graph import RESULTS, Graph
from longstory.study.study import Study


def plan_results(graph: Graph, study: Study, corpora: list[Corpus], precision: str) -> None:
    folder, variants, baseline = RESULTS / study.name, study.variants(), study.baseline_name()
    gathering = {
        "study": {
            "settings": study.model_dump(mode="json") | {"baseline": baseline},
            "strategies": {variant.name: variant.describe() for variant in variants},
            "checksums": {corpus.name: corpus.checksum for corpus in corpora},
            "precision": precision,
        },
        "datasets": [vars(corpus) for corpus in corpora if corpus.runs],
        "models": graph.of("fetch_model", "fetch_summarizer"),
        "encodings": graph.of("encode"),
    }
    record = graph.add("aggregate", "", "Gathering the results", gathering, output=folder / "study.json")
    testing = {
        "study": record,
        "baseline": baseline,
        "portable": [variant.name for variant in variants if variant.strategy.portable],
        **study.model_dump(include={"metric", "margin", "resamples"}),
    }
    scores = graph.add("bootstrap", "", "Testing the differences", testing, output=folder / "scores.csv")
    templates = checksum(Path(__file__).parents[1] / "report" / "templates")
    graph.add("draw", "", "Drawing the report", {"scores": scores}, also=templates, output=folder / "ranking.txt")
