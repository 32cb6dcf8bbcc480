import subprocess
import sys
from functools import cache

import numpy as np
import pytest
import tiny
import torch
from hypothesis import given
from hypothesis import strategies as st
from transformers import AutoModel, AutoTokenizer

from longstory.errors import LongstoryError
from longstory.neural import encode, int8
from longstory.neural.attention import attend_unshifted
from longstory.neural.checkpoint import Checkpoint
from longstory.neural.encode import Encoder
from longstory.neural.forward import Packed
from longstory.neural.onednn import trails_mkl
from longstory.neural.recipe import Recipe
from longstory.neural.tokens import Tokenizer

PACKED = ["bert", "distilbert", "roberta", "xlm-roberta", "camembert", "albert"]
STOCK = ["squeezebert", "mpnet", "modernbert", "deberta-v2"]
LIMIT = 40


def text_of(words, seed=0):
    return " ".join(np.random.default_rng([seed, words]).choice(tiny.WORDS.split(), words))


TEXTS = [*(text_of(words) for words in (5, 200, 0, 38, 1, 39, 20, 21, 5)), "good [PAD] film"]


@pytest.fixture(scope="module")
def checkpoint(tmp_path_factory):
    @cache
    def build(family="bert", limit=LIMIT):
        return Checkpoint(str(tiny.encoder(tmp_path_factory.mktemp(family), family, limit=limit)))

    return build


def stock_vectors(name, texts, limit):
    """Transformers' own forward pass, on one text at a time."""
    model, tokenizer = AutoModel.from_pretrained(name), AutoTokenizer.from_pretrained(name)
    inputs = [tokenizer(text, truncation=True, max_length=limit, return_tensors="pt") for text in texts]
    with torch.inference_mode():
        states = [model(text.input_ids).last_hidden_state[0].numpy() for text in inputs]
    return {"first": np.stack([s[0] for s in states]), "mean": np.stack([s.mean(0) for s in states])}


@pytest.mark.parametrize("family", PACKED + STOCK)
def test_vectors_are_those_of_transformers(checkpoint, family):
    for pooling, expected in stock_vectors(checkpoint(family).name, TEXTS, LIMIT).items():
        for precision, tolerance in (("fp32", 1e-5), ("bf16", 0.06)):
            encoder = Encoder(checkpoint(family), Recipe(pooling=[pooling]), precision=precision)
            vectors = encoder.encode(TEXTS).vectors
            assert isinstance(encoder.forward, Packed) == (family in PACKED)
            assert vectors.dtype == np.float32
            np.testing.assert_allclose(vectors, expected, atol=tolerance)


@pytest.mark.parametrize(
    "name",
    [
        "albert/albert-base-v2",
        "FacebookAI/roberta-base",
        "distilbert/distilbert-base-uncased",
        "google-bert/bert-base-uncased",
    ],
)
def test_a_real_model_gives_the_vector_of_transformers_at_its_limit(name):
    texts = ["It wasn't bad, said Zoë. " + text_of(900)]
    encoded = Encoder(Checkpoint(name), Recipe(pooling=["first"]), precision="fp32").encode(texts)
    assert (encoded.tokens.tolist(), encoded.cut.tolist()) == ([512], [True])
    np.testing.assert_allclose(encoded.vectors, stock_vectors(name, texts, 512)["first"], atol=2e-4)


def test_bf16_keeps_a_real_models_vectors_even_when_centred():
    name, texts = "sentence-transformers/all-MiniLM-L6-v2", [text_of(words) for words in range(10, 130, 15)]
    expected = stock_vectors(name, texts, 512)["mean"]
    vectors = Encoder(Checkpoint(name), Recipe(), precision="bf16").encode(texts).vectors
    centred = [torch.from_numpy(each - expected.mean(0)) for each in (vectors, expected)]
    assert torch.cosine_similarity(*centred).min() > 0.999


def test_it_counts_the_tokens_read_and_marks_the_texts_cut(checkpoint):
    texts = ["", "good film", text_of(38), text_of(39), text_of(100_000), " " * 1000 + text_of(38)]
    encoded = Encoder(checkpoint(), Recipe(pooling=["first"]), precision="fp32").encode(texts)
    assert encoded.tokens.tolist() == [2, 4, 40, 40, 40, 40]
    assert encoded.cut.tolist() == [False, False, False, True, True, False]


