from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from reviews import reviews
from sklearn.metrics import f1_score, roc_auc_score
from studies import ROOT, longstory, run, saved, study

from longstory import LongstoryError
from longstory.report.results import Results
from longstory.report.tables import tables
from longstory.report.typeset import Table
from longstory.report.word_lists import most_important, stability


def made(settings):
    return {table.name: table.rows for table in tables(Results(run(settings, "scores")))}


def test_table_iv_on_the_indosum_sample(corpora, here):
    settings = yaml.safe_load((ROOT / "config/indosum.yaml").read_text())
    settings["datasets"][0]["path"] = str(corpora / "indosum")
    settings |= {
        "strategies": settings["strategies"][1:-1],
        "classifiers": [{"kind": "tfidf"}],
        "seeds": [0],
        "folds": 2,
        "resamples": 100,
    }
    found = made(settings)
    assert set(found["hits"]["documents"]) == {2498}
    assert dict(found["hits"][["strategy", "hits"]].to_numpy()) == {
        "gold_extractive": 2498,
        "head": 2405,
        "head_middle": 2368,
        "head_middle_tail": 2329,
        "head_tail": 2274,
        "middle": 880,
        "middle_tail": 626,
        "tail": 252,
    }
    lengths = found["lengths"].set_index("strategy")["mean"].round(1)
    assert (lengths["head"], lengths["gold_extractive"]) == (70, 74.9)
    assert lengths["gold_abstractive"] == pytest.approx(67.8, abs=0.5)  # a summary's blank tokens are no words
    assert found["ranking"].set_index("strategy").at["head", "published macro_f1"] == 0.778


def test_any_corpus_with_the_columns_gets_the_papers_tables(here):
    data = reviews(60)
    data["extract"] = [
        " ".join(text.split()[-5:] if row < 20 else text.split()[:5]) for row, text in enumerate(data["text"])
    ]
    found = made(
        study(data, strategies=["head", "tail", "middle", "gold_extractive"], budgets=[10], dev="from_heldout")
    )
    assert dict(found["hits"][["strategy", "hits"]].to_numpy()) == {
        "gold_extractive": 60,
        "head": 40,
        "tail": 20,
        "middle": 0,
    }
    assert found["folds-data"].groupby("fold")[["class pos", "class neg"]].sum().to_numpy().tolist() == [[30, 30]] * 3
    tested = pd.read_parquet("results/test/predictions.parquet").query("strategy == 'middle'")
    by_class = found["by_class-data"].set_index("strategy")
    assert by_class.at["middle", "class pos"] == pytest.approx(
        f1_score(tested["label"], tested["predicted"], pos_label="pos")
    )


def test_a_sweep_gets_a_table_and_a_figure_and_a_strategy_without_a_budget_stands_at_each(here):
    swept = {"name": "reach", "kind": "text_guide", "sweep": {"neighbours": [5, 0]}}
    results = run(study(reviews(60), strategies=["head", "full", swept], budgets=[8, 16]), "all")
    assert pd.read_csv(results / "tables/sweep-reach.csv")[["budget", "neighbours"]].to_numpy().tolist() == [
        [8, 5],
        [8, 0],
        [16, 5],
        [16, 0],
    ]
    assert (results / "figures/sweep-reach-data.svg").exists()
    assert pd.read_csv(results / "comparisons.csv").query("strategy == 'full'")["budget"].tolist() == [8, 16]
    signal = pd.read_parquet(results / "data/signal.parquet")["roc_auc"]
    assert signal[8:].min() > 0.8 > signal[:7].max()
    positions = pd.read_parquet(results / "data/coverage.parquet").query("strategy == 'head'")["positions"].iloc[0]
    assert (positions[0], positions[-1]) == (1, 0)


def test_a_users_own_split_and_names_that_look_like_numbers_come_through(here):
    data = reviews(60).assign(split=["train"] * 40 + ["test"] * 20)
    results = run(
        study(data, strategies=[{"name": "007", "kind": "tail"}, {"name": "NA", "kind": "text_guide"}]), "all"
    )
    assert set(Results(results).ranking["strategy"]) == {"007", "NA"}
    assert pd.read_parquet(results / "predictions.parquet")["id"].unique().tolist() == data["id"][40:].tolist()


