"""Kills, full disks and damaged files end in the right answer or a clear refusal, and lose nothing."""

import errno
import io
import json
import os
import re
import shutil
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hydrofw
from hydrofw import Context, InputError
from hydrofw.io import read_arrays
from hydrofw.io.downloads import cached_download
from hydrofw.io.files import DiskFullError, replacing
from hydrofw.store.folder import Folder
from hydrofw.store.journal import open_journal
from hydrofw.training.resuming import learn
from project import RESERVOIR

DAMAGES = {
    "empty": lambda whole: b"",
    "cut": lambda whole: whole[: len(whole) // 2],
    "other numbers": lambda whole: archive(total=np.array(1e20), done=np.array(2)),
    "another kind": lambda whole: archive(names=np.array(["a"])),
}


def archive(**arrays):
    np.savez(content := io.BytesIO(), **arrays)
    return content.getvalue()


class Summing:
    """Adds up the numbers of four rounds, with a checkpoint after each."""

    def __init__(self, last=None, factor=1.0):
        self.last, self.factor, self.rounds = last, factor, []

    def pretrain(self, examples, checkpoint, context):
        state = read_arrays(checkpoint) if checkpoint.exists() else {"total": np.array(0.0), "done": 0}
        for number in range(int(state["done"]) + 1, 5):
            self.rounds.append(number)
            state = {"total": state["total"] + self.factor * number, "done": np.array(number)}
            checkpoint.write_bytes(b"torn" if number == self.last else archive(**state))
            if number == self.last:
                raise KeyboardInterrupt
            context.progress(number, 4)
        return state


@pytest.mark.parametrize("damage", [None, *DAMAGES])
def test_training_goes_on_from_its_last_whole_round_or_else_starts_again(tmp_path, damage):
    with pytest.raises(KeyboardInterrupt):
        learn(Summing(last=3), [], tmp_path, Context(0))
    if damage:
        (tmp_path / "last-round.npz").write_bytes(DAMAGES[damage]((tmp_path / "last-round.npz").read_bytes()))
    assert learn(model := Summing(), [], tmp_path, Context(0))["total"] == 10
    assert model.rounds == ([1, 2, 3, 4] if damage else [3, 4])
    assert learn(Summing(factor=2), [], tmp_path, Context(0))["total"] == 10


def test_a_training_that_diverges_gives_no_weights(tmp_path):
    with pytest.raises(InputError, match="diverged, and 'total' is not finite"):
        learn(Summing(factor=np.nan), [], tmp_path, Context(0))


@given(st.integers(0, 160) | st.integers(-160, -1) | st.integers(160, 8000), st.integers(0, 7))
def test_a_flipped_bit_in_a_file_of_arrays_is_refused_or_changes_no_value(tmp_path_factory, position, bit):
    file, content = tmp_path_factory.getbasetemp() / "flipped.npz", bytearray(archive(a=np.arange(9000.0)))
    content[position] ^= 1 << bit
    file.write_bytes(content)
    try:
        assert all(np.array_equal(each, np.arange(9000.0)) for each in read_arrays(file).values())
    except InputError as error:
        assert "flipped.npz" in str(error)


def test_a_header_that_claims_fewer_values_is_refused(tmp_path):
    (tmp_path / "a.npz").write_bytes(archive(a=np.arange(9000.0)).replace(b"(9000,)", b"(1000,)"))
    with pytest.raises(InputError, match="damaged"):
        read_arrays(tmp_path / "a.npz")


def test_a_changed_digit_in_a_journal_or_a_stored_fit_is_not_believed(tmp_path):
    path, points, folder = tmp_path / "journal.jsonl", np.array([[0.25]]), Folder(tmp_path)
    for replayed in (0, 1, 0):
        with open_journal(path, "a") as journal:
            assert (journal.scores(points, np.sqrt).item(), journal.replayed) == (0.5, replayed)
        if replayed:
            path.write_text(path.read_text().replace("[[0.5]]", "[[0.7]]"))
    folder.json("fit.json", record := {"fingerprint": "a", "files": {}, "melt": 4.5})
    assert folder.recall("fit.json", "a") == record
    (tmp_path / "fit.json").write_text(json.dumps(json.loads((tmp_path / "fit.json").read_text()) | {"melt": 6.5}))
    assert folder.recall("fit.json", "a") is None


def fill_disk(*_):
    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


def test_a_library_s_own_words_for_a_full_disk_are_explained(tmp_path, monkeypatch):
    (path := tmp_path / "maps.nc").write_text("earlier")
    for free, kind in ((10**9, RuntimeError), (0, DiskFullError)):
        monkeypatch.setattr(shutil, "disk_usage", lambda _, free=free: SimpleNamespace(free=free))
        with pytest.raises(kind), replacing(path) as scratch:
            scratch.write_text("half")
            raise RuntimeError("NetCDF: HDF error")
    assert [each.read_text() for each in tmp_path.iterdir()] == ["earlier"]


def test_a_full_disk_stops_a_batch_and_leaves_its_earlier_results(project):
    settings = project.plugin(RESERVOIR) | {"models.gdm.use": "reservoir", "calibration.evaluations": 20}
    batch = hydrofw.batch(project.manifest, out=project.out, overrides=settings, workers=1)
    before = {path: path.read_bytes() for path in project.out.glob("*.*") if path.is_file()}
    project.plugin(f"{RESERVOIR}\nimport os\ndef full(*_): raise OSError({errno.ENOSPC}, '')\nos.replace = full")
    with pytest.raises(DiskFullError, match="the disk is full"):
        hydrofw.batch(project.manifest, {"seed": [1, 2]}, project.out, overrides=settings, workers=1)
    assert len(before) == 4 and {path: path.read_bytes() for path in before} == before
    assert len(batch.run("basin").scores)


def test_a_download_that_was_stopped_killed_or_damaged_is_made_again(tmp_path, monkeypatch):
    monkeypatch.setenv("HYDROFW_CACHE", str(tmp_path / "cache"))
    (tmp_path / "tile.tif").write_bytes(whole := bytes(range(256)) * 4000)
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        download = partial(cached_download, f"http://127.0.0.1:{server.server_port}/tile.tif", "fetch it")
        with pytest.raises(DiskFullError, match=re.escape("tile.tif: the disk is full")):
            download(fill_disk)
        (path := download(lambda *_: None)).write_bytes(whole[::-1])
        (left := path.with_name(f".{'0' * 32}.partial.tif")).touch()
        assert download(lambda *_: None).read_bytes() == whole and not left.exists()
        assert download(fill_disk) == path
        server.shutdown()