def test_texts_keep_their_order_when_some_are_tokenized_ahead(checkpoint, monkeypatch):
    monkeypatch.setattr(encode, "CHARACTERS_AHEAD", 100)
    encoder = Encoder(checkpoint(), Recipe(), precision="fp32")
    encoded = encoder.encode(TEXTS)
    np.testing.assert_allclose(encoded.vectors, stock_vectors(checkpoint().name, TEXTS, LIMIT)["mean"], atol=1e-5)
    assert np.flatnonzero(encoded.cut).tolist() == [1, 5]
    assert encoder.encode_chunks(TEXTS).chunks.tolist() == [1, 6, 1, 1, 1, 2, 1, 1, 1, 1]


def test_no_texts_give_no_vectors(checkpoint):
    encoder = Encoder(checkpoint(), Recipe(), precision="fp32")
    assert encoder.encode([]).vectors.shape == encoder.encode_chunks([]).vectors.shape == (0, 32)


def test_the_same_texts_give_the_same_bits_whatever_came_before(checkpoint):
    encoder = Encoder(checkpoint(), Recipe(), precision="bf16")
    first = encoder.encode(TEXTS).vectors
    encoder.encode(TEXTS[:3])
    np.testing.assert_array_equal(encoder.encode(TEXTS).vectors, first)


@pytest.mark.parametrize("pooling", ["first", "mean"])
def test_a_vector_does_not_depend_on_the_other_texts(checkpoint, pooling):
    encoder = Encoder(checkpoint(limit=128), Recipe(pooling=[pooling]), precision="bf16")
    texts = [text_of(words) for words in (126, 112, 111, 70, 64, 30, 3)]
    alone = np.concatenate([encoder.encode([text]).vectors for text in texts])
    np.testing.assert_allclose(encoder.encode(texts).vectors, alone, atol=0.02)


@pytest.mark.parametrize("score", [0, 60, 90, 300, -60, -90, -300])
def test_attention_holds_for_scores_whose_exponential_is_out_of_range(score):
    q, k, v = torch.randn(3, 2, 3, 48, 16, generator=torch.Generator().manual_seed(0)).bfloat16()
    q[1, 2], k[1, 2] = 1, score / 4  # every score of one head
    ends = torch.where(torch.arange(48) < torch.tensor([48, 33]).view(2, 1, 1, 1), 0, -torch.inf)
    expected = torch.nn.functional.scaled_dot_product_attention(q.float(), k.float(), v.float(), ends)
    torch.testing.assert_close(attend_unshifted(q, k, v, ends.bfloat16()).float(), expected, atol=0.02, rtol=0)


@pytest.mark.skipif(not trails_mkl(), reason="this CPU never encodes on MKL")
@pytest.mark.parametrize("pooling", ["first", "mean"])
def test_where_mkl_serves_a_vector_is_the_same_to_the_bit_beside_other_texts(checkpoint, pooling):
    encoder = Encoder(checkpoint(), Recipe(pooling=[pooling]), precision="fp32")
    alone = np.vstack([encoder.encode([text]).vectors for text in TEXTS])
    np.testing.assert_allclose(encoder.encode(TEXTS).vectors, alone, rtol=0, atol=1e-5 * (encoder.device.type != "cpu"))


def test_a_chunk_reads_as_its_words_alone_would(checkpoint):
    words = text_of(80).split()
    encoder = Encoder(checkpoint(), Recipe(), precision="fp32")
    encoded = encoder.encode_chunks([" ".join(words), "", " ".join(words[:38])])
    pieces = [" ".join(piece) for piece in (words[:38], words[38:76], words[76:], [], words[:38])]
    assert (encoded.chunks.tolist(), encoded.tokens.tolist()) == ([3, 1, 1], [86, 2, 40])
    assert not encoded.cut.any()
    np.testing.assert_allclose(encoded.vectors, stock_vectors(checkpoint().name, pieces, 40)["mean"], atol=1e-5)


@pytest.fixture(scope="module")
def tokenizer(checkpoint):
    return Tokenizer(checkpoint(limit=6))


fragments = st.sampled_from(["good", "film", "xy", "z" * 60, " ", " ", " " * 40, "\n", ".", "語", "[SEP]"])
any_texts = st.lists(st.lists(fragments, max_size=20).map("".join), min_size=1, max_size=4)


def rows_of(tokens):
    return [tokens[np.array([text])].ids.tolist() for text in range(len(tokens))]


@given(any_texts)
def test_truncation_is_the_tokenizers_own(tokenizer, texts):
    tokens = tokenizer.truncate(texts)
    assert rows_of(tokens) == tokenizer.stock(texts, truncation=True, max_length=6).input_ids
    assert tokens.cut.tolist() == [len(ids) > 6 for ids in tokenizer.stock(texts).input_ids]


