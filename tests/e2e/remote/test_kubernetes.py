"""The manifests: accepted by a real API server, and run here as plain processes."""

import base64
import json
import os
import re
import shutil
import subprocess
from urllib.request import urlopen

import pytest
import yaml

from harness import ROOT, System, free_port, wait_until

KUBERNETES = ROOT / "deploy/kubernetes"
ROLES = {"redis", "broker", "planner", "executor", "sandbox", "gateway"}

pytestmark = pytest.mark.skipif(
    not all(map(shutil.which, ["kubectl", "kube-apiserver", "etcd"])),
    reason="kubectl, kube-apiserver and etcd are not all installed",
)


@pytest.fixture(scope="module")
def host():
    """Only a folder and its processes: the manifests start everything."""
    with System(up=False) as system:
        system.env["PATH"] += f":{os.path.dirname(shutil.which('kubectl'))}"
        (system.folder / "kubeconfig").touch()
        system.env["KUBECONFIG"] = system.folder / "kubeconfig"
        yield system


def kubectl(host, *arguments, **options):
    return host.run(*arguments, program=shutil.which("kubectl"), **options)


@pytest.fixture(scope="module")
def objects(host):
    """The autoscaled manifests and their secrets."""
    built = kubectl(host, "kustomize", KUBERNETES / "autoscaled").check().stdout
    secrets = host.run("keys", program=KUBERNETES / "secrets").check().stdout
    return list(yaml.safe_load_all(built + secrets))


def named(objects, *kinds):
    return {item["metadata"]["name"]: item for item in objects if item["kind"] in kinds}


def pods(objects):
    found = named(objects, "Deployment", "StatefulSet")
    assert set(found) == ROLES
    return {name: item["spec"]["template"]["spec"] for name, item in found.items()}


def start_api_server(host):
    """Returns the processes, and the flags with which kubectl reaches them."""
    store, peers = (f"http://127.0.0.1:{free_port()}" for _ in range(2))
    port = free_port()
    etcd = host.spawn(
        shutil.which("etcd"),
        *[f"--listen-client-urls={store}", f"--advertise-client-urls={store}"],
        *[f"--listen-peer-urls={peers}", f"--initial-advertise-peer-urls={peers}"],
        f"--initial-cluster=default={peers}",
    )
    (host.folder / "tokens").write_text("test,test,1,system:masters\n")
    host.run("genrsa", "-out", "accounts.key", "2048", program=shutil.which("openssl")).check()
    server = host.spawn(
        shutil.which("kube-apiserver"),
        *[f"--etcd-servers={store}", "--cert-dir=certs", "--token-auth-file=tokens"],
        *["--bind-address=127.0.0.1", "--advertise-address=127.0.0.1", f"--secure-port={port}"],
        *["--endpoint-reconciler-type=none", "--service-cluster-ip-range=10.96.0.0/24"],
        *["--service-account-key-file=accounts.key", "--service-account-issuer=test"],
        "--service-account-signing-key-file=accounts.key",
    )
    flags = [f"--server=https://127.0.0.1:{port}", "--token=test", "--insecure-skip-tls-verify"]
    wait_until(
        lambda: kubectl(host, *flags, "get", "--raw", "/readyz").status == 0,
        timeout=180,
        what="kube-apiserver",
        interval=1,
    )
    return [server, etcd], flags


def test_a_real_api_server_accepts_them_under_the_restricted_policy(host, objects):
    processes, flags = start_api_server(host)
    # KEDA's own kind is unknown to a cluster without KEDA.
    items = [item for item in objects if item["kind"] != "ScaledObject"]
    create = [*flags, "create", "--validate=strict", "--warnings-as-errors", "-f", "-"]
    kubectl(host, *create, stdin={"apiVersion": "v1", "kind": "List", "items": items}).check()

    # The policy is in force: it objects to the same workload without its hardening.
    careless = json.loads(json.dumps(named(objects, "Deployment")["sandbox"]))
    careless["metadata"]["name"] = "careless"
    del careless["spec"]["template"]["spec"]["securityContext"]
    assert "PodSecurity" in kubectl(host, *create, stdin=careless).stderr
    for process in processes:
        process.kill()


