"""Change data, a setting or code, and exactly the steps that depend on it get new keys."""

import random
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest
import yaml
from reviews import reviews
from studies import ROOT, longstory, plan, run, saved, study

from longstory import LongstoryError
from longstory.files import read_json
from longstory.plan import cache
from longstory.plan.fingerprint import checksum
from longstory.store import TextStore

SUMMARIES = {"aggregate": 1, "bootstrap": 1, "draw": 1}


@pytest.fixture
def settings(here):
    return study(
        reviews(30),
        strategies=["head", "text_guide", "abstractive"],
        classifiers=[{"name": "e", "kind": "embed", "model": "a/b"}, {"name": "f", "kind": "finetune", "model": "a/b"}],
    )


def new_steps(before, after):
    return dict(Counter(rule for rule, _ in after.steps.keys() - before.steps.keys()))


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({"margin": 0.05}, {}),
        ({"name": "renamed"}, {}),
        ({"metric": "accuracy"}, {"finetune": 3}),
        ({"seeds": [0, 1]}, {"classify": 3, "finetune": 3}),
        (
            {"strategies": ["head", "text_guide", "abstractive", "tail"]},
            {"shorten": 1, "encode": 1, "classify": 1, "finetune": 1},
        ),
        ({"strategies": ["head", "text_guide", "abstractive", {"name": "same", "kind": "position", "head": 1}]}, {}),
        (
            {"strategies": ["head", {"name": "text_guide", "neighbours": 1}, "abstractive"]},
            {"shorten": 1, "encode": 1, "classify": 1, "finetune": 1},
        ),
        (
            {"folds": 2},
            {"split": 1, "locate": 1, "rank_words": 1, "shorten": 1, "encode": 1, "classify": 3, "finetune": 3},
        ),
    ],
)
def test_a_changed_setting_renews_what_depends_on_it(settings, change, expected):
    assert new_steps(plan(settings), plan(settings | change)) == expected | SUMMARIES


def test_precision_is_part_of_a_files_identity(settings):
    renewed = new_steps(plan(settings | {"precision": "fp32"}), plan(settings | {"precision": "bf16"}))
    assert renewed == {"summarize": 1, "shorten": 1, "encode": 1, "classify": 3, "finetune": 3} | SUMMARIES


def test_data_counts_by_content_wherever_the_folder_lies(settings, here, monkeypatch, tmp_path_factory):
    before = plan(settings)
    monkeypatch.chdir(shutil.copytree(here, tmp_path_factory.mktemp("moved") / "study"))
    assert new_steps(before, plan(settings)) == {}
    Path("data.csv").write_text(Path("data.csv").read_text().replace("pos", "neg", 1))
    assert set(before.steps) & set(plan(settings).steps) == {
        key for key in before.steps if key[0] in {"fetch_model", "fetch_summarizer", "check_budget"}
    }


def test_a_local_models_weights_and_supplied_summaries_count_by_content(here):
    Path("model").mkdir()
    settings = study(reviews(30), strategies=["head", {"kind": "supplied", "path": "s.csv"}], unit="words")
    settings["classifiers"] = [{"kind": "finetune", "model": "model"}]
    plans = []
    for weights, summaries in ["11", "21", "22"]:
        Path("model/weights").write_text(weights)
        Path("s.csv").write_text(summaries)
        plans.append(plan(settings))
    assert new_steps(plans[0], plans[1]) == {"fetch_model": 1, "check_budget": 1, "finetune": 2} | SUMMARIES
    assert new_steps(plans[1], plans[2]) == {"shorten": 1, "finetune": 1} | SUMMARIES


def test_a_change_of_code_renews_the_steps_that_run_it(settings, here):
    package = shutil.copytree(ROOT / "src/longstory", here / "longstory")
    program = f"import studies; print(*(rule + '/' + key for rule, key in studies.plan({settings!r}).steps))"
    program = f"import sys; sys.path.append({str(ROOT / 'tests')!r}); {program}"

    def keys(*additions):
        for file, text in additions:
            (package / file).write_text((package / file).read_text() + text)
        return set(
            subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout.split()
        )

    before = {f"{rule}/{key}" for rule, key in plan(settings).steps}
    assert (
        keys(("shorten/text_guide.py", '\n# A comment.\n"""A docstring."""\n'), ("shorten/evidence.py", "X = 1\n"))
        == before
    )
    renewed = Counter(key.partition("/")[0] for key in keys(("shorten/text_guide.py", "X = 1\n")) - before)
    assert renewed == {"shorten": 1, "encode": 1, "classify": 1, "finetune": 1} | SUMMARIES
    renewed = Counter(key.partition("/")[0] for key in keys(("learners/bag.py", "X = 1\n")) - before)
    assert (renewed["summarize"], renewed["shorten"], renewed["finetune"]) == (0, 1, 1)


