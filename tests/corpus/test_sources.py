import hashlib
import io
import json
import random
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from longstory.corpus import limits
from longstory.corpus.download import ARCHIVES, Archive, download
from longstory.corpus.filter import filter_corpus
from longstory.corpus.read import read_corpus
from longstory.errors import LongstoryError
from longstory.study.dataset import Filtering, Reading


def article(id, category):
    paragraphs = [[["Satu", "\xa0", "."], ["Dua", "."]], [["Tiga", "."]]]
    fields = {"paragraphs": paragraphs, "gold_labels": [[True, False], [True]], "summary": [["Isi", "."]]}
    return json.dumps({"id": id, "category": category, **fields}) + "\n"


FILES = {
    "imdb": {
        "aclImdb/train/pos/0_9.txt": "Fine.<br /><br />Très fine.",
        "aclImdb/test/neg/0_1.txt": "Poor.",
        "aclImdb/train/unsup/0_0.txt": random.Random(0).randbytes(300_000).hex(),
        "aclImdb/train/urls_pos.txt": "not a review",
    },
    "indosum": {
        "indosum/train.01.jsonl": article("a", "later") + article("b", "showbiz"),
        "indosum/dev.01.jsonl": article("a", "olahraga"),
    },
}


def pack(files):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        for name, text in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(text.encode())
            archive.addfile(member, io.BytesIO(text.encode()))
    return packed.getvalue()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server
        server.asked += 1
        self.send_response(server.status)
        self.send_header("Content-Length", str(len(server.body)))
        self.end_headers()
        self.wfile.write(server.body[:100] if server.asked <= server.breaks else server.body)

    def log_message(self, *_):
        pass


@pytest.fixture
def serve(monkeypatch):
    """Points every source at a server on this machine."""
    server = HTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    monkeypatch.setattr("time.sleep", lambda seconds: None)  # between attempts
    monkeypatch.setenv("no_proxy", "127.0.0.1")

    def serve(source="imdb", **behaviour):
        body = pack(FILES[source])
        for name in ARCHIVES:
            url = f"http://127.0.0.1:{server.server_port}/{name}"
            monkeypatch.setitem(ARCHIVES, name, Archive(url, hashlib.sha256(body).hexdigest()))
        vars(server).update({"body": body, "asked": 0, "breaks": 0, "status": 200} | behaviour)
        return server

    yield serve
    server.shutdown()
    server.server_close()


def test_imdb_is_downloaded_once_and_read_without_its_unlabelled_reviews(serve, tmp_path):
    server = serve("imdb")
    download("imdb", path := tmp_path / "a.tar.gz")
    download("imdb", path)
    assert server.asked == 1
    assert read_corpus(Reading(source="imdb"), path).values.tolist() == [
        ["test/neg/0_1", "Poor.", "neg", 1],
        ["train/pos/0_9", "Fine.\nTrès fine.", "pos", 3],
    ]
    assert read_corpus(Reading(source="imdb", split="split"), path)["split"].tolist() == ["test", "train"]


def test_indosum_keeps_the_first_record_of_an_id_and_every_token(serve, tmp_path):
    serve("indosum")
    download("indosum", tmp_path / "a.tar.gz")
    corpus = read_corpus(Reading(source="indosum"), tmp_path / "a.tar.gz")
    assert corpus["id"].tolist() == ["a", "b"]
    assert corpus.iloc[0].to_dict() == {
        "id": "a",
        "text": "Satu \xa0 . Dua . Tiga .",
        "label": "olahraga",
        "words": 7,
        "summary": "Isi .",
        "extract": [0, 8, 15, 21],
        "word_spans": [0, 4, 5, 6, 7, 8, 9, 12, 13, 14, 15, 19, 20, 21],
    }


def test_a_broken_connection_is_tried_again_and_a_damaged_archive_replaced(serve, tmp_path):
    server = serve(breaks=1)
    (tmp_path / "a.tar.gz").write_text("<html>")
    download("imdb", tmp_path / "a.tar.gz")
    assert (tmp_path / "a.tar.gz").read_bytes() == server.body


@pytest.mark.parametrize(("fault", "message"), [({"body": b"<html>"}, "checksum"), ({"status": 404}, "404")])
def test_a_bad_download_is_not_kept(serve, tmp_path, fault, message):
    serve(**fault)
    with pytest.raises(LongstoryError, match=f"(?s){message}.*`path`"):
        download("imdb", tmp_path / "a.tar.gz")
    assert not (tmp_path / "a.tar.gz").exists()


@pytest.mark.parametrize("source", FILES)
def test_an_unpacked_folder_reads_like_its_archive(tmp_path, source):
    (tmp_path / "a.tar.gz").write_bytes(pack(FILES[source]))
    for name, text in FILES[source].items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text, encoding="utf-8")
    reading = Reading(source=source)
    assert read_corpus(reading, tmp_path).equals(read_corpus(reading, tmp_path / "a.tar.gz"))


def test_reading_an_archive_writes_nothing(tmp_path, monkeypatch):
    (tmp_path / "inner").mkdir()
    monkeypatch.chdir(tmp_path / "inner")
    (tmp_path / "a.tar.gz").write_bytes(pack(FILES["imdb"] | {"../outside.txt": "x"}))
    assert len(read_corpus(Reading(source="imdb"), tmp_path / "a.tar.gz")) == 2
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["a.tar.gz", "inner"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (pack(FILES["imdb"])[:-5000], "cut off"),
        (pack(FILES["imdb"])[:-4], "cut off"),
        (pack(FILES["indosum"]), "holds no aclImdb"),
        (pack({"zeros": "0" * 2_000_000}), "unpacks to more"),
    ],
    ids=["cut", "cut at the end", "another corpus", "too large"],
)
def test_a_bad_archive_is_refused(tmp_path, monkeypatch, content, message):
    monkeypatch.setattr(limits, "UNPACKED_ANYWAY", 10**6)
    (tmp_path / "a.tar.gz").write_bytes(content)
    with pytest.raises(LongstoryError, match=message):
        read_corpus(Reading(source="imdb"), tmp_path / "a.tar.gz")


def test_the_imdb_sample_comes_with_the_install():
    corpus = read_corpus(Reading(source="imdb-sample"), None)
    assert corpus["label"].value_counts().to_dict() == {"neg": 12_500, "pos": 12_500}
    assert not corpus["text"].str.contains("<br").any()
    assert corpus["label"][corpus["text"].str.contains("waste of time")].mode()[0] == "neg"


def test_real_indosum_gives_the_directly_counted_figures(corpora):
    corpus = read_corpus(Reading(source="indosum"), corpora / "indosum")
    kept, _ = filter_corpus(corpus, Filtering(min_words=210, max_words=460))
    assert (len(corpus), len(kept), round(kept["words"].mean(), 1)) == (3463, 2498, 320.7)
    pairs = list(zip(kept["extract"], kept["word_spans"], strict=True))
    assert sum(extract[0] < words[2 * 70] for extract, words in pairs) == 2405
    assert sum(extract[-1] > words[-2 * 70] for extract, words in pairs) == 252
