"""Makes this version's backup in backups/, which every later version must open.

PYTHONPATH=tests/e2e python3 tests/e2e/client/make_backup_fixture.py
"""

from pathlib import Path

from client_support import BY_REGION, SHOP, python_plan

from harness import ScriptedModel, System

BACKUPS = Path(__file__).resolve().parent / "backups"


def fill(system):
    """Stores one of each kind of record. The tenant's key is kept as a hint, for the test."""
    system.add_sqlite("shop", SHOP, "--privacy", "samples")
    system.run("ask", "-d", "shop", "Totals by region?", "--no-caption").check()
    plan = python_plan("open('note.json', 'w').write('[42]')\nresult = totals")
    system.run("run", "-d", "shop", "-", stdin=plan).check()
    system.run("quota", "set", "small", "--questions", 5).check()
    system.run("tenant", "create", "acme", "--plan", "small").check()
    key = system.json("key", "create", "reader", "--tenant", "acme")["key"]
    system.run("hint", "add", "-d", "shop", key).check()


def main():
    with ScriptedModel(BY_REGION) as model, System(env=model.env, sandboxes=1, up=False) as system:
        system.home.mkdir()
        (system.home / "settings").write_text("ASKQ_RETENTION=0\n")
        system.up()
        fill(system)
        system.down()
        version = system.run("version").stdout.split()[1]
        print(system.run("backup", BACKUPS / f"{version}.tar.gz").check().stdout)


if __name__ == "__main__":
    main()
