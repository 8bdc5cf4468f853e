"""One run of a notebook, and the order in which many are performed."""

import os
import time
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from ..files import read_json, write_json
from .execution import execute
from .run import LOG

REPORT = "07"


@dataclass
class Job:
    """One run of a notebook. The note beside its executed copy says what made that copy."""

    notebook: Path
    copy: Path
    given: dict[str, Any]
    effective: dict[str, Any]
    key: str  # a hash of the parameters, the notebook, the code, and the files that no study reads
    after: str = ""  # the number of a notebook whose runs come first

    @property
    def number(self) -> str:
        return self.notebook.name[:2]

    def note(self) -> dict[str, Any]:
        """What an earlier attempt at this very run wrote. If it finished, that has its `records`."""
        with suppress(OSError, ValueError):
            if (note := read_json(self.copy.with_suffix(".json"))).get("key") == self.key:
                return note
        return {}

    def waits_for(self, other: Job) -> bool:
        if self.number == REPORT:
            return other.number != REPORT
        return other.number == self.after and other.effective["seed"] == self.effective["seed"]

    def perform(self, cwd: Path, share: dict[str, str]) -> str:
        """Execute the notebook on a worker. Returns its error, or ""."""
        # Sums of floats depend on the number of threads, so a resumed run keeps its own.
        earlier = {} if "records" in self.note() else self.note()
        threads = earlier.get("threads") or (os.environ | share).get("OMP_NUM_THREADS")
        if threads:
            share = share | {"OMP_NUM_THREADS": threads, "MKL_NUM_THREADS": threads}
        path = self.copy.with_suffix(".json")
        write_json(path, note := {"key": self.key, "threads": threads, "parameters": self.effective})
        with TemporaryDirectory() as scratch:
            (log := Path(scratch, "records")).touch()
            if not (error := execute(self.notebook, self.copy, self.given, cwd, share | {LOG: str(log)})):
                write_json(path, note | {"records": dict(map(str.split, log.read_text().splitlines()))})
        return error


def dispatch(jobs: list[Job], executor: Executor, free: list[dict[str, str]]) -> dict[Path, str]:
    """Perform jobs in order, each with a free share of the machine. Returns the failed ones' errors."""
    waiting, errors, start = list(jobs), {}, time.monotonic()
    running: dict[Future[str], tuple[Job, dict[str, str]]] = {}
    while unfinished := waiting + [job for job, _ in running.values()]:
        for job in [job for job in waiting if not any(map(job.waits_for, unfinished))][: len(free)]:
            print(f"started {job.copy.stem}", flush=True)
            waiting.remove(job)
            share = free.pop()
            running[executor.submit(job.perform, Path.cwd(), share)] = job, share
        for future in wait(running, 1, FIRST_COMPLETED).done:  # Windows hears Ctrl-C only between waits
            job, share = running.pop(future)
            free.append(share)
            if error := repr(future.exception()) if future.exception() else future.result():
                errors[job.copy] = error
            done = len(jobs) - len(waiting) - len(running)
            left = timedelta(seconds=round((time.monotonic() - start) * (len(jobs) / done - 1)))
            outcome = f"failed ({error})" if error else "finished"
            print(f"[{done}/{len(jobs)}, about {left} left] {job.copy.stem} {outcome}", flush=True)
    return errors
