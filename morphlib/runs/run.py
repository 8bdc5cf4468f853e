"""A run: checked parameters, and the folder in which its studies are computed and recorded."""

import os
from pathlib import Path
from typing import Any

from ..data.corpus import corpus_files
from ..data.formats import item_files
from ..data.treebanks import treebank_files
from ..engine.pretrained import Pretrained
from ..hub import BERT, GPT2, XLMR
from ..studies.inputs import Cell, Data
from ..studies.parameters import Parameters
from ..studies.records import Record
from ..studies.results import Results
from ..studies.study import Bench, Result, Study
from ..studies.wugs import read_bases
from ..words import Language, choose_affixes, load_language

LOG = "MORPHLIB_RECORDS"  # names a file in which a sweep learns what its notebook recorded


class Run:
    def __init__(self, **given: Any) -> None:
        self.parameters = p = Parameters.read(given)
        self.out = Path(p.out).expanduser().resolve()
        self.bench = Bench(self.out, p.device, p.workers, p.save)
        check_inputs(p)

    @property
    def language(self) -> Language:
        return load_language(self.parameters.language)

    @property
    def data(self) -> Data:
        """As its files are now."""
        return Data.of(self.parameters)

    @property
    def hardware(self) -> dict[str, Any]:
        return self.parameters.model_dump(include={"device", "precision"})

    def cells(self, **fixed: Any) -> list[Cell]:
        return Cell.all(self.parameters, self.data, **fixed)

    def obtain(self, study: Study) -> Result:
        """A study's result, computed if it is not stored, and recorded for the report."""
        result = study.obtain(self.bench)
        parameters = self.parameters.model_dump(mode="json") | {"english": self.language.is_english}
        data = self.data.identity if "data" in result.labels else ""
        path = Record.of(study, result, data, parameters).write(self.out)
        if log := os.environ.get(LOG):
            with open(log, "a", encoding="utf-8") as file:
                print(path.name, result.folder.name, file=file)
        return result

    def results(self) -> Results:
        """What this and earlier runs have recorded here, as far as it is still current."""
        return Results(self.parameters, self.out)


def check_inputs(p: Parameters) -> None:
    """Refuse a missing file or model before any work."""
    corpus_files(p.corpus or None)
    for folder in p.treebank:
        treebank_files(folder)
    for paths in filter(None, [p.items, p.vylomova]):
        item_files(paths)
    choose_affixes(load_language(p.language), p.affixes)
    for path in p.files():
        if not Path(path).is_file():
            raise FileNotFoundError(f"{path} does not exist (looked from {Path.cwd()})")
    if p.model_fields_set & {"rivals", "wugs", "votes", "group"}:
        read_bases(p, [])
    for name in {p.model, p.tagger_model, p.causal_model, *p.compare} - {BERT, XLMR, GPT2, "auto", "none"}:
        Pretrained.find(name)


def check_device(device: str, precision: str) -> None:
    from ..engine.hardware import Hardware  # imports torch

    Hardware.choose(device, precision)
