"""Change data, a setting or code, and exactly the steps that depend on it run again."""

import random
import shutil
from collections import Counter
from contextlib import chdir
from pathlib import Path

import pandas as pd
import pytest
import yaml
from reviews import reviews
from studies import ROOT, jobs, longstory, names, run, saved, study

from longstory.cache.keys import checksum, sources
from longstory.cache.store import TextStore
from longstory.parquet import read_facts

RESULTS = dict.fromkeys(["check", "aggregate", "bootstrap", "draw_figures", "finish", "all"], 1)
MINE = """
from helpers.sizes import WORDS
from longstory import Strategy

class Mine(Strategy):
    def select(self, document, budget):
        return [[0, document.words[WORDS - 1, 1]]]
"""


@pytest.fixture(scope="module")
def finished(tmp_path_factory, tiny_encoder):
    with chdir(folder := tmp_path_factory.mktemp("finished")):
        Path("helpers").mkdir()
        Path("helpers/sizes.py").write_text("WORDS = 3")
        Path("mine.py").write_text(MINE)
        data, model = reviews(30), {"model": shutil.copytree(tiny_encoder, "model")}
        data.loc[:9, "text"] = data["text"][:10].str[:30]
        classifiers = [
            {"name": "frozen", "kind": "embed", "head": "linear", **model, "strategies": ["head", "tail"]},
            {"name": "tuned", "kind": "finetune", "epochs": 1, **model, "strategies": ["head"]},
            {"kind": "tfidf", "strategies": ["head", "text_guide", "Mine"]},
        ]
        settings = study(data, strategies=["head", "tail", "text_guide", "mine:Mine"], classifiers=classifiers)
        run(settings, "all")
    return folder, settings


@pytest.fixture
def settings(finished, here):
    """Of the finished study, whose folder is copied here with every file's age lost."""
    shutil.copytree(finished[0], here, copy_function=shutil.copy, dirs_exist_ok=True, ignore=lambda *_: [".snakemake"])
    return finished[1]


def due(settings, *options, **how):
    return jobs(longstory("run", saved(settings), "--dry-run", *options, **how))


def trainings():
    """What each training took, which tells one training from another."""
    return pd.read_csv("results/test/costs.csv").set_index(["classifier", "strategy"])["train_seconds"]


def test_a_second_run_does_nothing_even_after_a_copy(settings):
    done = longstory("run", "study.yaml")
    assert "Nothing to be done" in done.stderr
    assert "text_guide" in done.stdout


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({"margin": 0.05, "name": "renamed"}, {}),
        ({"metric": "accuracy"}, {"classify": 5, "finetune": 1}),
        ({"seeds": [0, 1]}, {"classify": 5, "finetune": 1}),
        ({"folds": 2}, {"fold_split": 1, "shorten": 5, "encode": 2, "classify": 5, "finetune": 1}),
        (
            {
                "strategies": [
                    "head",
                    {"name": "tail", "kind": "position", "tail": 1},
                    {"name": "text_guide", "size": 9},
                    "mine:Mine",
                ]
            },
            {"shorten": 1, "classify": 1},
        ),
    ],
)
def test_a_changed_setting_renews_what_depends_on_it(settings, change, expected):
    assert due(settings | change) == expected | RESULTS


def test_precision_and_a_local_models_weights_are_part_of_a_files_identity(settings):
    other = "bf16" if '"precision": "fp32"' in Path("results/test/study.json").read_text() else "fp32"
    neural = {"encode": 2, "classify": 2, "finetune": 1} | RESULTS
    assert due(settings | {"precision": other}) == neural
    Path("model/config.json").write_text(Path("model/config.json").read_text() + " ")
    assert due(settings) == neural | {"fetch_model": 1, "count_tokens": 1, "shorten": 2}


def test_an_edit_to_a_module_that_the_users_strategy_imports_renews_that_strategy(settings):
    Path("helpers/sizes.py").write_text("WORDS = 12  # more")
    assert jobs(longstory("run", "study.yaml")) == {"shorten": 1, "classify": 1} | RESULTS
    assert pd.read_csv("results/test/costs.csv").set_index("strategy").at["Mine", "mean_length"] > 10


