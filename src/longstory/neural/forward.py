"""A model's forward pass over texts sorted longest first: packed for the BERT family, stock for the rest."""

from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import replace
from functools import cache, partial
from itertools import chain, islice
from typing import Any

import numpy as np
import torch
from torch import nn
from torch.nn import functional as F

from longstory.errors import LongstoryError
from longstory.neural.attention import Attention
from longstory.neural.checkpoint import Checkpoint
from longstory.neural.device import Precision, dtype_of, send
from longstory.neural.dropout import AnyDropout, Dropout
from longstory.neural.families import FAMILIES
from longstory.neural.int8 import Int8Linear
from longstory.neural.joined import Group, join
from longstory.neural.layout import Layout, Shape, lay_out, snug_shape
from longstory.neural.onednn import TrainedLinear, beats_mkl
from longstory.neural.tokens import Tokenizer, Tokens

BYTES_KEPT = 2**31  # of frozen layers' states; the texts that come after are read anew each time


class Packed:
    """Runs the model's own modules on texts laid end to end, with no padding between them."""

    def __init__(self, model: Any, precision: Precision) -> None:
        self.model, self.config, self.device = model.eval(), model.config, model.device
        self.dtype = dtype_of(precision)
        layers, self.head = FAMILIES[self.config.model_type]
        self.layers = layers(model.base_model)
        self.depth = len(self.layers)
        self.heads = self.config.num_attention_heads
        self.joins = self.device.type != "cpu"
        self.frozen: Frozen | None = None

    def round_to_int8(self) -> None:
        rounded, self.joins = cache(Int8Linear), False  # ALBERT's layers recur
        self.layers = [
            replace(layer, **{name: rounded(part) for name, part in vars(layer).items() if type(part) is nn.Linear})  # type: ignore[arg-type]
            for layer in self.layers
        ]

    def freeze(self, frozen: "Frozen") -> None:
        """Leaves the lower layers to `frozen`, and out of any training."""
        lower, self.layers, self.frozen = self.layers[: frozen.depth], self.layers[frozen.depth :], frozen
        for part in [self.model.base_model.embeddings, *(part for layer in lower for part in vars(layer).values())]:
            if isinstance(part, nn.Module):
                part.requires_grad_(False)

    def states(self, tokens: Tokens, layers: Sequence[int], *, first_only: bool) -> Iterator[Sequence[torch.Tensor]]:
        """For each of these layers, each text's. With `first_only`, the last layer may give the first token alone."""
        passing = self._hidden(self.lay_out(tokens), None, first_only=first_only)
        for depth, hidden in enumerate(islice(passing, layers[-1]), 1):
            if depth in layers:
                alone = first_only and depth == len(self.layers)
                yield hidden.split(1) if alone else hidden[: len(tokens.ids)].split(tokens.counts.tolist())

    def logits(self, tokens: Tokens, dropout: Dropout | None = None) -> torch.Tensor:
        return self.classify(self.lay_out(tokens, training=dropout is not None), dropout)

    def lay_out(self, tokens: Tokens, shape: Shape | None = None, *, training: bool = False) -> Layout:
        shape = shape or snug_shape(tokens.counts, self.heads, self.device, training=training)
        layout = lay_out(tokens, shape, self.config, self.dtype, self.device)
        return replace(layout, below=self.frozen.states(tokens, shape.rows)) if self.frozen else layout

    def classify(self, layout: Layout, dropout: AnyDropout | None) -> torch.Tensor:
        """The logits, from tensors on the device alone."""
        (rows,) = deque(self._hidden(layout, dropout, first_only=True), maxlen=1)
        for step in self.head(self.model):
            if callable(step):
                rows = step(rows)
            elif dropout:
                rows = dropout(rows, step, by_text=True)
        return rows

    def _hidden(self, layout: Layout, dropout: AnyDropout | None, *, first_only: bool) -> Iterator[torch.Tensor]:
        """After each layer."""
        hidden = self._embed(layout, dropout) if layout.below is None else layout.below
        attend = Attention(layout, self.heads, hidden.shape[1], dropout)
        drop = dropout or (lambda rows, rate, by_text: rows)
        linear = partial(self._linears, join(self._groups(first_only), self.dtype) if self.joins else {})
        for depth, layer in enumerate(self.layers, 1):
            # Nothing reads what the last layer makes of the other tokens.
            if by_text := first_only and depth == len(self.layers):
                parts = linear(hidden, layer.key, layer.value)
                hidden = hidden.index_select(0, layout.starts)
                parts += linear(hidden, layer.query)
            else:
                parts = linear(hidden, layer.key, layer.value, layer.query)
            [rows] = linear(attend(parts, layer.attention_dropout, by_text=by_text), layer.mix)
            hidden = layer.mix_norm(hidden + drop(rows, layer.mix_dropout, by_text=by_text))
            [rows] = linear(layer.activation(*linear(hidden, layer.up)), layer.down)
            yield (hidden := layer.down_norm(hidden + drop(rows, layer.down_dropout, by_text=by_text)))

    def _groups(self, first_only: bool) -> list[Group]:
        """The linear layers that are worth joining or need casting."""
        groups: list[Group] = [(layer.key, layer.value, layer.query) for layer in self.layers]
        if first_only:
            groups[-1:] = groups[-1][:2], groups[-1][2:]
        groups += [(linear,) for layer in self.layers for linear in (layer.mix, layer.up, layer.down)]
        return [group for group in groups if len(group) > 1 or group[0].weight.dtype != self.dtype]

    def _linears(self, joined: dict[Group, Any], rows: torch.Tensor, *layers: nn.Linear) -> list[torch.Tensor]:
        """What each layer makes of the rows: side by side in one tensor, if the layers are `joined`."""
        rows = rows.to(self.dtype)
        if layers in joined:
            return [F.linear(rows, *joined[layers])]
        if isinstance(layers[0], Int8Linear):
            rounded = layers[0].ready(rows)
            return [layer(rounded) for layer in layers]
        return [self._linear(layer, rows) for layer in layers]

    def _embed(self, layout: Layout, dropout: AnyDropout | None) -> torch.Tensor:
        tables = self.model.base_model.embeddings
        rows = tables.word_embeddings(layout.ids)
        if hasattr(tables, "token_type_embeddings"):
            rows = rows + tables.token_type_embeddings.weight[0]
        rows = tables.LayerNorm(rows + tables.position_embeddings.weight.index_select(0, layout.positions))
        if dropout:
            rows = dropout(rows, tables.dropout.p)
        if self.config.model_type == "albert":
            rows = self.model.base_model.encoder.embedding_hidden_mapping_in(rows)
        return rows

    def _linear(self, layer: nn.Module, rows: torch.Tensor) -> torch.Tensor:
        if not isinstance(layer, nn.Linear):  # frozen, and laid out for this CPU
            return layer(rows)
        if rows.is_cpu and self.dtype == torch.float32 and beats_mkl():
            return TrainedLinear.apply(rows, layer.weight, layer.bias)
        return F.linear(rows, layer.weight.to(self.dtype), layer.bias.to(self.dtype))


