import os
from pathlib import Path

import pytest
from hypothesis import settings

# The hub's client overflows on a timeout of over 24 days, which is how some machines say "never".
if float(os.environ.get("HF_HUB_ETAG_TIMEOUT", 0)) > 2_000_000:
    os.environ["HF_HUB_ETAG_TIMEOUT"] = "2000000"

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=100, database=None)
settings.load_profile("seeded")


def pytest_collection_modifyitems(items):
    """The files that run whole studies go first, so that no worker is left with one at the end."""
    items.sort(key=lambda item: item.path.parent.name not in ("tests", "workflow", "export"))


@pytest.fixture(scope="session")
def corpora():
    """A folder of real corpora beside the repository. They are not ours to ship."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the development corpora are not beside this clone")
    return folder


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory):
    import tiny

    return str(tiny.encoder(tmp_path_factory.mktemp("models") / "encoder", limit=64))


@pytest.fixture(scope="session")
def tiny_summarizer(tmp_path_factory):
    import tiny

    return str(tiny.summarizer(tmp_path_factory.mktemp("models") / "summarizer"))


@pytest.fixture(scope="session")
def imdb():
    """Real reviews of over 300 words, shuffled."""
    from longstory.corpus.read import read_corpus
    from longstory.study.dataset import Reading

    corpus = read_corpus(Reading(source="imdb-sample"), None)
    return corpus[corpus["words"] > 300].sample(frac=1, random_state=0).reset_index(drop=True)


@pytest.fixture
def here(tmp_path, monkeypatch):
    """An empty working directory."""
    monkeypatch.chdir(tmp_path)
    return tmp_path