def test_a_text_is_encoded_once_whatever_strategies_and_studies_hold_it(here, tiny_encoder):
    data = reviews(30)
    data.loc[:9, "text"] = data["text"][:10].str[:30]
    settings = study(data, classifiers=[{"kind": "embed", "model": tiny_encoder, "head": "linear"}])

    def encoded(settings):
        run(settings)
        return read_json(plan(settings).of("encode")[0].output)

    assert encoded(settings) == {"wanted": 60, "distinct": 50, "new": 50}
    assert encoded(settings | {"name": "other", "strategies": ["head", "tail", "middle"]})["new"] == 20


def test_shards_share_the_texts_and_an_interrupted_one_resumes_with_the_same_batches(tmp_path):
    texts, batches = [f"text {'x' * (n % 7)} {n}" for n in range(50)], []

    def make(batch):
        if len(batches) == 2 and not interrupted:
            raise KeyboardInterrupt
        batches.append(batch)
        return {"upper": [text.upper() for text in batch]}

    def fill(store):
        for shard in range(2):
            store.fill(lambda: [texts[:30], texts + texts], make, shard=shard, shards=2, at_once=8, what="texts")

    interrupted, store = False, TextStore(tmp_path / "a")
    with pytest.raises(KeyboardInterrupt):
        fill(store)
    interrupted = True
    fill(store)
    resumed, batches = batches, []
    fill(TextStore(tmp_path / "b"))
    assert resumed == batches
    assert sorted(text for batch in resumed for text in batch) == sorted(texts)
    assert store.get(texts[::-1])["upper"].to_pylist() == [text.upper() for text in texts[::-1]]


def test_a_lookup_gives_each_text_its_own_row_and_names_a_lost_file(tmp_path):
    rng, store = random.Random(0), TextStore(tmp_path)
    versions = [[str(rng.randrange(200)) for _ in range(60)] for _ in range(4)]
    counts = store.fill(lambda: versions, lambda texts: {"number": list(map(int, texts))}, at_once=7, what="texts")
    distinct = len({text for texts in versions for text in texts})
    assert counts == {"wanted": 240, "distinct": distinct, "new": distinct}
    for texts in versions:
        assert store.get(texts)["number"].to_pylist() == list(map(int, texts))
    for path in tmp_path.iterdir():
        path.unlink()
    with pytest.raises(LongstoryError, match="has lost some of its files"):
        store.get(versions[0])


def test_pruning_deletes_what_no_study_claims(here):
    first, second = study(reviews(30)), study(name="second", strategies=["head", "middle"])
    for settings in (first, second):
        cache.claim(plan(settings), run(settings))
    shutil.rmtree("results/second")
    assert "can go with --prune" in longstory("cache").stdout
    assert len(list(Path("results/cache/classify").iterdir())) == 3
    longstory("cache", "--prune")
    assert len(list(Path("results/cache/classify").iterdir())) == 2
    assert all(step.output.exists() for step in plan(first).steps.values() if "cache" in step.output.parts)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("indosum", {"download": 1, "summarize": 8, "shorten": 11, "finetune": 11 * 5}),
        # For each dataset one bag and six lists; the sweeps' four copies of the paper's defaults are one run.
        ("textguide", {"count_words": 2, "rank_words": 2 * 6, "encode": 5, "classify": 2 * (18 + 4 * 2)}),
    ],
)
def test_the_papers_studies_plan_in_full(name, expected, here):
    planned = plan(yaml.safe_load((ROOT / f"config/{name}.yaml").read_text()))
    assert {rule: len(planned.of(rule)) for rule in expected} == expected


def test_a_folder_counts_by_what_its_links_lead_to(here):
    Path("elsewhere").mkdir()
    Path("corpus").mkdir()
    Path("corpus/pos").symlink_to(here / "elsewhere")
    empty = checksum(Path("corpus"))
    Path("elsewhere/1.txt").write_text("a text")
    assert checksum(Path("corpus")) != empty


def test_redrawing_without_the_corpus_leaves_a_studys_claim_alone(here):
    settings = study(reviews(30))
    cache.claim(plan(settings), run(settings, "bootstrap"))
    Path("data.csv").unlink()
    longstory("run", saved(settings), "figures")
    assert all(needed for _, _, needed in cache.entries())
