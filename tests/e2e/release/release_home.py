"""Has the release fill a home with every kind of record, and leave runs at every stage."""

import shlex
import threading
from contextlib import closing

from release_support import (
    BY_REGION,
    CAPTION,
    LARGE,
    NO_SUCH_COLUMN,
    RELEASE_BIN,
    SHOP,
    WRITE_FILE,
    http,
    plan_of,
    start_worker,
)

from harness import Reply, wait_until
from harness.parts import kill

# A query that waits for as long as the test holds the lock of that number.
GATED = "SELECT 1 AS one FROM pg_advisory_xact_lock_shared({})"
PATIENT = {"ASKQ_TIMEOUT": "600", "ASKQ_LOCK_TIMEOUT": "600"}
REPEATED = {"db": "shop", "sql": BY_REGION, "row_cap": 5, "idempotency_key": "once"}
CHANGES = [
    "hint add -d shop 'Totals are in euros.' --table orders --trigger total",
    "glossary add -d shop churned 'no order in 180 days'",
    "example add -d shop 'How many orders?' 'SELECT count(*) FROM orders'",
    "question add -d shop 'Which region sells most?'",
    "quota set small --questions 5 --tokens 900000",
    "tenant create acme --plan small --connections 2",
]
LISTINGS = [
    "db list",
    "db show shop",
    "db show crm",
    "db show misspelt",
    "hint list -d shop",
    "glossary list -d shop",
    "example list -d shop",
    "question list -d shop",
    "quota list",
    "tenant list",
    "key list --tenant acme",
    "usage --tenant acme",
    "runs --tenant acme",
    "dead list",
    "credentials list",
]


