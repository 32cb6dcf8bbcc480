"""Times encoding, tokenizer included, beside the stock way at several batch sizes.

The stock way is sentence-transformers' own: texts sorted by length, each batch padded to its longest,
fused attention, and the weights in the precision asked for.

    python benchmarks/encoding.py --precision bf16
"""

from functools import partial
from typing import Any

import numpy as np
import torch
from timing import neural_options, race, reviews
from transformers import AutoModel

from longstory.neural.checkpoint import Checkpoint
from longstory.neural.device import device_name, dtype_of
from longstory.neural.encode import Encoder


@torch.inference_mode()
def stock_vectors(model: Any, tokenize: Any, texts: list[str], pooling: str, batch_size: int) -> np.ndarray:
    order, parts = np.argsort([-len(text) for text in texts]), []
    for start in range(0, len(texts), batch_size):
        batch = tokenize([texts[index] for index in order[start : start + batch_size]]).to(model.device)
        hidden, mask = model(**batch).last_hidden_state, batch.attention_mask[..., None]
        parts.append((hidden[:, 0] if pooling == "first" else (hidden * mask).sum(1) / mask.sum(1)).float())
    return torch.cat(parts).cpu().numpy()[np.argsort(order)]


def main() -> None:
    parser = neural_options(__doc__, texts=64, words=None)
    parser.add_argument("--pooling", choices=["first", "mean"], default="first")
    parser.add_argument("--batch-sizes", type=int, nargs="+", default=[1, 4, 16])
    args = parser.parse_args()
    texts, checkpoint = reviews(args.texts, words=args.words, path=args.data)[0], Checkpoint(args.model)
    encoder = Encoder(checkpoint, pooling=args.pooling, precision=args.precision)
    model = checkpoint.model(AutoModel, new=("pooler",), dtype=dtype_of(args.precision)).to(encoder.device)
    limit = encoder.tokenizer.limit
    tokenize = partial(checkpoint.tokenizer(), padding=True, truncation=True, max_length=limit, return_tensors="pt")
    stock = partial(stock_vectors, model, tokenize, texts, args.pooling)

    encoded, expected = encoder.encode(texts), stock(args.batch_sizes[0])  # also warms both up
    print(f"{args.model}, {args.precision}, {device_name(encoder.device)}, {torch.get_num_threads()} threads")
    print(f"  {len(texts)} texts of {encoded.tokens.mean():.0f} tokens on average, {args.pooling} pooling")
    ways = {f"stock, batch {size}": partial(stock, size) for size in args.batch_sizes}
    seconds = race(partial(encoder.encode, texts), ways, args.rounds)
    print(f"  {len(texts) / seconds:,.1f} texts and {encoded.tokens.sum() / seconds:,.0f} tokens a second")
    # Centred, since all of a model's vectors point much the same way.
    centred = [torch.from_numpy(vectors - expected.mean(0)) for vectors in (encoded.vectors, expected)]
    print(
        f"  agreement: least centred cosine {torch.cosine_similarity(*centred).min():.6f},"
        f" largest difference {np.abs(encoded.vectors - expected).max():.1e}"
    )


if __name__ == "__main__":
    main()
