import subprocess
import sys
import zipfile
from pathlib import Path

from hatchling.builders.wheel import WheelBuilder

from benchmarks.server import dashboard


def test_the_wheel_runs_from_any_folder_with_its_pages_samples_and_theme(tab, tmp_path, monkeypatch):
    (wheel,) = WheelBuilder(str(Path(__file__).parents[2])).build(directory=str(tmp_path), versions=["standard"])
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(installed := tmp_path / "site")
    monkeypatch.setenv("PYTHONPATH", str(installed))
    monkeypatch.chdir(tmp_path)
    where = "from fusion_lab.resources import APP_FOLDER; print(APP_FOLDER)"
    assert Path(subprocess.check_output([sys.executable, "-c", where], text=True).strip()).is_relative_to(installed)
    assert (installed / "fusion_lab" / "export" / "report.html").exists()
    with dashboard("--jobs", "1") as server:
        tab.visit(server.url + "/data").sees("303 rows")
        assert tab.button("Run").evaluate("button => getComputedStyle(button).backgroundColor") == "rgb(0, 114, 178)"
