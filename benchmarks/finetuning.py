"""Times fine-tuning steps beside a stock loop with dynamic padding, fused AdamW and the same precision.

Both are timed in mid-epoch, on tokenized texts and the same batches. Ours trains the embedding rows of
all the texts, as in a real fold. Agreement is that of the losses over a few steps with dropout off.
On CUDA, ours also runs with `cuda_graphs`, whose capture is not timed. folds.py counts it, and compiles stock.

    python benchmarks/finetuning.py --precision bf16
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np
import torch
from stand_ins import describe, workload
from timing import neural_options, race

from longstory.neural.device import send
from longstory.neural.finetune import FineTuner
from longstory.neural.layout import round_up
from longstory.neural.settings import Training
from longstory.neural.tokens import Tokens

Step = Callable[[np.ndarray], torch.Tensor]


def collator(tuner: FineTuner, tokens: Tokens, pad_to: int = 1) -> Callable[[np.ndarray], dict[str, torch.Tensor]]:
    """Pads a batch to its longest text, rounded up to `pad_to`, as cheaply as a loader with workers would."""
    mask = np.arange(round_up(tokens.counts.max(), pad_to)) < tokens.counts[:, None]
    ids = np.full(mask.shape, tuner.tokenizer.stock.pad_token_id)
    ids[mask] = tokens.ids
    inputs = {"input_ids": ids, "attention_mask": mask.astype(np.int64)}

    def collate(batch: np.ndarray) -> dict[str, torch.Tensor]:
        length = round_up(tokens.counts[batch].max(), pad_to)
        return {name: send(values[batch, :length], tuner.device) for name, values in inputs.items()}

    return collate


def stock_step(tuner: FineTuner, tokens: Tokens, labels: np.ndarray, model: Any, pad_to: int = 1) -> Step:
    model, training, collate = model.train(), tuner.training, collator(tuner, tokens, pad_to)
    optimizer = torch.optim.AdamW(model.parameters(), training.learning_rate, weight_decay=0, fused=True)

    def step(batch: np.ndarray) -> torch.Tensor:
        inputs = collate(batch) | {"labels": send(labels[batch], tuner.device)}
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
    trainer, take_step = tuner.trainer(tuner.untrained(int(labels.max()) + 1, seed=0), tokens, seed=0)

    def step(batch: np.ndarray) -> torch.Tensor:
        shares = np.full(len(batch), 1 / len(batch), np.float32)
        return take_step(tokens[batch], labels[batch], shares, int(batch[0]), tuner.training.learning_rate)

    with trainer.training():
        yield step


def warmed(step: Step, batches: np.ndarray) -> Callable[[], Any]:
    """The same batches at each call, after a first that compiles or captures a kernel for each of their shapes."""

    def steps() -> list[torch.Tensor]:
        return list(map(step, batches))

    steps()
    return steps


def main() -> None:
    cuda = torch.cuda.is_available()
    parser = neural_options(__doc__, texts=2000, words=70)
    parser.add_argument("--batch-size", type=int, default=16)
    parser.add_argument("--steps", type=int, default=100 if cuda else 3, help="in each round")
    args = parser.parse_args()
    checkpoint, texts, labels = workload(args.model, args.texts, args.words, args.data)
    tuner = FineTuner(checkpoint, Training(), precision=args.precision)
    tokens = tuner.tokenize(texts)
    batches = np.arange(len(texts) - len(texts) % args.batch_size).reshape(-1, args.batch_size)
    turns = partial(warmed, batches=batches[: args.steps])

    def stock() -> Step:
        return stock_step(tuner, tokens, labels, tuner.untrained(int(labels.max()) + 1, seed=0).model)

    print(describe(args.model, args.precision))
    print(f"  {args.steps} steps of {args.batch_size} texts, {tokens.counts.mean():.0f} tokens on average")
    floor, goal = (2.5, 5) if cuda else (1.5, 2.5)
    ways = {"stock": turns(stock())}
    for graphs in (False, True) if cuda else (False,):
        row = f"{args.steps} fine-tuning steps in {args.precision}, `cuda_graphs: {graphs}`" if cuda else None
        tuner.training = Training(cuda_graphs=graphs)
        with our_step(tuner, tokens, labels) as ours:
            seconds = race(turns(ours), ways, args.rounds, floor=floor, goal=goal, row=row)
        print(f"  {seconds / args.steps:.4f} s a step")

        tuner.training = Training(cuda_graphs=graphs, dropout=0.0)
        expected = stock()
        with our_step(tuner, tokens, labels) as ours:
            gap = max(abs(float(ours(batch) - expected(batch))) for batch in batches[: 20 if cuda else 3])
        print(f"  agreement: largest difference in loss {gap:.1e}")


if __name__ == "__main__":
    main()
