"""Switch the pretend GPU on when torch is imported: PYTHONPATH=tests/pretend_gpu morphlib run 03 06"""

import builtins
import ctypes
import os
import subprocess
import sys
import zlib
from importlib.util import find_spec
from pathlib import Path

plain_import = builtins.__import__


def load_guard():
    """Build guard.cpp, once for an installation of torch, and load it before torch is."""
    home, source = Path(find_spec("torch").origin).parent, Path(__file__).with_name("guard.cpp")
    version = zlib.crc32(source.read_bytes() + (home / "version.py").read_bytes() + bytes(home))
    built = source.with_name("__pycache__") / f"guard-{version}.so"
    if not built.exists():
        built.parent.mkdir(exist_ok=True)
        draft = built.with_suffix(f".{os.getpid()}")
        linking = [
            f"-L{home}/lib",
            f"-Wl,-rpath,{home}/lib,--no-as-needed",
            "-lc10",
            "-ltorch_cpu",
            "-ltorch",
        ]
        command = ["g++", "-std=c++20", "-shared", "-fPIC", source, "-o", draft, f"-I{home}/include"]
        subprocess.run([*command, *linking], check=True)
        draft.replace(built)
    ctypes.CDLL(built)


def importing(name, globals=None, locals=None, fromlist=(), level=0):
    global switched_on
    if not level and name.partition(".")[0] in ("torch", "transformers") and "torch" not in sys.modules:
        builtins.__import__ = plain_import
        load_guard()
        switched_on = plain_import("pretend").pretend_gpu()
        switched_on.__enter__()
    return plain_import(name, globals, locals, fromlist, level)


if __name__ == "sitecustomize":  # and not when pytest collects this file
    builtins.__import__ = importing
