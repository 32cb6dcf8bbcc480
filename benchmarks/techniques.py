"""What each technique buys on a CPU: how much longer the work takes with that one switched off.

Each is patched out from here, and timed in turns with the whole, by the best of a few rounds. Keeping freed
memory cannot be undone, so the work that does it is timed without it first.

    python benchmarks/techniques.py --precision bf16
"""

import argparse
from collections.abc import Callable
from contextlib import ExitStack
from functools import cache, partial
from typing import Any
from unittest.mock import patch

import numpy as np
from stand_ins import PAPER, describe, made_up_texts, untrained_pair, workload
from timing import measure
from torch.nn.functional import scaled_dot_product_attention

from longstory.neural import attention, encode, forward, generate, layout, passes, seq2seq, trainer
from longstory.neural.device import keep_freed_memory
from longstory.neural.dropout import DrawnDropout
from longstory.neural.finetune import FineTuner
from longstory.neural.recipe import Recipe
from longstory.neural.settings import Training

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
parser.add_argument("--precision", choices=["fp32", "bf16"], default="fp32", help="generation samples in fp32")
parser.add_argument("--rounds", type=int, default=3)
parser.add_argument("--only", choices=["Fine-tuning", "Encoding", "Generation"])
args = parser.parse_args()

Work = Callable[[], Any]
workload, untrained_pair, hidden = cache(workload), cache(untrained_pair), forward.Packed._hidden


def fine_tuning() -> Work:
    """DistilBERT, a step of 16 texts of 70 words."""
    checkpoint, texts, labels = workload("distilbert/distilbert-base-uncased", 2000, 70, None)
    tuner = FineTuner(checkpoint, Training(), precision=args.precision)
    tokens = tuner.tokenize(texts)
    trainer, step = tuner.trainer(tuner.untrained(2, seed=0), tokens, seed=0)
    if trainer.used:
        trainer.model.set_input_embeddings(trainer.used)
    return partial(step, tokens[:16], labels[:16], np.full(16, 1 / 16, np.float32), 0, 2e-5)


def encoding() -> Work:
    """MiniLM, mean vectors of 48 reviews."""
    checkpoint, texts, _ = workload("sentence-transformers/all-MiniLM-L6-v2", 48, None, None)
    return partial(encode.Encoder(checkpoint, Recipe(), precision=args.precision).encode, texts)


def generation() -> Work:
    """BERT2BERT in fp32, 15 tokens for each of 4 articles."""
    summarizer = generate.Summarizer(untrained_pair(), PAPER | {"min_length": 16, "max_length": 16}, precision="fp32")
    return partial(summarizer.summarize, made_up_texts(4, 360, 440))


def padded_rows(counts: np.ndarray, *others: Any, **options: Any) -> layout.Shape:
    return layout.snug_shape(counts, *others, **options)._replace(rows=len(counts) * int(counts[0]))


def every_token(self: forward.Packed, rows: layout.Layout, dropout: Any, *, first_only: bool) -> Any:
    *_, last = hidden(self, rows, dropout, first_only=False)
    yield last[rows.starts]


def nothing(*_: Any) -> None:
    return None


ON_MKL = (forward, "beats_mkl", nothing)
# For each work, what makes it and its techniques, each as the attributes to replace.
WORKS: dict[str, tuple[Callable[[], Work], dict[str, list[tuple[Any, str, Any]]]]] = {
    "Fine-tuning": (
        fine_tuning,
        {
            "No padding outside attention": [(forward, "snug_shape", padded_rows)],
            "The last layer for the first token alone": [(forward.Packed, "_hidden", every_token)],
            "Only the embedding rows in use": [(trainer, "UsedRows", nothing)],
            "Dropout masks from one run of draws": [(trainer, "Dropout", lambda *_: DrawnDropout())],
        }
        | ({"oneDNN's products on AMD": [ON_MKL]} if args.precision == "fp32" else {}),
    ),
    "Encoding": (
        encoding,
        {
            "Weights laid out once for oneDNN": [(encode, "pack_linears", nothing), ON_MKL],
            "Passes of 2,048 tokens, not 32,768": [(encode, "TOKENS_TO_READ", {"cpu": 32768})],
        }
        | (
            {"Attention by plain products": [(attention, "attend_unshifted", scaled_dot_product_attention)]}
            if args.precision == "bf16"
            else {}
        ),
    ),
    "Generation": (
        generation,
        {
            "Beams share keys and values": [
                (seq2seq, "attention_for", nothing),
                (generate, "shares_beams", lambda _: True),  # keeps oneDNN and the batch
            ],
            "Documents in batches": [(generate, "_batch_bytes", lambda _: 1)],
            "Weights laid out once for oneDNN": [(generate, "pack_linears", nothing)],
        },
    ),
}


def patched(patches: list[tuple[Any, str, Any]], work: Work) -> Any:
    with ExitStack() as stack:
        for target in patches:
            stack.enter_context(patch.object(*target))
        return work()


def best_seconds(*works: Work) -> np.ndarray:
    return np.min([[measure(work)[0] for work in works] for _ in range(args.rounds)], axis=0)


works = {name: work for name, work in WORKS.items() if args.only in (name, None)}
giving_back = [(passes, "keep_freed_memory", nothing)]
first = {name: best_seconds(patched(giving_back, works[name][0]))[0] for name in works if name != "Generation"}
keep_freed_memory()

print(describe("Techniques", args.precision), end="\n\n")
print("| Work | Technique | Seconds with | Seconds without | It buys |\n|---|---|--:|--:|--:|")
for name, (make, techniques) in works.items():
    whole = make()
    rows = {"Freed memory is kept": (best_seconds(whole)[0], first[name])} if name in first else {}
    for technique, patches in techniques.items():
        rows[technique] = best_seconds(whole, partial(patched, patches, patched(patches, make)))
    for index, (technique, (on, off)) in enumerate(rows.items()):
        work = "" if index else f"{name}: {make.__doc__.removesuffix('.')}"
        print(f"| {work} | {technique} | {on:.2f} | {off:.2f} | {off / on:.2f} |", flush=True)
