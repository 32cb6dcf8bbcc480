"""Tiny checkpoints with random weights and a real tokenizer, built offline. The same every time."""

import string

import torch
from transformers import AutoConfig, AutoModel, BertConfig, BertTokenizer, EncoderDecoderConfig, EncoderDecoderModel

# Each is one token. Any other word of Latin letters and digits is spelt out, a token a character.
WORDS = """the a an and or but of to in on at for with by from as is was are were be it this that he she they
we you not no very film movie story plot actor scene good great fine best love bad awful poor worst hate dull
news sport market music word one two three"""
PIECES = string.ascii_lowercase + string.digits
VOCABULARY = list(
    dict.fromkeys(
        [
            *("[CLS]", "[PAD]", "[SEP]", "[UNK]", "[MASK]"),
            *WORDS.split(),
            *PIECES,
            *string.punctuation,
            *(f"##{piece}" for piece in PIECES),
        ]
    )
)
SIZES = {
    "vocab_size": len(VOCABULARY),
    "hidden_size": 32,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "intermediate_size": 64,
    "pad_token_id": 1,
    # At the usual 0.02, so narrow a model attends evenly and gives every text nearly the same vector.
    "initializer_range": 0.1,
}
PARTICULARS = {
    "distilbert": {"hidden_dim": 64},
    "albert": {"embedding_size": 16, "num_hidden_layers": 4, "num_hidden_groups": 2},
    "squeezebert": {"embedding_size": 32},
    "modernbert": {"bos_token_id": 0, "cls_token_id": 0, "eos_token_id": 2, "sep_token_id": 2},
    "deberta-v2": {"relative_attention": True, "pos_att_type": ["p2c", "c2p"], "pooler_hidden_size": 32},
    "big_bird": {"block_size": 4, "num_random_blocks": 1},  # sparse beyond 28 tokens
    "longformer": {"attention_window": 8},
    "eurobert": {"num_key_value_heads": 2, "bos_token_id": 0, "eos_token_id": 2, "mask_token_id": 4},
} | {
    family: {"num_key_value_heads": 1, "head_dim": 16, "bos_token_id": 0, "eos_token_id": 2, "pad_token_id": None}
    for family in ("qwen3", "llama", "gemma3_text")
}


def tokenizer():
    """WordPiece, stating no length limit."""
    return BertTokenizer(vocab={token: index for index, token in enumerate(VOCABULARY)})


def save(folder, build):
    with torch.random.fork_rng([]):
        torch.manual_seed(0)
        model = build()
        # Biases start at zero, where one that is left out would go unnoticed.
        for name, weight in model.named_parameters():
            if name.endswith("bias"):
                torch.nn.init.normal_(weight, std=0.02)
    model.save_pretrained(folder)
    tokenizer().save_pretrained(folder)
    return folder


def encoder(folder, family="bert", *, limit=512, auto_class=AutoModel, **settings):
    """Writes an encoder of this `model_type` that reads `limit` tokens, and returns the folder."""
    positions = limit + 2 * (family in {"roberta", "xlm-roberta", "camembert", "mpnet", "longformer"})
    settings = SIZES | PARTICULARS.get(family, {}) | {"max_position_embeddings": positions} | settings
    return save(folder, lambda: auto_class.from_config(AutoConfig.for_model(family, **settings)))


def summarizer(folder):
    """Writes a BERT2BERT, and returns the folder."""
    decoder = BertConfig(**SIZES, is_decoder=True, add_cross_attention=True)
    config = EncoderDecoderConfig.from_encoder_decoder_configs(
        BertConfig(**SIZES), decoder, decoder_start_token_id=0, pad_token_id=1, eos_token_id=2
    )
    return save(folder, lambda: EncoderDecoderModel(config))
