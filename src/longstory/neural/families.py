"""The BERT family is one network under several sets of names. These are its modules in each."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
from torch import nn

Step = Callable[[torch.Tensor], torch.Tensor] | float  # a module, or a rate of dropout


@dataclass(frozen=True)
class Layer:
    query: nn.Linear
    key: nn.Linear
    value: nn.Linear
    mix: nn.Linear
    mix_norm: nn.LayerNorm
    up: nn.Linear
    activation: nn.Module
    down: nn.Linear
    down_norm: nn.LayerNorm
    attention_dropout: float
    mix_dropout: float
    down_dropout: float


def bert_layers(base: Any) -> list[Layer]:
    return [
        Layer(
            *(layer.attention.self.query, layer.attention.self.key, layer.attention.self.value),
            *(layer.attention.output.dense, layer.attention.output.LayerNorm),
            *(layer.intermediate.dense, layer.intermediate.intermediate_act_fn),
            *(layer.output.dense, layer.output.LayerNorm),
            *(layer.attention.self.dropout.p, layer.attention.output.dropout.p, layer.output.dropout.p),
        )
        for layer in base.encoder.layer
    ]


def distilbert_layers(base: Any) -> list[Layer]:
    return [
        Layer(
            *(layer.attention.q_lin, layer.attention.k_lin, layer.attention.v_lin),
            *(layer.attention.out_lin, layer.sa_layer_norm),
            *(layer.ffn.lin1, layer.ffn.activation),
            *(layer.ffn.lin2, layer.output_layer_norm),
            *(layer.attention.dropout.p, 0.0, layer.ffn.dropout.p),
        )
        for layer in base.transformer.layer
    ]


def albert_layers(base: Any) -> list[Layer]:
    groups, depth = base.encoder.albert_layer_groups, base.config.num_hidden_layers
    return [
        Layer(
            *(layer.attention.query, layer.attention.key, layer.attention.value),
            *(layer.attention.dense, layer.attention.LayerNorm),
            *(layer.ffn, layer.activation),
            *(layer.ffn_output, layer.full_layer_layer_norm),
            *(layer.attention.attention_dropout.p, layer.attention.output_dropout.p, 0.0),
        )
        for level in range(depth)
        for layer in groups[level * len(groups) // depth].albert_layers
    ]


def bert_head(model: Any) -> list[Step]:
    return [model.bert.pooler.dense, torch.tanh, model.dropout.p, model.classifier]


def roberta_head(model: Any) -> list[Step]:
    head = model.classifier
    return [head.dropout.p, head.dense, torch.tanh, head.dropout.p, head.out_proj]


def distilbert_head(model: Any) -> list[Step]:
    return [model.pre_classifier, torch.relu, model.dropout.p, model.classifier]


def albert_head(model: Any) -> list[Step]:
    return [model.albert.pooler, torch.tanh, model.dropout.p, model.classifier]


# By `model_type`. MiniLM is a "bert" or an "xlm-roberta".
FAMILIES = {
    "bert": (bert_layers, bert_head),
    "roberta": (bert_layers, roberta_head),
    "xlm-roberta": (bert_layers, roberta_head),
    "camembert": (bert_layers, roberta_head),
    "distilbert": (distilbert_layers, distilbert_head),
    "albert": (albert_layers, albert_head),
}
