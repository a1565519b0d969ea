"""Usage: manual.py ASKQ SUMMARY OUTPUT. Writes the manual page from what askq says of itself."""

import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

# An indented term, then its explanation after a gap or on the next line.
ENTRY = re.compile(r"^  (\S.*?)(?: {2,}| *\n {4,})(\S.*)$", re.MULTILINE)

INTRODUCTION = r""".SH SYNOPSIS
.B askq
.I COMMAND
.RI [ ARGUMENTS "] [" FLAGS ]
.SH DESCRIPTION
A model writes a plan of SQL and Python for a question.
askq checks the whole plan, runs the queries read-only and the Python in a jail,
and returns the answer with its working.
Data goes to standard output; progress and errors go to standard error.
.SH EXAMPLE
.EX
ASKQ_LLM_PROVIDER=ollama askq up \-\-detach
askq db add shop shop.sqlite
askq ask \-d shop "Which three customers have spent the most?"
.EE
.SH COMMANDS"""

SETTINGS = """.SH SETTINGS
A flag wins over the environment, which wins over the file
.I settings
in the home. A secret has no flag.
.B askq up
takes every setting, and hands each to the parts that read it."""


def escape(text: str) -> str:
    return r"\&" + text.replace("\\", r"\e").replace("-", r"\-")


def entries(help_text: str) -> Iterator[str]:
    for term, explanation in ENTRY.findall(help_text):
        yield f".TP\n\\fB{escape(term)}\\fR\n{escape(explanation)}"


def page(askq: str, summary: str) -> Iterator[str]:
    def say(*arguments: str) -> str:
        # The builder's own settings must not reach the page.
        env = {"ASKQ_HOME": "/nonexistent", "ASAN_OPTIONS": "detect_leaks=0"}
        return subprocess.check_output([askq, *arguments], env=env, encoding="utf-8")

    overview = say("--help")
    yield f'.TH ASKQ 1 "" "{say("version").strip()}"\n.nh\n.ad l'
    yield f".SH NAME\naskq \\- {summary}"
    yield INTRODUCTION
    settings: list[str] = []
    for usage, _ in ENTRY.findall(overview):
        command = [word for word in usage.split() if word.islower()]
        own, _, shared = say("help", *command).partition("\nSettings:\n")
        _, _, explanation, *rest = own.splitlines()
        notes = [line.replace("`", "") for line in rest if line[:1].strip()]
        yield f".SS {escape(f'askq {usage}')}"
        yield from map(escape, [explanation, *notes])
        yield from entries(own)
        settings += entries(shared)
    yield SETTINGS
    yield from dict.fromkeys(settings)
    yield ".SH EXIT STATUS"
    yield escape(" ".join(overview.partition("Exit status:")[2].split()))
    yield ".SH SEE ALSO\nThe whole manual is in\n.IR share/doc/askq ,\nunder askq's prefix."


if __name__ == "__main__":
    program, one_line, output = sys.argv[1:]
    Path(output).write_text("\n".join(page(program, one_line)) + "\n", encoding="utf-8")
