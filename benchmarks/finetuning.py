"""Times fine-tuning steps beside a stock loop with dynamic padding, fused AdamW and the same precision.

Both are timed in mid-epoch, on tokenized texts and the same batches. Ours trains the embedding rows of
all the texts, as in a real fold. Agreement is that of the losses over a few steps with dropout off.

    python benchmarks/finetuning.py --precision bf16
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import cycle
from typing import Any

import numpy as np
import torch
from timing import neural_options, race, reviews

from longstory.neural.checkpoint import Checkpoint
from longstory.neural.device import device_name
from longstory.neural.finetune import FineTuner, Tokens, Training
from longstory.neural.learner import Learner

Step = Callable[[np.ndarray], torch.Tensor]


def stock_step(tuner: FineTuner, tokens: Tokens, labels: np.ndarray, model: Any = None) -> Step:
    model, training = (model or tuner.untrained(int(labels.max()) + 1, seed=0).model).train(), tuner.training
    optimizer = torch.optim.AdamW(model.parameters(), training.learning_rate, weight_decay=0, fused=True)
    rows = [row.tolist() for row in np.split(tokens.ids, tokens.starts[1:])]

    def step(batch: np.ndarray) -> torch.Tensor:
        features = {"input_ids": [rows[text] for text in batch], "labels": labels[batch].tolist()}
        inputs = tuner.tokenizer.stock.pad(features, return_tensors="pt").to(tuner.device)
        with torch.autocast(tuner.device.type, torch.bfloat16, enabled=tuner.precision == "bf16"):
            loss = model(**inputs).loss
        loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), training.max_grad_norm, foreach=True)
        optimizer.step()
        optimizer.zero_grad()
        return loss.detach()

    return step


@contextmanager
def our_step(tuner: FineTuner, tokens: Tokens, labels: np.ndarray) -> Iterator[Step]:
    tuned, training = tuner.untrained(int(labels.max()) + 1, seed=0), tuner.training
    learner = Learner(tuned, tokens, weight_decay=0, max_grad_norm=training.max_grad_norm, seed=0)

    def step(batch: np.ndarray) -> torch.Tensor:
        shares = np.full(len(batch), 1 / len(batch), np.float32)
        loss = learner.backward(tokens[batch], labels[batch], shares, seed=int(batch[0]))
        learner.update(training.learning_rate)
        return loss

    with learner.training():
        yield step


def in_turns(step: Step, batches: np.ndarray, steps: int) -> Callable[[], Any]:
    """Warms up, and then takes the next few batches at each call."""
    stream = cycle(batches)
    step(next(stream))
    return lambda: [step(next(stream)) for _ in range(steps)]


def main() -> None:
    parser = neural_options(__doc__, texts=2000, words=70)
    parser.add_argument("--batch-size", type=int, default=16)
    parser.add_argument("--steps", type=int, default=3, help="in each round")
    args = parser.parse_args()
    texts, labels = reviews(args.texts, words=args.words, path=args.data)
    tuner = FineTuner(Checkpoint(args.model), Training(), precision=args.precision)
    tokens = tuner.tokenize(texts)
    batches = np.arange(len(texts) - len(texts) % args.batch_size).reshape(-1, args.batch_size)

    print(f"{args.model}, {args.precision}, {device_name(tuner.device)}, {torch.get_num_threads()} threads")
    print(f"  {args.steps} steps of {args.batch_size} texts, {tokens.counts.mean():.0f} tokens on average")
    stock = in_turns(stock_step(tuner, tokens, labels), batches, args.steps)
    with our_step(tuner, tokens, labels) as ours:
        seconds = race(in_turns(ours, batches, args.steps), {"stock": stock}, args.rounds)
    print(f"  {seconds / args.steps:.4f} s a step")

    tuner.training = replace(tuner.training, dropout=0.0)
    expected = stock_step(tuner, tokens, labels)
    with our_step(tuner, tokens, labels) as ours:
        gap = max(abs(float(ours(batch) - expected(batch))) for batch in batches[:3])
    print(f"  agreement: largest difference in loss {gap:.1e}")


if __name__ == "__main__":
    main()
