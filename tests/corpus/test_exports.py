"""Each tool's export holds the same five documents: agreed on, labelled once, disputed, turned down and untouched."""

import json

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from longstory.corpus.columns import stream_texts
from longstory.corpus.read import read_corpus
from longstory.errors import LongstoryError
from longstory.labels import given
from longstory.study.dataset import Reading

GIVEN = {  # each annotator's label, and whether it stands
    "Both said that this is about cats": [("cat", True), ("cat", True)],
    "One said dogs, and one gave up": [("cat", False), ("dog", True)],
    "They could not agree on this one": [("cat", True), ("dog", True)],
    "Nobody stands by a label for this": [("dog", False)],
    "Only the model has looked at this": [],
}
RIGHT = [[text, label] for text, label in zip(GIVEN, ["cat", "dog", "", "", ""], strict=True)]


def choice(*labels, question="pet"):
    return {"from_name": question, "type": "choices", "value": {"choices": labels}}


def label_studio(text, given, id):
    done = [
        {"completed_by": by, "result": [choice(pet)], "was_cancelled": not ok} for by, (pet, ok) in enumerate(given)
    ]
    data = {"text": text, "label": "imported"}
    return [{"id": id, "data": data, "annotations": done, "predictions": [{"result": [choice("fox")]}], "project": 1}]


def label_studio_flat(text, given, id):
    return [
        {"annotation_id": 10 * id + by, "annotator": by, "id": id, "lead_time": by, "pet": label * ok, "text": text}
        for by, (label, ok) in enumerate(given or [("", False)])
    ]


def prodigy(text, given, id):
    rows = [{"label": label, "answer": "accept" if ok else "reject"} for label, ok in given]
    rows = rows or [{"label": "fox", "answer": "ignore"}]
    return [{"text": text, "_input_hash": id, "_annotator_id": f"a{by}"} | row for by, row in enumerate(rows)]


def prodigy_choice(text, given, id):
    options = [{"id": number, "text": name} for number, name in enumerate(["cat", "dog"])]
    return [
        {"text": text, "options": options, "accept": [int(label == "dog")], "answer": "accept" if ok else "ignore"}
        for label, ok in given or [("cat", False)]
    ]


def responses(given):
    return [{"value": label, "user_id": "u", "status": "submitted" if ok else "draft"} for label, ok in given]


def argilla(text, given, id):
    answers = {"pet": responses(given)} if given else {}
    return [{"id": id, "fields": {"text": text}, "suggestions": {"pet": {"value": "fox"}}, "responses": answers}]


def argilla_flat(text, given, id):
    values, states = ([each[key] for each in responses(given)] or None for key in ("value", "status"))
    return [{"id": id, "text": text, "pet.responses": values, "pet.responses.status": states, "pet.suggestion": "fox"}]


def argilla_feedback(text, given, id):
    return [{"text": text, "pet": responses(given), "pet-suggestion": "fox", "pet-suggestion-metadata": {"score": 1}}]


def doccano(text, given, id):
    done = [{"label": label, "user": by} for by, (label, ok) in enumerate(given) if ok]
    return [{"id": id, "text": text, "annotations": done, "annotation_approver": None}]


def export(tool):
    return [record for id, (text, given) in enumerate(GIVEN.items()) for record in tool(text, given, id)]


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(
    ("tool", "name"),
    [
        *((tool, "a.json") for tool in (label_studio, label_studio_flat, argilla, argilla_flat)),
        *((tool, "a.jsonl") for tool in (prodigy, prodigy_choice, doccano)),
        *((tool, "a.csv") for tool in (label_studio_flat, prodigy, argilla_flat)),
        *((tool, "a.parquet") for tool in (argilla_flat, argilla_feedback)),
    ],
)
def test_only_a_label_that_people_stand_by_counts(save, found, caplog, tool, name, order):
    path = save(records := export(tool)[::order], name)
    if "json" not in name:
        getattr(pd.DataFrame(records), f"to_{path.suffix[1:]}")(path, index=False)
    assert found(path, "text", "label") == RIGHT[::order]
    assert "disagree" in caplog.text and "left out: 1." in caplog.text