def test_each_secret_is_mounted_only_in_its_own_role(objects):
    secrets = named(objects, "Secret")
    mounted = {
        role: {
            file
            for volume in pod["volumes"]
            if "secret" in volume
            for file in secrets[volume["secret"]["secretName"]]["data"]
            if not file.endswith(".peer.json")
        }
        for role, pod in pods(objects).items()
    }
    assert mounted == {
        "redis": {"redis.conf"},
        "broker": {"redis-url", "owner-key", "gateway-key", "broker.json"},
        "planner": {"credentials.json", "llm-key"},
        "executor": {"credentials.json", "fernet-keys"},
        "sandbox": {"credentials.json"},
        "gateway": {"credentials.json", "gateway-key"},
    }
    assert not any(pod["automountServiceAccountToken"] for pod in pods(objects).values())


def selects(selector, role):
    roles = [rule["values"] for rule in selector.get("matchExpressions", [])]
    return selector.get("matchLabels", {"component": role}) == {"component": role} and all(
        role in values for values in roles
    )


def test_network_policies_leave_the_sandbox_only_the_broker(objects):
    policies = [policy["spec"] for policy in named(objects, "NetworkPolicy").values()]
    applying = [policy for policy in policies if selects(policy["podSelector"], "sandbox")]
    assert {kind for policy in applying for kind in policy["policyTypes"]} == {"Ingress", "Egress"}
    assert [rule for policy in applying for rule in policy.get("ingress", [])] == []
    brokers = {"podSelector": {"matchLabels": {"component": "broker"}}}
    assert [rule for policy in applying for rule in policy.get("egress", [])] == [
        {"to": [brokers], "ports": [{"port": 7420}]}
    ]


def test_keda_scales_each_worker_role(objects):
    scalers = named(objects, "ScaledObject").values()
    scaled = [scaler["spec"]["scaleTargetRef"]["name"] for scaler in scalers]
    assert sorted(scaled) == ["executor", "planner", "sandbox"]
    assert not any("replicas" in named(objects, "Deployment")[name]["spec"] for name in scaled)


def test_the_manuals_own_kustomization_builds(host):
    (example,) = re.findall(r"```yaml\n(.*?)```", (ROOT / "docs/cluster.md").read_text(), re.DOTALL)
    (host.folder / "askq").symlink_to(ROOT)
    (host.folder / "kustomization.yaml").write_text(example)
    built = list(yaml.safe_load_all(kubectl(host, "kustomize", ".").check().stdout))
    (settings,) = named(built, "ConfigMap").values()
    assert set(settings["data"]) == {"ASKQ_BROKER", "ASKQ_LLM_PROVIDER"}
    images = {pod["containers"][0]["image"] for pod in pods(built).values()}
    assert images == {"registry.example.com/askq:0.1.0"}


def test_the_delivery_component_adds_a_courier_with_its_own_secret(host):
    folder = host.folder / "delivering"
    (folder / "keys").mkdir(parents=True)
    (folder / "keys/smtp-url").write_text("smtp://mail.example.com:587")
    (folder / "askq").symlink_to(KUBERNETES)
    (folder / "kustomization.yaml").write_text(
        "resources: [askq/base]\ncomponents: [askq/delivery]"
    )
    built = kubectl(host, "kustomize", folder).check().stdout
    secrets = host.run(folder / "keys", program=KUBERNETES / "secrets").check().stdout
    items = list(yaml.safe_load_all(built + secrets))
    ((name, settings),) = named(items, "ConfigMap").items()
    (container,) = named(items, "Deployment")["courier"]["spec"]["template"]["spec"]["containers"]
    assert container["envFrom"] == [{"configMapRef": {"name": name}}]
    assert {"ASKQ_BROKER", "ASKQ_MAIL_DOMAINS"} <= set(settings["data"])
    assert set(named(items, "Secret")["courier"]["data"]) == {"credentials.json", "smtp-url"}


