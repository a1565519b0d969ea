"""The alert rules, the dashboard and KEDA's queries, against a real Prometheus."""

import json
import re
import shutil
import subprocess
from contextlib import suppress
from urllib.error import URLError
from urllib.parse import urlencode, urlparse
from urllib.request import urlopen

import pytest
import yaml

from harness import ROOT, free_port, wait_until

MONITORING = ROOT / "deploy/monitoring"

pytestmark = pytest.mark.skipif(not shutil.which("promtool"), reason="Prometheus is not installed")


def promtool(*arguments, stdin=None):
    done = subprocess.run(
        ["promtool", *arguments], input=stdin, cwd=MONITORING, capture_output=True
    )
    assert done.returncode == 0, (done.stdout + done.stderr).decode()


@pytest.fixture(scope="module")
def system_options():
    return {"http": True, "env": {"ASKQ_LLM_CACHE": "on"}}


@pytest.fixture(scope="module")
def prometheus(system):
    """A function that runs a query, on the shipped configuration with this system as its target."""
    config = yaml.safe_load((MONITORING / "prometheus.yml").read_text())
    config["global"] = {"scrape_interval": "1s", "evaluation_interval": "1s"}
    config["rule_files"] = [str(MONITORING / name) for name in config["rule_files"]]
    # The usual scrape configuration for Kubernetes copies a pod's labels onto its metrics.
    *_, gateway = yaml.safe_load_all((ROOT / "deploy/kubernetes/base/gateway.yaml").read_text())
    labels = gateway["spec"]["template"]["metadata"]["labels"]
    target = {"targets": [urlparse(system.url).netloc], "labels": labels}
    config["scrape_configs"][0]["static_configs"] = [target]
    (system.folder / "prometheus.yml").write_text(json.dumps(config))
    address = f"127.0.0.1:{free_port()}"
    flags = ["--config.file=prometheus.yml", "--storage.tsdb.path=tsdb"]
    server = system.spawn(shutil.which("prometheus"), *flags, f"--web.listen-address={address}")

    def query(expression):
        with urlopen(f"http://{address}/api/v1/query?{urlencode({'query': expression})}") as reply:
            return [float(series["value"][1]) for series in json.load(reply)["data"]["result"]]

    def has_scraped():
        with suppress(URLError):
            return query("rate(askq_queue_depth[1m])")

    wait_until(has_scraped, what="two scrapes", interval=0.3)
    yield query
    server.kill()


def test_the_alert_rules_pass_their_tests():
    promtool("check", "config", "prometheus.yml")
    promtool("test", "rules", "alerts_test.yml")


def test_prometheus_sees_what_happened(system, model, prometheus):
    system.add_sqlite("payroll", "CREATE TABLE t (n);")
    for _ in range(2):
        system.run("ask", "-d", "payroll", "A private question", "--no-caption").check()
    system.run("sql", "-d", "payroll", "DELETE FROM t")
    system.run("sql", "-d", "payroll", "SELECT 1", key="wrong")
    block = {"type": "sandbox", "id": "a", "inputs": [], "outputs": ["x"], "code": "x = 1"}
    system.run("run", "-d", "payroll", "-", "--detach", stdin={"version": "1", "blocks": [block]})

    wait_until(lambda: prometheus('askq_queue_oldest_seconds{role="sandbox"} > 0'), interval=0.3)
    expected = {
        'askq_queue_depth{role="sandbox"}': 1,
        'askq_queue_runnable{role="sandbox"}': 1,
        'askq_workers{role="sandbox"}': 0,
        'askq_workers{role="executor"}': 1,
        'askq_worker_slots{role="executor"}': 4,
        'sum(askq_runs_total{state="success"})': 2,
        'askq_runs_total{state="failed",kind="invalid_sql"}': 1,
        'askq_refusals_total{kind="unauthorized"}': 1,
        "askq_model_calls_total": 1,
        'askq_cache_lookups_total{result="hit"}': 1,
        'askq_tokens_total{direction="input"}': len(model.requests[0].text) // 4 + 1,
        'askq_stage_seconds_count{stage="plan"}': 2,
        'askq_stage_seconds_bucket{stage="run",le="+Inf"}': 3,
    }
    assert {name: prometheus(name) for name in expected} == {
        name: [value] for name, value in expected.items()
    }
    wait_until(lambda: prometheus('ALERTS{alertname="AskqNoWorkers",role="sandbox"}'), interval=0.3)

    with urlopen(f"{system.url}/metrics") as reply:
        page = reply.read()
    promtool("check", "metrics", stdin=page)
    assert not re.search(b"payroll|private|default", page)


def test_every_shipped_query_reads_metrics_that_exist(system, prometheus):
    panels = json.loads((MONITORING / "dashboard.json").read_text())["panels"]
    rules = yaml.safe_load((MONITORING / "alerts.yml").read_text())["groups"][0]["rules"]
    queries = [target["expr"] for panel in panels for target in panel["targets"]]
    queries += [rule["expr"] for rule in rules]
    with urlopen(f"{system.url}/metrics") as reply:
        exported = set(re.findall(r"^# TYPE (\w+)", reply.read().decode(), re.MULTILINE))
    used = {name.removesuffix("_bucket") for name in re.findall(r"askq_\w+", " ".join(queries))}
    assert used == exported
    assert exported == set(re.findall(r"askq_\w+", (ROOT / "docs/monitoring.md").read_text()))
    for query in queries:
        prometheus(query.replace("$__rate_interval", "1m"))

    scalers = yaml.safe_load_all((ROOT / "deploy/kubernetes/autoscaled/scalers.yaml").read_text())
    for scaler in scalers:
        assert len(prometheus(scaler["spec"]["triggers"][0]["metadata"]["query"])) == 1
