"""What the two papers report, and where morphlib departs from them."""

import tomllib
from io import StringIO
from pathlib import Path

import pandas as pd

TABLES = tomllib.loads(Path(__file__).with_name("published.toml").read_text("utf-8"))


def table(name: str) -> pd.DataFrame:
    """A published table, without the means of its rows.

    >>> float(table("table04").at[("SPLIT", "dagobert"), "B1"])
    0.375
    """
    rows = pd.read_csv(StringIO(TABLES[name]["rows"]), sep=";", thousands=",")
    return rows.set_index(list(rows)[: TABLES[name]["keys"]]).drop(
        columns=["μ ± σ", "average"], errors="ignore"
    )


def departures() -> pd.DataFrame:
    """The table in departures.md."""
    lines = Path(__file__).with_name("departures.md").read_text("utf-8").splitlines()
    header, *rows = (line.strip("| ").split(" | ") for line in lines if line.startswith("| "))
    return pd.DataFrame(rows, columns=header).set_index("No.")
