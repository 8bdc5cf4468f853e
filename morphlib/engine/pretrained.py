"""Find a pretrained model by name or folder, and load its weights and its tokenizer."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import combinations
from pathlib import Path
from typing import Any

from huggingface_hub import try_to_load_from_cache
from huggingface_hub.errors import GatedRepoError
from tokenizers import Tokenizer

from ..files import PathLike, as_path, digest, lasting_fingerprint
from ..hub import BERT, model_file

# The files of a folder that decide what its model computes.
ESSENTIAL = re.compile(
    r"config\.json|(model|pytorch_model|tokenizer|vocab|merges)\b.*|.*(token.*\.json|\.model)"
)


@dataclass(frozen=True)
class Pretrained:
    name: str  # a folder, or a name on the hub, perhaps with @ and a branch, tag or commit
    revision: str  # a commit on the hub, or a hash of a folder's content

    @staticmethod
    def find(name: PathLike) -> Pretrained:
        """The hub is asked only for a model that is not in the cache."""
        folder = as_path(name)
        if (folder / "config.json").is_file():
            return shared(str(folder.resolve()), next(revisions(folder)))
        try:
            return shared(str(name), model_file(str(name), "config.json").parent.name)
        except GatedRepoError:
            raise ValueError(
                f"{name} is gated: accept its terms on huggingface.co, and log in with `hf auth login`"
            ) from None
        except Exception as error:
            raise ValueError(
                f"no model {str(name)!r} ({type(error).__name__}): give a model's folder, "
                f"or a name on huggingface.co such as {BERT}"
            ) from None

    @staticmethod
    def recall(name: str, revision: str, saved: Path) -> Pretrained:
        """What the model in `saved` was made from. A folder may have moved along with it."""
        if len(revision) == 40:  # a commit
            return shared(name, revision)
        parts = re.split(r"[/\\]", name)
        roots = [*saved.resolve().parents, Path.cwd()]
        nearby = (root.joinpath(*parts[start:]) for root in roots for start in range(1, len(parts)))
        for folder in Path(name), *nearby:
            with suppress(OSError):
                if (folder / "config.json").is_file() and revision in revisions(folder):
                    return Pretrained.find(folder)
        raise ValueError(f"{saved} was made from {name}, which has changed or is gone: put it back as it was")

    def load(self, auto_class: str, **options: Any) -> Any:
        import transformers

        local = Path(self.name).is_absolute()
        if local and Pretrained.find(self.name) != self:
            raise ValueError(f"{self.name} has changed since it was opened")
        name = self.name if local else self.name.partition("@")[0]
        options |= {"revision": self.revision, "trust_remote_code": False}
        open_model = getattr(transformers, auto_class).from_pretrained
        # The cache comes first, or an unreachable hub is tried for minutes. A tokenizer that lacks
        # its files would load as an empty one, so those are looked for.
        needed = ["tokenizer.json", "tokenizer_config.json"] if auto_class == "AutoTokenizer" else []
        with quietly():
            if not local and all(
                isinstance(try_to_load_from_cache(name, file, revision=self.revision), str) for file in needed
            ):
                with suppress(OSError):
                    return open_model(name, local_files_only=True, **options)
            return open_model(name, **options)

    def weights(self, dtype: Any) -> Any:
        """The frozen language model. Kernels from the hub would be downloaded code, so it has none."""
        auto_class = "AutoModelForMaskedLM" if self.is_masked else "AutoModelForCausalLM"
        model, report = self.load(auto_class, dtype=dtype, use_kernels=False, output_loading_info=True)
        if missing := sorted(key for key in report["missing_keys"] if "pooler" not in key):
            raise ValueError(f"{self.name} lacks the weights {missing[0]} and {len(missing) - 1} more")
        return model.eval().requires_grad_(False)

    @cached_property
    def config(self) -> Any:
        return self.load("AutoConfig")

    @cached_property
    def is_masked(self) -> bool:
        """If not, it is causal."""
        from transformers import MODEL_FOR_CAUSAL_LM_MAPPING, MODEL_FOR_MASKED_LM_MAPPING

        masked = type(self.config) in MODEL_FOR_MASKED_LM_MAPPING
        if self.config.is_encoder_decoder or not (masked or type(self.config) in MODEL_FOR_CAUSAL_LM_MAPPING):
            kind = "an encoder-decoder" if self.config.is_encoder_decoder else f"a {self.config.model_type}"
            raise ValueError(f"{self.name} is {kind} model: give a masked one (BERT) or a causal one (GPT-2)")
        return masked

    @cached_property
    def tokenizer(self) -> Any:
        return self.load("AutoTokenizer")

    @cached_property
    def plain(self) -> Tokenizer:
        """The tokenizer without padding or truncation, to which "[MASK]" in a text is text."""
        plain = Tokenizer.from_str(self.tokenizer.backend_tokenizer.to_str())
        plain.encode_special_tokens = True
        plain.no_truncation()
        plain.no_padding()
        return plain

    def special(self, *roles: str) -> int:
        """The id of the first of these special tokens that the tokenizer has."""
        for role in roles:
            if (found := getattr(self.tokenizer, f"{role}_token_id")) is not None:
                return found
        raise ValueError(f"the tokenizer of {self.name} has no {roles[0]} token")

    @cached_property
    def unknown(self) -> int:
        return self.special("unk", "pad", "eos")

    def encode(self, texts: list[str]) -> list[list[int]]:
        """The token ids of each text, none of them special except the one for unknown text."""
        return [
            self.as_text(one.ids) for one in self.plain.encode_batch_fast(texts, add_special_tokens=False)
        ]

    def as_text(self, ids: list[int]) -> list[int]:
        return (
            ids if self._special.isdisjoint(ids) else [self.unknown if i in self._special else i for i in ids]
        )

    @cached_property
    def _special(self) -> set[int]:
        return set(self.tokenizer.all_special_ids)

    def after(self, lead: str, texts: list[str]) -> list[list[int]]:
        """Each text's tokens when it directly follows `lead`, or its own if the two would share one."""
        first, *joined = self.encode([lead + text for text in ["", *texts]])
        return [
            ids[len(first) :] if ids[: len(first)] == first else self.encode([text])[0]
            for text, ids in zip(texts, joined, strict=True)
        ]

    def spans(self, text: str) -> list[tuple[str, int, int]]:
        """Each token of a text, with where it starts and ends."""
        encoded = self.plain.encode(text, add_special_tokens=False)
        return [(token, *span) for token, span in zip(encoded.tokens, encoded.offsets, strict=True)]

    @cached_property
    def room(self) -> int:
        """How many tokens fit between the two special ones."""
        positions = getattr(self.config, "max_position_embeddings", None) or 2048
        return min(self.tokenizer.model_max_length, positions) - 4

    def trim[Tokens: (list[int], tuple[int, ...])](
        self, left: Tokens, size: int, right: Tokens
    ) -> tuple[Tokens, Tokens]:
        """As much of each context as fits around a word of so many tokens."""
        room = self.room - size
        left = left[max(0, len(left) - max(room // 2, room - len(right))) :]
        return left, right[: room - len(left)]

    @cached_property
    def _ends(self) -> tuple[int, int]:
        return self.special("cls", "bos"), self.special("sep", "eos")

    def wrap(self, ids: list[int]) -> tuple[int, ...]:
        return (self._ends[0], *ids, self._ends[1])


shared = lru_cache(maxsize=8)(Pretrained)  # so that a tokenizer is loaded once


def revisions(folder: Path) -> Iterator[str]:
    """The hash of a model's essential files; then those of all its files, as 0.2.0 saved them."""
    files = sorted(file for file in folder.iterdir() if file.is_file())
    hashes = {file: lasting_fingerprint(file) for file in files if ESSENTIAL.fullmatch(file.name)}
    yield digest(list(hashes.values()))
    others = [file for file in files if file not in hashes]
    hashes |= {file: lasting_fingerprint(file) for file in others}
    for count in range(4):  # of the files that the folder has gained since
        for gained in combinations(others, count):
            yield digest([hashes[file] for file in files if file not in gained])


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
