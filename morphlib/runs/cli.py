"""The command line. Each command imports what it needs, so that --help answers at once."""

import sys
from argparse import ArgumentParser, Namespace
from concurrent.futures import BrokenExecutor
from importlib import import_module
from typing import NoReturn

from yaml import YAMLError


class Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise ValueError(message)


def parser() -> Parser:
    top = Parser(prog="morphlib", description="Ask what language models know about word structure.")
    command = top.add_subparsers(dest="command", required=True).add_parser
    command("lab", help="open JupyterLab on the notebooks, passing on any arguments", add_help=False)
    command("prepare", help="download and compute what the lessons need")
    add = command("check", help="prove that this machine's device trains and scores correctly").add_argument
    add("--device", default="auto", help="auto (the default), cpu, cuda, cuda:1 or mps")
    add("--precision", default="auto", help="auto (the default), fp32, mixed or bf16")
    add = command("run", help="run notebooks over bins and seeds, skipping what is done").add_argument
    add("notebooks", nargs="*", help="their numbers, such as 03 04; by default all")
    add("--profile", help="quick (the default), paper, reference or smoke")
    add("--bins", help="such as 1-7, 1,3 or all")
    add("--set", nargs="+", action="extend", default=[], metavar="NAME=VALUE", help="any parameter")
    add("--out", metavar="DIR", help="by default outputs/PROFILE")
    add("--jobs", type=int, metavar="N", help="runs side by side; by default 1, or one a Dask worker")
    add("--dry-run", action="store_true", help="list the runs and which are done")
    add("--scheduler", metavar="ADDRESS", help="of a Dask cluster that shares this file system")
    return top


def run(options: Namespace) -> int:
    if malformed := [pair for pair in options.set if "=" not in pair]:
        raise ValueError(f"--set takes name=value, not {malformed[0]!r}")
    if options.jobs is not None and options.jobs < 1:
        raise ValueError(f"--jobs must be 1 or more, not {options.jobs}")
    given = dict(pair.split("=", 1) for pair in options.set)
    given |= {name: value for name in ("profile", "bins", "out") if (value := getattr(options, name))}
    from .sweep import Sweep

    sweep = Sweep(options.notebooks, given)
    return sweep.show() if options.dry_run else sweep.complete(options.jobs, options.scheduler)


def main(arguments: list[str] | None = None) -> int:
    try:
        options, extra = parser().parse_known_args(arguments)
        if options.command == "lab":
            import_module("morphlib.runs.workspace").open_lab(extra)
        elif extra:
            raise ValueError(f"unrecognised arguments: {' '.join(extra)}")
        elif options.command == "check":
            return import_module("morphlib.check").check(options.device, options.precision)
        elif options.command == "prepare":
            import_module("morphlib.teaching.prepare").prepare()
        else:
            return run(options)
    except (ValueError, OSError, YAMLError, BrokenExecutor) as error:
        print("morphlib:", *str(error).split(), file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("morphlib: interrupted; the same command goes on from here", file=sys.stderr)
        return 130
    return 0
