"""Times a study's worth of fine-tuning on a GPU, beside a stock loop with and without torch.compile.

Each fold starts from the pretrained weights, trains, scores its dev part after each epoch, and predicts its
test part with the best epoch's weights. Every way has first run one epoch, so compiling is timed apart.
Longstory has `cuda_graphs` on. It captures them anew in each fold, and that is counted.

    python benchmarks/folds.py --precision bf16
"""

import copy
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import torch
from finetuning import collator, stock_step
from stand_ins import describe, workload
from timing import measure, neural_options, race

from longstory.neural.finetune import FineTuner
from longstory.neural.settings import Training
from longstory.neural.tokens import Tokens

Fold = Callable[[np.ndarray, np.ndarray, np.ndarray, int], np.ndarray]  # from train, dev, test and epochs


def accuracy(labels: np.ndarray, scores: np.ndarray) -> float:
    return float((scores.argmax(1) == labels).mean())


def our_fold(tuner: FineTuner, tokens: Tokens, labels: np.ndarray) -> Fold:
    def fold(train: np.ndarray, dev: np.ndarray, test: np.ndarray, epochs: int) -> np.ndarray:
        choosing: dict[str, Any] = {"dev": tokens[dev], "judge": partial(accuracy, labels[dev]), "stop_after": epochs}
        tuned = tuner.fit(tokens[train], labels[train], classes=int(labels.max()) + 1, seed=0, **choosing)
        return tuned.predict_proba(tokens[test])

    return fold


def stock_fold(tuner: FineTuner, tokens: Tokens, labels: np.ndarray, *, compiled: bool) -> Fold:
    """One model serves all folds, so that what was compiled and captured for it does too."""
    model, collate = tuner.untrained(int(labels.max()) + 1, seed=0).model, collator(tuner, tokens)
    start = copy.deepcopy(model.state_dict())
    trained = torch.compile(model, dynamic=True, mode="reduce-overhead") if compiled else model

    @torch.no_grad()
    def predict(texts: np.ndarray) -> np.ndarray:
        with torch.autocast(tuner.device.type, torch.bfloat16, enabled=tuner.precision == "bf16"):
            return model.eval()(**collate(texts)).logits.float().softmax(1).cpu().numpy()

    def fold(train: np.ndarray, dev: np.ndarray, test: np.ndarray, epochs: int) -> np.ndarray:
        model.load_state_dict(start)
        step, size = stock_step(tuner, tokens, labels, trained, 16 if compiled else 1), tuner.training.batch_size
        best, kept = -1.0, start
        for epoch in range(epochs):
            model.train()
            for batch in np.split(np.random.default_rng(epoch).permutation(train), range(size, len(train), size)):
                step(batch)
            if (score := accuracy(labels[dev], predict(dev))) > best:
                best, kept = score, copy.deepcopy(model.state_dict())
        model.load_state_dict(kept)
        return predict(test)

    return fold


def main() -> None:
    parser = neural_options(__doc__, texts=2500, words=70)
    parser.add_argument("--folds", type=int, default=5)
    args = parser.parse_args()
    checkpoint, texts, labels = workload(args.model, args.texts, args.words, args.data)
    tuner = FineTuner(checkpoint, Training(cuda_graphs=True), precision=args.precision)
    tokens, epochs, everything = tuner.tokenize(texts), tuner.training.epochs, np.arange(len(texts))
    parts = [(np.setdiff1d(everything, out), out[::2], out[1::2]) for out in np.array_split(everything, args.folds)]

    def study(fold: Fold) -> list[np.ndarray]:
        return [fold(*part, epochs) for part in parts]

    folds = {
        "longstory": our_fold(tuner, tokens, labels),
        "a loop": stock_fold(tuner, tokens, labels, compiled=False),
        "compiled with graphs": stock_fold(tuner, tokens, labels, compiled=True),
    }
    print(describe(args.model, args.precision))
    for name, fold in folds.items():
        print(f"  {name}, its first epoch: {measure(partial(fold, *parts[0], 1))[0]:.1f} s", flush=True)
    ways = {name: partial(study, fold) for name, fold in folds.items()}
    work = f"{args.folds} folds of {epochs} epochs, {len(texts):,} texts of {tokens.counts.mean():.0f} tokens"
    row = f"Fine-tuning in {args.precision} with `cuda_graphs`: {work}"
    race(ways.pop("longstory"), ways, args.rounds, floor=2.5, goal=5, row=row)


if __name__ == "__main__":
    main()
