import csv
import gzip
import io
import json

import pandas as pd
import pytest

from longstory.corpus import limits
from longstory.corpus.columns import guess_columns, read_table, stream_texts
from longstory.errors import LongstoryError

LONG = "It runs on, and on, and on; nobody who began it has been known to reach the end of it"
ROWS = [
    [f'A naïve café – "{LONG}"\nfor £5', "NA"],
    [f"Second, {LONG}", "007"],
    [f"Third {LONG}", "NA"],
    [f"Fourth {LONG}", "007"],
]
TABLE = pd.DataFrame(ROWS, columns=["story", "genre"])


def delimited(rows=(["story", "genre"], *ROWS), **dialect):
    file = io.StringIO()
    csv.writer(file, **{"lineterminator": "\n"} | dialect).writerows(rows)
    return file.getvalue()


def guessed(path, text, label):
    return guess_columns(read_table(path), path, text, label)


SAVED = {
    "clean.csv": delimited(),
    "tabs.tsv": delimited(delimiter="\t"),
    "tabs.txt": delimited(delimiter="\t").encode("utf-16"),
    "no-mark.csv": delimited().encode("utf-16-le"),
    "mark.csv": delimited().encode("utf-8-sig"),
    "excel.CSV": delimited(delimiter=";").replace("\n", "\r\n").encode("cp1252"),
    "mac.csv": delimited().replace("\n", "\r"),
    "hint.csv": "sep=;\n" + delimited(delimiter=";"),
    "title.csv": "Our stories\n\n" + delimited(),
    "padded-title.csv": "Our stories,\n,\n" + delimited(),
    "metadata.csv": "Source,the archive\nExported,2024-01-02\n\n" + delimited(),
    "blank-rows.csv": delimited([["story", "genre"], [], *ROWS[:2], ["", " "], *ROWS[2:], []]),
    "joined.csv": delimited([["story", "genre"], *ROWS[:2], ["story", "genre"], *ROWS[2:]]),
    "spaced.csv": delimited(quoting=csv.QUOTE_ALL).replace('","', '", "'),
    "packed.csv.gz": gzip.compress(delimited().encode()),
    "lines.jsonl": TABLE.to_json(orient="records", lines=True),
    "lines.json": TABLE.to_json(orient="records", lines=True),
    "lines.jsonl.gz": gzip.compress(TABLE.to_json(orient="records", lines=True).encode()),
    "array.jsonl": TABLE.to_json(orient="records", indent=2),
    "lists.json": json.dumps(TABLE.to_dict("list")),
    "arrays.json": json.dumps([["story", "genre"], *ROWS]),
    "wrapped.json": json.dumps({"version": 1, "items": TABLE.to_dict("records")}),
    **{f"{orient}.json": TABLE.to_json(orient=orient) for orient in ("records", "columns", "split")},
}


@pytest.mark.parametrize("name", SAVED)
def test_a_file_as_people_save_it_reads_like_a_clean_one(save, name):
    pd.testing.assert_frame_equal(read_table(save(SAVED[name], name)), TABLE)


@pytest.mark.parametrize("kind", ["parquet", "feather", "xlsx"])
def test_typed_formats_give_strings_and_whole_numbers_have_no_point(tmp_path, kind):
    path = tmp_path / f"data.{kind}"
    table = TABLE.assign(stars=[1, None, 2.5, 10])
    table.to_excel(path, index=False) if kind == "xlsx" else getattr(table, f"to_{kind}")(path)
    pd.testing.assert_frame_equal(read_table(path), TABLE.assign(stars=["1", "", "2.5", "10"]))
    path.write_bytes(path.read_bytes()[:-40])
    with pytest.raises(LongstoryError, match="cut off"):
        read_table(path)