class Frozen:
    """What a model's lowest layers make of each text, kept from epoch to epoch and from fold to fold."""

    def __init__(self, forward: Packed, depth: int) -> None:
        self.forward, self.depth, self.room = forward, depth, BYTES_KEPT
        self.kept: dict[bytes, torch.Tensor] = {}

    @torch.no_grad()
    def states(self, tokens: Tokens, rows: int) -> torch.Tensor:
        """End to end, with spare rows to make up so many."""
        states = torch.cat([self._of(tokens[text : text + 1]) for text in range(len(tokens))]).float()
        return F.pad(states, (0, 0, 0, rows - len(states)))

    def _of(self, text: Tokens) -> torch.Tensor:
        """Alone, so that it is the same in whichever batch it first comes."""
        if (states := self.kept.get(key := text.ids.tobytes())) is None:
            [[states]] = self.forward.states(text, [self.depth], first_only=False)
            states = states.to(self.forward.dtype, copy=True)
            if states.nbytes <= self.room:
                self.kept[key], self.room = states, self.room - states.nbytes
        return states


class Padded:
    """Runs transformers' own forward pass, on texts padded to the longest among them."""

    def __init__(self, model: Any, tokenizer: Tokenizer, precision: Precision) -> None:
        self.model, self.device, self.depth = model, model.device, model.config.num_hidden_layers
        self.sparse = model.config.model_type == "big_bird" and model.config.attention_type == "block_sparse"
        self.casts = precision == "bf16" and not self.sparse  # whose attention fails under autocast
        self.pad, self.side = tokenizer.stock.pad_token_id, tokenizer.stock.padding_side

    def states(self, tokens: Tokens, layers: Sequence[int], *, first_only: bool) -> Iterator[Sequence[torch.Tensor]]:
        inner = layers[0] < self.depth
        outputs = [self._run(part, training=False, output_hidden_states=inner) for part in self._parts(tokens)]
        for depth in layers:
            hidden = [each.last_hidden_state if depth == self.depth else each.hidden_states[depth] for each in outputs]
            texts = zip(chain(*hidden), tokens.counts.tolist(), strict=True)
            yield [text[-count:] if self.side == "left" else text[:count] for text, count in texts]

    def logits(self, tokens: Tokens, dropout: Dropout | None = None) -> torch.Tensor:
        logits: list[torch.Tensor] = []
        for part in self._parts(tokens):
            if dropout:
                torch.manual_seed(dropout.seed + dropout.first_text + sum(map(len, logits)))
            logits.append(self._run(part, training=dropout is not None).logits.float())
        return torch.cat(logits)

    def _parts(self, tokens: Tokens) -> Iterator[Tokens]:
        """The texts that may be padded together, with the model readied for each part in turn."""
        if not self.sparse:
            yield tokens
            return
        # What BigBird attends to follows from the padded length, and one short pass would leave it on full attention.
        config = self.model.config
        blocks = -(-tokens.counts // config.block_size)
        blocks[blocks <= 5 + 2 * config.num_random_blocks] = 0
        for count in np.unique(blocks)[::-1]:
            self.model.base_model.set_attention_type("block_sparse" if count else "original_full")
            yield tokens[np.flatnonzero(blocks == count)]

    def _run(self, tokens: Tokens, *, training: bool, **options: Any) -> Any:
        real = np.arange(tokens.counts.max()) < tokens.counts[:, None]
        if self.side == "left":
            real = real[:, ::-1]
        ids = np.full(real.shape, self.pad, np.int64)
        ids[real] = tokens.ids
        mask = send(real.astype(np.int64), self.device)
        self.model.train(training)
        with torch.autocast(self.device.type, torch.bfloat16) if self.casts else nullcontext():
            return self.model(input_ids=send(ids, self.device), attention_mask=mask, **options)


def can_pack(config: Any) -> bool:
    return config.model_type in FAMILIES and not getattr(config, "is_decoder", False)


def forward_pass(model: Any, tokenizer: Tokenizer, precision: Precision) -> Packed | Padded:
    return Packed(model, precision) if can_pack(model.config) else Padded(model, tokenizer, precision)


def packed_for(setting: str, checkpoint: Checkpoint, forward: Packed | Padded) -> Packed:
    if not isinstance(forward, Packed):
        raise LongstoryError(
            f"`{setting}` needs a model of the BERT family, and {checkpoint.name!r} is not. Remove it."
        )
    return forward
