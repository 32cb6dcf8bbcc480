import copy
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
import tiny
import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer, get_linear_schedule_with_warmup

from longstory.errors import LongstoryError
from longstory.neural import dropout, forward, resume
from longstory.neural.checkpoint import Checkpoint
from longstory.neural.finetune import FineTuner
from longstory.neural.forward import Packed
from longstory.neural.onednn import TrainedLinear
from longstory.neural.settings import Training
from longstory.neural.trainer import Trainer, UsedRows
from longstory.neural.tuned import Tuned

PACKED = ["bert", "distilbert", "roberta", "xlm-roberta", "albert"]
LIMIT = 48
QUICK = Training(epochs=3, learning_rate=2e-3, batch_size=8)


def reviews(count, seed):
    """Texts of many lengths, some past the limit, in which one word gives the label."""
    rng, labels = np.random.default_rng(seed), np.arange(count) % 3
    fillers, clues = tiny.WORDS.split()[:20], ["good", "bad", "news"]
    texts = [" ".join(rng.choice(fillers + 10 * [clues[label]], rng.integers(6, 55))) for label in labels]
    return texts, labels


TEXTS, LABELS = reviews(20, seed=0)


@pytest.fixture(scope="module")
def tuner(tmp_path_factory):
    @cache
    def checkpoint(family):
        return Checkpoint(str(tiny.encoder(tmp_path_factory.mktemp(family), family, limit=LIMIT)))

    def build(family="bert", precision="fp32", **settings):
        return FineTuner(checkpoint(family), replace(QUICK, **settings), precision=precision)

    return build


def fit(tuner, *, scores=None, seed=0, labels=LABELS, **options):
    """Fits on TEXTS, with a judge that gives these `scores` in turn."""
    tokens = tuner.tokenize(TEXTS)
    if scores is not None:
        turns = iter(scores)
        options |= {"dev": tuner.tokenize(["great film", "dull plot"]), "judge": lambda _: next(turns)}
    return tuner.fit(tokens, labels, classes=3, seed=seed, **options)


def assert_same_weights(model, expected, tolerance=0.0):
    tolerance = max(tolerance, 1e-4 if model.device.type == "cuda" else 0)  # whose sums come in no fixed order
    # A key's bias changes no output. Its gradient is rounding error alone, which Adam magnifies.
    idle = ("key.bias", "k_lin.bias", "attn.k.bias") if tolerance else ()
    weights = [
        {name: weight for name, weight in each.state_dict().items() if not name.endswith(idle)}
        for each in (model, expected)
    ]
    torch.testing.assert_close(*weights, atol=tolerance, rtol=0)


def stock_logits(model, texts, tokenizer=None):
    inputs = (tokenizer or tiny.tokenizer())(texts, padding=True, truncation=True, max_length=LIMIT)
    ids, mask = (torch.tensor(inputs[name], device=model.device) for name in ("input_ids", "attention_mask"))
    return model(input_ids=ids, attention_mask=mask).logits


def stock_loss(model, class_weights=None):
    logits = stock_logits(model, TEXTS)
    weights = None if class_weights is None else logits.new_tensor(class_weights)
    return torch.nn.functional.cross_entropy(logits, logits.new_tensor(LABELS).long(), weights)


def our_gradients(tuned, seed=0, labels=LABELS):
    tokens = tuned.tokenize(TEXTS)
    trainer = Trainer(tuned, tokens, weight_decay=0, max_grad_norm=1, seed=0)
    with trainer.training():
        loss = trainer.backward(tokens, labels, np.full(len(TEXTS), 1 / len(TEXTS), np.float32), seed)
    gradients = {name: weight.grad for name, weight in trainer.weights.items()}
    [table] = [name for name, weight in trainer.weights.items() if weight is trainer.used.weight]
    gradients[table] = torch.zeros_like(trainer.table.weight).index_copy(0, trainer.used.ids, gradients[table])
    return loss, gradients


