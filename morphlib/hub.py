"""The default pretrained models, and where a model's files are."""

from pathlib import Path

BERT, XLMR, GPT2 = "google-bert/bert-base-uncased", "FacebookAI/xlm-roberta-base", "openai-community/gpt2"


def model_file(model: str, name: str) -> Path:
    """A file of a model's folder, or of the hub, which is asked only if the cache lacks it."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    if Path(model, name).is_file():
        return Path(model, name)
    cached = try_to_load_from_cache(model, name)
    return Path(cached if isinstance(cached, str) else hf_hub_download(model, name))
