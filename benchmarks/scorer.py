"""Time `model.score` beside minicons, in fp32 and by CPU time, and compare their scores.

pip install minicons; python benchmarks/scorer.py [CORPUS]
"""

import sys
from typing import Any

import numpy as np
import pandas as pd
from baselines import cpu_time
from minicons.scorer import IncrementalLMScorer, MaskedLMScorer

import morphlib as ml
from morphlib.hub import BERT, GPT2
from morphlib.words import english

BATCHES = (8, 45)  # minicons is given the quicker, and stimuli sorted by length


def by_minicons(peer: Any, stimuli: pd.DataFrame, size: int) -> np.ndarray:
    """Its quickest call for a word's score. A causal model reads nothing after the word."""
    masked, scores = isinstance(peer, MaskedLMScorer), []
    for start in range(0, len(stimuli), size):
        batch = stimuli[start : start + size]
        options = {"bos_token": True, "bow_correction": True}
        if masked:
            options = {"suffix": batch.right.str.strip().tolist(), "PLL_metric": "within_word_l2r"}
        left, words = batch.left.str.strip().tolist(), batch.word.tolist()
        scores += peer.conditional_score(left, words, reduction=lambda own: own.sum().item(), **options)
    return np.array(scores)


def main(corpus: str | None = None) -> None:
    items = ml.mine(corpus).query("kind == 'S'")
    items = items[items.left.str.contains(r"\w $") & items.right.str.match(r" \w")]
    items = items[~(items.left + items.right).str.contains("__|MASK")].sample(90, random_state=0)
    unrelated = items.assign(word=items.derivative)
    candidates = items[:3].merge(pd.DataFrame({"ending": [*english().suffixes, "ed", "ing"]}), how="cross")
    candidates["word"] = [
        ml.spell(b, suffix=s) for b, s in zip(candidates.base, candidates.ending, strict=True)
    ]
    for name, scorer in (GPT2, IncrementalLMScorer), (BERT, MaskedLMScorer):
        ours, peer = ml.load(name, device="cpu", precision="fp32"), scorer(name)
        peer.tokenizer.batch_encode_plus = peer.tokenizer.__call__  # which transformers 5 has dropped
        for job, stimuli in {"45 candidates a context": candidates, "unrelated stimuli": unrelated}.items():
            read = stimuli.left + stimuli.right if ours.source.is_masked else stimuli.left
            stimuli = stimuli.assign(sentence=stimuli.left + "___" + stimuli.right, length=read.str.len())
            stimuli = stimuli.sort_values("length", kind="stable")
            ours.score(stimuli[:2])
            by_minicons(peer, stimuli[:2], 2)
            seconds, found = cpu_time(ours.score, stimuli)
            runs = [cpu_time(by_minicons, peer, stimuli, size) for size in BATCHES]
            theirs, gap = min(run[0] for run in runs), np.abs(found.logprob - runs[0][1])
            print(
                f"{name}, {job}: {theirs / seconds:.1f}×, {len(stimuli) / seconds:.1f} against "
                f"{len(stimuli) / theirs:.1f} words/s; scores differ by {gap.median():.4f} nats (median)",
                flush=True,
            )


if __name__ == "__main__":
    main(*sys.argv[1:])
