"""Times BERT2BERT summaries with the paper's settings, against transformers' `generate`.

    python benchmarks/generation.py [--device cuda] [--precision bf16] [--pretrained MODEL --articles FILE]

Needs torch and transformers alone. By default it needs no network either: the pair has BERT-base's shape
with random weights, and an article is 360 to 440 random tokens. An untrained pair seldom ends a summary, so
both sides write all 119 tokens. Each side's time includes tokenizing, encoding and decoding to text.
"""

import argparse
import os
from functools import partial
from pathlib import Path

from timing import race

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
parser.add_argument("--device", choices=["cpu", "cuda"], help="by default CUDA, where there is one")
parser.add_argument("--precision", choices=["fp32", "bf16"], default="fp32")
parser.add_argument("--pretrained", help="a BERT checkpoint for both halves of the pair")
parser.add_argument("--articles", type=Path, help="a text file with one article a line")
parser.add_argument("--documents", type=int, help="how many Longstory summarizes (CPU: 16, CUDA: 128)")
parser.add_argument("--batch-sizes", type=int, nargs="+", help="for generate (CPU: 1 2 4, CUDA: 16 64)")
parser.add_argument("--compare", type=int, default=1, help="articles on which to compare beam search")
parser.add_argument("--rounds", type=int, default=2)
options = parser.parse_args()
if options.pretrained and not options.articles:
    parser.error("--pretrained needs --articles")
if options.device == "cpu":
    os.environ["CUDA_VISIBLE_DEVICES"] = ""

import torch  # noqa: E402
import transformers  # noqa: E402
from stand_ins import PAPER, describe, made_up_texts, untrained_pair  # noqa: E402

from longstory.neural.device import choose_device, dtype_of  # noqa: E402
from longstory.neural.generate import Summarizer  # noqa: E402


def read_articles(count: int) -> list[str]:
    if options.articles:
        return options.articles.read_text(encoding="utf-8").splitlines()[:count]
    return made_up_texts(count, 360, 440)


def main() -> None:
    device = choose_device()
    cuda = device.type == "cuda"
    if options.device == "cuda" and not cuda:
        parser.error("there is no CUDA device")
    batch_sizes = options.batch_sizes or ([16, 64] if cuda else [1, 2, 4])
    documents = options.documents or (128 if cuda else 16)
    articles = read_articles(max(documents, *batch_sizes))
    checkpoint = untrained_pair(options.pretrained)
    tokenizer = checkpoint.tokenizer()
    model = transformers.EncoderDecoderModel.from_pretrained(checkpoint.name, dtype=dtype_of(options.precision))
    model.to(device)

    def stock(texts: list[str], **changes: object) -> list[str]:
        batch = tokenizer(texts, padding=True, truncation=True, max_length=512, return_tensors="pt")
        batch = {name: batch[name].to(model.device) for name in ("input_ids", "attention_mask")}
        with torch.inference_mode():
            return tokenizer.batch_decode(model.generate(**batch, **PAPER | changes), skip_special_tokens=True)

    def ours(**changes: object) -> Summarizer:
        return Summarizer(checkpoint, PAPER | changes, precision=options.precision)

    print(describe("BERT2BERT", options.precision))
    stock(articles[:1], min_length=0, max_length=4)  # warms up
    ours(min_length=0, max_length=4).summarize(articles[:1])
    ways = {f"generate, batch {size}": partial(stock, articles[:size]) for size in batch_sizes}
    amounts = dict(zip(ways, batch_sizes, strict=True)) | {"longstory": len(articles[:documents])}
    print("  seconds for each document")
    row = f"A BERT2BERT summary in {options.precision}, with the first paper's settings" if cuda else None
    race(partial(ours().summarize, articles[:documents]), ways, options.rounds, amounts, floor=5, goal=12, row=row)

    # Samples cannot be compared one by one, so agreement is that of beam search. bf16 may round differently.
    if compared := articles[: options.compare]:
        found = ours(do_sample=False).summarize(compared).texts
        same = sum(a == b.strip() for a, b in zip(found, stock(compared, do_sample=False), strict=True))
        print(f"  agreement: beam search gives generate's summary for {same} of {len(compared)} articles")


main()
