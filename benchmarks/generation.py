"""Times BERT2BERT summaries with the paper's settings, against transformers' `generate`.

    python benchmarks/generation.py [--device cuda] [--precision bf16] [--pretrained MODEL --articles FILE]

Needs torch and transformers alone. By default it needs no network either: the pair has BERT-base's shape
with random weights, and an article is 360 to 440 random tokens. An untrained pair seldom ends a summary, so
both sides write all 119 tokens. Each side's time includes tokenizing, encoding and decoding to text.
"""

import argparse
import os
import random
import tempfile
from functools import partial
from pathlib import Path

from timing import race

PAPER = {
    "do_sample": True,
    "num_beams": 10,
    "top_k": 50,
    "top_p": 0.95,
    "temperature": 0.8,
    "min_length": 60,
    "max_length": 120,
    "length_penalty": 1.0,
    "early_stopping": True,
    "repetition_penalty": 2.5,
    "no_repeat_ngram_size": 2,
    "use_cache": True,
}
WORDS = [f"w{number}" for number in range(30_517)]

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
parser.add_argument("--precision", choices=["fp32", "bf16"], default="fp32")
parser.add_argument("--pretrained", help="a BERT checkpoint for both halves of the pair")
parser.add_argument("--articles", type=Path, help="a text file with one article a line")
parser.add_argument("--documents", type=int, help="how many Longstory summarizes (CPU: 16, CUDA: 256)")
parser.add_argument("--batch-sizes", type=int, nargs="+", help="for generate (CPU: 1 2 4, CUDA: 4 16 64)")
parser.add_argument("--compare", type=int, default=1, help="articles on which to compare beam search")
parser.add_argument("--rounds", type=int, default=2)
options = parser.parse_args()
if options.pretrained and not options.articles:
    parser.error("--pretrained needs --articles")
if options.device == "cpu":
    os.environ["CUDA_VISIBLE_DEVICES"] = ""

import torch  # noqa: E402
import transformers  # noqa: E402

from longstory.neural.checkpoint import Checkpoint  # noqa: E402
from longstory.neural.device import device_name, dtype_of  # noqa: E402
from longstory.neural.generate import Summarizer  # noqa: E402


def save_pair(folder: str) -> None:
    torch.manual_seed(0)
    if name := options.pretrained:
        pair = transformers.EncoderDecoderModel.from_encoder_decoder_pretrained(name, name)
        tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    else:
        halves = transformers.BertConfig(), transformers.BertConfig()
        pair = transformers.EncoderDecoderModel(transformers.EncoderDecoderConfig.from_encoder_decoder_configs(*halves))
        vocabulary = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *WORDS]
        tokenizer = transformers.BertTokenizer(vocab={word: i for i, word in enumerate(vocabulary)})
    pair.generation_config.decoder_start_token_id = tokenizer.cls_token_id
    pair.generation_config.eos_token_id = tokenizer.sep_token_id
    pair.generation_config.pad_token_id = tokenizer.pad_token_id
    pair.save_pretrained(folder)
    tokenizer.save_pretrained(folder)


def read_articles(count: int) -> list[str]:
    if options.articles:
        return options.articles.read_text(encoding="utf-8").splitlines()[:count]
    chance = random.Random(0)
    return [" ".join(chance.choices(WORDS, k=chance.randint(360, 440))) for _ in range(count)]


def main(folder: str) -> None:
    cuda = options.device == "cuda"
    batch_sizes = options.batch_sizes or ([4, 16, 64] if cuda else [1, 2, 4])
    documents = options.documents or (256 if cuda else 16)
    articles = read_articles(max(documents, *batch_sizes))
    save_pair(folder)
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    model = transformers.EncoderDecoderModel.from_pretrained(folder, dtype=dtype_of(options.precision))
    model.to(options.device)

    def stock(texts: list[str], **changes: object) -> list[str]:
        batch = tokenizer(texts, padding=True, truncation=True, max_length=512, return_tensors="pt")
        batch = {name: batch[name].to(model.device) for name in ("input_ids", "attention_mask")}
        with torch.inference_mode():
            return tokenizer.batch_decode(model.generate(**batch, **PAPER | changes), skip_special_tokens=True)

    def ours(**changes: object) -> Summarizer:
        return Summarizer(Checkpoint(folder), PAPER | changes, precision=options.precision)

    print(f"{device_name(model.device)}, {torch.get_num_threads()} threads, {options.precision}")
    stock(articles[:1], min_length=0, max_length=4)  # warms up
    ours(min_length=0, max_length=4).summarize(articles[:1])
    ways = {f"generate, batch {size}": partial(stock, articles[:size]) for size in batch_sizes}
    amounts = dict(zip(ways, batch_sizes, strict=True)) | {"longstory": len(articles[:documents])}
    print("  seconds for each document")
    race(partial(ours().summarize, articles[:documents]), ways, options.rounds, amounts)

    # Samples cannot be compared one by one, so agreement is that of beam search. bf16 may round differently.
    if compared := articles[: options.compare]:
        found = ours(do_sample=False).summarize(compared).texts
        same = sum(a == b.strip() for a, b in zip(found, stock(compared, do_sample=False), strict=True))
        print(f"  agreement: beam search gives generate's summary for {same} of {len(compared)} articles")


with tempfile.TemporaryDirectory() as scratch:
    main(scratch)
