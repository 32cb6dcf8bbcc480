"""The bag of words that a strategy learns from."""

from collections.abc import Sequence
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from longstory.learners.bag import Bag
from longstory.shorten.ruler import Shelf

_counted: WeakKeyDictionary[Shelf, Bag] = WeakKeyDictionary()


def bag_of(documents: Sequence[Any]) -> Bag:
    """Documents that were measured together are counted once, however many folds learn from them."""
    shelves = {getattr(document, "shelf", None) for document in documents}
    if len(shelves) != 1 or (shelf := shelves.pop()) is None:
        return Bag.of(document.text for document in documents)
    if shelf not in _counted:
        _counted[shelf] = Bag.of(shelf.texts)
    return _counted[shelf][np.array([document.row for document in documents])]