def test_a_workbook_is_read_from_the_sheet_with_the_documents(tmp_path):
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        pd.DataFrame({"notes": ["read me"]}).to_excel(book, sheet_name="Notes")
        TABLE.to_excel(book, sheet_name="Data", index=False, startrow=2, startcol=1)
    assert read_table(tmp_path / "book.xlsx")[["story", "genre"]].values.tolist() == ROWS


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        *((text, "cp1252") for text in ("café", "Grüße aus Köln", "señor")),
        ("Wczoraj poszliśmy nad rzekę, żeby łowić ryby, ale złapał nas deszcz", "cp1250"),
        ("Χθες πήγαμε στο ποτάμι για ψάρεμα, αλλά μας έπιασε η βροχή", "cp1253"),
        ("ذهبنا أمس إلى النهر لصيد السمك ولكن المطر فاجأنا", "cp1256"),
        ("Dün balık tutmak için ırmağa gittik, ama yağmura yakalandık", "cp1254"),
        ("an ~{ab~} escape, +AGE- by chance", "ascii"),
        ("Привет, как у тебя сегодня дела", "cp1251"),
        ("今日はとても良い天気ですね", "cp932"),
        ("今天天气很好我们去公园", "gbk"),
        ("form\x0cfeed \x01\x02", "utf-8"),
    ],
)
def test_short_files_decode(save, text, encoding):
    path = save(delimited([["text", "label"], [text, "a"]]).encode(encoding))
    assert read_table(path)["text"].tolist() == [text]


def test_a_detected_encoding_is_shown_with_a_word_and_a_given_one_overrules_it(save, caplog):
    path = save("text,label\n£5,a\n".encode("cp1252"))
    assert read_table(path)["text"][0] in caplog.text and "--encoding" in caplog.text
    assert read_table(path, encoding="Windows-1252")["text"][0] == "£5"
    assert list(read_table(save("text,label\né,a\n".encode("utf-8-sig"), "b.csv"), encoding="UTF8")) == [
        "text",
        "label",
    ]
    with pytest.raises(LongstoryError, match=r"not utf-8 throughout.*--encoding"):
        read_table(path, encoding="utf-8")
    with pytest.raises(LongstoryError, match="'polish' is no encoding"):
        read_table(path, encoding="polish")


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_the_only_accent_may_come_after_megabytes_in_one_cell(save, encoding):
    text = "word " * 600_000 + "café"
    assert read_table(save(f"text,label\n{text},a\n".encode(encoding)))["text"][0] == text


@pytest.mark.parametrize(
    "texts",
    [
        ['"Go," he said', 'a 5" disk', '"Stay" she said'],
        ['"Go on', "plain", 'a disk of 5"', "more"],
        ["plain", '"Never closed', "more"],
    ],
)
def test_tsv_without_quoting_keeps_its_quotes(save, texts):
    path = save("text\tlabel\n" + "".join(f"{text}\ta\n" for text in texts), "data.tsv")
    assert read_table(path)["text"].tolist() == texts


def test_loose_quotes_deep_in_a_tsv_never_join_rows(save):
    path = save("text\tlabel\n" + f"{LONG}\ta\n" * 30_000 + '"Go on\ta\nplain\tb\nit is 5"\ta\n', "data.tsv")
    with pytest.raises(LongstoryError, match="quote on line 30002 would join 3 lines"):
        read_table(path)


@pytest.mark.parametrize(
    ("written", "texts"),
    [
        (r""""say \"hi\", twice",a / C:\new,b / "a \\ b, c",a""", ['say "hi", twice', r"C:\new", r"a \ b, c"]),
        (r'''"in C:\dir, or C:\",a / "say ""hi""",b''', ["in C:\\dir, or C:\\", 'say "hi"']),
        (r"one\, two,a / three,b", ["one, two", "three"]),
        (r"'it\'s late, go',a / 'so',b", ["it's late, go", "so"]),
        ("'Tis late,a / plain,b / the dogs',a", ["'Tis late", "plain", "the dogs'"]),
    ],
)
def test_backslashes_and_apostrophes_are_syntax_only_where_the_file_shows_it(save, written, texts):
    assert read_table(save("text,label\n" + written.replace(" / ", "\n")))["text"].tolist() == texts


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_a_fault_after_megabytes_of_regular_rows_has_its_line_and_a_blank_line_loses_nothing(save, end):
    rows = [[f'{n} "{LONG}"\n{LONG}', "ab"[n % 2]] for n in range(25_000)]
    top = delimited([["text", "label"], *rows])
    assert read_table(save(f"{top}\nlast,c".replace("\n", end))).values.tolist() == [*rows, ["last", "c"]]
    with pytest.raises(LongstoryError, match="line 50002 has a stray quote"):
        read_table(save(f'{top}"say "hi" now",a\nlast,c\n'.replace("\n", end)))