def test_a_librarys_version_renews_the_steps_that_it_shapes(settings, here):
    Path("newer/xgboost-99.dist-info").mkdir(parents=True)
    Path("newer/xgboost-99.dist-info/METADATA").write_text("Name: xgboost\nVersion: 99\n")
    assert (
        due(settings, env={"PYTHONPATH": f"{here / 'newer'}:{ROOT / 'src'}"}) == {"shorten": 1, "classify": 3} | RESULTS
    )


def test_code_counts_by_what_it_does_and_a_training_by_the_content_that_it_reads(settings, here):
    package, before = shutil.copytree(ROOT / "src/longstory", here / "edited/longstory"), trainings()
    (package / "bundled").symlink_to(ROOT)
    edited = {"env": {"PYTHONPATH": str(package.parent)}}

    def edit(file, old, new):
        assert old in (package / file).read_text()
        (package / file).write_text((package / file).read_text().replace(old, new))

    edit("corpus/formats.py", "Check the name; it is", "Look at the name, which is")
    edit("shorten/text_guide.py", "Keeps the head, then", "Keeps the start, then")
    edit("shorten/evidence.py", "HANDICAP = 4", "HANDICAP = 5")
    assert due(settings, **edited) == {}
    edit("corpus/grid.py", "ROWS_TO_JUDGE = 100", "ROWS_TO_JUDGE = 99")
    assert jobs(longstory("run", "study.yaml", **edited))["filter"] == 1
    pd.testing.assert_series_equal(trainings(), before)
    assert not [
        module for module in sources("longstory.steps.classify", "longstory.classify.finetune") if "corpus" in module
    ]


def test_a_forced_job_is_done_afresh_and_so_is_what_follows(settings):
    before = trainings()
    assert jobs(longstory("run", "study.yaml", "--forcerun", "count_tokens"))["finetune"] == 1
    assert (trainings() != before).groupby("classifier").all().to_dict() == {
        "frozen": True,
        "tfidf": False,
        "tuned": True,
    }


def test_damaged_files_are_made_again_with_the_same_predictions(settings):
    before, tested = trainings(), pd.read_parquet("results/test/predictions.parquet")
    for pattern in ("filter/*/documents.parquet", "by_text/*/*", "classify/**/*.parquet", "shorten/**/receipt.json"):
        file = next(Path("results/cache").glob(pattern))
        file.write_bytes(file.read_bytes()[:100])
    file = next(Path("results/cache/fold_split").rglob("*.parquet"))
    file.write_bytes(file.read_bytes()[:50] + b"\xff" * 8 + file.read_bytes()[58:])
    longstory("run", saved(settings | {"margin": 0.05}))
    pd.testing.assert_frame_equal(pd.read_parquet("results/test/predictions.parquet"), tested)
    pd.testing.assert_series_equal(trainings(), before)


def test_a_text_is_encoded_once_whatever_strategies_and_studies_hold_it(settings):
    def encoded():
        return Counter({"new": 0}) + sum(
            (Counter(new=read_facts(path)["new"]) for path in Path("results/cache/encode").rglob("*.parquet")),
            Counter(),
        )

    assert encoded()["new"] == 50
    assert "saved 10 of 60 encodings" in Path("results/test/ranking.txt").read_text()
    other = {"name": "other", "strategies": ["head", "middle"], "classifiers": [{"kind": "embed", "model": "model"}]}
    assert jobs(longstory("run", saved(settings | other), "--", "vectors")) == {
        "check": 1,
        "shorten": 1,
        "encode": 1,
        "vectors": 1,
    }
    assert encoded()["new"] == 70


def test_encoding_one_strategy_waits_for_no_other(settings):
    wanted = next(Path("results/cache/encode").rglob("*.parquet"))
    shutil.rmtree("results/cache")
    assert due(settings, "--", wanted)["shorten"] == 1


