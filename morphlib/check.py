"""Prove that this machine's device trains and scores correctly, on random models and with no network."""

import string
import time
from collections.abc import Callable
from functools import partial
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
import torch
import transformers
from tokenizers import Tokenizer, decoders, models, pre_tokenizers

from .data.treebanks import Sentence
from .engine.hardware import Hardware, first_line, unusable_card
from .engine.pretrained import Pretrained, quietly
from .engine.training import WORTH_COMPILING, backward, record_if_worthwhile
from .models.alignment import align
from .models.dagobert import DagoBERT
from .models.generators import train
from .models.loading import load
from .models.tagger import train_tagger
from .models.wellformedness import train_judge, with_negatives
from .words import load_language

SMALL: dict[str, Any] = {
    "hidden_size": 32,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "intermediate_size": 64,
}
SMALL |= {"initializer_range": 0.2}  # so that a small model too depends on its context
VOCABULARIES = {"bert": 30522, "xlm-roberta": 250002, "gpt2": 50257}
BASES = "wash paint read print teach cook clean climb".split()
FRAMES = {
    ("re", ""): "we were told that somebody would have to | the whole thing",
    ("pre", ""): "it is wise to | it a day ahead",
    ("", "able"): "the old one is perfectly | if you ask me about it",
    ("", "ness"): "nobody could explain the strange | of that place",
    ("re", "able"): "after the flood it was no longer | and we gave up",
}
WORDS = [*BASES, *" ".join(FRAMES.values()).split(), "so", "on", "in", "re", "pre", "able", "ness"]


def check(device: str = "auto", precision: str = "auto") -> int:
    """Train, resume, save, load and score each kind of model, and compare with plain transformers.

    Returns the exit status. On a GPU the models have their real sizes.
    """
    if device == "auto" and (cause := unusable_card()):
        print(f"FAILED: {cause}")
        return 1
    hardware = Hardware.choose(device, precision, training=True)
    real_size = hardware.device.startswith("cuda")
    print(f"{hardware}; torch {torch.__version__}; {'full-size' if real_size else 'small'} random models")
    with TemporaryDirectory() as folder, quietly():
        failures = Checks(Path(folder), hardware, real_size).run()
    print(f"{len(failures)} FAILED" if failures else "All checks passed.")
    return 1 if failures else 0


def random_model(folder: Path, architecture: str, real_size: bool = False, **changes: Any) -> Path:
    """Save a randomly initialised model, whose tokenizer knows the made-up words and spells out any other."""
    special = {"cls_token": "[CLS]", "pad_token": "[PAD]", "sep_token": "[SEP]", "unk_token": "[UNK]"}
    special |= {"mask_token": "[MASK]", "bos_token": "[CLS]", "eos_token": "[SEP]"}
    pieces = [mark + piece for piece in [*string.printable[:94], *WORDS] for mark in ("", "##")]
    vocabulary = {token: i for i, token in enumerate(dict.fromkeys([*special.values(), *pieces]))}
    tokenizer = Tokenizer(models.WordPiece(vocabulary))
    tokenizer.pre_tokenizer, tokenizer.decoder = pre_tokenizers.BertPreTokenizer(), decoders.WordPiece()
    size = (
        {"vocab_size": VOCABULARIES[architecture]} if real_size else {"vocab_size": len(vocabulary), **SMALL}
    )
    ids = {"pad_token_id": 1, "bos_token_id": 0, "eos_token_id": 2}
    torch.manual_seed(0)
    with quietly():
        config = transformers.AutoConfig.for_model(architecture, **(size | ids | changes))
        masked = type(config) in transformers.MODEL_FOR_MASKED_LM_MAPPING
        kind: Any = transformers.AutoModelForMaskedLM if masked else transformers.AutoModelForCausalLM
        kind.from_config(config).save_pretrained(folder)
        transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer, **special).save_pretrained(folder)
    return folder


def made_up_language(folder: Path) -> Path:
    """A language file that needs no model's vocabulary."""
    file = folder / "language.toml"
    file.write_text(f'prefixes = "re pre"\nsuffixes = "able ness"\nbases = "{" ".join(BASES)}"')
    return file


def made_up_sentences(items: pd.DataFrame) -> list[Sentence]:
    texts = (items.left + items.derivative + items.right).str.split()
    return [Sentence(words, [f"LENGTH;{len(word)}" for word in words]) for words in texts]


