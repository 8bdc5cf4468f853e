"""The default pretrained models, and where a model's files are."""

from pathlib import Path

BERT, XLMR, GPT2 = "google-bert/bert-base-uncased", "FacebookAI/xlm-roberta-base", "openai-community/gpt2"


def model_file(model: str, name: str) -> Path:
    """A file of a model's folder, or of the hub, which is asked only if the cache lacks it."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache
    from huggingface_hub.errors import LocalEntryNotFoundError

    if Path(model, name).is_file():
        return Path(model, name)
    if isinstance(cached := try_to_load_from_cache(model, name), str):
        return Path(cached)
    try:
        return Path(hf_hub_download(model, name))
    except LocalEntryNotFoundError:
        raise ConnectionError(
            f"{name} of {model} is not in the cache: run this once with a network"
        ) from None
