"""Each format at a small and a large size, read by Longstory and by the stock pandas call, in turns.

Longstory also works out the encoding, dialect and header, which pandas is told, and checks every row. By default
pandas reads the labels NA and 007 as a gap and a number; "as strings" tells it not to, as Longstory does.
A document is eleven random sentences from IMDB: about 200 words.
"""

import argparse
import re
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from timing import reviews, verdict

from longstory.corpus.columns import read_table, stream_texts


def write_folder(table, folder):
    for row, text, label in table.itertuples():
        (folder / label).mkdir(parents=True, exist_ok=True)
        (folder / label / f"{row}.txt").write_text(text, "utf-8")


def write_accented(table, folder):
    """So that each file goes to the encoding detector."""
    write_folder(table.assign(text=table["text"] + " Voilà."), folder)


def read_folder(folder):
    return pd.DataFrame([(file.read_text("utf-8"), file.parent.name) for file in sorted(folder.glob("*/*.txt"))])


def stream(path):
    for _ in stream_texts(path, "text", 1000):
        pass


def stock_stream(path):
    for _ in pd.read_csv(path, chunksize=1000):
        pass


to_csv = partial(pd.DataFrame.to_csv, index=False)
FORMATS = {  # the file's name, how to write it, and how pandas reads it
    "CSV": ("a.csv", to_csv, pd.read_csv),
    "CSV, as strings": ("a.csv", to_csv, partial(pd.read_csv, dtype=str, keep_default_na=False)),
    "CSV, streamed": ("a.csv", to_csv, stock_stream),
    "TSV": ("a.tsv", partial(to_csv, sep="\t"), pd.read_table),
    "CSV, Windows-1252": (
        "b.csv",
        partial(to_csv, encoding="cp1252", errors="replace"),
        partial(pd.read_csv, encoding="cp1252"),
    ),
    "CSV, gzip": ("a.csv.gz", partial(to_csv, compression={"method": "gzip", "compresslevel": 1}), pd.read_csv),
    "JSON Lines": (
        "a.jsonl",
        partial(pd.DataFrame.to_json, orient="records", lines=True),
        partial(pd.read_json, lines=True),
    ),
    "JSON": ("a.json", partial(pd.DataFrame.to_json, orient="records"), pd.read_json),
    "Parquet": ("a.parquet", pd.DataFrame.to_parquet, pd.read_parquet),
    "Feather": ("a.feather", pd.DataFrame.to_feather, pd.read_feather),
    "xlsx": ("a.xlsx", partial(pd.DataFrame.to_excel, index=False), partial(pd.read_excel, engine="calamine")),
    "Folder": ("folder", write_folder, read_folder),
    "Folder, none ASCII": ("accents", write_accented, read_folder),
}


def seconds(read, path):
    """Of processor time, over all threads."""
    started = time.process_time()
    read(path)
    return time.process_time() - started


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--documents", type=int, nargs="+", default=[500, 20_000])
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    texts = (re.sub(r"[\x00-\x1f]", "", text) for text in reviews(20_000)[0])  # which a workbook cannot hold
    sentences = np.array([sentence for text in texts for sentence in re.split(r"(?<=[.!?]) ", text)], object)
    rng, tables = np.random.default_rng(0), []
    for size in options.documents:
        documents = [" ".join(drawn) for drawn in rng.choice(sentences, (size, 11))]
        table = pd.DataFrame({"text": documents, "label": rng.choice(["neg", "pos"], size)})
        times = {}
        with tempfile.TemporaryDirectory() as folder:
            for kind, (name, write, stock) in FORMATS.items():
                write(table, path := Path(folder, name))
                ways = stream if stock is stock_stream else read_table, stock
                times[kind] = 1000 * np.median([[seconds(way, path) for way in ways] for _ in range(options.rounds)], 0)
        tables.append(pd.DataFrame(times, [f"{size:,}: Longstory, ms", f"{size:,}: pandas, ms"]).T)
    print(pd.concat(tables, axis=1).rename_axis("Format").to_markdown(floatfmt=",.0f"))
    for kind in ("CSV", "Folder"):
        ratio = np.divide(*times[kind])
        print(f"{kind}: {ratio:.1f} times stock's time", verdict("floor 2", ratio <= 2), sep="; ")


if __name__ == "__main__":
    main()