@pytest.mark.parametrize("rows", [ROWS, [["good", "1"], ["bad", "0"]], [["fine", "a"], ["nice", "a"]]])
def test_a_file_with_no_header_keeps_its_first_row(save, rows):
    path = save(delimited(rows))
    assert read_table(path).values.tolist() == rows
    assert guessed(path, None, None) == ("column_1", "column_2")


def test_semicolons_inside_quoted_texts_are_not_separators(save):
    rows = [[label, text] for text, label in ROWS[1:]]
    assert read_table(save(delimited(rows))).values.tolist() == rows


def test_a_header_may_be_named_after_a_label(save):
    assert list(read_table(save(f"text,spam\n{LONG[:9]},spam\nbuy,ham\n"))) == ["text", "spam"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", 'text,label\nfine,a\n"stops in the mid', "cut off.*line 3"),
        ("a.csv", "text,label\nfine,a\nstops in the mid", "cut off.*line 3"),
        ("a.csv", "text,label\nfine,a\nnice,é".encode("utf-16")[:-1], "cut off"),
        ("a.csv.gz", gzip.compress(delimited().encode())[:-20], "cut off"),
        ("a.jsonl", '{"text": "a"}\n{"text": "b"}\n{"text": "c', "cut off.*line 3"),
        ("a.json", '[{"text": "a"},\n{"text": "b"}', "cut off"),
        ("a.jsonl", '{"text": "a"}\n{text: "b"}\n', "line 2 is not valid JSON"),
        ("a.jsonl", '{"text": "a \\ud83d"}\n', "half a character"),
        ("a.csv", "text,label\nfine,a\nwell, well,b\nnice,a\n", "line 3 has 3 cells"),
        ("a.csv", 'text,label\n"fine, so",a\nshort\nnice,a\n', "line 3 has 1 cells"),
        ("a.csv", "text,label\né,a\n".encode() + b"fine,a\n" * 200_000 + b"caf\xe9,a\n", "not utf-8 throughout"),
        ("a.csv", 'text,label\n"say "hi" now",a\n', "line 2 has a stray quote"),
        ("a.csv", "", "no rows"),
        ("a.csv", "text,label\n", "no rows"),
        ("a.zip", b"PK\x03\x04" + bytes(40), "Give CSV.*Unpack"),
        ("a.xml", "<rows/>", "Give CSV"),
        ("a.csv", b"PK\x03\x04" + bytes(40), "does not look like text.*--encoding"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_damaged_file_is_refused_by_name(save, name, content, message):
    with pytest.raises(LongstoryError, match=message):
        read_table(save(content, name))


def test_limits_are_enforced(save, monkeypatch):
    with pytest.raises(LongstoryError, match="over the limit of 20,000,000 characters"):
        read_table(save("text,label\n" + "a" * 20_000_001 + ",x\n"))
    monkeypatch.setattr(limits, "UNPACKED_ANYWAY", 1000)
    with pytest.raises(LongstoryError, match="unpacks to more"):
        read_table(save(gzip.compress(b"\n" * 10**6), "a.csv.gz"))
    monkeypatch.setattr(limits, "DOCUMENT_CHARACTERS", 50)
    with pytest.raises(LongstoryError, match="row 1 is over the limit of 50 characters"):
        read_table(save(delimited()))


def test_obvious_columns_are_taken_and_others_are_listed(save):
    table = TABLE.assign(id=range(4), author=list("wxyz"))
    assert guessed(save(table.to_csv()), None, None) == ("story", "genre")
    path = save(table.assign(mood=list("ppqq"), sequel=TABLE["story"]).to_csv())
    with pytest.raises(LongstoryError, match="--text with one of: 'story', 'sequel'"):
        guessed(path, None, None)
    with pytest.raises(LongstoryError, match="--label with one of: 'genre', 'mood'"):
        guessed(path, "story", None)
    with pytest.raises(LongstoryError, match="Did you mean 'mood'"):
        guessed(path, "story", "mod")
    assert guessed(path, " STORY", "Mood") == ("story", "mood")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", 'text\n"one, two"\nthree, four\nfive\n'),
        ("a.txt", "one, two\nthree, four\nfive\nsix\nseven\n"),
        ("a.jsonl", '{"text": "one, two"}\n{"Text": "three, four"}\n{"text": "five"}\n'),
        ("a.json", '["one, two", "three, four", "five"]'),
    ],
)
def test_unlabelled_texts_stream_in_order(save, name, content):
    chunks = list(stream_texts(save(content, name), None, 2))
    assert len(chunks[0]) == 2
    assert pd.concat(chunks).values.tolist()[:3] == [["1", "one, two"], ["2", "three, four"], ["3", "five"]]


