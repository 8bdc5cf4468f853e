"""Score variants of `pooled`'s training data on dev (SPLIT, B1 to B3). Test items are never scored.

python benchmarks/pooled.py CORPUS [VARIANT ...] [--size 4000] [--out outputs/benchmarks]
"""

import argparse

import pandas as pd

import morphlib as ml
from morphlib.data.items import KINDS, sample, without_sentences_of

VARIANTS = ("default", "neighbours", "no-frequent", "in-vocabulary")
DEV_SIZE = 700  # of each kind


def choose(variant: str, corpus: str, size: int, out: str) -> pd.DataFrame:
    """The same dev items for every variant, and `size` training items."""
    items = ml.split(ml.mine(corpus, out=out))
    dev = items[(items.part == "dev") & (items.bin <= 3)]
    if variant == "in-vocabulary":
        items = ml.split(ml.mine(corpus, out=out, in_vocabulary=True))
    if variant == "no-frequent":
        items = items[items.bin < 8]
    train = without_sentences_of(items[items.part != "train"], items[items.part == "train"])
    parts = [sample(dev[dev.kind == kind], DEV_SIZE) for kind in KINDS]
    return pd.concat([sample(train, size, by_affix=False), *parts])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus")
    parser.add_argument("variants", nargs="*", default=VARIANTS, help=", ".join(VARIANTS))
    parser.add_argument("--size", type=int, default=4000)
    parser.add_argument("--out", default="outputs/benchmarks")
    args = parser.parse_args()
    if unknown := set(args.variants) - set(VARIANTS):
        parser.error(f"unknown variant {min(unknown)}")

    for variant in args.variants:
        items = choose(variant, args.corpus, args.size, args.out)
        model = ml.train("pooled", items, epochs=1, neighbours=variant == "neighbours")
        scores = model.ablation.pivot(index="evidence", columns="kind", values="dev")
        print(f"{variant}: {model.history.seconds.sum():.0f} s", scores.round(3), sep="\n", flush=True)


if __name__ == "__main__":
    main()
