"""Usage: installed.py PREFIX [COMPILER-FLAG...]. Uses an installed askq as a new user would."""

import sys
from pathlib import Path

from harness import ScriptedModel, System, free_port

PROGRAM = "#include <askq.h>\n#include <stdio.h>\nint main(void) { puts(askq_version()); }\n"


def check_an_answer(system, model, prefix):
    def askq(*arguments):
        return system.run(*arguments, program=prefix / "bin/askq").check()

    demo = prefix / "share/askq/demo"
    model.script((demo / "plans/revenue-by-country.json").read_text())
    system.run("shop.sqlite", f".read '{demo}/shop.sql'", program="/usr/bin/sqlite3").check()
    askq("up", "--detach", "--executors", 1, "--http", "127.0.0.1:0")
    try:
        askq("db", "add", "shop", "shop.sqlite")
        run = askq("ask", "-d", "shop", "Revenue by country?", "--json").json
        assert run["answer"]["columns"] == ["country", "revenue"]
        askq("artifact", "last", run["artifacts"][0]["name"], "-o", "figure.png")
        assert (system.folder / "figure.png").read_bytes().startswith(b"\x89PNG")
        assert "<html" in shell(system, 'curl -fsS "$1/"', system.url)
    finally:
        askq("down")


def check_a_local_model(system, prefix):
    """The installed scripts run, and find their list of models. The hub's port is closed."""
    env = {"HF_ENDPOINT": f"http://127.0.0.1:{free_port()}"}
    env |= dict.fromkeys(name for name in system.env if name.startswith("ASKQ_LLM_"))
    result = system.run("up", "--model", "auto", program=prefix / "bin/askq", env=env)
    assert result.status == 1
    assert result.stderr.startswith("Cannot download "), result.stderr
    assert "None of the default models can be had" in result.stderr


def shell(system, script, *arguments):
    result = system.run("-ec", script, "bash", *arguments, program="/bin/bash")
    assert not result.stderr, result.stderr
    return result.check().stdout


def check_the_library(system, flags):
    (system.folder / "version.c").write_text(PROGRAM)
    script = """cc "$@" version.c $(pkg-config --cflags --libs askq) -o version
                LD_LIBRARY_PATH=$(pkg-config --variable libdir askq) ./version
                pkg-config --modversion askq"""
    linked, declared = shell(system, script, *flags).split()
    assert linked == declared


def check_the_manual(system, prefix):
    page = shell(system, 'man --warnings -l "$1"', prefix / "share/man/man1/askq.1")
    for words in ("askq db add NAME TARGET", "--password-stdin", "ASKQ_ROW_CAP", "EXIT STATUS"):
        assert words in page


def check_completion(system, prefix):
    def complete(line):
        script = """source "$1"; shift; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
                    _askq "$1" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[@]}" """
        completion = prefix / "share/bash-completion/completions/askq"
        return set(shell(system, script, completion, *line.split(" ")).split())

    assert complete("askq as") == {"ask"}
    assert complete("askq db re") == {"refresh", "remove", "resume"}
    assert complete("askq db add shop --password-s") == {"--password-stdin"}
    assert complete("askq ask -d shop --mode ") == {"fast", "accurate", "debug"}
    assert complete("askq up --model a") == {"auto"}
    assert complete("askq run ") == set()


def main(prefix, flags):
    with ScriptedModel() as model, System(env=model.env, up=False) as system:
        system.env["PATH"] = f"{prefix}/bin:/usr/bin:/bin"
        system.env["PKG_CONFIG_PATH"] = str(next(prefix.glob("lib*/**/askq.pc")).parent)
        check_an_answer(system, model, prefix)
        check_a_local_model(system, prefix)
        check_the_library(system, flags)
        check_the_manual(system, prefix)
        check_completion(system, prefix)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
