"""What morphlib is timed against: the usual way to write each job."""

import random
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import pandas as pd
import torch
import torch.nn.functional as F
import transformers
from nltk.tokenize import NLTKWordTokenizer, PunktSentenceTokenizer
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence


def cpu_time(work: Callable[..., Any], *arguments: Any) -> tuple[float, Any]:
    start = time.process_time()
    result = work(*arguments)
    return time.process_time() - start, result


def batches(rows: Sequence[Any], size: int) -> Iterator[list[Any]]:
    shuffled = random.Random(0).sample(list(rows), len(rows))
    return (shuffled[i : i + size] for i in range(0, len(rows), size))


class StockLoop:
    """Random batches padded to their longest sentence, and logits for the whole vocabulary."""

    def __init__(self, name: str, device: str) -> None:
        self.device, self.tokenizer = device, transformers.AutoTokenizer.from_pretrained(name)
        self.model = transformers.AutoModelForMaskedLM.from_pretrained(name, use_kernels=False).to(device)

    def logits(self, rows: list[Any]) -> Tensor:
        texts = [f"{row.left}[MASK] - {row.base}{row.right}" for row in rows]
        encoded = self.tokenizer(texts, padding=True, truncation=True, return_tensors="pt").to(self.device)
        with torch.autocast("cuda", torch.bfloat16, enabled=self.device == "cuda"):
            return self.model(**encoded).logits[encoded.input_ids == self.tokenizer.mask_token_id]

    @torch.no_grad()
    def score(self, items: pd.DataFrame, size: int) -> None:
        self.model.eval()
        for rows in batches(list(items.itertuples()), size):
            self.logits(rows).argmax(1).tolist()

    def train(self, items: pd.DataFrame, size: int, head_only: bool = False) -> None:
        self.model.train().requires_grad_(not head_only)
        self.model.cls.predictions.transform.requires_grad_()
        optimiser = torch.optim.AdamW(
            [p for p in self.model.parameters() if p.requires_grad], 1e-5, fused=True
        )
        for rows in batches(list(items.itertuples()), size):
            gold = torch.tensor(self.tokenizer.convert_tokens_to_ids([row.prefix for row in rows]))
            step(optimiser, F.cross_entropy(self.logits(rows).float(), gold.to(self.device)))


def step(optimiser: torch.optim.Optimizer, loss: Tensor) -> None:
    loss.backward()
    optimiser.step()
    optimiser.zero_grad()


def bare_encoder(name: str, device: str, bf16: bool, size: int) -> Callable[[list[list[str]]], None]:
    """XLM-R alone on length-sorted batches."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    dtype = torch.bfloat16 if bf16 else torch.float32
    model = transformers.AutoModel.from_pretrained(name, dtype=dtype, use_kernels=False).to(device)

    @torch.no_grad()
    def encode(sentences: list[list[str]]) -> None:
        ids = sorted(tokenizer(sentences, is_split_into_words=True).input_ids, key=len)
        for i in range(0, len(ids), size):
            model(
                **tokenizer.pad({"input_ids": ids[i : i + size]}, return_tensors="pt").to(device)
            ).last_hidden_state.sum().item()

    return encode


def padded_lstm(examples: Sequence[Any], table: Tensor, classes: int, device: str) -> None:
    """An epoch of the paper's LSTM on padded random batches of 64."""
    letters, table = nn.Embedding(512, 100), table.to(device)
    readers = nn.ModuleList(
        nn.LSTM(width, 100, 3, bidirectional=True) for width in (table.shape[1], table.shape[1], 100)
    )
    output = nn.Sequential(nn.Linear(600, 150), nn.ReLU(), nn.Linear(150, classes))
    optimiser = torch.optim.AdamW(
        nn.ModuleList([letters, readers, output]).to(device).parameters(), fused=True
    )
    for batch in batches(examples, 64):
        ids = [pad_sequence([torch.tensor(one[side]) for one in batch]).to(device) for side in range(3)]
        vectors = table[ids[0]], table[ids[1]], letters(ids[2])
        ends = torch.cat([reader(own)[0][-1] for reader, own in zip(readers, vectors, strict=True)], 1)
        step(
            optimiser,
            F.cross_entropy(output(ends), torch.tensor([one.target for one in batch], device=device)),
        )


def padded_tagger_head(sentences: Sequence[tuple[Tensor, list[int]]], tags: int, device: str) -> None:
    """An epoch of a head of the tuned RNN tagger's size on stored states, in padded random batches of 32."""
    mix = nn.ParameterList([torch.zeros(13)])
    compose, context = nn.LSTM(768, 384, bidirectional=True), nn.LSTM(768, 256, bidirectional=True)
    direct, dense, output = nn.Linear(768, 512), nn.Linear(512, 512), nn.Linear(512, tags)
    modules = nn.ModuleList([mix, compose, context, direct, dense, output]).to(device)
    optimiser = torch.optim.AdamW(modules.parameters(), fused=True)
    for batch in batches(sentences, 32):
        layers = torch.cat([states for states, _ in batch]).to(device, torch.float32)
        tokens = F.dropout(torch.einsum("l,tlw->tw", mix[0].softmax(0), layers), 0.3)
        ends = compose(pad_sequence(list(tokens.split([n for _, pieces in batch for n in pieces]))))[1][0]
        words = pad_sequence(list(torch.cat(list(ends), 1).split([len(pieces) for _, pieces in batch])))
        states = context(F.dropout(words, 0.3))[0] + direct(words)
        logits = output(states + F.gelu(dense(F.dropout(states, 0.3)))).flatten(0, 1)
        step(optimiser, F.cross_entropy(logits, logits.new_zeros(len(logits), dtype=torch.long)))


def nltk_tokenise(posts: list[str]) -> None:
    sentences, words = PunktSentenceTokenizer(), NLTKWordTokenizer()
    for post in posts:
        for sentence in sentences.tokenize(post):
            words.tokenize(sentence)
