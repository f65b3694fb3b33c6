"""The container of a saved study: a ZIP of one JSON document and numeric arrays, each with its checksum."""

import io
import json
import zipfile
from collections.abc import Mapping
from hashlib import sha256
from typing import Any

import numpy as np

from fusion_core.findings import FusionError
from fusion_core.study.limits import MOST_BYTES, MOST_JSON, MOST_UNPACKED
from fusion_core.tables.records import NewerStudyError

FORMAT, VERSION = "fusion-lab-study", 3
_MANIFEST, _DOCUMENT = "manifest.json", "study.json"

DAMAGED = "The saved study is damaged: it was cut short or altered after saving. Use another copy."


def looks_like_study(data: bytes) -> bool:
    """Whether the bytes begin as a saved study does, even if they are cut short."""
    return data.startswith(b"PK") and data[30:].startswith(_MANIFEST.encode())


def check_size(size: int) -> None:
    if size > MOST_BYTES:
        raise _too_large(MOST_BYTES)


def pack(document: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> bytes:
    files = {_DOCUMENT: json.dumps(document, ensure_ascii=False).encode()}
    for name, array in arrays.items():
        buffer = io.BytesIO()
        np.save(buffer, array, allow_pickle=False)
        files[f"{name}.npy"] = buffer.getvalue()
    _check_unpacked({name: len(content) for name, content in files.items()}, MOST_UNPACKED)
    checksums = {name: sha256(content).hexdigest() for name, content in files.items()}
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr(_MANIFEST, json.dumps({"format": FORMAT, "version": VERSION, "sha256": checksums}, indent=1))
        for name, content in files.items():
            archive.writestr(name, content)
    check_size(buffer.tell())
    return buffer.getvalue()


def unpack(data: bytes, most_unpacked: int | None = None) -> tuple[int, dict[str, Any], dict[str, np.ndarray]]:
    """The version of the format, the document and the arrays."""
    check_size(len(data))
    if not data.startswith(b"PK"):
        raise FusionError("This is not a saved study. Choose a .fusion file that Fusion Lab saved.")
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            sizes = {entry.filename: entry.file_size for entry in archive.infolist()}
            _check_unpacked(sizes, most_unpacked or MOST_UNPACKED)
            if _MANIFEST not in sizes:
                raise FusionError("This is not a saved study: it has no manifest. Choose a .fusion file.")

            def read(name: str) -> bytes:
                with archive.open(name) as file:
                    return file.read(sizes[name])

            manifest = json.loads(read(_MANIFEST))
            if manifest["format"] == FORMAT and manifest["version"] > VERSION:
                raise NewerStudyError.of(f"its format is {manifest['version']}, and this one reads up to {VERSION}")
            files = {name: read(name) for name in manifest["sha256"]}
        checksums = {name: sha256(content).hexdigest() for name, content in files.items()}
        if (manifest["format"], manifest["sha256"]) != (FORMAT, checksums) or manifest["version"] < 1:
            raise FusionError(DAMAGED)
        document = json.loads(files.pop(_DOCUMENT))
        arrays = {name.removesuffix(".npy"): _array(content) for name, content in files.items()}
        return manifest["version"], document, arrays
    except FusionError:
        raise
    except Exception:  # each of a ZIP's compressions has errors of its own, and Python gains compressions
        raise FusionError(DAMAGED) from None


def _array(content: bytes) -> np.ndarray:
    array = np.lib.format.read_array(io.BytesIO(content), allow_pickle=False)
    if array.dtype.kind not in "biuf":
        raise FusionError(DAMAGED)
    return array


def _check_unpacked(sizes: Mapping[str, int], most: int) -> None:
    most_json = MOST_JSON * most / MOST_UNPACKED
    if sum(sizes.values()) > most or max(sizes.get(_DOCUMENT, 0), sizes.get(_MANIFEST, 0)) > most_json:
        raise _too_large(most)


def _too_large(most: int) -> FusionError:
    return FusionError(
        f"Here a saved study may take {most // 2**20:,} MB, packed or unpacked, and this one is larger. If it is one "
        "that Fusion Lab saved, open it on your own computer."
    )