class ReleaseHome:
    """`views` has what the release printed for each command. `finished` and `unfinished` have the
    ids of runs, by a name for the test. The system is left down, with `backup` beside its home."""

    def __init__(self, system, model, postgres):
        self.system, self.model = system, model
        self.backup = system.folder / "backup.tar.gz"
        self.finished, self.unfinished = {}, {}
        new_programs, system.programs = system.programs, RELEASE_BIN
        system.up("--planners", 0, "--executors", 0, "--sandboxes", 0)
        self.workers = {role: start_worker(system, role) for role in ("sandbox", "executor")}
        database = postgres.create_database()
        self._add_sources(postgres.url(database))
        self._add_accounts()
        self._make_a_dead_letter()
        self.workers["planner"] = start_worker(system, "planner")
        self._finish_runs()
        with closing(postgres.connect(database)) as gates:
            self._leave_questions()
            self._leave_plans(gates.cursor())
            self._record_views()
            system.run("backup", self.backup).check()
            system.down()
            for worker in self.workers.values():
                kill(worker)
        system.programs = new_programs

    def _add_sources(self, postgres_url):
        system = self.system
        options = ["--deny", "orders.id", "--max-rows", 5000, "--timezone", "Europe/Paris"]
        path = system.add_sqlite("shop", SHOP, *options)
        system.add("crm", postgres_url, "--function", "pg_advisory_xact_lock_shared")
        misspelt = {"name": "misspelt", "target": str(path), "options": {"denny": ["orders"]}}
        http(f"{system.url}/databases", system.owner_key, misspelt)

    def _add_accounts(self):
        system = self.system
        for change in CHANGES:
            system.run(*shlex.split(change)).check()
        self.keys = {
            name: system.json("key", "create", name, "--tenant", "acme", "--user", name)["key"]
            for name in ("reader", "revoked")
        }
        system.run("key", "revoke", "revoked", "--tenant", "acme").check()
        system.run("credentials", "create", "executor", "-o", "executor.json").check()
        system.add_sqlite("theirs", SHOP, "--tenant", "acme")
        system.run("sql", "-d", "theirs", BY_REGION, key=self.keys["reader"]).check()

    def _submit(self, **request):
        return self.system.batch([{"db": "shop", "caption": False, **request}], "--detach")[0]["id"]

    def _make_a_dead_letter(self):
        self.model.script(BY_REGION, hold=threading.Event())
        run = self._submit(question="Poison?")
        for attempt in range(3):
            planner = self.system.spawn("askq-planner")
            wait_until(lambda before=attempt: len(self.model.requests) > before)
            kill(planner)
        assert self.system.json("wait", run)["error"]["kind"] == "worker_lost"
        self.finished["dead"] = run

    def _finish(self, name, state, *replies, **request):
        self.model.script(list(replies))
        self.finished[name] = self._submit(**request)
        run = self.system.json("wait", self.finished[name])
        assert run["state"] == state, run["error"]

    def _finish_runs(self):
        finish = self._finish
        finish(
            "repaired",
            "success",
            NO_SUCH_COLUMN,
            BY_REGION,
            CAPTION,
            question="Sums?",
            caption=True,
        )
        finish("followed", "success", BY_REGION, question="And?", follow=self.finished["repaired"])
        finish("voted", "success", BY_REGION, question="Votes?", mode="accurate", candidates=3)
        finish("debugged", "success", BY_REGION, question="Why?", mode="debug", evidence="Because.")
        finish("planned", "success", BY_REGION, question="How?", plan_only=True)
        finish("large", "success", sql=LARGE)
        finish("cut", "success", sql=BY_REGION, row_cap=1)
        finish("typed", "success", db="crm", sql="SELECT 2.50, now(), 'é'::bytea, 2^62, NULL")
        finish("refused", "failed", sql=NO_SUCH_COLUMN)
        finish("artifact", "success", plan=plan_of(WRITE_FILE, totals=BY_REGION))
        finish("partial", "partial", plan=plan_of("print('so far')\n1 / 0", totals=BY_REGION))
        self.finished["repeated"] = self.system.batch([REPEATED])[0]["id"]

    def _leave_question(self, name, *replies, **request):
        """The model gives `replies`, and never answers the call after them."""
        self.model.reset()
        self.model.script([*replies, Reply(hold=threading.Event())])
        self.unfinished[name] = self._submit(question=f"Totals, while {name}?", **request)
        calls = request.get("candidates", len(replies) + 1)
        wait_until(lambda: len(self.model.requests) == calls, what=name)

    def _leave_questions(self):
        self._leave_question("planning")
        self._leave_question("repairing", NO_SUCH_COLUMN)
        self._leave_question("voting", BY_REGION, mode="accurate", candidates=3)
        self._leave_question("captioning", BY_REGION, caption=True)

    def _leave_plans(self, gates):
        """The column `chance` would change if its finished query ran again."""
        gates.execute("SELECT pg_advisory_lock(1), pg_advisory_lock(2)")
        for gate, name in enumerate(["before python", "between queries"], 1):
            chance = "SELECT floor(random() * 1e15)::bigint AS chance"
            plan = plan_of("result = chance", chance=chance, gated=GATED.format(gate))
            self.unfinished[name] = self._submit(db="crm", plan=plan)
            self._wait_for_steps(name, "success", "executing")
        kill(self.workers["sandbox"])
        wait_until(lambda: len(self.system.status()["workers"]) == 2)
        gates.execute("SELECT pg_advisory_unlock(1)")
        self._wait_for_steps("before python", "success", "success")

        self.unfinished["checking"] = self._submit(plan=plan_of(WRITE_FILE, totals=BY_REGION))
        kill(self.workers["executor"])
        self.unfinished["queued"] = self._submit(sql=BY_REGION)

    def _wait_for_steps(self, name, *states):
        def reached():
            steps = self.system.json("get", self.unfinished[name])["steps"]
            return tuple(step["state"] for step in steps[: len(states)]) == states

        wait_until(reached, what=name)

    def _record_views(self):
        commands = [*LISTINGS, *(f"get {run}" for run in self.finished.values())]
        commands += [f"get {self.finished[name]} --step totals" for name in ("artifact", "partial")]
        self.views = {command: self.system.json(*command.split()) for command in commands}
        self.chances = {}
        for name in "before python", "between queries":
            step = self.system.json("get", self.unfinished[name], "--step", "chance")
            self.chances[name] = step["answer"]["rows"]
