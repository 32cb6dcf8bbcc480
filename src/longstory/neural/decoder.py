"""Running a decoder one token at a time, over the beams of several documents.

Both decoders here run transformers' own modules. `SharedDecoder` replaces only the cache and the attention
function, so that a document's beams share their keys and values.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad, scaled_dot_product_attention
from torch.nn.utils.rnn import pad_sequence
from transformers import AttentionInterface, DynamicCache, EncoderDecoderCache

from longstory.neural.device import send

SHARED_ATTENTION = "longstory_beams"
SHARED_DECODERS = {"bert", "roberta", "xlm-roberta", "t5", "mt5", "bart", "mbart", "pegasus", "marian"}
SLOTS_AT_A_TIME = 32
INPUTS_ON_A_GPU = 16


def attention_for(config: Any) -> str | None:
    """The attention to load a model with: ours where the tests cover its architecture, or else its own."""
    halves = (config.encoder, config.decoder) if config.model_type == "encoder-decoder" else (config,)
    return SHARED_ATTENTION if all(half.model_type in SHARED_DECODERS for half in halves) else None


def shares_beams(model: Any) -> bool:
    return model.config._attn_implementation == SHARED_ATTENTION


def start_decoder(model: Any, inputs: list[list[int]], beams: int) -> "StockDecoder | SharedDecoder":
    """Encodes the inputs, and readies the decoder for its first token."""
    # On a CPU padding costs more than calls do. Other architectures' encoders do not all ignore it.
    at_once = INPUTS_ON_A_GPU if shares_beams(model) and model.device.type != "cpu" else 1
    encoded = [_encode(model, inputs[first : first + at_once]) for first in range(0, len(inputs), at_once)]
    states = pad_sequence([text for output in encoded for text in output.last_hidden_state], batch_first=True)
    kind = SharedDecoder if shares_beams(model) else StockDecoder
    return kind(model, type(encoded[0])(last_hidden_state=states), send(_present(inputs), model.device), beams)


def _present(inputs: list[list[int]]) -> np.ndarray:
    lengths = np.array([len(ids) for ids in inputs])
    return np.arange(lengths.max()) < lengths[:, None]


def _encode(model: Any, inputs: list[list[int]]) -> Any:
    present = _present(inputs)
    ids = np.zeros(present.shape, np.int64)
    ids[present] = np.concatenate(inputs)
    mask = None if present.all() else _additive(send(present, model.device)[:, None, None], model.dtype)
    return model.get_encoder()(input_ids=send(ids, model.device), attention_mask=mask)


def _additive(attends: Tensor, dtype: torch.dtype) -> Tensor:
    """0 to attend, minus infinity not to."""
    return attends.to(dtype).log()


class StockDecoder:
    """Any architecture, with a cache for each beam, as in `generate`."""

    def __init__(self, model: Any, encoded: Any, present: Tensor, beams: int) -> None:
        self.model, self.encoded, self.beams = model, encoded, beams
        self.encoded.last_hidden_state = encoded.last_hidden_state.repeat_interleave(beams, 0)
        self.present = present.long().repeat_interleave(beams, 0)
        self.cache = EncoderDecoderCache(DynamicCache(), DynamicCache())

    def logits(self, sequences: Tensor) -> Tensor:
        """Scores for the token after each sequence. A document's beams are consecutive rows."""
        inputs = self.model.prepare_inputs_for_generation(
            sequences,
            next_sequence_length=1,
            encoder_outputs=self.encoded,
            attention_mask=self.present,
            cache=self.cache,
            use_cache=True,
        )
        return self.model(**inputs).logits[:, -1]

    def follow(self, documents: Tensor, parents: Tensor) -> None:
        """Goes on with these documents only; `parents` says which of its beams each new beam extends."""
        rows = (documents[:, None] * self.beams + parents).flatten()
        if len(rows) < len(self.present):
            self.encoded.last_hidden_state = self.encoded.last_hidden_state[rows]
            self.present = self.present[rows]
            self.cache.reorder_cache(rows)
        elif self.beams > 1:
            self.cache.self_attention_cache.reorder_cache(rows)


