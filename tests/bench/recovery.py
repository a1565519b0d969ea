"""How long askq takes to recover from each kind of failure, with default settings."""

import signal
import threading
import time

from harness import ScriptedModel, wait_until
from harness.parts import ENDLESS, Parts


def timed(title, target_s, act, recovered):
    started = time.monotonic()
    act()
    wait_until(recovered, interval=0.005)
    print(f"{title}: {time.monotonic() - started:.2f} s (target: at most {target_s})", flush=True)


def lose_planner(title, target_s, how):
    with ScriptedModel(hold=threading.Event()) as model, Parts(model.env) as system:
        system.start(planners=2)
        run = system.submit(question="How many?")
        wait_until(lambda: model.requests)
        planner = system.busy(system.planners)
        timed(title, target_s, lambda: planner.send_signal(how), lambda: len(model.requests) == 2)
        cancel = (lambda: system.run("cancel", run), lambda: model.requests[1].hung_up)
        timed("cancel, until the model call ends", 1, *cancel)


def cancel_query():
    with Parts() as system:
        run = system.start().submit(sql=ENDLESS)
        system.busy(system.executors)
        cancel = (lambda: system.run("cancel", run), lambda: not system.workers()[0]["running"])
        timed("cancel, until the query's slot is free", 1, *cancel)


def lose_broker(title, target_s, how):
    with Parts() as system:
        home = system.folder / "standby"
        system.env["ASKQ_BROKER"] = f"{system.broker},ipc://{home}/run/broker.sock"
        system.start().spawn("askq-broker", env={"ASKQ_HOME": home})
        wait_until(lambda: "standby" in system.logs("*broker*"))

        def answers():
            return system.run("sql", "-d", "numbers", "SELECT 1").status == 0

        timed(title, target_s, lambda: system.broker_process.send_signal(how), answers)


if __name__ == "__main__":
    lose_planner("a killed worker's task runs elsewhere", 1, signal.SIGKILL)
    lose_planner("a frozen worker's task runs elsewhere", 15, signal.SIGSTOP)
    cancel_query()
    lose_broker("a standby answers for a killed broker", 3, signal.SIGKILL)
    lose_broker("a standby answers for a frozen broker", 10, signal.SIGSTOP)
