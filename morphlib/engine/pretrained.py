"""Find a pretrained model by name or folder, and load its weights and its tokenizer."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

from huggingface_hub import try_to_load_from_cache
from tokenizers import Tokenizer

from ..files import PathLike, as_path, digest, lasting_fingerprint
from ..hub import BERT, model_file

NEEDS = {"AutoConfig": ["config.json"], "AutoTokenizer": ["tokenizer.json", "tokenizer_config.json"]}


@dataclass(frozen=True)
class Pretrained:
    name: str
    revision: str  # a commit on the hub, or a hash of a folder's content

    @staticmethod
    def find(name: PathLike) -> "Pretrained":
        """The hub is asked only for a model that is not in the cache."""
        folder = as_path(name)
        if (folder / "config.json").is_file():
            files = sorted(file for file in folder.iterdir() if file.is_file())
            return shared(str(folder.resolve()), digest(list(map(lasting_fingerprint, files))))
        try:
            return shared(str(name), model_file(str(name), "config.json").parent.name)
        except Exception as error:
            raise ValueError(
                f"no model {str(name)!r} ({type(error).__name__}): give a model's folder, "
                f"or a name on huggingface.co such as {BERT}"
            ) from None

    def load(self, auto_class: str, **options: Any) -> Any:
        import transformers

        if Path(self.name).is_absolute() and Pretrained.find(self.name) != self:
            raise ValueError(f"{self.name} has changed since a model was trained from it")
        options |= {"revision": self.revision, "trust_remote_code": False}
        if not Path(self.name).is_absolute():  # else an unreachable hub is tried for minutes
            cached = (
                try_to_load_from_cache(self.name, file, revision=self.revision)
                for file in NEEDS.get(auto_class, ["model.safetensors"])
            )
            options["local_files_only"] = all(isinstance(path, str) for path in cached)
        with quietly():
            return getattr(transformers, auto_class).from_pretrained(self.name, **options)

    def weights(self, auto_class: str) -> Any:
        model, report = self.load(auto_class, dtype="float32", output_loading_info=True)
        if missing := sorted(key for key in report["missing_keys"] if "pooler" not in key):
            raise ValueError(f"{self.name} lacks the weights {missing[0]} and {len(missing) - 1} more")
        return model.eval().requires_grad_(False)

    @cached_property
    def is_masked(self) -> bool:
        from transformers import MODEL_FOR_MASKED_LM_MAPPING

        return type(self.load("AutoConfig")) in MODEL_FOR_MASKED_LM_MAPPING

    @cached_property
    def tokenizer(self) -> Any:
        return self.load("AutoTokenizer")

    @cached_property
    def _plain(self) -> Tokenizer:
        plain = Tokenizer.from_str(self.tokenizer.backend_tokenizer.to_str())
        plain.encode_special_tokens = True  # "[MASK]" in a text is text
        plain.no_truncation()
        plain.no_padding()
        return plain

    def encode(self, texts: list[str]) -> list[list[int]]:
        """The token ids of each text, none of them special except the one for unknown text."""
        special, unknown = set(self.tokenizer.all_special_ids), self.tokenizer.unk_token_id
        encoded = (one.ids for one in self._plain.encode_batch_fast(texts, add_special_tokens=False))
        return [
            ids if special.isdisjoint(ids) else [unknown if i in special else i for i in ids]
            for ids in encoded
        ]

    def spans(self, text: str) -> list[tuple[str, int, int]]:
        """Each token of a text, with where it starts and ends."""
        encoded = self._plain.encode(text, add_special_tokens=False)
        return [(token, *span) for token, span in zip(encoded.tokens, encoded.offsets, strict=True)]

    @cached_property
    def room(self) -> int:
        """How many tokens fit between the two special ones."""
        return min(self.tokenizer.model_max_length, self.load("AutoConfig").max_position_embeddings) - 4

    def wrap(self, ids: list[int]) -> tuple[int, ...]:
        return (self.tokenizer.cls_token_id, *ids, self.tokenizer.sep_token_id)


shared = lru_cache(maxsize=8)(Pretrained)  # so that a tokenizer is loaded once


@contextmanager
def quietly() -> Iterator[None]:
    """Hide transformers' bar and its list of unused weights; `weights` checks for missing ones."""
    from transformers.utils import logging

    level, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging._tqdm_active = False
    try:
        yield
    finally:
        logging.set_verbosity(level)
        logging._tqdm_active = bars
