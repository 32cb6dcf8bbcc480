"""Greedy search, beam search, sampling and beam sampling, by the rules of transformers' `generate`."""

import hashlib
from typing import Any

import numpy as np
import torch
from torch import Tensor
from transformers import (
    ForcedBOSTokenLogitsProcessor,
    ForcedEOSTokenLogitsProcessor,
    LogitsProcessorList,
    NoBadWordsLogitsProcessor,
    SuppressTokensLogitsProcessor,
    TopPLogitsWarper,
)

from longstory.neural.decoder import start_decoder
from longstory.neural.device import send
from longstory.neural.seq2seq import Settings


@torch.inference_mode()
def search(model: Any, inputs: list[list[int]], settings: Settings, seed: int) -> list[list[int]]:
    """The tokens generated for each input, with the end token and without the start token."""
    device, beams = model.device, settings.num_beams
    decoder = start_decoder(model, inputs, beams)
    choices = Choices(settings, device)
    summaries: list[list[int]] = [[] for _ in inputs]

    # One row for each document that is still searching.
    documents = np.arange(len(inputs))
    sequences = torch.full((len(inputs), beams, 1), settings.decoder_start_token_id, device=device)
    finished = torch.full((len(inputs), beams), -torch.inf, device=device)  # best scores, in falling order
    running = finished.clone()
    running[:, 0] = 0  # the beams begin alike, so one stands for all
    hashes = torch.tensor([[_first_hash(seed, ids)] * beams for ids in inputs], device=device)

    while len(documents):
        written = sequences.shape[2]
        logits = decoder.logits(sequences.flatten(0, 1))
        totals, parents, tokens = choices.candidates(logits, sequences, running, hashes)
        rows = torch.arange(len(documents), device=device)[:, None]
        sequences = torch.cat([sequences[rows, parents], tokens[..., None]], 2)
        ended = torch.isin(tokens, choices.ends) | (written + 1 == settings.max_length)

        # Only the first `beams` candidates may finish; the rest are spares for those that do.
        scores = (totals / written**settings.length_penalty).where(ended, -torch.inf)[:, :beams]
        best, which = scores.max(1)
        improved = best > finished[:, 0]
        finished = torch.cat([finished, scores], 1).topk(beams).values
        running, going = totals.where(~ended, -torch.inf).topk(beams)

        # All that the host must know of a step, read at once.
        hopeful = _may_improve(running[:, 0], finished[:, -1], written, settings)
        better, keep = torch.stack([improved, hopeful]).cpu().numpy()
        if better.any():
            found = sequences[rows[:, 0], which, 1:].cpu().numpy()[better]
            for document, summary in zip(documents[better], found.tolist(), strict=True):
                summaries[document] = summary

        staying = _packed(keep)
        rows = send(staying, device)
        kept = rows[:, None], going[rows]
        documents, finished, running = documents[staying], finished[rows], running[rows]
        sequences, hashes = sequences[kept], _extend(hashes[rows[:, None], parents[kept]], tokens[kept])
        decoder.follow(rows, parents[kept])
    return summaries


def _may_improve(best_running: Tensor, worst_finished: Tensor, written: int, settings: Settings) -> Tensor:
    if settings.early_stopping is True:
        return (best_running > -torch.inf) & (worst_finished == -torch.inf)
    if settings.early_stopping == "never" and settings.length_penalty > 0:
        written = settings.max_length - 1
    return best_running / written**settings.length_penalty > worst_finished


def _packed(keep: np.ndarray) -> np.ndarray:
    """The rows to keep, ordered so that few move: the last ones fill the gaps."""
    rows = np.arange(keep.sum())
    rows[~keep[: len(rows)]] = np.flatnonzero(keep[len(rows) :]) + len(rows)
    return rows


