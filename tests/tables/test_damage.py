"""A damaged file gives finite numbers or a RoframeError, and nothing else."""

import contextlib
import gzip
import io
import zipfile

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import roframe as ro

FRAME = pd.DataFrame(
    {
        "id": range(8),
        "when": pd.date_range("2024-01-28", periods=8).date,
        "size": [1.5, 2.25, None, 4, 1200.5, -6, 7, 0.125],
        "kind": ["a, b", 'say "c"'] * 4,
    }
)
TEXTS = [
    f"Report\n\n{FRAME.to_csv(index=False, sep=separator, decimal=mark)}Total\n".encode()
    for separator, mark in (",.", ";,", "\t.", " .")
]
SHEET = "xl/worksheets/sheet1.xml"
PIECES = [b'"', b",", b";", b" ", b"\n", b"\r", b"\0", b"\xff", b"(", b"9", b"0", b".", b"# ", b"e9", b"-"]


def workbook(change=bytes):
    saved, changed = io.BytesIO(), io.BytesIO()
    FRAME.to_excel(saved, index=False)
    with zipfile.ZipFile(saved) as parts, zipfile.ZipFile(changed, "w") as out:
        for name in parts.namelist():
            out.writestr(name, change(parts.read(name)) if name == SHEET else parts.read(name))
    return changed.getvalue()


def survives(read, content):
    with contextlib.suppress(ro.RoframeError):
        table = read(content)
        assert np.isfinite(table.dataset(keep=table.frame.columns).matrix()).all()


@settings(max_examples=60)
@given(st.sampled_from([*TEXTS, gzip.compress(TEXTS[0]), workbook()]), st.floats(0, 1), st.floats(0, 1))
def test_cut(read, content, first, stop):
    survives(read, content[: int(first * len(content))] + content[int(max(first, stop) * len(content)) :])
    survives(read, content[: int(first * len(content))])


@given(st.sampled_from(TEXTS), st.sampled_from([b"\n", b",", b";"]), st.randoms(use_true_random=False))
def test_reordered(read, content, joint, random):
    pieces = content.split(joint)
    survives(read, joint.join(random.sample(pieces, len(pieces))))


@given(st.permutations(range(8)), st.permutations(list(FRAME)))
def test_the_order_of_rows_and_columns_changes_no_value(read, rows, columns):
    found = read(FRAME.loc[rows, columns].to_csv(index=False, sep=";", decimal=",")).frame
    assert found["size"].tolist() == pytest.approx(FRAME["size"][rows].tolist(), nan_ok=True)
    assert found["kind"].tolist() == FRAME["kind"][rows].tolist()


@settings(max_examples=60)
@given(
    st.sampled_from(TEXTS), st.integers(0, 300), st.sampled_from(PIECES), st.sampled_from([1, 400, 140_000])
)
def test_oversized(read, content, at, piece, copies):
    survives(read, content[:at] + piece * copies + content[at:])


@given(st.integers(0, 2000), st.sampled_from([b"", b"9" * 30, b"<row>", b'"', b"&x;"]), st.integers(0, 40))
def test_a_damaged_sheet(read, at, piece, lost):
    survives(read, workbook(lambda sheet: sheet[:at] + piece + sheet[at + lost :]))


def test_deeply_nested(read):
    nest = b"<a>" * 50_000 + b"</a>" * 50_000
    for tag in b"<sheetData>", b'<row r="2">', b"<v>":
        survives(read, workbook(lambda sheet, tag=tag: sheet.replace(tag, tag + nest, 1)))
    with pytest.raises(ro.RoframeError, match="among numbers"):
        read(TEXTS[0].replace(b"2.25", b"(" * 20_000 + b"2" + b")" * 20_000))
    with pytest.raises(ro.RoframeError, match="not UTF-8"):
        read(gzip.compress(gzip.compress(TEXTS[0])))


def test_a_cell_far_beyond_the_end_of_a_sheet_is_refused(read):
    with pytest.raises(ro.RoframeError, match="a sheet may have"):
        read(workbook(lambda sheet: sheet.replace(b'<row r="9"', b'<row r="9999999999"')))