def test_pruning_deletes_what_no_study_needs_even_after_a_redraw_without_the_corpus(settings):
    def cached():
        return {file for file in Path("results/cache").rglob("*") if file.is_file()}

    before = cached()
    run(study(name="second", strategies=["head", "middle"]))
    both = cached()
    longstory("cache", "--prune")
    assert before < both == cached()
    shutil.rmtree("results/second")
    Path("data.csv").unlink()
    longstory("run", saved(settings), "figures")
    assert "can go with --prune" in longstory("cache").stdout
    longstory("cache", "--prune")
    assert cached() == before


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("indosum", {"download": 1, "summarize": 8, "shorten": 11, "finetune": 11 * 5}),
        # The sweeps' four copies of the paper's defaults are one run.
        ("textguide", {"download": 1, "encode": 2 * (18 + 4 * 2), "classify": 2 * (18 + 4 * 2)}),
    ],
)
def test_the_papers_studies_plan_in_full_with_no_network(name, expected, here):
    planned = due(yaml.safe_load((ROOT / f"config/{name}.yaml").read_text()), env={"HF_HUB_OFFLINE": "1"})
    assert {rule: planned[rule] for rule in expected} == expected


def test_data_and_supplied_summaries_count_by_content(here):
    settings, found = study(reviews(30), strategies=["head", {"kind": "supplied", "path": "s.csv"}]), []
    for data, summaries in ["11", "21", "22", "22"]:
        Path("data.csv").write_text(data)
        Path("s.csv").write_text(summaries)
        found.append(set(names(settings).parts))
    assert [[name.partition("-")[0] for name in found[n + 1] - found[n]] for n in range(3)] == [
        ["data"],
        ["supplied"],
        [],
    ]


def test_a_folder_counts_by_what_its_links_lead_to(here):
    Path("elsewhere").mkdir()
    Path("corpus").mkdir()
    Path("corpus/pos").symlink_to(here / "elsewhere")
    empty = checksum(Path("corpus"))
    Path("elsewhere/1.txt").write_text("a text")
    assert checksum(Path("corpus")) != empty


def test_shards_share_the_texts_and_an_interrupted_one_resumes_with_the_same_batches(tmp_path):
    texts, batches = [f"text {'x' * (n % 7)} {n}" for n in range(50)], []

    def make(batch):
        if len(batches) == 2 and not interrupted:
            raise KeyboardInterrupt
        batches.append(batch)
        return {"upper": [text.upper() for text in batch]}

    def fill(store):
        for shard in ("1of2", "2of2"):
            store.fill(lambda: [texts[:30], texts + texts], shard)

    interrupted, store = False, TextStore(tmp_path / "a", make, at_once=8)
    with pytest.raises(KeyboardInterrupt):
        fill(store)
    interrupted = True
    fill(store)
    resumed, batches = batches, []
    fill(TextStore(tmp_path / "b", make, at_once=8))
    assert resumed == batches
    assert sorted(text for batch in resumed for text in batch) == sorted(texts)
    assert store.get(texts[::-1])["upper"].to_pylist() == [text.upper() for text in texts[::-1]]


def test_a_lookup_gives_each_text_its_own_row_whatever_files_are_lost_or_damaged(tmp_path):
    rng, store = random.Random(0), TextStore(tmp_path, lambda texts: {"number": list(map(int, texts))}, at_once=7)
    versions = [[str(rng.randrange(200)) for _ in range(60)] for _ in range(4)]
    wanted, new = store.fill(lambda: versions)
    assert (len(wanted), new) == (240, len({text for texts in versions for text in texts}))
    lost, cut, changed, *_ = sorted(tmp_path.iterdir())
    lost.unlink()
    cut.write_bytes(cut.read_bytes()[:-9])
    number = int(pd.read_parquet(changed)["number"].max()).to_bytes(8, "little")
    changed.write_bytes(changed.read_bytes().replace(number, b"\7" * 8))
    for texts in versions:
        assert store.get(texts)["number"].to_pylist() == list(map(int, texts))