def test_datasets_with_other_classes_share_one_table_of_predictions(here):
    films = reviews(60)
    films.assign(label=films["label"].map({"pos": "yes", "neg": "no"}))[:45].to_csv("votes.csv", index=False)
    datasets = [{"name": "data", "path": "data.csv"}, {"name": "votes", "path": "votes.csv"}]
    results = run(study(films, datasets=datasets, strategies=["head", "full"], seeds=[7, 3]), "scores")
    tested = pd.read_parquet(results / "predictions.parquet")
    assert tested["budget"].dtype == "Int64" and tested["budget"].isna().equals(tested["strategy"] == "full")
    assert tested.groupby("dataset")[["p_pos", "p_yes"]].count().to_numpy().tolist() == [[60 * 4, 0], [0, 45 * 4]]
    scores = Results(results).csv("scores").query("metric == 'roc_auc'").set_index(["dataset", "strategy"])["value"]
    votes = tested.query("dataset == 'votes' and strategy == 'head'")
    by_seed = [roc_auc_score(rows["label"] == "yes", rows["p_yes"]) for _, rows in votes.groupby("seed")]
    assert scores["votes", "head"] == pytest.approx(np.mean(by_seed))


def test_a_study_of_one_run_is_reported_too(here):
    assert "nothing was compared" in (run(study(reviews(30), strategies=["full"]), "all") / "ranking.txt").read_text()


def test_a_confidential_study_keeps_the_texts_out_of_its_folder(here):
    data = reviews(40).assign(text=lambda table: table["text"].str.replace("good", "xyzzy"))
    for show_text in (True, False):
        results = run(study(data, strategies=["head", "text_guide"], show_text=show_text), "all")
        contents = [
            pd.read_parquet(p).to_csv().encode() if p.suffix == ".parquet" else p.read_bytes()
            for p in filter(Path.is_file, results.rglob("*"))
        ]
        assert any(b"xyzzy" in content for content in contents) == show_text


def test_word_lists_are_averaged_and_compared_across_folds():
    lists = pd.DataFrame(
        {
            "dataset": "d",
            "strategy": "s",
            "fold": [1, 1, 2, 2],
            "word": list("abac"),
            "importance": [0.6, 0.4, 0.8, 0.2],
        }
    )
    assert most_important(lists)[["word", "importance"]].to_numpy().tolist() == [["a", 0.7], ["b", 0.2], ["c", 0.1]]
    assert stability(lists).at[0, "shared in top 10"] == 0.5


def test_text_stays_text_in_a_spreadsheet_in_markdown_and_in_latex(tmp_path):
    rows = pd.DataFrame({"word": ["=1+1", "@x", "-1", "a|<b>", r"50% \x_"], "value": [-0.5, 0.25, np.nan, 1.0, 2.0]})
    Table("t", "A & B", rows).write(tmp_path)
    assert pd.read_csv(tmp_path / "t.csv")["word"].tolist()[:3] == ["'=1+1", "'@x", "-1"]
    assert r"a\|\<b\>" in (tmp_path / "t.md").read_text()
    latex = (tmp_path / "t.tex").read_text()
    assert r"50\% \textbackslash{}x\_" in latex
    assert r"A \& B" in latex


def test_a_study_of_written_summaries_alone_is_reported(here):
    data = reviews(30).assign(summary=lambda table: table["label"] + " indeed")
    assert (run(study(data, strategies=["gold_abstractive"]), "all") / "report.html").exists()


def test_new_predictions_are_never_drawn_with_old_scores(here):
    run(study(reviews(30)), "scores")
    with pytest.raises(LongstoryError, match=r"no .*scores\.csv"):
        Results(run(study(strategies=["head", "middle"]))).csv("scores")


def test_a_test_part_of_one_class_is_refused(here):
    data = reviews(40).assign(split=["test", "train"] * 5 + ["train"] * 30)
    assert "Every test document is of the class 'pos'" in longstory("run", saved(study(data)), check=False).stderr
