import gzip
import io
import zipfile

import pytest
from matplotlib.figure import Figure

from longstory.corpus import limits
from longstory.corpus.columns import read_table
from longstory.errors import LongstoryError


def pdf(*lines):
    """Without lines it is a picture alone, as a scan is."""
    figure = Figure()
    figure.figimage([[0, 1], [1, 0]])
    for number, line in enumerate(lines):
        figure.text(0.1, 0.9 - number / 10, line)
    figure.savefig(file := io.BytesIO(), format="pdf")
    return file.getvalue()


def docx(*paragraphs):
    body = "".join(
        f'<w:p><w:pPr><w:pStyle w:val="Heading1"/></w:pPr><w:r><w:t>{p}</w:t></w:r></w:p>' for p in paragraphs
    )
    space = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as packed:
        packed.writestr("[Content_Types].xml", "<Types/>")
        packed.writestr("word/document.xml", f'<w:document xmlns:w="{space}"><w:body>{body}</w:body></w:document>')
    return file.getvalue()


def test_a_folder_for_each_class_holds_text_with_any_ending(save, tmp_path, found, caplog):
    save("one\r\ntwo", "007/a.txt")
    save("Grüße aus Köln".encode("cp1252"), "NA/b.eml")
    save("three".encode("utf-16"), "NA/c")
    save(gzip.compress(b"four"), "NA/d.txt.gz")
    save(bytes(range(9)) * 20, "NA/model.bin")
    for stray in ("README.txt", "NA/README", "NA/.DS_Store", "NA/photo.jpg", "__MACOSX/NA/b.txt", "007/a.ann"):
        save("stray", stray)
    assert found(tmp_path, "id", "text", "label") == [
        ["007/a.txt", "one\ntwo", "007"],
        ["NA/b.eml", "Grüße aus Köln", "NA"],
        ["NA/c", "three", "NA"],
        ["NA/d.txt.gz", "four", "NA"],
    ]
    assert all(name in caplog.text for name in ("NA/photo.jpg", "NA/model.bin", "007/a.ann", "cp1252"))


@pytest.mark.parametrize(
    ("train", "test"),
    [
        ("train/{}", "test/{}"),
        ("news-bydate-train/{}", "news-bydate-test/{}"),
        ("Training Set/{}", "Held-out/{}"),
        ("TrainData/{}", "testset/{}"),
        ("corpus/v2/train/{}", "corpus/v2/val/{}"),
        ("{}/train", "{}/test"),
    ],
)
def test_a_split_is_found_under_its_usual_names(save, tmp_path, found, train, test):
    for folder in (train, test):
        for label in "ab":
            save(folder, f"{folder.format(label)}/1.txt")
    save("stray", "notes.txt")
    expected = [[folder, part, label] for folder, part in ((train, "train"), (test, "test")) for label in "ab"]
    assert sorted(found(tmp_path, "text", "split", "label")) == sorted(expected)


def test_what_stands_beside_the_classes_is_left_out_with_a_note(save, tmp_path, found, caplog):
    for name in ("train/a/1.txt", "train/b/1.txt", "test/a/1.txt"):
        save("kept", name)
    for name in ("train/urls.txt", "train/unsup/1.txt", "tools/run.sh", "index.csv"):
        save("stray", name)
    assert found(tmp_path, "text") == ["kept"] * 3
    assert "4 (index.csv, tools/run.sh, train/unsup/1.txt, train/urls.txt)" in caplog.text


@pytest.mark.parametrize("classes", [["car", "train"], ["development", "sales", "training"]])
def test_a_class_may_have_the_name_of_a_part(save, tmp_path, found, classes):
    for label in classes:
        save("text", f"{label}/1.txt")
    assert found(tmp_path, "label") == classes


def test_the_parts_of_a_split_are_never_the_classes(save, tmp_path, found):
    save("one", "train/1.txt")
    save("two", "test/1.txt")
    with pytest.raises(LongstoryError, match="holds the labels"):
        found(tmp_path, "label")


@pytest.mark.parametrize(
    ("names", "parts"),
    [
        (
            ["data/test-00000-of-00001-9f3a61c2.csv", "data/train-00000-of-00002.csv", "data/train-1-of-2.csv"],
            "test train train",
        ),
        (["test/part-0.csv", "train/part-0.csv", "validation/part-0.csv"], "test train dev"),
        (["news_test.csv", "news_train.csv", "sample_submission.csv"], "test train"),
        (["test.txt", "train.txt"], "test train"),
    ],
)
def test_the_tables_of_one_data_set_are_read_as_one(save, tmp_path, found, names, parts):
    for name in names:
        save(f"text,label\n{name},a\n", name)
    save("About", "README.md")
    assert found(tmp_path, "text", "split") == [*map(list, zip(names, parts.split(), strict=False))]


@pytest.mark.parametrize(
    "names", [["true.csv", "fake.csv"], ["en/train.csv", "en/test.csv", "de/train.csv", "de/test.csv"]]
)
def test_tables_that_may_not_belong_together_are_a_question(save, tmp_path, names):
    for name in names:
        save("text,label\none,a\n", name)
    with pytest.raises(LongstoryError, match="several tables"):
        read_table(tmp_path)


def test_pdf_docx_and_html_give_their_text_without_markup(save, tmp_path, found):
    page = "<form><script>go()</script><h1>Zażółć</h1>"
    page += "<div><b>Gęślą</b> <a href='x'>jaźń</a> *it's* -- so</div><img src='a.png'>"
    save(pdf("The first line", "The second"), "a/1.PDF")
    save(docx("Fish &amp; chips", "Café"), "a/2.docx")
    save(f"<html><head><meta charset='windows-1250'></head><body>{page}</body></html>".encode("cp1250"), "b/3.html")
    texts = [" ".join(text.split()) for text in found(tmp_path, "text")]
    assert texts == ["The first line The second", "Fish & chips Café", "Zażółć Gęślą jaźń *it's* -- so"]
    assert read_table(tmp_path / "a/2.docx")["text"][0].splitlines()[0] == "Fish & chips"


def test_a_scan_or_a_damaged_file_is_named_and_counted(save, tmp_path, found, caplog):
    save(pdf(), "a/1-scan.pdf")
    save(pdf("Whole")[:-200], "a/2-cut.pdf")
    save(docx("Whole")[:-50], "a/3-cut.docx")
    save("Whole", "a/4.txt")
    assert found(tmp_path, "text") == ["", "", "", "Whole"]
    assert "OCR first: 1 (a/1-scan.pdf)" in caplog.text and "2 (a/2-cut.pdf, a/3-cut.docx)" in caplog.text


@pytest.mark.parametrize(
    ("limit", "name", "content"),
    [
        ("DOCUMENT_CHARACTERS", "1.txt", "word " * 300),
        ("DOCUMENT_CHARACTERS", "1.txt", "word " * 20_000),
        ("DOCUMENT_CHARACTERS", "1.docx", docx("word " * 300)),
        ("DOCUMENT_FILE_BYTES", "1.pdf", b"%PDF" * 300),
        ("UNPACKED_BYTES", "1.docx", docx("word " * 300)),
        ("UNPACKED_BYTES", "1.txt.gz", gzip.compress(b"word " * 300)),
    ],
    ids=range(6),
)
def test_a_document_past_a_limit_stops_the_reading(save, tmp_path, monkeypatch, limit, name, content):
    monkeypatch.setattr(limits, limit, 1000)
    save(content, f"a/{name}")
    with pytest.raises(LongstoryError, match=f"{name} .*limit"):
        read_table(tmp_path)
