import errno
import threading
import time

import pytest

from morphlib import files, store
from morphlib.progress import Bar

FACTS = {"study": "test", "seed": 0}


def test_a_result_is_computed_once_even_by_two_at_a_time_and_again_if_damaged(tmp_path):
    calls = []

    def compute(result, work):
        calls.append(1)
        time.sleep(0.2)
        (result / "value").write_text("whole")

    threads = [threading.Thread(target=store.obtain, args=(tmp_path, FACTS, compute)) for _ in "12"]
    for step in threading.Thread.start, threading.Thread.join:
        list(map(step, threads))
    assert len(calls) == 1
    (store.folder_of(tmp_path, FACTS) / "value").write_text("wholo")
    assert (store.obtain(tmp_path, FACTS, compute) / "value").read_text() == "whole" and len(calls) == 2


def test_a_large_file_is_hashed_once_and_again_when_it_changes(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "LARGE", 0)
    monkeypatch.setattr("huggingface_hub.cached_assets_path", lambda *_: tmp_path / "cache")
    for content in "one", "two":
        time.sleep(0.02)
        (path := tmp_path / "dump").write_text(content)
        assert files.lasting_fingerprint(path) == files.lasting_fingerprint(path) == files.fingerprint(path)
    assert len(list((tmp_path / "cache").iterdir())) == 2


def test_a_full_disk_stores_nothing_and_earlier_results_survive(tmp_path):
    def overflow(result, work):
        (result / "value").write_text("half")
        raise OSError(errno.ENOSPC, "No space left on device")

    first = store.obtain(tmp_path, FACTS, lambda result, work: (result / "value").write_text("whole"))
    with pytest.raises(OSError, match="No space"):
        store.obtain(tmp_path, {**FACTS, "seed": 1}, overflow)
    assert [about.parent for about in tmp_path.glob("store/*/about.json")] == [first] and store.is_whole(
        first
    )


def test_a_day_of_progress_prints_little(capsys, monkeypatch):
    clock = [0.0]
    monkeypatch.setattr("tqdm.std.time", lambda: clock[0])
    with Bar("working", 86_400) as bar:
        for clock[0] in range(86_400):
            bar.update()
    assert 1000 < len(capsys.readouterr().err) < 20_000