def made_up_items(variants: int) -> pd.DataFrame:
    """Items in which the sentence gives the affix away, split by base."""
    rows = []
    for (number, base), ((prefix, suffix), frame), variant in product(
        enumerate(BASES), FRAMES.items(), range(variants)
    ):
        left, right = f"{frame}{' and so on' * (variant % 8)} in {variant}.".split("|")
        part = "train" if number < 6 else "dev" if number < 7 else "test"
        kind = "PS" if prefix and suffix else "P" if prefix else "S"
        rows.append((prefix + base + suffix, base, prefix, suffix, kind, left, right, part))
    return pd.DataFrame(rows, columns="derivative base prefix suffix kind left right part".split())


def timed(work: Callable[..., Any], *arguments: Any, **options: Any) -> tuple[float, Any]:
    start = time.perf_counter()
    result = work(*arguments, **options)
    return time.perf_counter() - start, result


def ensure(condition: Any, failure: str) -> None:
    if not condition:
        raise ArithmeticError(failure)


class Checks:
    def __init__(self, folder: Path, hardware: Hardware, real_size: bool) -> None:
        self.folder, self.hardware, self.items = folder, hardware, made_up_items(32 if real_size else 2)
        self.device: dict[str, Any] = {"device": hardware.device, "precision": hardware.precision}
        self.tolerance = 0.1 if hardware.precision == "bf16" else 0.01
        self.language = made_up_language(folder)
        self.bert, self.xlmr, self.gpt2 = (
            random_model(folder / name, name, real_size) for name in VOCABULARIES
        )

    def run(self) -> list[str]:
        """Print a line for each check, and return the names of those that fail."""
        checks: dict[str, Callable[[], str]] = {
            "loss and gradients": self.gradients,
            "masked word scores": partial(self.word_scores, self.bert),
            "causal word scores": partial(self.word_scores, self.gpt2),
            **{name: partial(self.generator, name) for name in ("dagobert", "bert+", "lstm", "pooled")},
            **{f"{regime} judge": partial(self.judge, regime) for regime in ("frozen", "finetuned")},
            **{f"{regime} tagger": partial(self.tagger, regime) for regime in ("frozen", "finetuned")},
        }
        failures = []
        for name, one in checks.items():
            try:
                outcome = f"ok      {one()}"
            except Exception as error:
                outcome = f"FAILED  {type(error).__name__}: {first_line(error)}"
                failures.append(name)
            print(f"{name:20}{outcome}", flush=True)
        return failures

    def plain(self, folder: Path) -> tuple[Any, Any]:
        """The tokenizer and the model as plain transformers has them, in fp32 on the CPU."""
        kind: Any = (
            transformers.AutoModelForCausalLM if folder == self.gpt2 else transformers.AutoModelForMaskedLM
        )
        return transformers.AutoTokenizer.from_pretrained(folder), kind.from_pretrained(
            folder, use_kernels=False
        )

    def gradients(self) -> str:
        """One step of DagoBERT without dropout, also from CUDA graphs where a search would use them."""
        items = self.items[(self.items.kind == "S") & (self.items.suffix == "able")].sample(
            16, random_state=0
        )
        tokenizer, plain = self.plain(self.bert)
        texts = ("[CLS] " + items.left + items.base + " [MASK]" + items.right + " [SEP]").tolist()
        batch = tokenizer(texts, padding=True, return_tensors="pt")
        logits = plain(**batch).logits[batch.input_ids == tokenizer.mask_token_id]
        suffixes = tokenizer.convert_tokens_to_ids(["##able", "##ness"])
        expected = -logits[:, suffixes].log_softmax(1)[:, 0].mean()
        expected.backward()
        wanted = torch.cat([p.grad.flatten() for p in plain.bert.encoder.parameters()])

        rules = load_language(self.language)
        model = DagoBERT(Pretrained.find(self.bert), self.hardware, rules, [], ["able", "ness"]).train()
        for module in model.modules():
            if isinstance(module, torch.nn.Dropout):
                module.p = 0.0

        def step() -> str:
            model.zero_grad()
            loss = backward(model, model.examples(items), parts=1)[0].item()
            found = torch.cat([p.grad.flatten().cpu() for p in model.encoder.body.encoder.parameters()])
            errors = abs(loss / expected.item() - 1), ((found - wanted).norm() / wanted.norm()).item()
            report = "loss off by {:.0e}, gradients by {:.0e}".format(*errors)
            allowed = 0.002 if self.hardware.precision == "fp32" else 0.1
            ensure(all(error < allowed for error in errors), report)
            return report

        report = step()
        record_if_worthwhile(model, WORTH_COMPILING)
        replayed = step()
        if graphs := model.encoder.graphs:
            report += f"; from {'compiled ' * graphs.compiled}graphs: {replayed}"
        return report

    def word_scores(self, folder: Path) -> str:
        """The odds of -able against -ness, beside those that plain transformers gives a word at a time."""
        (tokenizer, plain), sentence = self.plain(folder), "the old one is perfectly ___ if you ask me"
        model = load(folder, affixes=["able", "ness"], language=self.language, **self.device)
        found = np.log(model.preferences(sentence, BASES))
        for base in BASES:
            able, ness = (
                tokenizer(f"[CLS] {sentence.replace('___', base + suffix)}", return_tensors="pt").input_ids
                for suffix in ("able", "ness")
            )
            if model.source.is_masked:  # the base is the same token in both, so the suffixes decide
                text = f"[CLS] {sentence.replace('___', base + ' [MASK]')} [SEP]"
                logits = plain(tokenizer(text, return_tensors="pt").input_ids).logits[0, 7]
                odds = logits[able[0, 7]] - logits[ness[0, 7]]
            else:
                odds = (plain(ness, labels=ness).loss - plain(able, labels=able).loss) * (able.shape[1] - 1)
            error = abs(found.able[base] - found.ness[base] - odds.item())
            ensure(error < self.tolerance, f"the odds for {base} are off by {error:.3f} nats")
        stimuli = pd.DataFrame(
            {"sentence": self.items.left + "___" + self.items.right, "word": self.items.derivative}
        )
        return f"scores {len(stimuli) / timed(model.score, stimuli)[0]:,.0f} sentences/s"

    def generator(self, name: str) -> str:
        options: dict[str, Any] = {"causal": self.gpt2} if name == "pooled" else {}
        learn = partial(train, name, self.items, model=self.bert, language=self.language, **options)
        seen, test = (self.items[self.items.part == part] for part in ("train", "test"))
        count = len(seen.groupby("derivative").head(2) if name == "pooled" else seen)
        return self.life(
            learn, count, test, lambda model, few: np.concatenate([*model.predict(few).probabilities])
        )

    def judge(self, regime: str) -> str:
        pairs = with_negatives(self.items[self.items.kind == "P"], load_language(self.language))
        learn = partial(train_judge, pairs, "morphological", regime, self.bert)
        count, test = sum(pairs.part == "train"), pairs[pairs.part == "test"]
        return self.life(learn, count, test, lambda model, few: model.predict(few).probability)

    def tagger(self, regime: str) -> str:
        sentences = made_up_sentences(self.items)
        learn = partial(train_tagger, sentences, sentences[::8], "rnn", regime, model=self.xlmr)

        def chances(tagger: Any, few: list[Sentence]) -> np.ndarray:
            with torch.no_grad(), tagger.hardware.for_scoring().autocast():
                return tagger(align(tagger.source, [one.words for one in few])).softmax(1).cpu().numpy()

        return self.life(learn, len(sentences), sentences[::8], chances)

    def life(self, learn: Callable[..., Any], count: int, test: Any, chances: Callable[..., Any]) -> str:
        """Train for two epochs, resume from the first, and score here and, once saved, on the CPU."""
        with TemporaryDirectory(dir=self.folder) as work:
            whole = learn(epochs=2, work=work, **self.device).history
            model = learn(epochs=2, work=work, **self.device)
            ensure(model.history.seconds[0] == whole.seconds[0], "it started afresh instead of resuming")
            drift = abs(model.history.loss[1] - whole.loss[1])
            ensure(drift < 0.05 * whole.loss[0], f"resuming changed the loss by {drift:.3f}")
            model.save(work)
            on_cpu, few = load(work, device="cpu", precision="fp32"), test[:: len(test) // 16 + 1]
            error = np.abs(chances(model, few) - chances(on_cpu, few)).max()
        ensure(error < self.tolerance, f"its probabilities are {error:.3f} from those of the CPU in fp32")
        training, scoring = count / whole.seconds[1], len(test) / timed(model.predict, test)[0]
        return f"trains {training:,.0f} and scores {scoring:,.0f} sentences/s"
