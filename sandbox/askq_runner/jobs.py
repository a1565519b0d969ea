"""The life of a jail: wait for one job, do it, and reply."""

import contextlib
import os
import platform
import sys
import tempfile
import time
from typing import BinaryIO

import matplotlib
import numpy as np
import pandas as pd

from . import block, envelope, errors, lettering, meanings
from .decode import Inputs
from .envelope import Head
from .figures import gallery

Reply = tuple[Head, list[bytes]]


def enter_zone(zone: str) -> None:
    """For datetime.now() and the like."""
    os.environ["TZ"] = zone
    time.tzset()


def run_python(job: Head, pipe: BinaryIO) -> Reply:
    inputs = Inputs(job.get("timezone") or "UTC")
    enter_zone(inputs.zone)
    # Given back after a failure, so that running out of memory can still be described.
    reserve = bytes(4 << 20)
    try:
        for name, size in zip(job.get("inputs") or [], job["parts"], strict=True):
            inputs.add(name, pipe.read(size))
        if inputs.read_columns:
            meanings.allow_string_methods(inputs.read_columns)
        row_cap = job.get("row_cap") or sys.maxsize
        outputs = job.get("outputs") or []
        tables = block.run(job["code"], inputs, outputs, row_cap, bool(job.get("last")))
    except block.BlockError as error:
        return {"error": str(error)}, []
    except BaseException as error:
        del reserve
        return {"error": errors.describe(error, job["code"], inputs.column_names)}, []
    return {"precision_lost": inputs.precision_lost, "missing": lettering.missing_letters()}, tables


def run_compile(job: Head, _: BinaryIO) -> Reply:
    for position, source in enumerate(job["blocks"]):
        try:
            block.compile_block(source["code"])
        except (MemoryError, RecursionError):
            return {"error": "the code is nested too deeply to compile", "block": position}, []
        except (SyntaxError, ValueError) as error:
            return {"error": errors.describe(error, source["code"], {}), "block": position}, []
    return {}, []


def run_probe(_job: Head, _: BinaryIO) -> Reply:
    try:
        os.listdir("/")
    except PermissionError:
        versions = (f"{package.__name__} {package.__version__}" for package in (pd, np, matplotlib))
        return {"report": f"jailed Python {platform.python_version()}, {', '.join(versions)}"}, []
    return {"error": "a block can read the root folder"}, []


JOBS = {"python": run_python, "compile": run_compile, "probe": run_probe}


def settle_in() -> None:
    """Undoes what a fork would share with every other."""
    np.random.seed(np.frombuffer(os.urandom(16), np.uint32))
    gallery.folder = tempfile.tempdir = os.getcwd()
    os.environ.update(HOME=gallery.folder, TMPDIR=gallery.folder)


def serve(job_pipe: BinaryIO, reply_pipe: BinaryIO) -> None:
    job = envelope.read_head(job_pipe)
    head, parts = JOBS[job["type"]](job, job_pipe)
    for stream in (sys.stdout, sys.stderr, sys.__stdout__, sys.__stderr__):
        with contextlib.suppress(AttributeError, OSError, ValueError):
            if stream:
                stream.flush()
    envelope.write(reply_pipe, head, parts)