class Choices:
    """Turns the model's scores into each document's candidates for the next token."""

    def __init__(self, settings: Settings, device: torch.device) -> None:
        self.settings = settings
        self.ends = torch.tensor(settings.eos_token_id, device=device)
        self.scratch = torch.empty(0, device=device)  # fresh pages at each step cost more than the arithmetic
        # Enough for a beam to go on even if every end token is among them.
        self.per_beam = 1 if settings.num_beams == 1 else len(self.ends) + 1
        self.rules = LogitsProcessorList()
        if settings.bad_words_ids:
            self.rules.append(NoBadWordsLogitsProcessor(settings.bad_words_ids, self.ends))
        if settings.forced_bos_token_id is not None:
            self.rules.append(ForcedBOSTokenLogitsProcessor(settings.forced_bos_token_id))
        if (end := settings.forced_eos_token_id) is not None:
            self.rules.append(ForcedEOSTokenLogitsProcessor(settings.max_length, end, device=device))
        if settings.suppress_tokens:
            self.rules.append(SuppressTokensLogitsProcessor(settings.suppress_tokens, device=device))

    def candidates(
        self, logits: Tensor, sequences: Tensor, running: Tensor, hashes: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Total score, parent beam and token of each document's candidates, best first."""
        documents, beams = running.shape
        wanted = self.per_beam * beams
        scores, tokens = self._shortlist(logits, sequences.flatten(0, 1), wanted)
        totals = (scores + running.view(-1, 1)).view(documents, -1)
        if self.settings.do_sample:
            # The top of scores plus Gumbel noise is a draw without replacement (Kool et al. 2019).
            noise = _gumbel(_extend(hashes.view(-1, 1), tokens)).view(documents, -1)
            drawn = (totals + noise).topk(wanted).indices
            totals, order = totals.gather(1, drawn).sort(descending=True)
            picks = drawn.gather(1, order)
        else:
            totals, picks = totals.topk(wanted)
        return totals, picks // tokens.shape[1], tokens.view(documents, -1).gather(1, picks)

    def _shortlist(self, logits: Tensor, sequences: Tensor, wanted: int) -> tuple[Tensor, Tensor]:
        """The scores and tokens that each beam could be extended by."""
        settings = self.settings
        scores, spare = self.scratch.resize_(2, *logits.shape)
        scores.copy_(logits)
        if settings.num_beams > 1:
            scores = torch.log_softmax(scores, 1, out=spare)
        self._penalize(scores, sequences)
        scores = self.rules(sequences, scores)
        if not settings.do_sample:
            return _top(scores, wanted)
        scores, tokens = _top(scores, max(settings.top_k or scores.shape[1], self.per_beam))
        scores = scores / settings.temperature
        if settings.top_p < 1:
            scores = TopPLogitsWarper(settings.top_p, min_tokens_to_keep=self.per_beam)(sequences, scores)
        return scores, tokens

    def _penalize(self, scores: Tensor, sequences: Tensor) -> None:
        """Works in place on the few tokens concerned; transformers' processors each copy the vocabulary."""
        penalty, size = self.settings.repetition_penalty, self.settings.no_repeat_ngram_size
        length = sequences.shape[1]
        if penalty != 1:
            used = scores.gather(1, sequences)
            scores.scatter_(1, sequences, torch.where(used < 0, used * penalty, used / penalty))
        if 0 < size <= length:
            ngrams = sequences.unfold(1, size, 1)
            repeats = (ngrams[..., :-1] == sequences[:, None, length - size + 1 :]).all(2)
            scores.scatter_add_(1, ngrams[..., -1], torch.where(repeats, -torch.inf, 0.0))
        if length < self.settings.min_length:
            scores.index_fill_(1, self.ends, -torch.inf)


def _top(scores: Tensor, count: int) -> tuple[Tensor, Tensor]:
    return scores.topk(min(count, scores.shape[1]))


# A candidate's noise comes from a hash of the seed, the input and the candidate's own tokens. A stream of
# random numbers would be dealt out by rank, and rounding, which varies with the batch, can swap ranks.


def _first_hash(seed: int, ids: list[int]) -> int:
    return int.from_bytes(hashlib.sha256(f"{seed} {ids}".encode()).digest()[:8], signed=True)


def _extend(hashes: Tensor, tokens: Tensor) -> Tensor:
    """SplitMix64 (Steele et al. 2014), in signed integers."""
    mixed = hashes + (tokens + 1) * (0x9E3779B97F4A7C15 - 2**64)
    mixed = (mixed ^ _shifted(mixed, 30)) * (0xBF58476D1CE4E5B9 - 2**64)
    mixed = (mixed ^ _shifted(mixed, 27)) * (0x94D049BB133111EB - 2**64)
    return mixed ^ _shifted(mixed, 31)


def _shifted(values: Tensor, bits: int) -> Tensor:
    return (values >> bits) & (2 ** (64 - bits) - 1)


def _gumbel(hashes: Tensor) -> Tensor:
    uniform = (_shifted(hashes, 12).double() + 0.5) / 2**52
    return -(-uniform.log()).log()
