"""Finding a model's tokens in texts."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike, NDArray
lazy import pyarrow as pa
lazy import pyarrow.compute as pc
lazy from tokenizers import Encoding, Tokenizer, normalizers, pre_tokenizers

from longstory.batching import FOR_A_TOKENIZER, batches
from longstory.characters import Spans
lazy from longstory.neural.checkpoint import Checkpoint


class TokenCounter:
    """Special tokens do not count."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        # A saved tokenizer may cut or pad everything to a length of its own.
        tokenizer.no_truncation()
        tokenizer.no_padding()
        self.tokenizer, added = tokenizer, tokenizer.get_added_tokens_decoder().values()
        self.word_by_word = (
            isinstance(tokenizer.normalizer, normalizers.BertNormalizer)
            and isinstance(tokenizer.pre_tokenizer, pre_tokenizers.BertPreTokenizer)
            and not any(token.rstrip or any(map(str.isspace, token.content)) for token in added)
        )
        """Whether what stands between two spaces has the same tokens wherever it stands."""

    def count(self, texts: Sequence[str]) -> list[int]:
        return [len(tokens) for tokens in _tokenize(texts, self.tokenizer.encode_batch_fast)]

    def share_in(self, token: int | None, texts: Sequence[str]) -> float:
        """Of the characters that the texts' tokens cover, the share that this one does."""
        read = list(_tokenize(texts, self.tokenizer.encode_batch))
        sizes = np.array([end - start for tokens in read for start, end in tokens.offsets])
        return float(sizes[[id == token for tokens in read for id in tokens.ids]].sum() / (sizes.sum() or 1))

    def within(self, text: str, ends: NDArray[np.int32], spans: Spans) -> int | None:
        """The count of the text that the spans make, where it follows from their source's token `ends`."""
        if self.word_by_word and all(text[a - 1 : a] in " \n" and text[b : b + 1] in " \n" for a, b in spans.tolist()):
            before, after = ends.searchsorted(spans, "right").sum(axis=0)
            return int(after - before)
        return None

    def ends(self, texts: Sequence[str]) -> list[NDArray[np.int32]]:
        """For each text, the character at which each of its tokens ends."""
        find = self._ends_by_word if self.word_by_word else self._ends
        return [np.maximum.accumulate(ends, dtype=np.int32) for batch in batches(texts) for ends in find(texts[batch])]

    def _ends(self, texts: Sequence[str]) -> Iterator[list[int]]:
        return ([end for _, end in tokens.offsets] for tokens in _tokenize(texts, self.tokenizer.encode_batch))

    def _ends_by_word(self, texts: Sequence[str]) -> Iterator[NDArray[np.int32]]:
        """Each distinct word is tokenized once, which in running text is a tenth of the work."""
        by_text = pc.split_pattern(pa.array(texts, pa.large_string()), " ")
        words = by_text.flatten().dictionary_encode()
        by_word = self._ends_in_words(words.dictionary.to_pylist()).take(words.indices)
        # Where each word starts, as if all the texts stood end to end.
        characters = _starts(pc.utf8_length(words.dictionary).take(words.indices).to_numpy())
        tokens = by_word.offsets.to_numpy()
        ends = by_word.flatten().to_numpy() + characters[:-1].repeat(np.diff(tokens))
        for first, last in pairwise(by_text.offsets.to_pylist()):
            yield ends[tokens[first] : tokens[last]] - characters[first]

    def _ends_in_words(self, words: list[str]) -> pa.ListArray:
        """The tokenizer gets them in lines, since it takes longer to start on a text than to read a word."""
        starts, lines = _starts([len(word) for word in words]), list(batches(words, 1000))
        found = self._ends([" ".join(words[line]) for line in lines])
        ends = np.concatenate([starts[line.start] + np.array(own, int) for line, own in zip(lines, found, strict=True)])
        offsets = np.maximum.accumulate(ends).searchsorted(starts, "right")
        return pa.ListArray.from_arrays(offsets, ends - starts[:-1].repeat(np.diff(offsets)))


def _starts(lengths: ArrayLike) -> NDArray[np.int64]:
    """Of words that each have a space after them, and last where they all end."""
    return np.append(0, np.add(lengths, 1).cumsum())


@cache
def token_counter(model: str) -> TokenCounter:
    """`model` is a hub name, a model's folder or a tokenizer.json."""
    if model.endswith(".json"):
        return TokenCounter(Tokenizer.from_file(model))
    return TokenCounter(Checkpoint(model).tokenizer().backend_tokenizer)


def _tokenize(texts: Sequence[str], encode: Callable[..., list[Encoding]]) -> Iterator[Encoding]:
    for batch in batches(texts, FOR_A_TOKENIZER):
        yield from encode(list(texts[batch]), add_special_tokens=False)
