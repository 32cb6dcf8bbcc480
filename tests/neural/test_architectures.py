"""One set of checks over tiny random models of many architectures, each against transformers on one text at a time."""

from unittest.mock import Mock

import numpy as np
import pytest
import tiny
import torch
from transformers import AutoModel, AutoModelForSequenceClassification, AutoTokenizer
from transformers.integrations import hub_kernels

from longstory.files import read_json, write_json
from longstory.neural.checkpoint import Checkpoint
from longstory.neural.encode import Encoder
from longstory.neural.finetune import FineTuner
from longstory.neural.recipe import Recipe
from longstory.neural.settings import Training
from longstory.neural.tuned import Tuned

ENCODERS = ["bert", "distilbert", "xlm-roberta", "albert", "electra", "mpnet", "deberta-v2", "modernbert", "eurobert"]
LONG = ["big_bird", "longformer"]
DECODERS = ["qwen3", "llama", "gemma3_text"]
RNG = np.random.default_rng(0)
TEXTS = [" ".join(RNG.choice(tiny.WORDS.split(), words)) for words in (3, 46, 0, 26, 27, 45, 12, 38)]
LABELS = np.arange(len(TEXTS)) % 2


@pytest.fixture(scope="module", params=ENCODERS + LONG + DECODERS)
def checkpoint(request, tmp_path_factory):
    folder = tiny.encoder(tmp_path_factory.mktemp(request.param), request.param, limit=48)
    if request.param == "qwen3":  # as its embedders' cards advise
        AutoTokenizer.from_pretrained(folder, padding_side="left").save_pretrained(folder)
    return Checkpoint(str(folder))


@torch.inference_mode()
def stock(auto_class, folder, **options):
    """The output for each text. The longest go first, since a short text leaves BigBird on full attention."""
    model, inputs = auto_class.from_pretrained(folder), tiny.tokenizer()(TEXTS).input_ids
    outputs = {tuple(ids): model(torch.tensor([ids]), **options) for ids in sorted(inputs, key=len, reverse=True)}
    return [outputs[tuple(ids)] for ids in inputs]


@pytest.mark.parametrize(("precision", "tolerance"), [("fp32", 2e-5), ("bf16", 0.1)])
def test_each_layers_vectors_are_those_of_transformers_whatever_came_before(checkpoint, precision, tolerance):
    outputs = stock(AutoModel, checkpoint.name, output_hidden_states=True)
    expected = []
    for output in outputs:
        last = output.last_hidden_state[0]
        layers = output.hidden_states[1][0, : len(last)], last
        expected.append(torch.cat([vector for states in layers for vector in (states.mean(0), states[-1])]))
    recipe = Recipe(pooling=["mean", "last"], layers=[1, checkpoint.config().num_hidden_layers])
    encoder = Encoder(checkpoint, recipe, precision=precision)
    encoder.encode(["good"])
    np.testing.assert_allclose(encoder.encode(TEXTS).vectors, torch.stack(expected), atol=tolerance)


def test_it_is_fine_tuned_into_a_classifier_that_transformers_opens(checkpoint, tmp_path):
    tuner = FineTuner(checkpoint, Training(epochs=3, learning_rate=2e-3, batch_size=8, dropout=0.0), precision="fp32")
    tokens = tuner.tokenize(TEXTS)
    before, tuned = tuner.untrained(2, seed=0).predict_proba(tokens), tuner.fit(tokens, LABELS, classes=2, seed=0)
    after = tuned.predict_proba(tokens)
    assert np.log(after[range(8), LABELS]).mean() > np.log(before[range(8), LABELS]).mean() + 0.01
    tuned.save(tmp_path, ["no", "yes"])
    logits = torch.cat([output.logits for output in stock(AutoModelForSequenceClassification, tmp_path)])
    np.testing.assert_allclose(after, logits.softmax(1), atol=2e-5)
    np.testing.assert_allclose(Tuned.load(tmp_path, precision="fp32").predict_proba(tokens), after, atol=1e-6)


def test_no_model_would_fetch_kernels_from_the_hub(checkpoint):
    tuner = FineTuner(checkpoint, Training(), precision="fp32")
    assert not tuner.pretrained.use_kernels
    assert not tuner.untrained(2, seed=0).model.train().use_kernels


@pytest.mark.parametrize("key", ["attn_implementation", "_attn_implementation"])
def test_a_kernel_that_a_checkpoint_names_is_passed_over(tmp_path, monkeypatch, key):
    monkeypatch.setattr(hub_kernels, "get_kernel", Mock(side_effect=AssertionError("a kernel was asked for")))
    config = tiny.encoder(tmp_path, "modernbert") / "config.json"
    write_json(read_json(config) | {key: "kernels-community/flash-attn2"}, config)
    tuned = FineTuner(Checkpoint(str(tmp_path)), Training(), precision="fp32").untrained(2, seed=0)
    assert tuned.model.config._attn_implementation == "sdpa"


def test_attention_is_kept_from_cudnn_for_our_passes_alone(tiny_encoder):
    encoder, allowed = Encoder(Checkpoint(tiny_encoder), Recipe(), precision="fp32"), []
    table = encoder.forward.model.get_input_embeddings()
    table.register_forward_pre_hook(lambda *_: allowed.append(torch.backends.cuda.cudnn_sdp_enabled()))
    encoder.encode(["good"])
    assert allowed == [False]
    assert torch.backends.cuda.cudnn_sdp_enabled()
