"""What a folder holds: the tables of one data set, or documents with their classes and split."""

import os
import re
from collections.abc import Iterator
from functools import cache
from mimetypes import MimeTypes
from pathlib import Path

from longstory.corpus.cells import Record
from longstory.corpus.documents import note_left_out
from longstory.corpus.kinds import FORMATTED, PLAIN, TABLES, kind_of
from longstory.corpus.names import part_of, plain, words
from longstory.errors import LongstoryError

HIDDEN = (".", "__MACOSX", "~$")
ABOUT = re.compile(  # files that describe the data
    r"(licen[cs]e|copying|citation)(\.\w+)*|(.*/)?(readme(\.\w+)*|desktop\.ini|thumbs\.db"
    r"|(dataset_infos?|dataset_dict|state|dataset-metadata)\.json|cache-\w+\.arrow)",
    re.IGNORECASE,
)
UNLABELLED = ("unsup", "unsupervised", "unlabeled", "unlabelled")
SHARD_WORD = re.compile(r"(part|shard|chunk|c)?\d+|[0-9a-f]{8,}|of|set")

type Place = tuple[str, ...]  # of a file in the folder


def survey(folder: Path) -> tuple[dict[Path, str | None], list[Record]]:
    """Either tables, each with its part of a split, or documents, each with an `id` and any `label` and `split`."""
    kinds = {place: kind_of(place[-1]) for place in sorted(_files(folder, ())) if not ABOUT.fullmatch("/".join(place))}
    tables = [place for place, kind in kinds.items() if kind in TABLES]
    documents = [place for place, kind in kinds.items() if kind not in TABLES and not _is_media(kind)]
    if not (nested := [place for place in documents if len(place) > 1]):
        documents = [place for place in documents if kinds[place] in PLAIN + FORMATTED or not tables]
        parts = [place for place in documents if part_of(place[0])]
        if not tables and _divides(parts) and 2 * len(parts) >= len(documents) and len(parts) <= 3:
            tables = parts  # train.txt and test.txt, as fastText takes
    records: dict[Place, Record] = {}
    shards: dict[Place, str | None] = {}
    documents = nested or documents
    # Beside a training and a test table, only what is surely a document weighs against them.
    sure = [place for place in documents if kinds[place] in PLAIN + FORMATTED] if _divides(tables) else documents
    if len(sure) > len(tables):
        records = _documents(documents, kinds)
    elif tables:
        shards = _one_data_set(tables, folder)
    else:
        raise LongstoryError(f"{folder} holds no documents and no table. Put each document in CLASS/NAME.txt.")
    others = ["/".join(place) for place in kinds if place not in records and place not in shards]
    note_left_out(folder, others, "they stand apart from the data")
    return {folder.joinpath(*place): part for place, part in shards.items()}, list(records.values())


def _files(folder: Path, parts: Place) -> Iterator[Place]:
    """Links to folders are followed at the top alone."""
    for entry in list(os.scandir(folder.joinpath(*parts))):
        if entry.name.startswith(HIDDEN):
            continue
        if entry.is_dir(follow_symlinks=not parts):
            yield from _files(folder, (*parts, entry.name))
        elif entry.is_file():
            yield (*parts, entry.name)


@cache
def _is_media(kind: str) -> bool:
    """Or another format whose bytes are not its text."""
    media = _known_types().get(kind, "").startswith(("image/", "audio/", "video/", "font/"))
    return media or kind in (".rtf", ".ps", ".css", ".js", ".ipynb")


@cache
def _known_types() -> dict[str, str]:
    return MimeTypes().types_map[True]  # Python's own, which are the same on every machine


def _divides(places: list[Place]) -> bool:
    """Whether they are named for a training part and another."""
    parts = set(map(part_of, {name for place in places for name in place}))
    return "train" in parts and len(parts - {None}) > 1


def _one_data_set(tables: list[Place], folder: Path) -> dict[Place, str | None]:
    """Tables belong together if their names differ only in a shard's number and a part of the split."""
    families: dict[tuple[str | bool, ...], dict[Place, str | None]] = {}
    for place in tables:
        part = next(filter(None, map(part_of, reversed(place))), None)
        named = (word for word in words("/".join(place)) if not SHARD_WORD.fullmatch(word) and not part_of(word))
        families.setdefault((bool(part), *named), {})[place] = part
    likely = [family for family in families.values() if "train" in family.values() and len({*family.values()}) > 1]
    if len(likely := likely or list(families.values())) > 1:
        raise LongstoryError(
            f"{folder} holds several tables, such as {' and '.join('/'.join(min(each)) for each in likely[:2])}. "
            "Give the file or folder that you mean, or to have several read as one, name them part-1, part-2 and so on."
        )
    return likely[0] if len({*likely[0].values()}) > 1 else dict.fromkeys(likely[0])


def _documents(places: list[Place], kinds: dict[Place, str]) -> dict[Place, Record]:
    """CLASS/NAME, SPLIT/CLASS/NAME or CLASS/SPLIT/NAME, under any folders that hold them all."""
    if len(endings := {kinds[place] for place in places}) > 1 and ".txt" in endings:
        # Beside NAME.txt, NAME.pdf is the same document, and NAME.ann is about it.
        texts = {(*place[:-1], place[-1][:-4]) for place in places if kinds[place] == ".txt"}
        places = [p for p in places if kinds[p] == ".txt" or (*p[:-1], p[-1].rpartition(".")[0] or p) not in texts]
    folders = {place[:-1] for place in places}
    levels = _levels({folder for folder in folders if not {*map(plain, folder)} & {*UNLABELLED}} or folders)
    return {place: {"id": "/".join(place)} | levels[place[:-1]] for place in places if place[:-1] in levels}


def _levels(folders: set[Place], top: int = 0) -> dict[Place, Record]:
    """The `split` and `label` of each folder whose files are documents."""
    names = {folder[top] for folder in folders if len(folder) > top}
    inner = {folder for folder in folders if len(folder) > top + 1}
    if len(names) == 1 and (len({each[top + 1] for each in inner}) > 1 or any(len(each) > top + 2 for each in inner)):
        return _levels(inner, top + 1)
    if _divides([folder[top : top + 1] for folder in inner]) or (inner and all(map(part_of, names))):
        return {each: {"split": each[top], "label": each[top + 1]} for each in inner if part_of(each[top])}
    if _divides([(name,) for name in names]) and all(map(part_of, names)):
        return {each: {"split": each[top]} for each in folders}
    if _divides([folder[top + 1 : top + 2] for folder in inner]) and all(part_of(each[top + 1]) for each in inner):
        return {each: {"split": each[top + 1], "label": each[top]} for each in inner}
    return {each: {"label": each[top]} if each else {} for each in folders}
