"""The search against transformers' `generate`, on tiny random models whose summaries vary and end early."""

from collections import Counter
from itertools import product

import numpy as np
import pytest
import torch
import transformers
from scipy.stats import chi2_contingency

from longstory.neural.checkpoint import Checkpoint
from longstory.neural.decoder import SHARED_DECODERS, BeamTree, shares_beams
from longstory.neural.generate import Summarizer

PAD, START, END, VOCABULARY = 0, 2, 3, 24
TOKENS = {"vocab_size": VOCABULARY, "pad_token_id": PAD, "bos_token_id": START, "eos_token_id": END}
BERT = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 32}
T5 = {"d_model": 32, "d_kv": 8, "d_ff": 32, "num_layers": 2, "num_heads": 2}
BART = {"d_model": 32} | {
    f"{half}_{name}": size
    for half in ("encoder", "decoder")
    for name, size in {"layers": 2, "attention_heads": 2, "ffn_dim": 32}.items()
}
PAIRS = ["bert", "roberta", "xlm-roberta", "electra"]
WHOLE = dict.fromkeys(["t5", "mt5", "umt5", "longt5"], T5)
WHOLE |= dict.fromkeys(["bart", "mbart", "pegasus", "marian", "blenderbot-small"], BART)
WHOLE["led"] = BART | {"attention_window": 4}


def tiny(family):
    torch.manual_seed(0)
    if family in PAIRS:
        halves = [transformers.AutoConfig.for_model(family, **BERT, **TOKENS) for _ in range(2)]
        config = transformers.EncoderDecoderConfig.from_encoder_decoder_configs(*halves)
    else:
        config = transformers.AutoConfig.for_model(family, **WHOLE[family], **TOKENS)
    model = transformers.AutoModelForSeq2SeqLM.from_config(config).eval()
    for weight in model.parameters():
        if weight.ndim == 2 and weight.requires_grad:
            torch.nn.init.normal_(weight, std=0.3)
    model.generation_config = transformers.GenerationConfig(
        decoder_start_token_id=START, eos_token_id=END, pad_token_id=PAD
    )
    return model


def save(model, folder):
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *"abcdefghijklmnopqrs"]
    transformers.BertTokenizer(vocab={word: i for i, word in enumerate(words)}).save_pretrained(folder)
    model.save_pretrained(folder)
    return Checkpoint(str(folder))


def random_inputs(count, seed=0):
    chance = np.random.default_rng(seed)
    return [[START, *chance.integers(5, VOCABULARY, chance.integers(3, 20)).tolist(), END] for _ in range(count)]


def stock(model, inputs, generation):
    return [model.generate(torch.tensor([ids]), **generation)[0, 1:].tolist() for ids in inputs]


@pytest.mark.parametrize("family", [*PAIRS, *WHOLE])
def test_every_architecture_gives_the_tokens_of_generate(family, tmp_path):
    model, inputs = tiny(family), random_inputs(5)
    checkpoint = save(model, tmp_path)
    for beams in (1, 3):
        generation = {"num_beams": beams, "max_length": 16, "no_repeat_ngram_size": 1, "early_stopping": True}
        summarizer = Summarizer(checkpoint, generation, precision="fp32")
        expected = stock(model, inputs, generation)
        assert summarizer.generate(inputs) == expected
        assert len(set(map(tuple, expected))) > 1
    assert shares_beams(summarizer.model) == (family in SHARED_DECODERS)


def test_every_architecture_on_the_fast_path_is_tested():
    assert {*PAIRS, *WHOLE} > SHARED_DECODERS


