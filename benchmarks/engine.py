"""Time `predict` beside a tuned engine, OpenVINO, by the CPU time of one thread, and compare their answers.

pip install openvino; python benchmarks/engine.py [CORPUS]
"""

import sys
from typing import Any

import openvino
import torch
import transformers
from baselines import cpu_time
from torch import Tensor, nn

import morphlib as ml
from morphlib.hub import BERT

ITEMS = 256
BATCHES = (4, 16)  # OpenVINO is given the quicker, and sentences sorted by length


class AtMask(nn.Module):
    """BERT with its head run only at the mask, and only for some tokens."""

    def __init__(self, tokens: list[int]) -> None:
        super().__init__()
        model = transformers.AutoModelForMaskedLM.from_pretrained(BERT, attn_implementation="sdpa")
        head = model.cls.predictions
        self.body, self.transform = model.bert, head.transform
        self.rows, self.bias = head.decoder.weight[tokens].detach(), head.decoder.bias[tokens].detach()

    def forward(self, ids: Tensor, attention: Tensor, positions: Tensor) -> Tensor:
        states = self.body(ids, attention[:, None, None].bool()).last_hidden_state
        at_mask = states.take_along_dim(positions[:, None, None], 1)[:, 0]
        return self.transform(at_mask) @ self.rows.T + self.bias


def padded(rows: list[list[int]]) -> tuple[Tensor, Tensor, Tensor]:
    batch = tokenizer.pad({"input_ids": rows}, return_tensors="pt")
    return (
        batch.input_ids,
        batch.attention_mask,
        (batch.input_ids == tokenizer.mask_token_id).long().argmax(1),
    )


def by_openvino(engine: Any, texts: list[str], size: int) -> Tensor:
    """The number of each text's best prefix."""
    rows = tokenizer(texts).input_ids
    order, best = torch.tensor(list(map(len, rows))).argsort(), torch.zeros(len(rows), dtype=torch.long)
    for batch in order.split(size):
        best[batch] = torch.tensor(engine(padded([rows[i] for i in batch]))[0]).argmax(1)
    return best


if __name__ == "__main__":
    torch.set_num_threads(1)
    transformers.logging.set_verbosity_error()
    tokenizer = transformers.AutoTokenizer.from_pretrained(BERT)
    items = ml.mine(*sys.argv[1:]).query("kind == 'P' and bin < 8").sample(ITEMS, random_state=1)
    texts = (items.left + "[MASK] - " + items.base + items.right).tolist()
    prefixes = ml.load(BERT, device="cpu").prefixes
    module = AtMask(tokenizer.convert_tokens_to_ids(prefixes)).eval()
    converted = openvino.convert_model(module, example_input=padded(tokenizer(texts[:2]).input_ids))
    for precision, hint in ("fp32", "f32"), ("bf16", "bf16"):
        settings = {"INFERENCE_PRECISION_HINT": hint, "INFERENCE_NUM_THREADS": 1}
        engine = openvino.compile_model(converted, "CPU", settings)
        model = ml.load(BERT, device="cpu", precision=precision)
        by_openvino(engine, texts[:16], 4), model.predict(items[:16])  # warm up
        theirs, best = min(
            (cpu_time(by_openvino, engine, texts, size) for size in BATCHES), key=lambda x: x[0]
        )
        ours, predictions = cpu_time(model.predict, items)
        same = (predictions.predicted == [prefixes[i] for i in best]).mean()
        rates = f"{ITEMS / ours:.1f} against {ITEMS / theirs:.1f} sentences/s"
        print(f"{precision}: {theirs / ours:.2f}×, {rates}; the same prefix for {same:.1%}", flush=True)