@pytest.mark.parametrize("family", [*PACKED, "modernbert"])
@pytest.mark.parametrize(("precision", "tolerance"), [("fp32", 1e-5), ("bf16", 0.04)])
# So small a rate drops nothing, yet runs the code that dropout runs.
@pytest.mark.parametrize("rate", [0.0, 1e-12])
def test_loss_and_gradients_are_the_stock_models(tuner, family, precision, tolerance, rate):
    tuned = tuner(family, precision, dropout=rate).untrained(3, seed=0)
    stock = copy.deepcopy(tuned.model).eval()
    expected = stock_loss(stock)
    expected.backward()
    loss, gradients = our_gradients(tuned)
    assert isinstance(tuned.forward, Packed) == (family in PACKED)
    assert loss.item() == pytest.approx(expected.item(), rel=tolerance / 10)
    for name, weight in stock.named_parameters():
        assert (gradients[name] - weight.grad).norm() <= tolerance * (weight.grad.norm() + 0.02), name


@pytest.mark.parametrize("family", [*PACKED, "mpnet", "deberta-v2"])
@pytest.mark.parametrize(
    ("decay", "schedule", "class_weights"), [(0.0, "constant", None), (0.5, "linear", [1.0, 5.0, 0.5])]
)
def test_weights_after_several_steps_are_a_stock_loops(tuner, family, decay, schedule, class_weights):
    ours = tuner(family, dropout=0.0, epochs=5, batch_size=20, weight_decay=decay, schedule=schedule, max_grad_norm=0.3)
    stock = ours.untrained(3, seed=0).model.train()
    groups = [
        {"params": [weight], "weight_decay": 0 if name.endswith("bias") or "norm" in name.lower() else decay}
        for name, weight in stock.named_parameters()
    ]
    optimizer = torch.optim.AdamW(groups, lr=QUICK.learning_rate, eps=1e-8)
    scheduler = get_linear_schedule_with_warmup(optimizer, 1, 5) if schedule == "linear" else None
    for _ in range(5):
        stock_loss(stock, class_weights).backward()
        torch.nn.utils.clip_grad_norm_(stock.parameters(), 0.3)
        optimizer.step()
        optimizer.zero_grad()
        if scheduler:
            scheduler.step()
    # Weights move by up to 0.01.
    assert_same_weights(fit(ours, class_weights=class_weights).model, stock, tolerance=1e-4)


@pytest.mark.skipif(not torch.backends.mkldnn.is_available(), reason="torch was built without oneDNN")
@pytest.mark.parametrize(("rows", "inputs", "outputs"), [(1, 8, 3), (7, 33, 20), (96, 64, 160)])
def test_a_linear_layer_on_onednn_has_torchs_values_and_gradients(rows, inputs, outputs):
    shapes, rng = [(rows, inputs), (outputs, inputs), (outputs,), (rows, outputs)], torch.Generator().manual_seed(0)
    *given, gradient = (torch.randn(shape, generator=rng, requires_grad=True) for shape in shapes)
    results = TrainedLinear.apply(*given), torch.nn.functional.linear(*given)
    ours, expected = ([result, *torch.autograd.grad(result, given, gradient)] for result in results)
    torch.testing.assert_close(ours, expected, atol=1e-4, rtol=0)


def test_the_linear_schedule_is_that_of_transformers():
    optimizer = torch.optim.SGD([torch.zeros(1)], lr=1.0)
    [expected] = get_linear_schedule_with_warmup(optimizer, 20, 200).lr_lambdas
    training = Training(learning_rate=1.0, schedule="linear")
    assert [training.rate(step, 200) for step in range(200)] == pytest.approx(list(map(expected, range(200))))


