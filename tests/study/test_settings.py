import pytest
from studies import names, study

from longstory.errors import LongstoryError
from longstory.study.study import load_study

EMBED = {"name": "e", "kind": "embed", "model": "m"}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"budget": 5}, "unknown key 'budget'. Did you mean 'budgets'?"),
        ({"strategies": ["head", "headtail"]}, "strategies[1]: unknown strategy 'headtail'. Did you mean 'head_tail'?"),
        ({"strategies": [{"kind": "text_guide", "neighbors": 2}]}, "Did you mean 'neighbours'?"),
        (
            {"strategies": [{"kind": "text_guide", "sweep": {"size": [10, 0]}}]},
            "size: should be greater than 0, not 0.",
        ),
        ({"strategies": [{"kind": "abstractive", "generation": {"beams": 2}}]}, "Did you mean 'num_beams'?"),
        ({"strategies": [{"kind": "head", "budget": 5}]}, "set the study's `budgets`"),
        ({"strategies": ["head", "head"]}, "'head' stands 2 times"),
        ({"strategies": ["nowhere:Mine"]}, "cannot import the strategy 'nowhere:Mine'"),
        ({"strategies": ["pathlib:Path"]}, "not a subclass of longstory.Strategy"),
        ({"strategies": []}, "strategies: "),
        ({"classifiers": [{"kind": "embedd"}]}, "Did you mean 'embed'?"),
        ({"classifiers": [{"kind": "embed"}]}, "classifiers[0]: `model` is missing"),
        (
            {"classifiers": [EMBED | {"pooling": "cls"}]},
            "classifiers[0].pooling: should be 'first' or 'mean', not 'cls'.",
        ),
        ({"classifiers": [EMBED | {"strategies": ["tale"]}]}, "Did you mean 'tail'?"),
        (
            {"strategies": ["head", "tail", "middle"], "classifiers": [EMBED | {"strategies": ["tail", "middle"]}]},
            "nothing to be tested against",
        ),
        ({"budgets": [8, 16], "strategies": [{"name": "head", "budgets": [8]}, "tail"]}, "must run at every budget"),
        ({"strategies": [{"kind": "text_guide", "sweeps": {"size": [1]}}]}, "Did you mean 'sweep'?"),
        (
            {"strategies": [{"kind": "text_guide", "occurrences": "al"}]},
            "should be a valid integer or be 'all', not 'al'.",
        ),
        ({"strategies": [{"text_guide": {"size": 200}}]}, "`kind` is missing"),
        ({"classifiers": [EMBED | {"strategies": "head"}]}, "no classifier runs 'tail'"),
        ({"published": [{"source": "s", "scores": {"hed": {"mcc": 0.5}}}]}, "Did you mean 'head'?"),
        ({"datasets": [{"name": "d"}]}, "give a `path`"),
        ({"baseline": "middle"}, "baseline: 'middle' is not in this study"),
        ({"name": "../up"}, "cannot name a file"),
        ({"name": "cache"}, "results/cache is taken"),
        ({"folds": 1}, "folds: should be greater than or equal to 2"),
    ],
)
def test_a_bad_setting_is_named_in_one_line(change, message):
    with pytest.raises(LongstoryError) as raised:
        names(study(**change))
    assert message in str(raised.value)
    assert "\n" not in str(raised.value)


def test_numbers_that_yaml_leaves_as_strings_are_converted():
    loaded = load_study(study(budgets="64", classifiers=[{"kind": "finetune", "model": "m", "learning_rate": "2e-5"}]))
    assert (loaded.budgets, loaded.classifiers[0].learning_rate) == ([64], 0.00002)


def test_a_sweep_makes_a_variant_of_each_value():
    swept = {"name": "rq", "kind": "text_guide", "neighbours": 2, "sweep": {"occurrences": [1, "all"]}}
    built = names(study(strategies=[swept])).strategies
    assert [(name, strategy.occurrences, strategy.neighbours) for name, strategy in built.items()] == [
        ("rq-1", 1, 2),
        ("rq-all", "all", 2),
    ]


def test_the_baseline_is_head_or_else_the_first_strategy():
    assert load_study(study(strategies=["tail", "head"])).baseline_name() == "head"
    assert load_study(study(strategies=["tail", "middle"])).baseline_name() == "tail"


def test_a_swept_value_of_any_form_gives_a_name_that_a_file_can_have():
    sweeps = [{"model": ["a/b", "../c"]}, {"generation": [{"num_beams": 2}]}, {"prefix": ["a b", "a/b"]}]
    names = [
        [v.name for v in load_study(study(strategies={"name": "s", "kind": "abstractive", "sweep": each})).variants()]
        for each in sweeps
    ]
    assert names == [["s-a-b", "s-c"], ["s-num_beams-2"], ["s-1", "s-2"]]
