"""The default pretrained models, and where a model's files are."""

from pathlib import Path

BERT, XLMR, GPT2 = "google-bert/bert-base-uncased", "FacebookAI/xlm-roberta-base", "openai-community/gpt2"


def model_file(model: str, name: str) -> Path:
    """A file of a model's folder, or of the hub, which is asked only if the cache lacks it.

    A name on the hub may end in @ and a branch, a tag or a commit.
    """
    from huggingface_hub import hf_hub_download, try_to_load_from_cache
    from huggingface_hub.errors import LocalEntryNotFoundError

    if Path(model, name).is_file():
        return Path(model, name)
    repository, _, revision = model.partition("@")
    if isinstance(cached := try_to_load_from_cache(repository, name, revision=revision or None), str):
        return Path(cached)
    try:
        return Path(hf_hub_download(repository, name, revision=revision or None))
    except LocalEntryNotFoundError:
        raise ConnectionError(
            f"{name} of {model} is not in the cache: run this once with a network"
        ) from None
