"""A file of the user's own, through the picker."""

import io
from datetime import UTC, datetime

import ipywidgets as w
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import kfold_jupyter as kj

from .helpers import folds_of
from .panels import assert_like, code_of, control, labels_of, parts, text_of

pytestmark = pytest.mark.usefixtures("close_panels")
TABLE = kj.load_example("penguins").rename(columns={"island": "île"})
CSV = TABLE.to_csv(index=False)


def workbook(**settings):
    with pd.ExcelWriter(file := io.BytesIO()) as writer:
        if settings.get("sheet_name"):
            pd.DataFrame({"Notes": ["none"]}).to_excel(writer, index=False)
        TABLE.to_excel(writer, index=False, **settings)
    return file.getvalue()


def uploaded(content, name="mine.csv", panel=None):
    panel = panel or kj.panel("tree")
    content = content.encode() if isinstance(content, str) else content
    details = {"name": name, "type": "", "size": len(content), "content": memoryview(content)}
    value = [details | {"last_modified": datetime.now(UTC)}]
    if w.__version__.startswith("7"):
        value = {name: {"content": content}}
    next(part for part in parts(panel) if isinstance(part, w.FileUpload)).set_trait("value", value)
    return panel


# The name, the content, what the panel says of it, and the choices that mend it.
FILES = {
    "plain": ("a.csv", CSV, "", {}),
    "marked": ("a.csv", CSV.replace("\n", "\r\n").encode("utf-8-sig"), "", {}),
    "trailing": ("a.csv", CSV.replace("\n", ",\n").replace(",\n", "\n", 1), "", {}),
    "tabs": (
        "a.tsv",
        TABLE.to_csv(index=False, sep="\t"),
        "Separator to tab",
        {"Separator": "tab"},
    ),
    "german": (
        "a.csv",
        TABLE.to_csv(index=False, sep=";", decimal=","),
        "Separator to semicolon",
        {"Separator": "semicolon", "Decimal mark": "comma"},
    ),
    "western": ("a.csv", CSV.encode("cp1252"), "another Encoding", {"Encoding": "Western"}),
    "wide": ("a.csv", CSV.encode("utf-16"), "another Encoding", {"Encoding": "UTF-16"}),
    "title": ("a.csv", f"My birds\n\n{CSV}", "Header row", {"Header row": 3}),
    "padded title": ("a.csv", f"My birds,,,,,,,\n{CSV}", "Header row", {"Header row": 2}),
    "excel": ("a.xlsx", workbook(), "", {}),
    "excel, lower": ("a.xlsx", workbook(startrow=2), "Header row", {"Header row": 3}),
    "second sheet": ("a.XLSX", workbook(sheet_name="Birds"), "Sheet", {"Sheet": "Birds"}),
}


@pytest.mark.parametrize("case", FILES)
def test_a_file_is_read_right_or_the_cause_is_named(case, tmp_path, monkeypatch):
    name, content, message, choices = FILES[case]
    panel = uploaded(content, name)
    assert message in text_of(panel)
    assert ("Target" in labels_of(panel)) == (not message)
    for label, value in choices.items():
        setattr(control(panel, label), "label" if isinstance(value, str) else "value", value)
    assert "344 rows and 8 columns" in text_of(panel)
    control(panel, "Target").value = "île"
    assert_like(panel, "tree", TABLE, "île")
    assert f"île in {name}" in text_of(panel)
    monkeypatch.chdir(tmp_path)
    (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    exec(code_of(panel)[-1][1], scope := {})
    assert_allclose(scope["scores"]["tree"], folds_of(panel.result))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "", "no rows"),
        ("a.csv", "a,b\n", "no rows"),
        ("a.csv", CSV.partition("\n")[2], "no header row"),
        ("a.csv", "a,b\n1,2\n3,4,5\n", "line 3"),
        ("a.csv", "a,b\n" + "1,2\n" * 2_500_000, "limit of 10 MB"),
        ("a.xlsx", CSV, "cannot be read"),
        ("a.csv", "a,b\nr1,1,2\nr2,3,4\n", "starts with a label"),
    ],
    ids=range(7),
)
def test_a_bad_file_is_explained_and_leaves_no_older_report(name, content, message):
    panel = uploaded(content, name)
    assert message in text_of(panel)
    assert "accuracy" not in text_of(panel)
    control(panel, "Data").value = "wine"
    assert_like(panel, "tree", kj.load_example("wine"), "target")


def test_a_files_text_stays_text():
    panel = uploaded("<b>a</b>,y\n" + "<i>,1\n<u>,2\n" * 10, "<s>.csv")
    control(panel, "Target").value = "y"
    panel.wait()
    markup = " ".join(part.value for part in parts(panel) if isinstance(part, w.HTML))
    assert not any(tag in markup for tag in ("<b>", "<i>", "<u>", "<s>"))


def test_another_file_starts_from_the_defaults():
    panel = uploaded(FILES["german"][1])
    control(panel, "Separator").label = "semicolon"
    assert "344 rows and 8 columns" in text_of(uploaded(CSV, "other.csv", panel))