@pytest.mark.parametrize("seed", range(24))
def test_any_mix_of_settings_gives_the_tokens_of_generate(seed, tmp_path):
    chance = np.random.default_rng(seed)

    def pick(*options):
        return options[chance.integers(len(options))]

    model, inputs = tiny(pick("bert", "t5", "bart", "blenderbot-small")), random_inputs(5, seed)
    model.generation_config.update(
        eos_token_id=pick(END, [END, 7], [END, 9, 11]),
        forced_bos_token_id=pick(None, 5),
        forced_eos_token_id=pick(None, END),
        bad_words_ids=pick(None, [[6], [8, 10]]),
        suppress_tokens=pick(None, [12, 13]),
    )
    generation = {
        "num_beams": pick(1, 2, 4),
        "length_penalty": pick(-0.5, 0.0, 1.0, 2.0),
        "early_stopping": pick(True, False, "never"),
        "repetition_penalty": pick(0.8, 1.0, 2.5),
        "no_repeat_ngram_size": pick(0, 2, 3),
        pick("min_length", "min_new_tokens"): pick(0, 5),
        pick("max_length", "max_new_tokens"): pick(8, 20),
    }
    summarizer = Summarizer(save(model, tmp_path), generation, precision="fp32")
    assert summarizer.generate(inputs) == stock(model, inputs, generation)


@pytest.mark.parametrize("family", ["bert", "t5"])
def test_bf16_stays_close_to_fp32(family, tmp_path):
    checkpoint, inputs = save(tiny(family), tmp_path), random_inputs(60)
    exact, rounded = (
        Summarizer(checkpoint, {"num_beams": 3, "max_new_tokens": 4}, precision=precision).generate(inputs)
        for precision in ("fp32", "bf16")
    )
    assert np.mean([a == b for a, b in zip(exact, rounded, strict=True)]) > 0.7


def test_beams_that_share_their_past_share_its_memory():
    tree = BeamTree(documents=1, beams=10, device=torch.device("cpu"))
    for _ in range(100):
        tree.allot()
        tree.sees = tree.sees[:, [3] * 10]
    assert tree.sees.sum(2).tolist() == [[100] * 10]
    assert tree.sees.shape[2] < 150  # a cache for each beam would hold 1,000


SAMPLING = {
    "do_sample": True,
    "num_beams": 2,
    "top_k": 8,
    "top_p": 0.9,
    "temperature": 1.5,
    "min_length": 2,
    "max_length": 4,
    "length_penalty": 1.0,
    "early_stopping": True,
    "repetition_penalty": 2.5,
    "no_repeat_ngram_size": 2,
    "use_cache": True,
}


@pytest.fixture(scope="module")
def deaf(tmp_path_factory):
    """A model that ignores its input, so that 4,096 documents are as many draws of one distribution."""
    model = tiny("bert")
    for layer in model.decoder.bert.encoder.layer:
        torch.nn.init.zeros_(layer.crossattention.output.dense.weight)
    model.decoder.get_output_embeddings().bias.data[END] = 2
    return model, save(model, tmp_path_factory.mktemp("deaf"))


def p_value(deaf, theirs, ours):
    """Of the hypothesis that `generate` and the summarizer draw from one distribution."""
    model, checkpoint = deaf
    inputs = [list(ids) for ids in product(range(5, 21), repeat=3)]
    torch.manual_seed(0)
    padded = model.generate(torch.tensor(inputs), **theirs)[:, 1:].tolist()
    expected = Counter(tuple(ids[: ids.index(END) + 1] if END in ids else ids) for ids in padded)
    found = Counter(map(tuple, Summarizer(checkpoint, ours, precision="fp32").generate(inputs)))
    common = [summary for summary, count in (expected + found).items() if count >= 10]
    assert len(common) > 10
    table = np.array([[counts[summary] for summary in common] for counts in (expected, found)])
    table = np.column_stack([table, len(inputs) - table.sum(1)])
    return chi2_contingency(table[:, table.any(0)]).pvalue


@pytest.mark.parametrize(
    "changes", [{}, {"num_beams": 3, "top_k": 0, "early_stopping": False}, {"num_beams": 1}], ids=str
)
def test_sampling_draws_from_the_distribution_of_generate(deaf, changes):
    assert p_value(deaf, SAMPLING | changes, SAMPLING | changes) > 0.01


@pytest.mark.parametrize(
    "fault", [{"temperature": 1.2}, {"top_p": 1.0}, {"top_k": 6}, {"repetition_penalty": 1.0}], ids=str
)
def test_that_comparison_notices_one_wrong_setting(deaf, fault):
    assert p_value(deaf, SAMPLING, SAMPLING | fault) < 0.001
