"""Describes a block's failure so that a model can repair it: the cause, the line, and a hint."""

import errno
import re
import resource
import traceback

BLOCK_FILE = "<block>"
FRAMES_MAX = 5
CAUSE_MAX_CHARACTERS = 600
LINE_MAX_CHARACTERS = 160
ABOUT_NULLS = re.compile(r"\bNA(Type)?\b|\b(Int|Float)64|not a None|\bNaN\b")
JAIL_RULES = (
    "The sandbox has no network, and starts no programs or threads. A block gets its data from its "
    "inputs, and may write files only in the current folder, by a name such as 'chart.png'."
)


def shorten(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def causes(error: BaseException) -> list[BaseException]:
    chain = [error]
    while (earlier := chain[-1].__cause__ or chain[-1].__context__) and earlier not in chain:
        chain.append(earlier)
    return chain


def is_refusal(error: BaseException) -> bool:
    if isinstance(error, OSError):
        return error.errno in (errno.EPERM, errno.EACCES) or type(error).__name__ == "gaierror"
    return isinstance(error, RuntimeError) and "new thread" in str(error)


def hint(error: BaseException, columns: dict[str, list[str]]) -> str:
    if isinstance(error, MemoryError) or getattr(error, "errno", None) == errno.ENOMEM:
        limit_mb = resource.getrlimit(resource.RLIMIT_AS)[0] >> 20
        return (
            f"The block passed its memory limit of {limit_mb} MiB (setting sandbox_memory_mb). "
            "Aggregate or filter in the query."
        )
    if any(map(is_refusal, causes(error))) or isinstance(error, FileNotFoundError):
        return JAIL_RULES
    if isinstance(error, (TypeError, ValueError)) and ABOUT_NULLS.search(str(error)):
        return "A column may hold NULLs. Use dropna(), fillna() or astype(float) on it first."
    if isinstance(error, TypeError) and "'Period'" in str(error):
        return "matplotlib cannot draw periods. Use astype(str) or to_timestamp() on them first."
    if isinstance(error, ImportError):
        return "Use pandas, numpy, matplotlib, seaborn, scipy, sklearn and the standard library."
    if isinstance(error, (KeyError, AttributeError, NameError)):
        listed = [f"{name} with columns {names}" for name, names in columns.items()]
        return shorten(f"Inputs: {'; '.join(listed) or 'none'}.", CAUSE_MAX_CHARACTERS)
    return ""


def own_lines(error: BaseException, code: str) -> list[str]:
    numbers = [
        number
        for frame, number in traceback.walk_tb(error.__traceback__)
        if frame.f_code.co_filename == BLOCK_FILE
    ]
    if isinstance(error, SyntaxError) and error.filename == BLOCK_FILE and error.lineno:
        numbers.append(error.lineno)
    lines = code.replace("\r\n", "\n").replace("\r", "\n").split("\n")
    return [
        f"  line {number}: {shorten(lines[number - 1].strip(), LINE_MAX_CHARACTERS)}"
        for number in list(dict.fromkeys(numbers))[-FRAMES_MAX:]
        if number and number <= len(lines)
    ]


def describe(error: BaseException, code: str, columns: dict[str, list[str]]) -> str:
    name = "MemoryError" if isinstance(error, MemoryError) else type(error).__name__
    detail = error.msg if isinstance(error, SyntaxError) else str(error)
    cause = shorten(f"{name}: {detail}" if detail else name, CAUSE_MAX_CHARACTERS)
    lines = [cause, *own_lines(error, code), hint(error, columns)]
    return "\n".join(filter(None, lines)).replace("\0", "")
