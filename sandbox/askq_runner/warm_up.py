"""Does once, before any fork, what each block would otherwise pay for."""

import gc
import importlib
import io
import select
import sys
import warnings
import zoneinfo

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from . import (
    block,
    corrections,
    figures,
    in_place,
    jobs,
    lettering,
    nullable,
    spellings,
    spreadsheets,
    widening,
)
from .decode import Inputs

IDLE_MS = 150
EXIT_AFTER_MS = 1000
COMMON_MODULES = ("statistics", "csv", "matplotlib.dates", "matplotlib.backends.backend_svg")


def quieten() -> None:
    """What a block prints may be the answer, so the libraries' advice stays out of it."""
    warnings.simplefilter("ignore")
    pd.set_option("display.width", 200, "display.max_columns", 50)
    # A block that is killed keeps the lines that it has printed.
    assert isinstance(sys.stdout, io.TextIOWrapper)
    sys.stdout.reconfigure(line_buffering=True, errors="replace")


def rehearse_table() -> pd.DataFrame:
    frame = pd.DataFrame({"label": ["a", "b", "a"], "count": [1, 2, 3], "share": [0.5, 1.5, 2.5]})
    inputs = Inputs()
    inputs.add("rows", block.encode_output("rows", frame, inputs, len(frame)))
    totals = inputs.frames["rows"].groupby("label")[["count", "share"]].sum()
    block.encode_output("totals", totals["count"].sort_values(), inputs, len(totals))
    return totals


def rehearse_chart(totals: pd.DataFrame) -> None:
    totals.plot(kind="bar", title="a").figure.savefig(io.BytesIO(), format="png")
    plt.close("all")


def prepare() -> set[str]:
    """Returns the paths of the data that the libraries read later."""
    quieten()
    figures.install()
    lettering.install()
    in_place.install()
    spreadsheets.install()
    nullable.install()
    widening.install()
    corrections.install()
    spellings.install()
    for name in COMMON_MODULES:
        importlib.import_module(name)
    totals = rehearse_table()
    str(totals)
    rehearse_chart(totals)
    np.linalg.inv(np.eye(2))
    # The collector then leaves these objects alone, and their pages stay shared between forks.
    gc.collect()
    gc.freeze()
    return {*figures.data_paths(), *zoneinfo.TZPATH}


def serve_one_job(job_fd: int, reply_fd: int) -> None:
    jobs.settle_in()
    # A fork pays for the first touch of every page. A spare with time on its hands pays now.
    waiting = select.poll()
    waiting.register(job_fd, select.POLLIN)
    if not waiting.poll(IDLE_MS):
        block.compile_block("result = rows.groupby('a')['b'].sum()")
        rehearse_table()
    with open(job_fd, "rb") as job_pipe, open(reply_fd, "wb") as reply_pipe:
        jobs.serve(job_pipe, reply_pipe)
    # Exiting now would take a core from the rest of the run. The worker ends this process soon.
    select.poll().poll(EXIT_AFTER_MS)
