"""Execute notebooks, here or on a Dask cluster, in kernels that end when the sweep does."""

import logging
import multiprocessing
import os
import signal
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, ProcessPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from threading import Thread
from typing import Any

import loky
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager


class ThisInterpreter(KernelSpecManager):
    """With no folder of kernels to search, Jupyter gives the name python3 to its own interpreter."""

    def _kernel_dirs_default(self) -> list[str]:
        return []


def execute(notebook: Path, copy: Path, parameters: dict[str, Any], cwd: Path, env: dict[str, str]) -> str:
    """Write an executed copy of a notebook. Returns the error that stopped it, or ""."""
    import papermill

    class Kernel(AsyncKernelManager):
        async def start_kernel(self, **options: Any) -> None:  # type: ignore[override]
            self.kernel_spec_manager = ThisInterpreter()
            # A kernel watches its parent, but may miss one that died while it was starting.
            orphaned = f"import os; os.name == 'nt' or os.getppid() == {os.getpid()} or os._exit(1)"
            options["extra_arguments"] += ["--log-level=CRITICAL", f"--IPKernelApp.exec_lines={orphaned}"]
            await super().start_kernel(**options, cwd=str(cwd), env=os.environ | env)
            watched = self.provisioner.process, dask_cancellation()  # type: ignore[union-attr]
            Thread(target=kill_when, args=watched, daemon=True).start()

    logging.getLogger("papermill").setLevel(logging.ERROR)  # `start` takes parameters that no cell lists
    source, target = (str(path).replace("{", "{{").replace("}", "}}") for path in (notebook, copy))
    try:
        papermill.execute_notebook(
            source, target, parameters, kernel_name="python3", kernel_manager_class=Kernel, progress_bar=False
        )
    except papermill.PapermillExecutionError as error:
        return f"{error.ename}: {error.evalue}"
    return ""


def dask_cancellation() -> Callable[[], bool]:
    """A test of whether the client has given up the Dask task that this thread runs, if it runs one."""
    try:
        worker = sys.modules["distributed"].get_worker()
    except KeyError, ValueError:
        return lambda: False
    task = worker.state.tasks[worker.get_current_task()]
    return lambda: task.state == "cancelled"


def kill_when(process: Any, condition: Callable[[], bool]) -> None:
    while process.poll() is None and not condition():
        time.sleep(0.5)
    process.kill()


def follow_parent() -> None:
    """Leave Ctrl-C to the parent, and end as soon as it does."""

    def watch() -> None:
        multiprocessing.parent_process().join()  # type: ignore[union-attr]
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    Thread(target=watch, daemon=True).start()


@contextmanager
def workers(count: int | None, default: int, scheduler: str | None) -> Iterator[tuple[Executor, int]]:
    """An executor and how many tasks to give it at once: `count`, or else `default` or a cluster's size."""
    if scheduler:
        try:
            from distributed import Client
        except ImportError:
            raise ValueError(
                "--scheduler needs Dask, which is in the extra `cluster`: pip install distributed"
            ) from None
        warnings.filterwarnings("ignore", "Sending large graph")  # a chunk of the corpus, as intended
        with Client(scheduler) as client:
            yield client.get_executor(pure=False), count or max(1, len(client.nthreads()))
        return
    others = set(multiprocessing.active_children())
    with ProcessPoolExecutor(count or default, multiprocessing.get_context("spawn"), follow_parent) as pool:
        try:
            yield pool, count or default
        except BaseException:
            for worker in set(multiprocessing.active_children()) - others:
                worker.kill()
            raise


def shares(jobs: int, device: str) -> list[dict[str, str]]:
    """The environment of each of some runs side by side: its share of the cores, and a GPU if any."""
    cores = max(1, loky.cpu_count(only_physical_cores=True) // jobs)
    threads = {"OMP_NUM_THREADS": os.environ.get("OMP_NUM_THREADS") or str(cores)}
    if jobs > 1 and device in ("auto", "cuda"):
        import torch

        if count := torch.cuda.device_count():
            gpus = (os.environ.get("CUDA_VISIBLE_DEVICES") or ",".join(map(str, range(count)))).split(",")
            return [threads | {"CUDA_VISIBLE_DEVICES": gpus[job % count]} for job in range(jobs)]
    return [threads] * jobs
