"""Times encoding, tokenizer included, beside sentence-transformers at several batch sizes.

Where that is not installed, a loop of its method stands in: texts sorted by length, each batch padded to
its longest, and fused attention. The weights are in the precision asked for.

    python benchmarks/encoding.py --precision bf16
"""

import statistics
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from typing import Any

import numpy as np
import torch
from stand_ins import describe, workload
from timing import measure, neural_options, race
from transformers import AutoModel

from longstory.neural.checkpoint import Checkpoint
from longstory.neural.device import dtype_of
from longstory.neural.encode import Encoder
from longstory.neural.forward import Packed
from longstory.neural.onednn import pack_linears
from longstory.neural.recipe import Recipe


@torch.inference_mode()
def plain_loop(model: Any, tokenize: Any, pooling: str, texts: list[str], batch_size: int) -> np.ndarray:
    order, parts = np.argsort([-len(text) for text in texts]), []
    for start in range(0, len(texts), batch_size):
        batch = tokenize([texts[index] for index in order[start : start + batch_size]]).to(model.device)
        hidden, mask = model(**batch).last_hidden_state, batch.attention_mask[..., None]
        parts.append((hidden[:, 0] if pooling == "first" else (hidden * mask).sum(1) / mask.sum(1)).float())
    return torch.cat(parts).cpu().numpy()[np.argsort(order)]


def stock_way(checkpoint: Checkpoint, ours: Encoder, dtype: torch.dtype) -> tuple[str, Callable[..., np.ndarray]]:
    limit, [pooling] = ours.tokenizer.limit, ours.pool.modes
    if not find_spec("sentence_transformers"):
        model = checkpoint.model(AutoModel, new=("pooler",), dtype=dtype).to(ours.device)
        options = {"padding": True, "truncation": True, "max_length": limit, "return_tensors": "pt"}
        return "a plain loop", partial(plain_loop, model, partial(checkpoint.tokenizer(), **options), pooling)
    from sentence_transformers import SentenceTransformer
    from sentence_transformers.sentence_transformer.modules import Pooling, Transformer

    modules = [
        Transformer(checkpoint.name, max_seq_length=limit, model_kwargs={"dtype": dtype}),
        Pooling(ours.pool.width, "cls" if pooling == "first" else "mean"),
    ]
    return "sentence-transformers", SentenceTransformer(modules=modules, device=str(ours.device)).encode


def operations(forward: Packed, counts: np.ndarray, pooling: str) -> int:
    """Of the products that the vectors need: none for padding, nor for what the last layer need not compute."""
    total = 0
    for depth, layer in enumerate(forward.layers, 1):
        queries = np.ones_like(counts) if pooling == "first" and depth == len(forward.layers) else counts
        total += counts.sum() * (layer.key.weight.numel() + layer.value.weight.numel())
        total += queries.sum() * sum(part.weight.numel() for part in (layer.query, layer.mix, layer.up, layer.down))
        total += queries @ counts * 2 * forward.config.hidden_size
    return 2 * int(total)


@torch.inference_mode()
def machine_rate(dtype: torch.dtype, device: torch.device) -> float:
    """Operations a second in one large product, by the faster of torch's kernel and oneDNN's."""
    rows, width = (2048, 1536) if device.type == "cpu" else (16384, 8192)
    inputs, layer = torch.randn(rows, width).to(device, dtype), torch.nn.Linear(width, width).to(device, dtype)
    packed = torch.nn.Sequential(layer)
    pack_linears(packed)
    seconds = [statistics.median(measure(partial(way, inputs))[0] for _ in range(15)) for way in (layer, packed)]
    return 2 * rows * width**2 / min(seconds)


def main() -> None:
    cuda = torch.cuda.is_available()
    parser = neural_options(__doc__, texts=4096 if cuda else 64, words=None)
    parser.add_argument("--pooling", choices=["first", "mean"], default="first")
    parser.add_argument("--int8", action="store_true", help="for Longstory's side")
    parser.add_argument("--batch-sizes", type=int, nargs="+", default=[32, 128, 512] if cuda else [1, 4, 16])
    args = parser.parse_args()
    checkpoint, texts, _ = workload(args.model, args.texts, args.words, args.data)
    encoder = Encoder(checkpoint, Recipe(pooling=[args.pooling], int8=args.int8), precision=args.precision)
    dtype = dtype_of(args.precision)
    name, stock = stock_way(checkpoint, encoder, dtype)
    ways = {f"{name}, batch {size}": partial(stock, texts, batch_size=size) for size in args.batch_sizes}

    encoded, (expected, *_) = encoder.encode(texts), [way() for way in ways.values()]  # also warms all up
    print(describe(args.model, args.precision))
    print(f"  {len(texts)} texts of {encoded.tokens.mean():.0f} tokens on average, {args.pooling} pooling")
    row = f"Encoding in {args.precision}: {len(texts):,} texts of {encoded.tokens.mean():.0f} tokens" if cuda else None
    seconds = race(partial(encoder.encode, texts), ways, args.rounds, floor=1.1 if cuda else 2.5, goal=4, row=row)
    print(f"  {len(texts) / seconds:,.1f} texts and {encoded.tokens.sum() / seconds:,.0f} tokens a second")
    if isinstance(encoder.forward, Packed) and not args.int8:
        rate = operations(encoder.forward, encoded.tokens, args.pooling) / seconds
        most = machine_rate(dtype, encoder.device)
        print(f"  {rate / 1e9:,.0f} GFLOPS, {rate / most:.0%} of the machine's {most / 1e9:,.0f}")
    # Centred, since all of a model's vectors point much the same way.
    centred = [torch.from_numpy(vectors - expected.mean(0)) for vectors in (encoded.vectors, expected)]
    print(
        f"  agreement: least centred cosine {torch.cosine_similarity(*centred).min():.6f},"
        f" largest difference {np.abs(encoded.vectors - expected).max():.1e}"
    )


if __name__ == "__main__":
    main()
