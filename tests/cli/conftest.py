import json

import pytest

from fusion_lab.cli import main
from tests.made_up import frame


@pytest.fixture
def command(capsys, tmp_path, monkeypatch):
    """Runs ``fusion-lab`` in a folder that holds table.csv, and gives its standard output or, on exit 2, its error."""
    monkeypatch.chdir(tmp_path)
    frame().to_csv("table.csv", index=False)

    def run(*arguments, code=0):
        assert main([str(argument) for argument in arguments]) == code
        out, err = capsys.readouterr()
        if code:
            assert not out
        return err if code else json.loads(out) if "--json" in arguments else out

    return run