class BeamTree(DynamicCache):
    """The keys and values of generated tokens, each held once however many beams descend from it.

    A document has a pool of slots, and a beam sees those of its ancestors. Beams change places by changing
    what they see, and a slot that no beam sees is used again. Attention does not mind the order.
    """

    def __init__(self, documents: int, beams: int, device: torch.device) -> None:
        super().__init__()
        self.length = 0
        self.sees = torch.zeros(documents, beams, 0, dtype=torch.bool, device=device)
        self.positions = torch.zeros(documents, 0, dtype=torch.long, device=device)
        self.pools: dict[int, list[Tensor]] = {}  # a layer's keys and values: documents, heads, slots, width

    def allot(self) -> None:
        """Gives each beam a slot for its newest token."""
        _, beams, size = self.sees.shape
        self.slots = pad(self.sees.any(1), (0, beams)).byte().argsort(stable=True)[:, :beams]
        more = max(beams, SLOTS_AT_A_TIME) if self.slots.max() >= size else 0
        self.sees = pad(self.sees, (0, more)).scatter_(2, self.slots[..., None], True)
        self.positions = pad(self.positions, (0, more)).scatter_(1, self.slots, self.length)

    def update(self, keys: Tensor, values: Tensor, layer: int, *args: Any, **kwargs: Any) -> list[Tensor]:
        documents, beams, size = self.sees.shape
        _, heads, _, width = keys.shape
        if layer not in self.pools:
            self.pools[layer] = [keys.new_zeros(documents, heads, 0, width)] * 2
        if more := size - self.pools[layer][0].shape[2]:
            self.pools[layer] = [pad(pool, (0, 0, 0, more)) for pool in self.pools[layer]]
        rows = torch.arange(documents, device=keys.device)[:, None]
        for pool, new in zip(self.pools[layer], (keys, values), strict=True):
            pool[rows, :, self.slots] = new.view(documents, beams, heads, width)
        return self.pools[layer]

    def get_seq_length(self, *args: Any, **kwargs: Any) -> int:
        return self.length


class SharedDecoder:
    """The beams of a document share one copy of the encoder's keys and values, and one `BeamTree`."""

    def __init__(self, model: Any, encoded: Any, present: Tensor, beams: int) -> None:
        self.model, self.encoded = model, encoded
        self.cross_mask = _additive(present[:, None, None], model.dtype)
        self.tree = BeamTree(len(present), beams, model.device)
        self.cache = EncoderDecoderCache(self.tree, DynamicCache())
        # A pair hands its decoder only the arguments that are addressed to it.
        self.argument = "decoder_shared" if model.config.model_type == "encoder-decoder" else "shared"

    def logits(self, sequences: Tensor) -> Tensor:
        self.tree.allot()
        self.own_mask = _additive(self.tree.sees[:, None], self.cross_mask.dtype)
        output = self.model(
            decoder_input_ids=sequences[:, -1:],
            encoder_outputs=self.encoded,
            cache=self.cache,
            use_cache=True,
            **{self.argument: self},
        )
        if self.tree.length == 0:  # from here on, the layers read the encoder's states from the cache
            self.encoded.last_hidden_state = self.encoded.last_hidden_state[:, :1].clone()
        self.tree.length += 1
        return output.logits[:, -1]

    def follow(self, documents: Tensor, parents: Tensor) -> None:
        tree = self.tree
        tree.sees = tree.sees[documents[:, None], parents]
        if len(documents) == len(self.cross_mask):
            return
        tree.positions, self.cross_mask = tree.positions[documents], self.cross_mask[documents]
        moved = (documents != torch.arange(len(documents), device=documents.device)).nonzero()[:, 0]

        def compact(held: Tensor) -> Tensor:
            held[moved] = held[documents[moved]]
            return held[: len(documents)]

        tree.pools = {layer: [compact(pool) for pool in pools] for layer, pools in tree.pools.items()}
        for layer in self.cache.cross_attention_cache.layers:
            layer.keys, layer.values = compact(layer.keys), compact(layer.values)


def attend(
    module: Any,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attention_mask: Tensor | None,
    *,
    scaling: float,
    position_bias: Any = None,
    shared: SharedDecoder | None = None,
    **_: Any,
) -> tuple[Tensor, None]:
    """Attention in which a document's beams stand where the positions of one sequence usually do."""
    if shared is None:  # the encoder
        # T5's layers share one transposed bias, which the kernel would otherwise copy for each of them.
        mask = None if position_bias is None else position_bias.set_(position_bias.contiguous())
        if attention_mask is not None:
            mask = attention_mask if mask is None else mask + attention_mask
    else:
        query = query[:, :, 0].unflatten(0, (len(key), -1)).transpose(1, 2)
        mask = shared.own_mask if module.is_causal else shared.cross_mask
        if module.is_causal and position_bias is not None:
            mask = mask + position_bias[0, :, 0][:, shared.tree.positions].transpose(0, 1)[:, :, None]
        if query.is_cpu and query.dtype == torch.bfloat16:  # the fused kernel is slow with so few queries
            weights = (query * scaling @ key.mT).add_(mask).softmax(-1)
            return (weights @ value).transpose(1, 2), None
    mixed = scaled_dot_product_attention(query, key, value, attn_mask=mask, scale=scaling)
    return mixed.transpose(1, 2), None


AttentionInterface.register(SHARED_ATTENTION, attend)
