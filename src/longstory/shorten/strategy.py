"""What every strategy is: a scikit-learn transformer from texts to shorter texts."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import ConfigDict, PositiveInt
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from longstory.batching import batches
from longstory.characters import Spans
from longstory.errors import LongstoryError
from longstory.labels import are_several, each, given, written
from longstory.learners.examples import inner_folds
from longstory.shorten.document import Document, Shortened, as_documents, as_spans, join
from longstory.shorten.ends import Ends
from longstory.shorten.ruler import Measured, Ruler, Unit
from longstory.study.base import checked

Texts = Iterable[str | Document]


@dataclass(kw_only=True, repr=False, eq=False)
class Strategy(TransformerMixin, BaseEstimator):
    """Subclass it as a dataclass of typed parameters, and write `select`.

    One that learns from labels also sets `learns` and writes `learn`. The budget is enforced here.
    """

    budget: PositiveInt = 128
    """The most that a shortened text may hold."""
    unit: Unit = "words"
    """What the budget counts."""
    tokenizer: str | None = None
    """The model whose tokens count, when the unit is `tokens`."""

    __pydantic_config__ = ConfigDict(arbitrary_types_allowed=True)

    learns: ClassVar[bool] = False
    cross_fits: ClassVar[bool] = True
    """Whether a strategy that learns shortens its own training documents out of fold."""
    portable: ClassVar[bool] = True
    """Whether it needs nothing but a document's text, and so works on new documents."""

    @property
    def budgeted(self) -> bool:
        return True

    def check(self) -> None:
        """Raise LongstoryError where parameters that are each valid do not go together."""

    def learn(self, documents: Sequence[Document], labels: NDArray[Any]) -> None:
        """Learn from the training documents, into attributes whose names end in an underscore."""

    def select(self, document: Measured, budget: int) -> Spans:
        """The spans to keep of a document that is over the budget."""
        raise NotImplementedError

    def summarizing(self, automatic: str | None = None) -> dict[str, Any] | None:
        """The settings of a model that is to write each document's `generated` text ahead of time, if it needs one."""
        return None

    def stopping(self) -> dict[str, Any] | None:
        """The `loss` or mean `budget` at which the classifier is to stop reading, if that is left to it."""
        return None

    def ends(self) -> Ends | None:
        """Those of a document that it keeps from, if the rest need not be measured."""
        return None

    def important_words(self) -> dict[str, float]:
        """For the report: the words that it has learned to look for, the most important first."""
        return {}

    def fit(self, X: Texts, y: ArrayLike | None = None) -> Self:
        checked(type(self), self.get_params()).check()
        if self.learns:
            documents = as_documents(X)
            self.learn(documents, self._labels(documents, y))
        return self

    def transform(self, X: Texts) -> list[str]:
        documents = as_documents(X)
        parts = batches([document.text for document in documents]) if documents else [slice(0)]
        return [shortened.text for part in parts for shortened in self.shorten(documents[part])]

    def fit_transform(self, X: Texts, y: ArrayLike | None = None) -> list[str]:
        return [shortened.text for shortened in self.fit_shorten(X, y)]

    def shorten(self, X: Texts) -> list[Shortened]:
        """Like `transform`, with the spans kept and their length."""
        checked(type(self), self.get_params()).check()
        check_is_fitted(self)
        return self.reduce(self.measure(X))

    def fit_shorten(self, X: Texts, y: ArrayLike | None = None, groups: Iterable[Any] | None = None) -> list[Shortened]:
        """Fit, and shorten the training documents as a classifier should see them."""
        documents = self.measure(X)
        if not (self.learns and self.cross_fits):
            return self.fit(documents, y).shorten(documents)
        shortened = self.shorten_out_of_fold(documents, y, groups)  # first, so that its copies have learned nothing
        self.fit(documents, y)
        return shortened

    def shorten_out_of_fold(
        self, X: Texts, y: ArrayLike | None, groups: Iterable[Any] | None = None
    ) -> list[Shortened]:
        """Shorten each document with a copy of the strategy that never saw its label, nor its group's."""
        documents = self.measure(X)
        labels = self._labels(documents, y)
        shortened: dict[int, Shortened] = {}
        for train, held in inner_folds([d.text for d in documents] if groups is None else groups):
            fitted = clone(self).fit([documents[row] for row in train], labels[train])
            shortened.update(zip(held, fitted.shorten([documents[row] for row in held]), strict=True))
        return [shortened[row] for row in range(len(documents))]

    def measure(self, X: Texts) -> list[Measured]:
        ruler, documents, ends = Ruler(self.unit, self.tokenizer), as_documents(X), self.ends()
        return ends.measure(ruler, documents) if ends else ruler.measure(documents)

    def reduce(self, documents: list[Measured]) -> list[Shortened]:
        """Select within the budget. A document that fits stays as it is."""
        result = {row: whole(document) for row, document in enumerate(documents) if document.length <= self.budget}
        allowed = {row: self.budget for row in range(len(documents)) if row not in result}
        while allowed:
            rows = list(allowed)
            chosen = [self._choose(documents[row], allowed[row]) for row in rows]
            for row, shortened in zip(rows, kept([documents[row] for row in rows], chosen), strict=True):
                result[row] = shortened
                # A word can take more tokens beside new neighbours. Then choose again, with less to spend.
                excess = shortened.length - self.budget
                if excess <= 0:
                    del allowed[row]
                elif allowed[row] == 0:
                    raise LongstoryError(f"{type(self).__name__}.select keeps more than the budget it is given.")
                else:
                    allowed[row] = max(allowed[row] - excess, 0)
        return [result[row] for row in range(len(documents))]

    def _choose(self, document: Measured, budget: int) -> Spans:
        spans = as_spans(self.select(document, budget))
        document.forget_words()
        edges = spans[spans[:, 0].argsort(kind="stable")].ravel()
        if (edges[1:] < edges[:-1]).any():
            raise LongstoryError(f"{type(self).__name__}.select gives spans that overlap or run backwards.")
        return spans

    def _labels(self, documents: Sequence[Document], y: ArrayLike | None) -> NDArray[Any]:
        """Where a document has several labels, they are a list."""
        labels: Any = None if y is None or getattr(y, "ndim", 1) != 1 else each(given, y)  # type: ignore[arg-type]
        if labels is None or len(labels) != len(documents):
            raise LongstoryError(f"{type(self).__name__} learns from labels: give one, or a list, for each text.")
        return labels if are_several(map(written, labels)) else np.asarray(y)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = tags.target_tags.required = self.learns
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags


def whole(document: Measured) -> Shortened:
    return Shortened(document.text, as_spans([0, len(document.text)]), document.length)


def kept(documents: Sequence[Measured], chosen: Sequence[Spans]) -> Iterator[Shortened]:
    """The chosen spans of each document, measured as the text that they make."""
    texts = [join(document.text, spans) for document, spans in zip(documents, chosen, strict=True)]
    known = [document.ruler.within(document, spans) for document, spans in zip(documents, chosen, strict=True)]
    unknown = [text for text, length in zip(texts, known, strict=True) if length is None]
    counted = iter(documents[0].ruler.count(unknown) if unknown else [])
    for spans, text, length in zip(chosen, texts, known, strict=True):
        yield Shortened(text, spans, next(counted) if length is None else length)
