"""With dropout on, do the packed path and a stock loop train equally good models on real reviews?"""

import numpy as np
import torch
from finetuning import stock_step
from scipy.stats import ttest_rel
from timing import neural_options, reviews

from longstory.neural.checkpoint import Checkpoint
from longstory.neural.finetune import FineTuner
from longstory.neural.settings import Training

parser = neural_options(__doc__, texts=4000, words=70)
parser.set_defaults(model="google/bert_uncased_L-2_H-128_A-2", rounds=6)
args = parser.parse_args()
texts, labels = reviews(args.texts, words=args.words, path=args.data)
tuner = FineTuner(Checkpoint(args.model), Training(epochs=2, learning_rate=2e-4), precision=args.precision)
tokens, (train, test) = tuner.tokenize(texts), np.array_split(np.arange(len(texts)), 2)

accuracy = {"stock": [], "longstory": []}
for seed in range(args.rounds):
    torch.manual_seed(seed)
    stock, rng = tuner.untrained(int(labels.max()) + 1, seed), np.random.default_rng(seed)
    step = stock_step(tuner, tokens, labels, stock.model)
    for _ in range(tuner.training.epochs):
        for batch in np.array_split(rng.permutation(train), len(train) // tuner.training.batch_size):
            step(batch)
    ours = tuner.fit(tokens[train], labels[train], classes=int(labels.max()) + 1, seed=seed)
    for name, tuned in {"stock": stock, "longstory": ours}.items():
        accuracy[name].append((tuned.predict_proba(tokens[test]).argmax(axis=1) == labels[test]).mean())
for name, values in accuracy.items():
    print(f"{name:<10} accuracy {np.mean(values):.3f}, standard deviation over seeds {np.std(values, ddof=1):.3f}")
print(f"paired t-test over {args.rounds} seeds: p = {ttest_rel(*accuracy.values()).pvalue:.2f}")
