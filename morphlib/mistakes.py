"""In a notebook, show a user's mistake as its one line. Any other error keeps its traceback."""

import sys
import traceback
from pathlib import Path
from typing import Any


def is_mistake(error: BaseException) -> bool:
    """Whether morphlib raised this on purpose, or a file that it was given is out of reach."""
    frames = traceback.extract_tb(error.__traceback__)
    ours = [frame for frame in frames if Path(frame.filename).is_relative_to(Path(__file__).parent)]
    if ours and isinstance(error, OSError) and error.filename:
        return True
    return bool(ours) and ours[-1] is frames[-1] and (ours[-1].line or "").startswith("raise ")


def show_briefly() -> None:
    """Take effect in IPython, if that is running. `%debug` and `%tb` still reach the traceback."""

    def show(shell: Any, kind: type, error: Any, trace: Any, tb_offset: int | None = None) -> None:
        if is_mistake(error):
            error._render_traceback_ = lambda: [f"{kind.__name__}: {error}"]
        shell.showtraceback((kind, error, trace), tb_offset=tb_offset)
        vars(error).pop("_render_traceback_", None)

    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    if shell and not shell.custom_exceptions:
        shell.set_custom_exc((ValueError, OSError), show)
