"""The time and accuracy of fine-tuning all layers, or only the top ones, in folds of real reviews."""

import time

import numpy as np
from timing import neural_options, reviews

from longstory.neural.checkpoint import Checkpoint
from longstory.neural.finetune import FineTuner
from longstory.neural.settings import Training

parser = neural_options(__doc__, texts=450, words=70)
parser.set_defaults(model="intfloat/e5-small-v2")
args = parser.parse_args()
texts, labels = reviews(args.texts, words=args.words, path=args.data)
folds = np.arange(len(texts)) % args.rounds
for layers in (None, 4, 2):
    training = Training(epochs=3, learning_rate=1e-4, schedule="linear", trained_layers=layers)
    tuner, right = FineTuner(Checkpoint(args.model), training, precision=args.precision), 0
    started, tokens = time.perf_counter(), tuner.tokenize(texts)
    for fold in range(args.rounds):
        train, test = np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
        tuned = tuner.fit(tokens[train], labels[train], classes=int(labels.max()) + 1, seed=0)
        right += np.sum(tuned.predict_proba(tokens[test]).argmax(axis=1) == labels[test])
    print(f"{layers or 'all'} layers: {time.perf_counter() - started:.0f} s, accuracy {right / len(texts):.3f}")
