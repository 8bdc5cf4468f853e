"""Compose a word's tokens for morphological tagging (Ek and Bernardy's slides)."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import pandas as pd

from ..analysis import published
from ..analysis.names import REGIMES, USUAL
from ..analysis.page import Page
from ..analysis.scores import ACCURACY, findings, minus, paired_tests, pick
from ..analysis.tagging import by_tokens, typology_of
from ..analysis.verdicts import Case, Claim, Evidence, gap, leads, on_each_model
from ..analysis.views import beside, score_table
from ..data.treebanks import Treebank, load_treebank, most_frequent_tags, thinned
from .inputs import Model
from .parameters import Parameters
from .results import Results
from .sources import Source
from .study import Bench, Labels, Study, Tables

NOTEBOOK = "06"
AXES = ["treebank", "regime", "seed"]
PLAIN = ["first", "sum", "mean"]
RELU = [f"{name}+relu" for name in PLAIN]
PAIRS = [("rnn", other) for other in [*PLAIN, *RELU, "last", "max", "attention"]]
RNN_WINS = Claim("RNN composition wins", "Its accuracy is above that of First, Sum and Mean")
TOKENS = Claim(
    "It wins most on words of several tokens", "Each lead is wider there than on words of one token"
)
NOT_WEIGHTS = Claim("ReLU layers do not close its lead", "Its accuracy is above that of all three with ReLU")


@dataclass(frozen=True)
class Sentences:
    """A treebank, thinned evenly to `size` sentences for training and a quarter as many each beside."""

    source: Source
    encoding: str
    size: int | None

    @classmethod
    def of(cls, p: Parameters, folder: str | None) -> Self:
        return cls(Source.of("treebank", folder), p.encoding, p.sentences)

    def load(self) -> Treebank:
        whole = load_treebank(self.source.name, self.encoding)
        if not self.size:
            return whole
        dev, test = (thinned(part, self.size // 4 + 1) for part in (whole.dev, whole.test))
        return Treebank(whole.name, thinned(whole.train, self.size), dev, test, whole.note)


@dataclass(frozen=True)
class TaggerTraining(Study):
    study = "tagger"
    model: Model
    sentences: Sentences
    options: dict[str, Any]  # of `ml.train_tagger`

    def labels(self) -> Labels:
        return {
            "model": self.options["composition"],
            "setting": self.options["regime"],
            "seed": self.options["seed"],
        }

    def compute(self, bench: Bench, folder: Path, work: Path) -> Tables:
        from ..models.tagger import train_tagger

        treebank = self.sentences.load()
        tagger = train_tagger(
            treebank.train, treebank.dev, work=work, **self.model.options(bench), **self.options
        )
        tagger.save(folder / "model")
        return {"history": tagger.history}


@dataclass(frozen=True)
class Tagging(Study):
    study = "tagging"
    model: Model
    training: TaggerTraining
    test: Sentences

    @classmethod
    def of(cls, p: Parameters, folder: str | None, composition: str, regime: str, seed: int) -> Self:
        options = {"composition": composition, "regime": regime, "recipe": p.recipe, "seed": seed}
        sentences, model = Sentences.of(p, folder), Model.of(p, p.tagger_model, training=True)
        training = TaggerTraining(model, sentences, options | p.grid("tagger"))
        return cls(Model.of(p, p.tagger_model), training, sentences)

    def labels(self) -> Labels:
        return self.training.labels()

    def compute(self, bench: Bench, folder: Path, work: Path) -> Tables:
        from ..models.alignment import describe
        from ..models.tagger import Tagger

        trained, treebank = self.training.borrow(bench, work), self.test.load()
        tagger = Tagger.load(trained.folder / "model", self.model.hardware(bench))
        predictions = tagger.predict(treebank.test)
        return {
            "predictions": predictions.assign(baseline=most_frequent_tags(treebank.train, predictions.word)),
            "history": trained.table("history"),
            "layers": pd.DataFrame({"weight": tagger.layer_weights().tolist()}),
            "statistics": pd.DataFrame([describe(treebank, tagger.source)]),
        }


def accuracies(found: Results) -> pd.DataFrame:
    """Every result brings the same baseline, which is kept once."""
    rows = pick(found.scores("tagging"), measure=ACCURACY)
    rows = rows.assign(name=rows.name.mask(rows.model == "baseline", "baseline"))
    return rows.drop_duplicates(["name", "setting", "part", "seed", "words"])


def treebanks(found: Results) -> pd.DataFrame:
    """The statistics and the typology of each treebank that has been tagged."""
    given: dict[str, str] = {}
    for p in [*(record.parameters for record in found.records), found.parameters.model_dump()]:
        folders = p["treebank"] or ["Turkish-Web"]
        given |= dict(zip(folders, p["typology"] * len(folders), strict=False))  # one may stand for all
    rows = {
        one.labels["part"]: {"typology": given.get(one.labels["treebank"]) or typology_of(one.labels["part"])}
        | one.table("statistics").to_dict("records")[0]
        for one in found.of("tagging")
    }
    return pd.DataFrame.from_dict(rows, "index").rename_axis("treebank")


def tables(found: Results) -> dict[str, tuple[Any, str]]:
    """The slides' three tables of accuracy, with their captions."""
    rows = accuracies(found)
    plain, relu = (
        rows[~rows.model.isin(RELU)],
        pick(rows, model=[*RELU, "rnn"] if set(RELU) & set(rows.model) else []),
    )
    wanted = {
        "tagging-accuracy": (pick(plain, words="all"), "Accuracy on all words"),
        "tagging-several-tokens": (
            pick(plain, words="several tokens"),
            "Accuracy on words of several tokens",
        ),
        "tagging-parameterised": (pick(relu, words="all"), "Accuracy with a ReLU layer"),
    }
    return {
        name: (score_table(own, published.table(name)), caption) for name, (own, caption) in wanted.items()
    }


