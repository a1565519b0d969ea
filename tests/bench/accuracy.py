"""A local model's accuracy under askq's defaults, paired against the bare prompt.

The replies are kept in tests/bench/replies/. Without --url those are played again, which scores a
change that leaves the prompts as they are in seconds and with no model."""

import argparse
import sys
from contextlib import ExitStack
from pathlib import Path

from reply_recorder import ReplyRecorder

from harness import BUILD, SHARED_DATA, Postgres, ScriptedModel, System
from planner.company_prompts import SUBSCRIPTIONS, import_notes

REPLIES = Path(__file__).parent / "replies"
SAMPLES = {"spider": 150, "bird": 60}
DATASETS = [*SAMPLES, "company"]
REPLY_MAX_TOKENS = 400
QUESTION_TIMEOUT_S = 3600  # a busy CPU's slowness must not score as a wrong answer
EVALUATION_TIMEOUT_S = 24 * 3600


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="granite-3.3-2b-instruct", help="names its replies")
    parser.add_argument("--url", help="a llama-server for the replies that are not kept yet")
    parser.add_argument("--fresh", action="store_true", help="asks again, to measure time")
    parser.add_argument("--dataset", nargs="+", choices=DATASETS, default=list(SAMPLES))
    parser.add_argument("--data", type=Path, default=SHARED_DATA, help="holds spider/ and bird/")
    parser.add_argument("--split", default="test")
    parser.add_argument("--sample", type=int)
    parser.add_argument("--config", nargs="+", default=["bare", "defaults"])
    parser.add_argument("--option", action="append", default=[], help="as for askq eval")
    parser.add_argument("--prompts", type=Path, help="a folder of prompts to try")
    parser.add_argument("--reports", type=Path, default=BUILD / "accuracy")
    return parser.parse_args()


def add_company(system: System, servers: ExitStack) -> None:
    postgres = servers.enter_context(Postgres())
    database = postgres.create_database((SUBSCRIPTIONS / "schema.sql").read_text(), "company")
    system.add("company", postgres.url(database))
    import_notes(system, SUBSCRIPTIONS, "company")


def choose_questions(given: argparse.Namespace, dataset: str) -> dict[str, object]:
    if dataset == "company":
        sample = {"sample": given.sample} if given.sample else {}
        return {"questions": SUBSCRIPTIONS / "questions.jsonl", "db": "company", **sample}
    return {
        "dataset": dataset,
        "data": given.data.resolve() / dataset,
        "split": given.split,
        "sample": given.sample or SAMPLES[dataset],
    }


def evaluate(system: System, given: argparse.Namespace, dataset: str, config: str) -> Path:
    questions = choose_questions(given, dataset)
    split = questions.get("split", "all")
    report = given.reports.resolve() / f"{given.model}-{dataset}-{split}-{config}.json"
    flags = {**questions, "config": config, "parallel": 1, "output": report}
    arguments = [f"--{name}={value}" for name, value in flags.items()]
    arguments += [f"--option={option}" for option in given.option]
    print(system.run("eval", "run", *arguments, timeout=EVALUATION_TIMEOUT_S).check().stdout)
    return report


def main() -> int:
    given = parse_arguments()
    if not given.data.is_dir():
        print(f"skipped: the data sets in {given.data} are absent")
        return 0
    given.reports.mkdir(parents=True, exist_ok=True)
    recorder = ReplyRecorder(REPLIES / f"{given.model}.jsonl", given.url, given.fresh)
    with ScriptedModel(recorder) as model, ExitStack() as servers:
        env = {
            "ASKQ_LLM_PROVIDER": "llamacpp",
            "ASKQ_LLM_URL": model.url,
            "ASKQ_LLM_MODEL": given.model,
            "ASKQ_LLM_MAX_TOKENS": REPLY_MAX_TOKENS,
            "ASKQ_LLM_TIMEOUT": QUESTION_TIMEOUT_S,
            "ASKQ_DEADLINE": QUESTION_TIMEOUT_S,
            "ASKQ_PROMPT_DIR": given.prompts and given.prompts.resolve(),
        }
        with System(env=env, sandboxes=1) as system:
            for dataset in given.dataset:
                if dataset == "company":
                    add_company(system, servers)
                reports = [evaluate(system, given, dataset, config) for config in given.config]
                if len(reports) == 2:
                    print(system.run("eval", "compare", *reports).check().stdout)
    if recorder.repeated:
        print(f"{recorder.repeated} replies were played again, so the times are not a model's.")
    if recorder.missing:
        print(f"{recorder.missing} prompts have changed and count as wrong: give --url.")
    return int(recorder.missing > 0)


if __name__ == "__main__":
    sys.exit(main())