class Node:
    """Runs a pod's command with its own settings and secrets, on local paths and ports."""

    def __init__(self, host, objects):
        self.host, self.objects = host, objects
        self.ports = {name: free_port() for name in ("redis", "broker-0", "broker-1", "gateway")}

    def localize(self, text, name):
        for top in ("/secrets", "/curve", "/data", "/tmp"):
            if text.startswith(top) or f" {top}/" in text:
                return text.replace(top, f"{self.host.folder}/{name}{top}")
        addresses = {"redis:6379": "redis", "0.0.0.0:7420": name, "0.0.0.0:7480": name}
        for index in (0, 1):
            addresses[f"broker-{index}:7420"] = f"broker-{index}"
            addresses[f"$(BROKER_{index}_SERVICE_HOST):7420"] = f"broker-{index}"
        for address, owner in addresses.items():
            text = text.replace(address, f"127.0.0.1:{self.ports.get(owner)}")
        return text

    def mount(self, name, pod):
        secrets = {volume["name"]: volume.get("secret") for volume in pod["volumes"]}
        for mount in pod["containers"][0]["volumeMounts"]:
            folder = self.host.folder / f"{name}{mount['mountPath']}"
            folder.mkdir(parents=True)
            if secret := secrets.get(mount["name"]):
                data = named(self.objects, "Secret")[secret["secretName"]]["data"]
                for file, encoded in data.items():
                    text = base64.b64decode(encoded).decode()
                    (folder / f"..{file}.data").write_text(self.localize(text, name))
                    (folder / f"..{file}.data").chmod(secret["defaultMode"])
                    (folder / file).symlink_to(f"..{file}.data")

    def start(self, name, *flags, env=None):
        pod = pods(self.objects)[name.split("-")[0]]
        self.mount(name, pod)
        (container,) = pod["containers"]
        settings = {}
        for source in container.get("envFrom", []):
            settings |= named(self.objects, "ConfigMap")[source["configMapRef"]["name"]]["data"]
        settings |= {entry["name"]: entry["value"] for entry in container.get("env", [])}
        settings = {key: self.localize(value, name) for key, value in settings.items()}
        program, *arguments = (self.localize(word, name) for word in container["args"])
        program = shutil.which(program, path=self.host.env["PATH"])
        return self.host.spawn(program, *arguments, *flags, env=settings | (env or {}))

    def is_alive(self, name):
        probe = pods(self.objects)[name.split("-")[0]]["containers"][0]["livenessProbe"]
        command = [self.localize(word, name) for word in probe["exec"]["command"]]
        return subprocess.run(command, capture_output=True).returncode == 0


def test_the_pods_commands_make_a_cluster_that_outlives_its_broker(host, objects, model):
    node = Node(host, objects)
    node.start("redis", "--bind", "127.0.0.1", "--port", node.ports["redis"])
    brokers = [node.start(name) for name in ("broker-0", "broker-1")]
    node.start("planner", env=model.env)
    node.start("executor")
    node.start("sandbox", env={"ASKQ_SANDBOX_SPARES": 0})
    node.start("gateway")
    host.env |= {
        "ASKQ_BROKER": node.localize("tcp://broker-0:7420,tcp://broker-1:7420", "client"),
        "ASKQ_CREDENTIALS": host.folder / "keys/client.json",
        "ASKQ_KEY_FILE": host.folder / "keys/owner-key",
    }

    def all_joined():
        status = host.run("status", "--json")
        return status.status == 0 and len(status.json["workers"]) == 3

    wait_until(all_joined, interval=0.3)
    for name in ("broker-0", "broker-1", "planner", "executor", "sandbox"):
        wait_until(lambda name=name: node.is_alive(name), what=f"{name} to be alive")
    with urlopen(f"http://127.0.0.1:{node.ports['gateway']}/readyz") as reply:
        assert reply.status == 200
    host.add_sqlite("db", "CREATE TABLE t (n);")

    active = host.status()["broker"]["pid"]
    next(broker for broker in brokers if broker.pid == active).terminate()
    wait_until(lambda: all_joined() and host.status()["broker"]["pid"] != active, interval=0.3)
    assert host.json("ask", "-d", "db", "One?", "--no-caption")["answer"]["rows"] == [[1]]
