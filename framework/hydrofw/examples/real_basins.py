"""Real basins to try, from their public copy or from a folder."""

import shutil
from collections.abc import Callable
from importlib.resources import files
from pathlib import Path

from hydrofw.contracts.digest import file_digest
from hydrofw.contracts.errors import InputError, suggest
from hydrofw.io.files import replacing

SOURCE = (
    "https://raw.githubusercontent.com/hydrobricks/hydrobricks/"
    "31aeaa254f5de1a77b6d48c9795eeaf5c0df7da6/tests/files/catchments"
)
SOURCE_FOLDERS = {
    "gletsch": "ch_rhone_gletsch",
    "sitter/appenzell": "ch_sitter_appenzell",
    "sitter/stgallen": "ch_sitter_stgallen",
}
SWISS = "swisstopo (DEM), CAMELS-CH (weather and discharge; doi:10.5281/zenodo.7784632), hydromaps.ch (outline)"
CREDITS = {"gletsch": f"{SWISS}, GLAMOS (glaciers)", "sitter": SWISS}


def packaged(name: str) -> str:
    return (files("hydrofw.examples") / "files" / name).read_text(encoding="utf-8")


def write_new(path: Path, write: Callable[[Path], object]) -> None:
    """A file that exists is left alone, since the user may have edited it."""
    if not path.exists():
        with replacing(path) as scratch:
            write(scratch)


def write_example(
    name: str, folder: Path, origin: Path | None = None, say: Callable[[str], object] = lambda _: None
) -> Path:
    """Fetch the data that `folder` lacks, or copy it from `origin`, and return the path of the manifest."""
    if name not in CREDITS:
        raise InputError(f"there is no example {name!r}; {suggest(name, CREDITS)}")
    checksums = dict(line.split() for line in packaged("checksums.txt").splitlines() if line.startswith(f"{name}/"))
    for file, checksum in checksums.items():
        if (folder / file).exists():
            same = file_digest(folder / file) == checksum
            say(f"{folder / file}: {'already there' if same else 'differs, and is kept'}")
        else:
            with replacing(folder / file) as scratch:
                if origin:
                    copy(origin, file, checksum, scratch)
                else:
                    download(file, checksum, scratch)
            say(f"{folder / file}: {'copied' if origin else 'fetched'}")
    manifest, text = folder / f"{name}.toml", packaged(f"{name}.toml") + packaged("models.toml")
    write_new(manifest, lambda path: path.write_text(text, encoding="utf-8"))
    return manifest


def copy(origin: Path, file: str, checksum: str, target: Path) -> None:
    if not (origin / file).is_file():
        raise InputError(f"--from {origin}: it has no {file}; give the folder that holds {file.split('/')[0]}/")
    if file_digest(origin / file) != checksum:
        raise InputError(f"{origin / file}: this is not the published file; give an unedited copy, or leave out --from")
    shutil.copyfile(origin / file, target)


def download(file: str, checksum: str, target: Path) -> None:
    import requests

    local = next(folder for folder in SOURCE_FOLDERS if file.startswith(f"{folder}/"))
    address = f"{SOURCE}/{SOURCE_FOLDERS[local]}{file.removeprefix(local)}"
    advice = "try again later, or copy the data with --from FOLDER"
    try:
        reply = requests.get(address, timeout=30)
        reply.raise_for_status()
    except requests.RequestException as error:
        raise OSError(f"{address}: could not be fetched ({type(error).__name__}); {advice}") from error
    target.write_bytes(reply.content)
    if file_digest(target) != checksum:
        raise OSError(f"{address}: what arrived has the wrong checksum; {advice}")
