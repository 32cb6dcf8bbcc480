"""Random tables, written by other libraries in every format and dialect, come back as they were."""

import csv
import gzip
import io
import json
import tempfile
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from longstory.corpus.columns import read_table, stream_texts

PIECES = ["word", "été", "字", "🙂", " ", ", ", ";", "|", "\t", "\n", '"', "'", "\\", "#", "1.0", "NA"]
LABELS = st.sampled_from(["cat", "dog", "NA", "007", "1.50", "naïve"])
# It holds each character that a dialect treats specially, so that the file shows which one it is in.
TELLING = ('It\'s "this", or; that|so\tgo\non', "cat")
QUOTINGS = {
    "minimal": {},
    "all": {"quoting": csv.QUOTE_ALL},
    "single": {"quotechar": "'"},
    "all single": {"quotechar": "'", "quoting": csv.QUOTE_ALL},
    "backslash": {"escapechar": "\\", "doublequote": False},
    "all backslash": {"escapechar": "\\", "doublequote": False, "quoting": csv.QUOTE_ALL},
    "single backslash": {"quotechar": "'", "escapechar": "\\", "doublequote": False, "quoting": csv.QUOTE_ALL},
}


def tables(without=""):
    pieces = st.lists(st.sampled_from([piece for piece in PIECES if piece not in without]), max_size=12)
    texts = pieces.map(lambda drawn: f"A{''.join(drawn)}z")
    return st.lists(st.tuples(texts, LABELS), min_size=1, max_size=8)


def comes_back(rows, name, write):
    with tempfile.TemporaryDirectory() as folder:
        write(path := Path(folder, name))
        assert list(read_table(path)[["text", "label"]].itertuples(index=False, name=None)) == rows
        assert pd.concat(stream_texts(path, "text", 3))["text"].tolist() == [text for text, _ in rows]


@pytest.mark.parametrize("quoting", QUOTINGS)
@pytest.mark.parametrize("separator", ",;\t|")
@settings(max_examples=8)
@given(
    tables(),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from([1, -1]),
    st.booleans(),
)
def test_delimited(separator, quoting, rows, encoding, end, order, packed):
    if separator == "\t":  # or each line of a text could hold a row's tabs, and is then taken for a row
        rows = [(text.replace("\n", "\n\n"), label) for text, label in rows]
    rows, file = [*rows, TELLING], io.StringIO()
    writer = csv.writer(file, delimiter=separator, lineterminator="\n", **QUOTINGS[quoting])
    writer.writerows(row[::order] for row in [("text", "label"), *rows])
    content = file.getvalue().replace("\n", end).encode(encoding)
    comes_back(
        rows, "a.csv" + ".gz" * packed, lambda path: path.write_bytes(gzip.compress(content) if packed else content)
    )


def arrow_stream(table, path):
    with pa.ipc.new_stream(path, pa.Schema.from_pandas(table)) as stream:
        stream.write_table(pa.table(table), 2)


def shards(table, folder):
    folder.mkdir()
    for row in table.index:
        table.loc[[row]].to_parquet(folder / f"train-{row:05}-of-{len(table):05}.parquet", index=False)


def documents(table, folder):
    for row, text, label in table.itertuples():
        (folder / label).mkdir(parents=True, exist_ok=True)
        (folder / label / f"{row}.txt").write_text(text, "utf-8")


def lines(line, header=""):
    return lambda table, path: path.write_text(header + "".join(line(*row) + "\n" for row in table.values), "utf-8")


WRITERS = {
    **{
        f"{orient}.json": lambda table, path, orient=orient: table.to_json(path, orient=orient)
        for orient in ("records", "columns", "index", "split", "table")
    },
    "lines.jsonl": lambda table, path: table.to_json(path, orient="records", lines=True, force_ascii=False),
    "lines.jsonl.gz": lambda table, path: table.to_json(path, orient="records", lines=True),
    "a.parquet": pd.DataFrame.to_parquet,
    "a.feather": pd.DataFrame.to_feather,
    "a.arrow": arrow_stream,
    "a.xlsx": lambda table, path: table.to_excel(path, index=False),
    "shards": shards,
    "documents": documents,
    "prodigy.jsonl": lines(lambda text, label: json.dumps({"text": text, "accept": [label], "answer": "accept"})),
    "spacy.jsonl": lines(lambda text, label: json.dumps({"text": text, "cats": {label: 1, "other": 0}})),
}
ONE_LINE_WRITERS = {
    "bare.tsv": lines(lambda text, label: f"{text}\t{label}", "text\tlabel\n"),
    "fasttext.txt": lines(lambda text, label: f"__label__{label} {text}"),
}


@pytest.mark.parametrize("name", WRITERS | ONE_LINE_WRITERS)
@settings(max_examples=8)
@given(st.data())
def test_other_formats(name, data):
    drawn = data.draw(tables("" if name in WRITERS else "\t\n"))
    rows = [(f"{text} {number}", label) for number, (text, label) in enumerate(sorted(drawn, key=lambda row: row[1]))]
    table = pd.DataFrame(rows, columns=["text", "label"])
    comes_back(rows, name, lambda path: (WRITERS | ONE_LINE_WRITERS)[name](table, path))