def figures(found: Results) -> Iterator[tuple[str, Any]]:
    """For each regime, accuracy by the tokens in a word, from the first seed and encoder."""
    words, banks = found.table("tagging", "predictions"), treebanks(found)
    for regime, own in words.groupby("setting") if len(words) else []:
        own = own[(own.seed == own.seed.min()) & own.model.isin([*PLAIN, "rnn"])]
        if len(own := own[own.pretrained == own.pretrained.min()]):
            yield f"accuracy-by-tokens-{regime}", by_tokens(own, banks.typology)


def claims(found: Results) -> Iterator[Case]:
    for pretrained, rows in on_each_model(accuracies(found), USUAL[1]):
        for regime in REGIMES:
            whole, long, short = (
                pick(rows, setting=regime, words=w) for w in ("all", "several tokens", "one token")
            )
            wider: Evidence = {}
            for other in PLAIN:
                gaps = (minus(pick(own, model="rnn"), pick(own, model=other)) for own in (long, short))
                wider |= gap(f"lead over {other}", minus(*gaps))
            yield Case(RNN_WINS, regime, "all", leads(whole, "rnn", *PLAIN), pretrained)
            yield Case(TOKENS, regime, "all", wider, pretrained)
            yield Case(NOT_WEIGHTS, regime, "all", leads(whole, "rnn", *RELU), pretrained)


def efforts(found: Results) -> Iterator[str]:
    """How far the taggers were trained, since an order after little training may not last."""
    rows, history = pick(accuracies(found), words="all"), found.table("tagging", "history")
    banks = treebanks(found)
    for (part, regime), own in rows.groupby(["part", "setting"]):
        epochs = pick(history, part=part, setting=regime).epoch.max()
        scores = own.groupby("name").value.mean()
        baseline = scores.pop("baseline")
        yield (
            f"- Taggers ({regime}, {part}) had {epochs} epoch{'' if epochs == 1 else 's'} on "
            f"{banks.train[part]:,} words. They score up to {scores.max():.3f}, "
            f"and a word's most frequent tag {baseline:.3f}."
        )


def headlines(found: Results) -> list[str]:
    return [*efforts(found), *findings(pick(accuracies(found), words="all"), PAIRS[:3])]


def report(page: Page, found: Results) -> None:
    page.section(
        "From pieces to words", "A word is tagged rightly only if its whole set of features is.", "tagging"
    )
    table = beside({"ours": treebanks(found)}, published.table("treebanks"))
    page.table("treebanks", table, "The treebanks, in words", fold=True)
    for name, (scores, caption) in tables(found).items():
        page.table(name, scores, caption)
    page.table(
        "tests-tagging", paired_tests(accuracies(found), PAIRS), "Paired tests of compositions", fold=True
    )
    for name, figure in figures(found):
        page.figure(name, figure, "Accuracy by the tokens in a word; the intervals resample sentences")