@pytest.mark.parametrize("family", ["bert", "distilbert", "roberta", "albert"])
def test_dropout_spreads_the_logits_as_the_stock_models_does(tuner, family):
    tuned = tuner(family, dropout=0.2).untrained(3, seed=0)
    assert {module.p for module in tuned.model.modules() if isinstance(module, torch.nn.Dropout)} == {0.2}
    texts = ["good film but a dull plot"] * 8000
    tokens = tuned.tokenize(texts)
    masks = dropout.Dropout(dropout.Noise(0, tuned.device), 0, tokens.counts, slice(0, len(texts)))
    with torch.no_grad(), torch.random.fork_rng([]):
        torch.manual_seed(0)
        ours, stock = tuned.forward.logits(tokens, masks), stock_logits(tuned.model.train(), texts)
    assert ((ours.mean(0) - stock.mean(0)).abs() < 0.06 * stock.std(0)).all()
    torch.testing.assert_close(ours.std(0), stock.std(0), rtol=0.06, atol=0)


def test_dropout_masks_have_their_rate_and_are_unrelated():
    masks = dropout.Dropout(dropout.Noise(0, torch.device("cpu")), 0, np.array([4096]), slice(0, 1))
    first, second = (masks(torch.ones(4096, 768), 0.1) for _ in range(2))
    assert first.unique().tolist() == pytest.approx([0, 1 / 0.9])
    assert (first == 0).float().mean() == pytest.approx(0.1, abs=0.002)
    assert ((first == 0) & (second == 0)).float().mean() == pytest.approx(0.01, abs=0.001)


@pytest.mark.parametrize(("family", "precision"), [("bert", "fp32"), ("bert", "bf16"), ("modernbert", "fp32")])
def test_it_learns_a_plain_rule(tuner, family, precision):
    ours = tuner(family, precision, epochs=4)
    (texts, labels), (unseen, truth) = reviews(120, seed=1), reviews(60, seed=2)
    tuned = ours.fit(ours.tokenize(texts), labels, classes=3, seed=0)
    probabilities = tuned.predict_proba(ours.tokenize(unseen))
    assert (probabilities.shape, probabilities.dtype) == ((60, 3), np.float32)
    assert (probabilities.argmax(1) == truth).mean() > 0.9


@pytest.mark.parametrize("family", ["bert", "mpnet"])
def test_a_fit_depends_on_its_seed_and_not_on_what_came_before(tuner, family):
    used = tuner(family)
    other, state = fit(used, seed=1), torch.manual_seed(5).get_state()
    kept = copy.deepcopy(other.model)
    again = fit(used)
    assert torch.equal(torch.get_rng_state(), state)
    torch.manual_seed(6)
    assert_same_weights(again.model, fit(tuner(family)).model)
    assert_same_weights(other.model, kept)
    tokens = used.tokenize(TEXTS)
    assert not np.allclose(again.predict_proba(tokens), other.predict_proba(tokens), atol=1e-3)


@pytest.mark.parametrize(
    ("scores", "best"), [([1, 3, 2], 2), ([2, 2, 2], 1), ([1, 2, 3], 3), ([np.nan, -1, -2], 2), (None, 3)]
)
def test_it_keeps_the_earliest_best_epoch_as_stopping_there_would(tuner, scores, best):
    ours = tuner(schedule="linear")
    tuned, stopped = fit(ours, scores=scores), fit(ours, stop_after=best)
    assert tuned.best_epoch == stopped.best_epoch == best
    np.testing.assert_array_equal(tuned.dev_scores, scores or [])
    assert_same_weights(tuned.model, stopped.model)


def test_the_judge_sees_what_the_kept_model_predicts(tuner):
    ours, seen = tuner(), []
    dev = ours.tokenize(["words that no training text has", "good film"])
    tuned = fit(ours, dev=dev, judge=lambda probabilities: seen.append(probabilities) or -len(seen))
    np.testing.assert_array_equal(tuned.predict_proba(dev), seen[0])


