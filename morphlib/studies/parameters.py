"""Every parameter of a run, read as people write it and checked before any work starts."""

import os
import re
import tomllib
from collections.abc import Callable, Mapping
from numbers import Number
from pathlib import Path
from typing import Annotated, Any, Literal

import yaml
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    ValidationError,
)

from ..files import locate, project_folder
from ..hub import BERT, GPT2, XLMR
from ..options import refuse_unknown
from ..words import choose_affixes, load_language

PROFILES: dict[str, dict[str, Any]] = tomllib.loads(
    Path(__file__).with_name("profiles.toml").read_text("utf-8")
)
PLURALS = {
    f"{name}s": name
    for name in ("bin", "kind", "setting", "seed", "treebank", "composition", "regime", "frame")
}


def read_list(value: Any, tidy: Callable[[str], Any] = str, separator: str = r"[,\s]+") -> list[Any]:
    """Reads 3, "3,4", "[3, 4]" and [3, 4] alike, and drops repeats."""
    if isinstance(value, str) and not (separator == "," and os.path.exists(locate(value))):
        inside = re.sub(r"^\[(.*)\]$", r"\1", value.strip())
        value = [part.strip("'\" ") for part in re.split(separator, inside)]
    parts = value if isinstance(value, list | tuple | range) else [value]
    tidied = [tidy(read_text(part)) for part in parts if read_text(part)]
    return list(dict.fromkeys(x for one in tidied for x in (one if isinstance(one, range) else [one])))


def listed(tidy: Callable[[str], Any] = str, separator: str = r"[,\s]+") -> BeforeValidator:
    return BeforeValidator(lambda value: read_list(value, tidy, separator))


def read_text(value: Any) -> str:
    if not isinstance(value, str | Number | os.PathLike):
        raise ValueError("give text or a number; if this is a variable of your own, delete it with del")
    return str(value)


def read_numbers(text: str) -> Any:
    """B3 and 03 are 3, and 1-7 is a range."""
    found = re.fullmatch(r"b?(\d{1,9})(?:-b?(\d{1,3}))?", text.lower())
    return (found and range(int(found[1]), int(found[2] or found[1]) + 1)) or text.lower()


def plain(text: str) -> str:
    return text.lower().replace("-", "")


def read_grids(value: Any) -> Any:
    return yaml.safe_load(value) if isinstance(value, str) else value


def read_frames(value: Any) -> Any:
    """A sentence may hold commas, so several are written as a list: '["It is ___.", "How ___!"]'."""
    if isinstance(value, str):
        return yaml.safe_load(value) if re.fullmatch(r"""\[\s*["'].*["']\s*\]""", value, re.S) else [value]
    return value


def check_blank(frame: str) -> str:
    if len(re.findall("_{2,}", frame)) != 1:
        raise ValueError("a frame has one blank (___)")
    return frame


def read_wugs(value: Any) -> Any:
    """A table's file, which has a dot or a slash in its name, or else words."""
    is_file = isinstance(value, os.PathLike) or (isinstance(value, str) and re.search(r"[./\\]", value))
    return locate(str(value)) if is_file else read_list(value)


Some = Field(min_length=1)
Paths = Annotated[list[str], listed(locate, ",")]
Words = Annotated[list[str], listed()]
Kinds = Annotated[list[Literal["P", "S", "PS"]], listed(str.upper)]
Rates = Annotated[list[PositiveFloat], listed(), Some]
Size = Annotated[PositiveInt | None, BeforeValidator(lambda size: None if size in ("all", 0, "0") else size)]
Text = Annotated[str, BeforeValidator(read_text)]
File = Annotated[str, BeforeValidator(lambda name: locate(read_text(name)))]
Frame = Annotated[str, AfterValidator(check_blank)]
Names = Annotated[list[str], listed(separator=",")]
Model = Literal["pooled", "dagobert_all", "dagobert", "bert+", "bert", "lstm", "random"]
USUAL_MODELS: list[Model] = ["pooled", "dagobert", "bert+", "bert", "lstm", "random"]
Compositions = Literal[
    "first", "sum", "mean", "rnn", "last", "max", "attention", "first+relu", "sum+relu", "mean+relu"
]


class Grid(BaseModel):
    model_config = ConfigDict(extra="forbid")
    rates: Rates | None = None
    epochs: PositiveInt | None = None
    batch_size: PositiveInt | None = None
    bucket: bool | None = None


