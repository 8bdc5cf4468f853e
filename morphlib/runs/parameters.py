"""Every parameter of a run, read as people write it and checked before any work starts."""

import os
import re
import tomllib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

import yaml
from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    ValidationError,
)

from ..files import project_folder
from ..hub import BERT, GPT2, XLMR
from ..options import refuse_unknown
from ..words import choose_affixes, load_language

PROFILES: dict[str, dict[str, Any]] = tomllib.loads(
    Path(__file__).with_name("profiles.toml").read_text("utf-8")
)
PLURALS = {
    f"{name}s": name for name in ("bin", "kind", "setting", "seed", "treebank", "composition", "regime")
}


def listed(tidy: Callable[[str], Any] = str, separator: str = r"[,\s]+") -> BeforeValidator:
    """Reads 3, "3,4", "[3, 4]" and [3, 4] alike, and drops repeats."""

    def read(value: Any) -> list[Any]:
        if isinstance(value, str) and not (separator == "," and os.path.exists(value)):
            value = [
                part.strip("'\" ")
                for part in re.split(separator, re.sub(r"^\[(.*)\]$", r"\1", value.strip()))
            ]
        parts = value if isinstance(value, list | tuple | range) else [value]
        tidied = [tidy(str(part)) for part in parts if part != ""]
        return list(dict.fromkeys(x for one in tidied for x in (one if isinstance(one, range) else [one])))

    return BeforeValidator(read)


def numbers(text: str) -> Any:
    """B3 and 03 are 3, and 1-7 is a range."""
    found = re.fullmatch(r"b?(\d{1,9})(?:-b?(\d{1,3}))?", text.lower())
    return (found and range(int(found[1]), int(found[2] or found[1]) + 1)) or text.lower()


def plain(text: str) -> str:
    return text.lower().replace("-", "")


def read_grids(value: Any) -> Any:
    return yaml.safe_load(value) if isinstance(value, str) else value


Some = Field(min_length=1)
Paths = Annotated[list[str], listed(separator=",")]
Words = Annotated[list[str], listed()]
Kinds = Annotated[list[Literal["P", "S", "PS"]], listed(str.upper)]
Rates = Annotated[list[PositiveFloat], listed(), Some]
Size = Annotated[PositiveInt | None, BeforeValidator(lambda size: None if size in ("all", 0, "0") else size)]
File = Annotated[str, BeforeValidator(str)]
Model = Literal["pooled", "dagobert", "bert+", "bert", "lstm", "random"]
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
    seed: Annotated[list[NonNegativeInt], listed(numbers), Some] = [0]
    device: Annotated[str, BeforeValidator(str.lower)] = "auto"
    precision: Literal["auto", "fp32", "bf16"] = "auto"
    workers: PositiveInt | None = None
    save: bool = True
    # Mining
    corpus: Paths = []
    text_column: File | None = None
    encoding: str = "utf-8"
    keep: Paths = []
    affixes: Words = []
    bots: Words = []
    language: File | None = None
    screen: bool = True
    outermost: bool = False
    in_vocabulary: bool = False
    overrides: File | None = None
    items: Paths = []
    # Generating derivatives
    model: File = BERT
    bin: Annotated[list[Literal[1, 2, 3, 4, 5, 6, 7, "all"]], listed(numbers), Some] = [1]
    kind: Annotated[Kinds, Some] = ["P", "S", "PS"]
    also_pretrained: Kinds = []
    setting: Annotated[list[Literal["SHARED", "SPLIT"]], listed(str.upper), Some] = ["SPLIT"]
    models: Annotated[list[Model], listed(plain), Some] = [
        "pooled",
        "dagobert",
        "bert+",
        "bert",
        "lstm",
        "random",
    ]
    train_size: Size = None
    dev_size: Size = None
    test_size: Size = None
    pooled_size: Size = None
    pair_size: Size = None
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
    frame: str = "They were surprised by its ___."
    wugs: Words = []
    votes: File | None = None
    compare_size: Size = None

    @classmethod
    def read(cls, given: Mapping[str, Any]) -> "Parameters":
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
            raise ValueError(f"{first['loc'][0]} cannot be {first['input']!r}: {first['msg']}") from None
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
        return ["P"] * bool(prefixes) + ["S"] * bool(suffixes) + ["PS"] * bool(prefixes and suffixes)

    def grid(self, name: Any) -> dict[str, Any]:
        """How this run departs from a model's own recipe."""
        own = self.grids.get(name, Grid()).model_dump(exclude_none=True)
        return own | self.model_dump(include={"rates", "epochs", "batch_size"}, exclude_none=True)
