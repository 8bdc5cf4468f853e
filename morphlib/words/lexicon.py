"""What a pretrained model knows of words: which are bases, and which are close in meaning."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache
from importlib.metadata import version

from ..files import atomically
from ..hub import model_file


@cache
def frequencies(code: str) -> dict[str, float]:
    """The Zipf frequency of each word in wordfreq's largest list for a language, if it has one."""
    import wordfreq

    if (code := code.partition("-")[0]) not in wordfreq.available_languages():
        return {}
    bands = wordfreq.get_frequency_list(code)
    return {word: 9 - band / 100 for band, words in enumerate(bands) for word in words}


def bases_of(vocabulary: Iterable[str], affixes: Iterable[str]) -> list[str]:
    """DagoBERT's bases: words of four or more letters a-z that are neither stop words nor affixes.

    >>> bases_of(["the", "wear", "##able", "anti", "1990", "about"], affixes=["anti"])
    ['wear']
    """
    excluded = {*stop_words(), *affixes}
    words = (word for word in vocabulary if len(word) > 3 and word.isascii() and word.isalpha())
    return [word for word in words if word not in excluded]


def names_of(cased_vocabulary: list[str]) -> set[str]:
    """In lower case, the words that a cased model has only with a capital.

    >>> names_of(["Dave", "Wear", "wear"])
    {'dave'}
    """
    return {word.lower() for word in cased_vocabulary if word.istitle()} - set(cased_vocabulary)


def stop_words() -> list[str]:
    """Scikit-learn's list, kept on disk because importing it takes over a second."""
    from huggingface_hub import cached_assets_path

    name = f"stop-words-{version('scikit-learn')}.txt"
    try:
        return (cached_assets_path("morphlib") / name).read_text("utf-8").split()
    except OSError:
        from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    with suppress(OSError), atomically(cached_assets_path("morphlib") / name) as draft:
        draft.write_text("\n".join(ENGLISH_STOP_WORDS), "utf-8")  # a read-only cache costs only time
    return list(ENGLISH_STOP_WORDS)


def read_vocabulary(model: str) -> list[str]:
    """A WordPiece model's tokens in order of id, which is roughly that of falling frequency."""
    return model_file(model, "vocab.txt").read_text("utf-8").split("\n")


def read_similarity(model: str, words: Iterable[str]) -> Callable[[str, str], float]:
    """The cosine of two words' input embeddings, after centring on the mean of `words`."""
    from safetensors import safe_open

    with safe_open(model_file(model, "model.safetensors"), "numpy") as weights:
        names = weights.keys()
        vectors = weights.get_tensor(next(n for n in names if n.endswith("word_embeddings.weight")))
    ids = {token: i for i, token in enumerate(read_vocabulary(model))}
    mean = vectors[[ids[word] for word in words]].mean(axis=0)

    def similarity(one: str, other: str) -> float:
        u, v = vectors[ids[one]] - mean, vectors[ids[other]] - mean
        return float(u @ v / (u @ u * (v @ v)) ** 0.5)

    return similarity
