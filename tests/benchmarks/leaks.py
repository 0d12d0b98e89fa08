"""The leak checks on Rdatasets tables that played no part in setting them.

The structure of each table, and the label of each alarm, are model-labelled.
"""

from pathlib import Path

import pandas as pd

import kfold_jupyter as kj

from ..data import rdata
from .timing import row, table

LEAKS = ["target_leak", "duplicate_rows", "repeated_groups", "time_order"]
HERE = Path(__file__).parent


def alarms_of(package, item, target):
    found = kj.evaluate("tree", rdata(package, item), target, k=5).findings
    found = found[found.code.isin(LEAKS)]
    return found.assign(package=package, item=item, column=found.column.fillna("all"))


def main():
    tables, labels = (pd.read_csv(HERE / f"leak_{name}.csv") for name in ("tables", "alarms"))
    alarms = pd.concat(alarms_of(t.package, t.item, t.target) for t in tables.itertuples())
    alarms = alarms.merge(labels, "left", ["package", "item", "code", "column"])
    alarms["label"] = alarms.label.fillna("not labelled")
    counts = pd.crosstab(alarms.code, alarms.label, margins=True)
    table("Alarms", "Check", *counts.columns)
    for code, numbers in counts.iterrows():
        row(code, *numbers)
    split = alarms[alarms.code.isin(["repeated_groups", "time_order"])]
    tables["caught"] = (tables.package + tables["item"]).isin(split.package + split["item"])
    table("Tables", "Structure", "Tables", "With a subject or time alarm", "Without")
    for structure, part in tables.groupby("structure"):
        missed = part["item"][~part.caught] if structure != "independent" else []
        row(structure, len(part), part.caught.sum(), ", ".join(missed))