def test_streaming_keeps_ids_and_rows_without_a_text(save):
    path = save('{"id": 7, "body": "a"}\n{"id": 8}\n{"body": null}\n', "a.jsonl")
    assert pd.concat(stream_texts(path, "body", 1)).values.tolist() == [["7", "a"], ["8", ""], ["3", ""]]


def test_streaming_yields_before_the_end_is_parsed(save):
    chunks = stream_texts(save("text,label\n" + "some words,a\n" * 500 + '"cut'), None, 10)
    assert len(next(chunks)) == 10
    with pytest.raises(LongstoryError, match="cut off"):
        list(chunks)


@pytest.mark.parametrize("kind", ["parquet", "feather"])
def test_typed_columns_keep_nesting_gaps_and_order_across_chunks(tmp_path, kind):
    path, metas = tmp_path / f"data.{kind}", [{"by": {"name": "Ann"}}, None, {"by": {"name": "Bo"}}]
    table = pd.DataFrame({"text": ["a", None, "c"], "meta": metas, "id": pd.array([7, None, 2**60], "Int64")})
    getattr(table.assign(genre=pd.Categorical(list("xyx"))), f"to_{kind}")(path)
    assert read_table(path).to_dict("list") == {
        "text": ["a", "", "c"],
        "meta.by.name": ["Ann", "", "Bo"],
        "id": ["7", "", "1152921504606846976"],
        "genre": ["x", "y", "x"],
    }
    assert [chunk["id"].tolist() for chunk in stream_texts(path, None, 2)] == [["7", "2"], ["1152921504606846976"]]


def test_a_record_with_no_fields_is_still_a_row(save):
    path = save('{"text": "a"}\n{}\n{"text": "c"}\n{}\n', "a.jsonl")
    assert pd.concat(stream_texts(path, None, 1))["text"].tolist() == ["a", "", "c", ""]


def test_a_folder_with_one_table_and_a_readme_is_that_table(tmp_path):
    TABLE.to_csv(tmp_path / "data.csv", index=False)
    (tmp_path / "README.md").write_text("About the data")
    pd.testing.assert_frame_equal(read_table(tmp_path), TABLE)


def streamed(path, text=None, learned_from=None):
    return pd.concat(stream_texts(path, text, 2, learned_from))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", 'text\none\n\n""\nfour\n\n'),
        ("a.csv", "Our texts\n\ntext,n\none,1\n,\ntext,n\nfour,4\n"),
        ("a.txt", "one\n\n\nfour\n"),
        ("a.json", '[["text", "n"], ["one", 1], [], ["", ""], ["four", 4]]'),
    ],
)
def test_blank_rows_keep_their_place_among_the_texts(save, name, content):
    assert streamed(save(content, name)).values.tolist() == [["1", "one"], ["2", ""], ["3", ""], ["4", "four"]]


