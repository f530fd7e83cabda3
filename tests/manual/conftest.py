"""A page that needs "your files", a stand-in for a service or cheaper settings has a fixture in a pages_*.py file here.

It is named after the page (docs/no-gauge.md: `no_gauge_page`; docs/reference/gdm.md: `reference_gdm_page`), takes
`reader`, and runs in the reader's folder before the page is followed.
"""

import importlib
import shutil
import socket
from pathlib import Path

import pytest

from manual.reader import ROOT, Reader

for file in Path(__file__).parent.glob("pages_*.py"):
    globals().update({k: v for k, v in vars(importlib.import_module(f"manual.{file.stem}")).items() if k[0] != "_"})


@pytest.fixture(autouse=True)
def loopback_only(monkeypatch):
    def look_up(host, *arguments, real=socket.getaddrinfo, **keywords):
        if host not in ("127.0.0.1", "localhost"):
            pytest.fail(f"the page would reach {host}; its fixture must give it a local server")
        return real(host, *arguments, **keywords)

    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setattr(socket, "getaddrinfo", look_up)


@pytest.fixture
def reader(page, cli, tmp_path, monkeypatch, request):
    """`hydrofw example` copies from the real data, and a page that names `examples/` finds a copy of that folder."""
    (folder := tmp_path / "reader").mkdir()
    monkeypatch.chdir(folder)
    reader = Reader(page, cli)
    reader.programs["cd"] = monkeypatch.chdir
    if "\nhydrofw example " in reader.text:
        reader.add_options("hydrofw example", f"--from '{request.getfixturevalue('data')}'")
    if "examples/" in reader.text:
        shutil.copytree(ROOT / "examples", folder / "examples")
    return reader