@pytest.mark.parametrize("tool", [label_studio, argilla, prodigy])
def test_a_study_file_needs_no_column_names_and_predictions_keep_each_record(save, tool):
    path = save(export(tool), "a.json")
    assert read_corpus(Reading(), path)[["text", "label"]].values.tolist() == RIGHT
    assert len(pd.concat(stream_texts(path, None, 2, "text"))) == len(export(tool))


def test_a_label_that_one_accepts_and_another_rejects_is_disputed(save, found):
    records = prodigy("one", [("cat", True), ("cat", False)], 1) + prodigy("two", [("dog", True)], 2)
    assert found(save(records, "a.jsonl"), "label") == ["", "dog"]


def test_several_questions_are_a_question_and_several_answers_are_several_labels(save, found):
    def task(*results):
        return save([{"data": {"text": "one"}, "annotations": [{"result": results}]}], "a.json")

    path = task(choice("cat"), choice("high", question="urgency"))
    with pytest.raises(LongstoryError, match=r"--label with one of: 'annotated\.pet', 'annotated\.urgency'"):
        found(path, "label")
    assert found(path, "label", label="urgency") == ["high"]
    assert given(*found(task(choice("cat", "dog")), "label")) == ["cat", "dog"]
    with pytest.raises(LongstoryError, match="No person has given"):
        found(task(), "label")
    with pytest.raises(LongstoryError, match="record 1 is not in the form"):
        found(task("cat"), "label")


def test_spacys_cats_give_the_one_that_is_certain(save, found):
    cats = [{"cat": 1.0, "dog": 0.0}, {"cat": False, "dog": True}, {"cat": 0.9, "dog": 0.1}, {"cat": 0, "dog": 0}]
    for records in ([{"text": "a", "cats": each} for each in cats], [["a", {"cats": each}] for each in cats]):
        assert found(save(records, "a.json"), "label") == ["cat", "dog", "", ""]
    path = save([{"text": "a", "cats": {"spam": value}} for value in (1, 0)], "a.jsonl")
    assert found(path, "label") == ["spam", "not spam"]
    assert found(path, "label", label="cats.spam") == ["1", "0"]


@pytest.mark.parametrize("name", ["a.txt", "pets.train", "a.tsv"])
def test_fasttext_labels_stand_anywhere_on_a_line(save, found, name):
    path = save('__label__cat "One, two\n\n__label__dog\tthree; four\nfive __label__cat\nsix\n', name)
    assert found(path, "text", "label") == [['"One, two', "cat"], ["three; four", "dog"], ["five", "cat"], ["six", ""]]


def hugging_face(labels, feature=None):
    features = {"label": feature or {"names": ["cat", "dog"], "_type": "ClassLabel"}}
    table = pa.table({"text": [f"Text {n}" for n in range(len(labels))], "label": labels})
    return table.replace_schema_metadata({"huggingface": json.dumps({"info": {"features": features}})})


def test_class_numbers_take_their_names_and_minus_one_is_no_label_only_there(tmp_path, found):
    pq.write_table(hugging_face([1, 0, -1, None]), path := tmp_path / "a.parquet")
    assert found(path, "label") == ["dog", "cat", "", ""]
    pq.write_table(hugging_face([[1], []], {"feature": {"names": ["cat", "dog"]}, "_type": "List"}), path)
    assert [*map(given, found(path, "label"))] == [["dog"], []]
    pq.write_table(hugging_face([1, -1], {"dtype": "int64", "_type": "Value"}), path)
    assert found(path, "label") == ["1", "-1"]
    pq.write_table(hugging_face([2]), path)
    with pytest.raises(LongstoryError, match="names 2 classes"):
        found(path, "label")


def test_save_to_disk_is_read_whole_or_by_split(save, tmp_path, found):
    save({"splits": ["train", "test"]}, "dataset_dict.json")
    for split, labels in {"train": [0, 1], "test": [1]}.items():
        save({"_data_files": []}, f"{split}/state.json")
        save({"features": {}}, f"{split}/dataset_info.json")
        for name in ("data-00000-of-00001.arrow", "cache-0123abcd.arrow"):
            with pa.ipc.new_stream(tmp_path / split / name, (table := hugging_face(labels)).schema) as stream:
                stream.write(table)
    assert found(tmp_path, "split", "label") == [["test", "dog"], ["train", "cat"], ["train", "dog"]]
    assert found(tmp_path / "train", "label") == ["cat", "dog"]
