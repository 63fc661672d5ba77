"""SAS transport files, written here by their published layout."""

import struct

import numpy as np
import pandas as pd
import pytest

import fsframe


def card(text):
    return text.ljust(80).encode()


def heading(kind, digits="0" * 30):
    return card(f"HEADER RECORD*******{kind:8}HEADER RECORD!!!!!!!{digits}")


def padded(content):
    return content + b" " * (-len(content) % 80)


def ibm_float(whole):
    digits = f"{whole:x}"
    return bytes([64 + len(digits)]) + bytes.fromhex(digits.ljust(14, "0")) if whole else bytes(8)


def transport(formats, rows):
    """A file of version 5, with a numeric column for each name in `formats`, and rows of whole numbers."""
    stamp = "01JAN24:00:00:00"
    fields = (
        struct.pack(">hhhh8s40s8s", 1, 0, 8, n + 1, name.ljust(8).encode(), b" " * 40, form.ljust(8).encode())
        for n, (name, form) in enumerate(formats.items())
    )
    cells = (ibm_float(cell) for row in rows for cell in row)
    return b"".join(
        [
            heading("LIBRARY"),
            card("SAS     SAS     SASLIB".ljust(64) + stamp),
            card(stamp),
            heading("MEMBER", "000000000000000001600000000140"),
            heading("DSCRPTR"),
            card("SAS     DATA    SASDATA".ljust(64) + stamp),
            card(stamp),
            heading("NAMESTR", f"000000{len(formats):04}".ljust(30, "0")),
            padded(b"".join(field.ljust(140, b"\0") for field in fields)),
            heading("OBS"),
            padded(b"".join(cells)),
        ]
    )


def test_dates_count_from_1970_as_in_every_other_format(tmp_path):
    rows = [(22_000 + n % 7, 86_400 * 22_000 + 60 * n, n % 2) for n in range(10)]
    (tmp_path / "a.xpt").write_bytes(transport({"day": "YYMMDD", "time": "DATETIME", "label": ""}, rows))
    data, start = fsframe.read_data(tmp_path / "a.xpt"), pd.Timestamp("1960-01-01").timestamp()
    np.testing.assert_array_equal(data.values, np.array(rows)[:, :2] * [86_400, 1] + start)


def test_a_later_version_is_named(tmp_path):
    (tmp_path / "a.xpt").write_bytes(heading("LIBV8"))
    with pytest.raises(fsframe.InputError, match="version 8"):
        fsframe.read_data(tmp_path / "a.xpt")