@given(any_texts)
def test_chunks_drop_and_repeat_no_token(tokenizer, texts):
    tokens, chunks = tokenizer.chunk(texts)
    rows = iter(rows_of(tokens))
    for count, ids in zip(chunks, tokenizer.stock(texts, add_special_tokens=False).input_ids, strict=True):
        pieces = [next(rows)[1:-1] for _ in range(count)]
        assert [token for piece in pieces for token in piece] == ids
        assert all(len(piece) == 4 for piece in pieces[:-1])
        assert 0 < len(pieces[-1]) <= 4 or not ids


def limit_memory(encoder, most):
    """Makes the encoder run out of memory past `most` tokens, and returns the sizes that it asks for."""
    asked = []

    def check(module, inputs):
        asked.append(inputs[0].numel())
        if asked[-1] > most:
            raise torch.OutOfMemoryError

    encoder.forward.model.get_input_embeddings().register_forward_pre_hook(check)
    return asked


def test_a_long_context_model_reads_long_texts_one_at_a_time(checkpoint):
    encoder = Encoder(checkpoint("modernbert", 8192), Recipe(pooling=["first"]), precision="fp32")
    asked = limit_memory(encoder, 10**6)
    assert encoder.encode(["good", text_of(9000), "bad", text_of(3000)]).tokens.tolist() == [3, 8192, 3, 3002]
    assert max(asked) == 8192 or encoder.device.type != "cpu"


@pytest.mark.parametrize("family", ["bert", "mpnet"])
def test_running_out_of_memory_changes_no_vector(checkpoint, family):
    encoder = Encoder(checkpoint(family), Recipe(), precision="fp32")
    expected = encoder.encode(TEXTS).vectors
    asked = limit_memory(encoder, 70)
    np.testing.assert_allclose(encoder.encode(TEXTS).vectors, expected, atol=1e-5)
    assert asked[0] > 70


def test_a_text_that_memory_cannot_hold_is_named(checkpoint):
    encoder = Encoder(checkpoint(), Recipe(), precision="fp32")
    limit_memory(encoder, 35)
    with pytest.raises(LongstoryError, match="cannot hold one text of 40 tokens"):
        encoder.encode(TEXTS)


def test_a_summarizer_is_refused(tmp_path):
    with pytest.raises(LongstoryError, match="Choose an encoder"):
        Encoder(Checkpoint(str(tiny.summarizer(tmp_path))), Recipe(), precision="fp32")


def test_it_imports_on_a_node_without_the_other_libraries():
    absent = ["pandas", "pydantic", "scipy", "sklearn", "xgboost", "snakemake", "pyarrow"]
    code = f"import sys; sys.modules |= dict.fromkeys({absent}); from longstory.neural import encode, finetune"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("family", ["bert", "distilbert", "albert"])
@pytest.mark.parametrize("precision", ["fp32", "bf16"])
def test_int8_is_near_transformers_with_or_without_the_instructions_and_whatever_the_batch(
    checkpoint, family, precision, monkeypatch
):
    expected = stock_vectors(checkpoint(family).name, TEXTS, LIMIT)["mean"]
    for flags in (int8.cpu_flags(), set()):
        monkeypatch.setattr(int8, "cpu_flags", flags.copy)
        encoder = Encoder(checkpoint(family), Recipe(int8=True), precision=precision)
        vectors = encoder.encode(TEXTS).vectors
        assert 1e-5 < abs(vectors - expected).max() < 0.08
        np.testing.assert_allclose(encoder.encode(TEXTS[:1]).vectors, vectors[:1], atol=0.02)


def test_int8_multiplies_whole_numbers_exactly(monkeypatch):
    generator, linear = torch.Generator().manual_seed(0), torch.nn.Linear(64, 48).requires_grad_(False)
    rows = torch.randint(-126, 127, (32, 64), generator=generator).float().index_fill_(1, torch.tensor(0), 126)
    linear.weight.copy_(torch.cat([rows, -rows[:16]]) / 4)
    rows *= 2.0 ** torch.arange(-16, 16)[:, None]
    for flags in (int8.cpu_flags(), set()):
        monkeypatch.setattr(int8, "cpu_flags", flags.copy)
        layer = int8.Int8Linear(linear)
        torch.testing.assert_close(layer(layer.ready(rows)), linear(rows))


def test_int8_names_a_model_that_cannot_have_it(checkpoint):
    with pytest.raises(LongstoryError, match="`int8` needs a model of the BERT family"):
        Encoder(checkpoint("mpnet"), Recipe(int8=True), precision="fp32")
