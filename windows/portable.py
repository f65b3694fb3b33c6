"""Build one folder that runs on Windows with no internet and no installing: ``make portable``.

It is built on Linux, with Python from conda-forge (through micromamba) and the libraries of ``constraints.txt``.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from uv import find_uv_bin

PROJECT = Path(__file__).resolve().parents[1]
FOLDER = PROJECT / "dist" / "Fusion Lab"
_PYTHON = "3.11"
_FILES = ("start.bat", "app.py", "README.md", "CHANGELOG.md")
_FOLDERS = (".streamlit", "docs", "fusion_core", "fusion_lab", "pages", "sample_data")


def install_for_windows(target: Path, *requirements: str) -> None:
    """Put libraries into a folder, in the tested versions."""
    platform = ["--python-platform", "x86_64-pc-windows-msvc", "--python-version", _PYTHON, "--link-mode", "copy"]
    command = [find_uv_bin(), "pip", "install", "--quiet", "--system-certs", "--python", sys.executable, *platform]
    subprocess.run([*command, "--target", target, "-c", "constraints.txt", *requirements], check=True, cwd=PROJECT)
    shutil.rmtree(target / "bin", ignore_errors=True)  # scripts for the building machine


def main() -> None:
    if not shutil.which("micromamba"):
        sys.exit("This needs micromamba, to fetch Python for Windows. Install it, and try again.")
    shutil.rmtree(FOLDER, ignore_errors=True)
    python = FOLDER / "python"
    create = ["micromamba", "create", "--yes", "--quiet", "--always-copy", "--platform", "win-64", "--prefix"]
    subprocess.run(
        [*create, python, "--channel", "conda-forge", f"python={_PYTHON}"],
        check=True,
        env=os.environ | {"CONDA_OVERRIDE_WIN": "10"},
    )
    for name in ("conda-meta", "lib", "bin"):  # of the building machine; Windows would take "lib" for "Lib"
        shutil.rmtree(python / name, ignore_errors=True)
    install_for_windows(python / "Lib" / "site-packages", "-r", "requirements.txt")
    for name in _FILES:
        shutil.copy(PROJECT / name, FOLDER)
    for name in _FOLDERS:
        shutil.copytree(PROJECT / name, FOLDER / name, ignore=shutil.ignore_patterns("__pycache__"))
    # Copying changes the files' dates, so the compiled code is matched to its source by a hash.
    compile_all = [sys.executable, "-m", "compileall", "-qq", "-f", "-j0", "-x", "/tests?/", "-s", str(FOLDER)]
    subprocess.run([*compile_all, "--invalidation-mode", "checked-hash", FOLDER], check=False)
    print(f"Copy the folder {FOLDER} to the Windows computer, and double-click start.bat in it.")


if __name__ == "__main__":
    main()