class Parameters(BaseModel):
    """docs/parameters.md explains each one."""

    profile: str
    out: File
    seed: Annotated[list[NonNegativeInt], listed(read_numbers), Some] = [0]
    device: Annotated[str, BeforeValidator(str.lower)] = "auto"
    precision: Literal["auto", "fp32", "mixed", "bf16"] = "auto"
    workers: PositiveInt | None = None
    save: bool = True
    # Mining
    corpus: Paths = []
    text_column: Text | None = None
    encoding: str = "utf-8"
    keep: Names = []
    affixes: Words = []
    bots: Words = []
    language: File | None = None
    screen: bool = True
    outermost: bool = False
    in_vocabulary: bool = False
    full_lexicon: bool = False
    numbers: bool = True
    markdown: bool | None = None
    overrides: File | None = None
    items: Paths = []
    # Generating derivatives
    model: File = BERT
    bin: Annotated[list[Literal[1, 2, 3, 4, 5, 6, 7, "all"]], listed(read_numbers), Some] = [1]
    kind: Annotated[Kinds, Some] = ["P", "S", "PS"]
    also_pretrained: Kinds = []
    setting: Annotated[list[Literal["SHARED", "SPLIT"]], listed(str.upper), Some] = ["SPLIT"]
    models: Annotated[list[Model], listed(plain), Some] = USUAL_MODELS
    overlap: bool = False
    sampling: Literal["affixes", "derivatives", "whole"] = "affixes"
    train_size: Size = None
    dev_size: Size = None
    test_size: Size = None
    pooled_size: Size = None
    pair_size: Size = None
    causal_model: File = "auto"
    glove: File | None = None
    vylomova: Paths = []
    # Training; `rates`, `epochs` and `batch_size` override every grid
    grids: Annotated[
        dict[Literal[Model, "frozen", "finetuned", "tagger"], Grid], BeforeValidator(read_grids)
    ] = {}
    rates: Rates | None = None
    epochs: PositiveInt | None = None
    batch_size: PositiveInt | None = None
    regime: Annotated[list[Literal["frozen", "finetuned"]], listed(plain), Some] = ["frozen"]
    # Confusion
    predictions: File | None = None
    theta: Annotated[float, Field(ge=0, lt=1)] = 0.08
    splits: NonNegativeInt = 4
    min_items: PositiveInt | None = None
    # Tagging
    treebank: Paths = []
    typology: Annotated[
        list[Literal["agglutinative", "fusional"]],
        BeforeValidator(lambda v: re.findall(r"\w+", str(v).lower())),
    ] = []
    composition: Annotated[list[Compositions], listed(str.lower), Some] = ["first", "sum", "mean", "rnn"]
    recipe: Annotated[Literal["tuned", "paper"], BeforeValidator(str.lower)] = "tuned"
    tagger_model: File = XLMR
    sentences: Size = None
    # Wug tests
    compare: Paths = [BERT, GPT2]
    rivals: Annotated[Words, Field(min_length=2)] = ["ity", "ness"]
    frame: Annotated[list[Frame], BeforeValidator(read_frames), Some] = ["They were surprised by its ___."]
    wugs: Annotated[list[str] | str, BeforeValidator(read_wugs)] = []
    group: Text = "ending"
    votes: File | None = None
    compare_size: Size = None
    # Productivity
    compared: Annotated[Words, Some] = ["-ness", "-ity", "-ish", "-esque"]
    by: Names = ["source"]
    corrections: File | None = None
    opaque: bool = False
    size: Size = None
    document: Text | None = None

    @classmethod
    def read(cls, given: Mapping[str, Any]) -> Parameters:
        """The profile's defaults, overridden by each value given that is not None."""
        refuse_unknown((PLURALS.get(name, name) for name in given), cls.model_fields)
        chosen = {PLURALS.get(name, name): value for name, value in given.items() if value is not None}
        profile = str(chosen.pop("profile", os.environ.get("MORPHLIB_PROFILE") or "quick")).lower()
        if profile not in PROFILES:
            raise ValueError(f"profile is one of {', '.join(PROFILES)}, not {profile!r}")
        defaults = {**PROFILES[profile], "profile": profile, "out": project_folder() / "outputs" / profile}
        defaults["precision"] = os.environ.get("MORPHLIB_PRECISION") or "auto"
        try:
            read = cls(**defaults | chosen)
        except ValidationError as error:
            first = error.errors()[0]
            value = " ".join(repr(first["input"]).split())[:60]
            raise ValueError(f"{first['loc'][0]} cannot be {value}: {first['msg']}") from None
        read.grids = cls(**defaults).grids | read.grids
        if (read.affixes or read.language) and "kind" not in chosen:
            possible = read.possible_kinds()
            read.kind = [kind for kind in read.kind if kind in possible] or possible[:1]
            read.also_pretrained = [kind for kind in read.also_pretrained if kind in possible]
        if len(read.typology) not in (0, 1, len(read.treebank)):
            raise ValueError("give one typology for all the treebanks, or one for each")
        return read

    def possible_kinds(self) -> list[Any]:
        """The kinds that can be made of the affixes."""
        prefixes, suffixes = choose_affixes(load_language(self.language), self.affixes)
        possible = {"P": prefixes, "S": suffixes, "PS": prefixes and suffixes}
        return [kind for kind, affixes in possible.items() if affixes]

    def files(self) -> list[str]:
        """The single files that are named."""
        named = [self.glove, self.votes, self.predictions, self.overrides, self.corrections, self.wugs]
        return [path for path in named if path and isinstance(path, str)]

    def grid(self, name: Any) -> dict[str, Any]:
        """How this run departs from a model's own recipe."""
        own = self.grids.get(name, Grid()).model_dump(exclude_none=True)
        return own | self.model_dump(include={"rates", "epochs", "batch_size"}, exclude_none=True)