@pytest.mark.parametrize(("family", "precision"), [("bert", "bf16"), ("albert", "fp32"), ("mpnet", "fp32")])
@pytest.mark.parametrize("scores", [[1, 2, 3], [3, 2, 1]])
def test_a_killed_training_resumes_to_the_same_bits(tuner, family, precision, scores, tmp_path, monkeypatch):
    monkeypatch.setattr(resume, "SECONDS_BETWEEN_SAVES", 0)
    with pytest.raises(StopIteration):
        fit(tuner(family, precision, schedule="linear"), scores=scores[:2], workdir=tmp_path)
    ours = tuner(family, precision, schedule="linear")
    resumed, undisturbed = fit(ours, scores=scores[2:], workdir=tmp_path), fit(ours, scores=scores)
    assert (resumed.dev_scores, resumed.best_epoch) == (scores, undisturbed.best_epoch)
    assert_same_weights(resumed.model, undisturbed.model)


def test_the_state_of_another_training_is_ignored(tuner, tmp_path, monkeypatch):
    monkeypatch.setattr(resume, "SECONDS_BETWEEN_SAVES", 0)
    fit(tuner(), labels=LABELS[::-1], workdir=tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["training.safetensors"]
    assert_same_weights(fit(tuner(), workdir=tmp_path).model, fit(tuner()).model)


def test_a_quick_training_saves_no_state(tuner, tmp_path):
    fit(tuner(), workdir=tmp_path)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(("family", "rate"), [("bert", 0.2), ("roberta", 0.2), ("mpnet", 0.0)])
def test_running_out_of_memory_keeps_the_training_the_same(tuner, family, rate, monkeypatch):
    ours, weights, failed = tuner(family, dropout=rate), np.array([1.0, 5.0, 0.5]), []
    expected, look_up = fit(ours, class_weights=weights), UsedRows.forward

    def fail(gradient):
        failed.append(gradient.shape)
        raise torch.OutOfMemoryError

    def scarce(self, ids):
        vectors = look_up(self, ids)
        if ids.numel() > 100:
            vectors.register_hook(fail)  # late in the backward pass, with gradients half summed
        return vectors

    monkeypatch.setattr(UsedRows, "forward", scarce)
    assert_same_weights(fit(ours, class_weights=weights).model, expected.model, tolerance=1e-4)
    assert 1 <= len(failed) <= 3


@pytest.mark.parametrize("family", [*PACKED, "modernbert"])
def test_a_saved_model_opens_in_plain_transformers(tuner, family, tmp_path):
    tuned, texts = fit(tuner(family)), [*TEXTS, "", "unheard of, in training!"]
    probabilities = tuned.predict_proba(tuned.tokenize(texts))
    tuned.save(tmp_path, ["007", "NA", "berita"])
    model = AutoModelForSequenceClassification.from_pretrained(tmp_path)
    tokenizer = AutoTokenizer.from_pretrained(tmp_path)
    assert model.config.id2label == {0: "007", 1: "NA", 2: "berita"}
    assert tokenizer.model_max_length == LIMIT
    expected = stock_logits(model, texts, tokenizer).softmax(1).detach()
    np.testing.assert_allclose(probabilities, expected, atol=1e-5)
    loaded = Tuned.load(tmp_path, precision="fp32")
    np.testing.assert_array_equal(loaded.predict_proba(loaded.tokenize(texts)), probabilities)


@pytest.mark.parametrize("labels", [1, 3, 7])
def test_a_checkpoints_own_head_is_replaced_and_the_rest_kept(tmp_path, labels):
    settings = {"num_labels": labels, "problem_type": "regression"}
    tiny.encoder(tmp_path, auto_class=AutoModelForSequenceClassification, **settings)
    ours = FineTuner(Checkpoint(str(tmp_path)), QUICK, precision="fp32")
    before, start = AutoModelForSequenceClassification.from_pretrained(tmp_path), ours.untrained(3, 0).model
    assert_same_weights(start.bert.cpu(), before.bert)
    assert not torch.equal(start.classifier.weight[0].cpu(), before.classifier.weight[0])
    assert fit(ours).predict_proba(ours.tokenize(["good"])).shape == (1, 3)


def test_a_training_that_diverges_names_the_learning_rate(tuner):
    with pytest.raises(LongstoryError, match="learning_rate"):
        fit(tuner(learning_rate=1e30))


@pytest.mark.parametrize("family", ["bert", "modernbert"])
def test_with_several_labels_the_loss_and_gradients_are_transformers_own(tuner, family):
    labels = np.random.default_rng(0).integers(2, size=(len(TEXTS), 3))
    tuned = tuner(family, dropout=0.0).untrained(3, seed=0, several=True)
    stock = copy.deepcopy(tuned.model).eval()
    inputs = tiny.tokenizer()(TEXTS, padding=True, truncation=True, max_length=LIMIT)
    ids, mask = (torch.tensor(inputs[name], device=stock.device) for name in ("input_ids", "attention_mask"))
    expected = stock(input_ids=ids, attention_mask=mask, labels=torch.tensor(labels, device=stock.device).float())
    expected.loss.backward()
    np.testing.assert_allclose(
        tuned.predict_proba(tuned.tokenize(TEXTS)), expected.logits.sigmoid().tolist(), atol=1e-5
    )
    loss, gradients = our_gradients(tuned, labels=labels)
    assert loss.item() == pytest.approx(expected.loss.item(), rel=1e-5)
    for name, weight in stock.named_parameters():
        assert (gradients[name] - weight.grad).norm() <= 1e-4 * (weight.grad.norm() + 0.02), name


@pytest.mark.parametrize("family", ["bert", "distilbert", "roberta"])
def test_the_top_layer_alone_gets_the_stock_models_gradients(tuner, family):
    tuned = tuner(family, dropout=0.0, trained_layers=1).untrained(3, seed=0)
    stock, tokens = copy.deepcopy(tuned.model).eval().requires_grad_(), tuned.tokenize(TEXTS)
    stock_loss(stock).backward()
    trainer = Trainer(tuned, tokens, weight_decay=0, max_grad_norm=1, seed=0)
    trainer.backward(tokens, LABELS, np.full(len(TEXTS), 1 / len(TEXTS), np.float32), 0)
    expected = {
        name: weight.grad
        for name, weight in stock.named_parameters()
        if "embeddings" not in name and "layer.0." not in name
    }
    torch.testing.assert_close({name: each.grad for name, each in trainer.weights.items()}, expected, atol=1e-5, rtol=0)


def test_frozen_layers_read_a_text_once_and_the_model_is_the_same_if_nothing_is_kept(tuner, monkeypatch, tmp_path):
    upper, read, states = tuner(trained_layers=1), [], Packed.states
    monkeypatch.setattr(Packed, "states", lambda *given, **named: read.append(1) or states(*given, **named))
    tuned, _ = fit(upper, scores=[1, 2, 3]), fit(upper, seed=1)
    assert len(read) == len(TEXTS) + 2
    monkeypatch.setattr(forward, "BYTES_KEPT", 0)
    assert_same_weights(fit(tuner(trained_layers=1), scores=[1, 2, 3]).model, tuned.model)
    tuned.save(tmp_path, ["a", "b", "c"])
    expected = stock_logits(AutoModelForSequenceClassification.from_pretrained(tmp_path), TEXTS).softmax(1)
    np.testing.assert_allclose(tuned.predict_proba(tuned.tokenize(TEXTS)), expected.detach(), atol=1e-5)


@pytest.mark.parametrize("family", ["albert", "mpnet"])
def test_layers_that_cannot_be_frozen_are_refused(tuner, family):
    with pytest.raises(LongstoryError, match="trained_layers"):
        fit(tuner(family, trained_layers=1))