def test_blank_rows_of_a_workbook_keep_their_place(tmp_path):
    pd.DataFrame({"text": ["one", None, "three"], "n": [1, None, 3]}).to_excel(tmp_path / "a.xlsx", index=False)
    assert streamed(tmp_path / "a.xlsx")["text"].tolist() == ["one", "", "three"]


def test_a_short_first_document_is_never_lost_as_a_name_or_a_title(save):
    def first(cell, name="a.csv", **options):
        return streamed(save(delimited([[cell], [LONG], [LONG + "."]]), name), **options)["text"].tolist()[0]

    assert first("Dull stuff.") == "Dull stuff."
    assert first("Dull stuff", "a.txt") == first("Dull stuff", text="column_1") == "Dull stuff"
    assert first("story") == first("Our Story", text="our story") == first("Story", learned_from="story") == LONG
    with pytest.raises(LongstoryError, match="a document or the column's name"):
        first("Dull stuff")
    assert len(streamed(save(delimited([["x", "Dull stuff."], ["y", LONG], ["z", LONG]])))) == 3


def test_a_model_reads_the_column_that_it_learned_from_or_the_only_one_or_asks(save):
    table = pd.DataFrame({"id": [1, 2], "Body": ["so good", "so bad"], "notes": [LONG, LONG], "stars": [5, 1]})
    assert streamed(save(table.to_csv()), learned_from="body")["text"].tolist() == ["so good", "so bad"]
    assert streamed(save(table.drop(columns="Body").to_csv()), learned_from="body")["text"].tolist() == [LONG] * 2
    with pytest.raises(LongstoryError, match="--text with one of: 'Body', 'notes'"):
        streamed(save(table.to_csv()), learned_from="review")


def test_a_merged_cell_holds_for_each_of_its_rows(tmp_path):
    table = TABLE.assign(group=["Ann", "Ann", "Ann", "Bo"], n=range(4))
    table.set_index(["group", "n"]).to_excel(tmp_path / "a.xlsx", merge_cells=True)
    assert read_table(tmp_path / "a.xlsx")["group"].tolist() == ["Ann", "Ann", "Ann", "Bo"]


@pytest.mark.parametrize("kind", ["parquet", "feather"])
def test_typed_formats_are_held_to_the_limit_on_unpacking(tmp_path, monkeypatch, kind):
    monkeypatch.setattr(limits, "UNPACKED_ANYWAY", 1000)
    getattr(pd.DataFrame({"text": ["word " * 2000] * 2000}), f"to_{kind}")(tmp_path / f"a.{kind}", compression="zstd")
    with pytest.raises(LongstoryError, match="unpacks to more"):
        read_table(tmp_path / f"a.{kind}")


def test_a_hidden_sheet_is_not_read_however_much_it_holds(tmp_path, caplog):
    with pd.ExcelWriter(tmp_path / "a.xlsx") as book:
        pd.concat([TABLE] * 3).to_excel(book, sheet_name="Old", index=False)
        TABLE.to_excel(book, sheet_name="New", index=False)
        book.book.active, book.book["Old"].sheet_state = 1, "hidden"
    pd.testing.assert_frame_equal(read_table(tmp_path / "a.xlsx"), TABLE)
    assert "'Old'" in caplog.text


@pytest.mark.parametrize("place", ["E1", "F3", "H40", "A900000", "XFD2", "XFD1048576"])
def test_a_stray_cell_is_left_out_with_a_note(tmp_path, caplog, place):
    with pd.ExcelWriter(tmp_path / "a.xlsx") as book:
        TABLE.to_excel(book, index=False)
        book.book.active[place] = "oops"
    pd.testing.assert_frame_equal(read_table(tmp_path / "a.xlsx", every_row=True), TABLE)
    assert "left out: 1" in caplog.text


def test_a_sheet_of_scattered_cells_is_refused(tmp_path):
    with pd.ExcelWriter(tmp_path / "a.xlsx") as book:
        TABLE.to_excel(book, index=False)
        for step in range(1, 300):
            book.book.active.cell(900 * step, 50 * step, "x")
    with pytest.raises(LongstoryError, match="empty cells"):
        read_table(tmp_path / "a.xlsx")
