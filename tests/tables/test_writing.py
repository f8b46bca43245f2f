import csv
import io

import openpyxl
import pandas as pd
import pytest

import roframe as ro
from roframe.tables import csv_text, write_table

FORMULAS = ["=1+1", "+A1", "-A1", "@SUM(A1)", "\t=1", "\r=1", " =1"]


def test_text_cannot_become_a_formula():
    frame = pd.DataFrame({"=name": [*FORMULAS, "a\r=1"], "number": -1.5})
    header, *rows = csv.reader(io.StringIO(csv_text(frame), newline=""))
    assert header == ["'=name", "number"]
    assert rows == [*([f"'{text}", "-1.5"] for text in FORMULAS), ["a\r=1", "-1.5"]]


def test_a_workbook_holds_no_formula(tmp_path):
    write_table(pd.DataFrame({"=name": [*FORMULAS, "\x01=1"]}), tmp_path / "out.xlsx")
    assert {row[0].data_type for row in openpyxl.load_workbook(tmp_path / "out.xlsx").active} == {"s"}


def test_the_source_is_never_overwritten(tmp_path):
    source = tmp_path / "in.csv"
    source.write_text("kept")
    (tmp_path / "soft.csv").symlink_to(source)
    (tmp_path / "hard.csv").hardlink_to(source)
    for name in ("in.csv", "soft.csv", "hard.csv", f"../{tmp_path.name}/in.csv"):
        with pytest.raises(ro.RoframeError, match="would overwrite"):
            write_table(pd.DataFrame({"a": [1]}), tmp_path / name, source=source)
    assert source.read_text() == "kept"
