"""A model's forward pass over texts sorted longest first: packed for the BERT family, stock for the rest."""

from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from functools import partial
from itertools import chain, islice
from typing import Any

import numpy as np
import torch
from torch import nn
from torch.nn import functional as F

from longstory.neural.attention import Attention
from longstory.neural.device import Precision, dtype_of, send
from longstory.neural.dropout import AnyDropout, Dropout
from longstory.neural.families import FAMILIES
from longstory.neural.joined import Group, join
from longstory.neural.layout import Layout, Shape, lay_out, snug_shape
from longstory.neural.onednn import TrainedLinear, beats_mkl
from longstory.neural.tokens import Tokenizer, Tokens


class Packed:
    """Runs the model's own modules on texts laid end to end, with no padding between them."""

    def __init__(self, model: Any, precision: Precision) -> None:
        self.model, self.config, self.device = model.eval(), model.config, model.device
        self.dtype = dtype_of(precision)
        layers, self.head = FAMILIES[self.config.model_type]
        self.layers = layers(model.base_model)
        self.depth = len(self.layers)
        self.heads = self.config.num_attention_heads

    def states(self, tokens: Tokens, layers: Sequence[int], *, first_only: bool) -> Iterator[Sequence[torch.Tensor]]:
        """For each of these layers, each text's. With `first_only`, the last layer may give the first token alone."""
        for depth, hidden in enumerate(
            islice(self._hidden(self.lay_out(tokens), None, first_only=first_only), layers[-1]), 1
        ):
            if depth in layers:
                alone = first_only and depth == len(self.layers)
                yield hidden.split(1) if alone else hidden[: len(tokens.ids)].split(tokens.counts.tolist())

    def logits(self, tokens: Tokens, dropout: Dropout | None = None) -> torch.Tensor:
        return self.classify(self.lay_out(tokens, training=dropout is not None), dropout)

    def lay_out(self, tokens: Tokens, shape: Shape | None = None, *, training: bool = False) -> Layout:
        shape = shape or snug_shape(tokens.counts, self.heads, self.device, training=training)
        return lay_out(tokens, shape, self.config, self.dtype, self.device)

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
        hidden = self._embed(layout, dropout)
        attend = Attention(layout, self.heads, hidden.shape[1], dropout)
        drop = dropout or (lambda rows, rate, by_text: rows)
        linear = partial(self._linears, {} if hidden.is_cpu else join(self._groups(first_only), self.dtype))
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
