"""A sentence-transformers model gives the vectors that that library gives."""

import shutil
from dataclasses import replace

import numpy as np
import pytest
import tiny
import torch
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer.modules import Dense, LayerNorm, Normalize, Pooling, Transformer

from longstory.errors import LongstoryError
from longstory.neural.checkpoint import Checkpoint
from longstory.neural.encode import Encoder, save_encoder
from longstory.neural.recipe import Recipe

TEXTS = [" ".join(np.random.default_rng(n).choice(tiny.WORDS.split(), n)) for n in (1, 7, 19, 300)]


def vectors(name, recipe=None):
    checkpoint = Checkpoint(str(name))
    return Encoder(checkpoint, recipe or checkpoint.recipe(), precision="fp32").encode(TEXTS).vectors


@pytest.mark.parametrize("family", ["bert", "mpnet"])
@pytest.mark.parametrize("pools_prompt", [True, False])
@pytest.mark.parametrize("mode", ["cls", "mean", "max", "lasttoken", "weightedmean", ("mean_sqrt_len_tokens", "cls")])
def test_limit_prompt_pooling_dense_and_normalize_are_followed(tmp_path, family, mode, pools_prompt):
    torch.manual_seed(0)
    reader = Transformer(str(tiny.encoder(tmp_path / "plain", family)), max_seq_length=24)
    pooling = Pooling(32, mode, include_prompt=pools_prompt)
    modules = [reader, pooling, Dense(pooling.get_embedding_dimension(), 12), Normalize()]
    theirs = SentenceTransformer(
        modules=modules, prompts={"own": "the news: "}, default_prompt_name="own", device="cpu"
    )
    theirs.save(str(tmp_path / "model"), create_model_card=False)
    np.testing.assert_allclose(vectors(tmp_path / "model"), theirs.encode(TEXTS), atol=1e-5)

    recipe = Checkpoint(str(tmp_path / "model")).recipe()
    save_encoder(Checkpoint(str(tmp_path / "model")), recipe, tmp_path / "exported")
    shutil.rmtree(tmp_path / "model")
    np.testing.assert_allclose(vectors(tmp_path / "exported", recipe), theirs.encode(TEXTS), atol=1e-5)


@pytest.mark.parametrize(
    ("name", "limit", "prompt"),
    [
        ("sentence-transformers/all-MiniLM-L6-v2", 256, ""),
        ("sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2", 128, ""),
        ("intfloat/e5-small-v2", 512, "query: "),
    ],
)
def test_a_real_model_gives_that_librarys_vectors(name, limit, prompt):
    assert Checkpoint(name).recipe().limit == limit
    np.testing.assert_allclose(
        vectors(name), SentenceTransformer(name, device="cpu").encode(TEXTS, prompt=prompt), atol=2e-5
    )


def test_every_chunk_has_the_prompt(tiny_encoder):
    recipe = Recipe(limit=8, prompt="the news: ")
    chunked = Encoder(Checkpoint(tiny_encoder), recipe, precision="fp32").encode_chunks(["one two three good bad"])
    plain = Encoder(Checkpoint(tiny_encoder), replace(recipe, prompt=""), precision="fp32")
    expected = plain.encode(["the news: one two three", "the news: good bad"])
    np.testing.assert_allclose(chunked.vectors, expected.vectors, atol=1e-6)


def test_a_module_that_we_lack_is_refused_and_not_passed_over(tmp_path, tiny_encoder):
    modules = [Transformer(tiny_encoder), Pooling(32), LayerNorm(32)]
    SentenceTransformer(modules=modules, device="cpu").save(str(tmp_path), create_model_card=False)
    with pytest.raises(LongstoryError, match="a module that Longstory lacks, LayerNorm"):
        Checkpoint(str(tmp_path)).recipe()


def test_a_gated_model_gets_a_hint_to_log_in(monkeypatch):
    def refuse(*arguments, **options):
        raise OSError("You are trying to access a gated repo.\nMake sure to have access to it.")

    monkeypatch.setattr("transformers.AutoConfig.from_pretrained", refuse)
    with pytest.raises(LongstoryError, match="hf auth login"):
        Checkpoint("someone/gated").config()
