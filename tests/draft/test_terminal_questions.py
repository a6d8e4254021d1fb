import os
import subprocess
import sys
from contextlib import suppress

import pytest
import yaml

pty = pytest.importorskip("pty")


def test_at_a_terminal_init_shows_menus_and_asks_again_after_a_wrong_answer(tmp_path):
    (tmp_path / "staff.csv").write_text("Staff No,Hired,Left,Pay\n1,03/04/2020,05/06/2023,5\n2,01/02/2021,,7\n")
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "dagster_hitherto", "init", "staff.csv"]
    plain = os.environ | {"TERM": "dumb", "COLUMNS": "120"}
    shown = b""
    with subprocess.Popen(command, cwd=tmp_path, env=plain, stdin=theirs, stdout=theirs, stderr=theirs) as process:
        os.close(theirs)
        # Typed ahead, and ended with Ctrl-D, so that one question too many cannot wait for ever.
        os.write(ours, b"berln\nberlin\nmonth-first\nStaff No\nnope\n1\n3m\n6mo\n\x04")
        with suppress(OSError):  # How Linux says that the other side has closed.
            while chunk := os.read(ours, 4096):
                shown += chunk
    os.close(ours)
    assert process.returncode == 0, shown.decode()
    for words in ("Write one like Europe/Berlin.", "1  staff.left  whether this date comes soon", '"3m" is ambiguous'):
        assert words in shown.decode()
    spec = yaml.safe_load((tmp_path / "hitherto.yaml").read_text())
    assert (spec["timezone"], spec["entity"]) == ("Europe/Berlin", "staff_no")
    assert spec["tables"]["staff"]["columns"]["hired"]["format"] == "%m/%d/%Y"
    assert spec["predict"] == {"kind": "window", "of": "staff.left", "horizon": "6mo", "agg": "any"}
