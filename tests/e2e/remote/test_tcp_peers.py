"""Keys and roles over TCP, and a pool whose executors reach different sources."""

import json
from pathlib import Path

import msgpack
import pytest
import zmq
from cluster import credentials, elsewhere, join, listening, workers
from rest_servers import Elasticsearch

from harness import free_port, wait_until

SHOP = "CREATE TABLE orders (id); INSERT INTO orders VALUES (1), (2);"


@pytest.fixture(scope="module")
def endpoint():
    return f"tcp://127.0.0.1:{free_port()}"


@pytest.fixture(scope="module")
def system(endpoint, model):
    with listening(endpoint, model.env, planners=0, executors=0) as running:
        running.up()
        yield running


@pytest.fixture(scope="module")
def shop(system, endpoint):
    """The executor of the site `office`, which serves the source `shop`."""
    executor = join(system, "executor", endpoint, {"ASKQ_SITE": "office"})
    system.add_sqlite("shop", SHOP, "--site", "office")
    return executor


class Peer:
    """Speaks the protocol with any keys."""

    def __init__(self, endpoint, keys):
        self.socket = zmq.Context.instance().socket(zmq.DEALER)
        self.socket.linger = 0
        if keys:
            self.socket.curve_publickey = keys["public_key"].encode()
            self.socket.curve_secretkey = keys["secret_key"].encode()
            self.socket.curve_serverkey = keys["broker_key"].encode()
        self.events = self.socket.get_monitor_socket(zmq.EVENT_DISCONNECTED)
        self.socket.connect(endpoint)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.socket.disable_monitor()
        self.events.close()
        self.socket.close()

    def exchange(self, head):
        """What the broker answers to a message, read up to the pong of a later ping."""
        for outgoing in (head, {"type": "ping"}):
            self.socket.send(msgpack.packb({"v": 1, **outgoing}))
        answers = []
        while self.socket.poll(60000):
            answer = msgpack.unpackb(self.socket.recv_multipart()[0])
            if answer["type"] == "pong":
                return answers
            answers.append(answer)
        raise AssertionError("no pong")

    def call(self, head):
        self.socket.send(msgpack.packb({"v": 1, "id": "1", **head}))
        while self.socket.poll(60000):
            frames = self.socket.recv_multipart()
            if (answer := msgpack.unpackb(frames[0]))["type"] == "reply":
                return answer, frames[1:]
        raise AssertionError("no reply")

    def is_turned_away(self):
        self.socket.send(msgpack.packb({"v": 1, "type": "ping"}), zmq.DONTWAIT)
        assert zmq.select([self.events, self.socket], [], [], 60)[0]
        return not self.socket.poll(0)


def keys_for(system, role):
    return json.loads(Path(credentials(system, role)).read_text())


def heartbeat(role):
    fields = {"worker": f"test-{role}", "host": "test", "pid": 1, "slots": 4, "tasks": []}
    return {"type": "heartbeat", "role": role, "site": "office", **fields}


def test_an_address_and_a_file_are_enough_to_join(system, endpoint, shop, model):
    planner = join(system, "planner", endpoint)
    model.script("SELECT count(*) FROM orders")
    client = elsewhere(system, endpoint, credentials(system, "client"))
    asking = ["ask", "-d", "shop", "How many orders?", "--no-caption"]
    assert system.json(*asking, env=client, key=system.owner_key)["answer"]["rows"] == [[2]]
    # The file admits a host. It is not an API key.
    assert system.run(*asking, env=client, key="not-a-key").status == 1
    planner.terminate()
    assert planner.wait() == 0


def test_the_broker_does_not_listen_without_a_key(start_system):
    bare = start_system(env={"ASKQ_LISTEN": f"tcp://127.0.0.1:{free_port()}"}, up=False)
    nothing_else = ["--planners", 0, "--executors", 0, "--sandboxes", 0, "--http", "off"]
    result = bare.run("up", "--detach", *nothing_else)
    assert result.status == 1
    assert "askq credentials create" in result.stderr


def test_the_folder_of_keys_may_have_any_name(tmp_path):
    address = f"tcp://127.0.0.1:{free_port()}"
    settings = {"ASKQ_CURVE_DIR": tmp_path / "keys[1]"}
    with listening(address, settings, planners=0, executors=0) as system:
        system.up()
        client = elsewhere(system, address, credentials(system, "client"))
        assert system.run("status", env=client, key=system.owner_key).status == 0


def test_tcp_without_credentials_is_a_clear_error(system, endpoint):
    result = system.run("status", env=elsewhere(system, endpoint, None), key=system.owner_key)
    assert result.status != 0
    assert "credentials" in result.stderr


def test_unknown_keys_and_plain_text_are_turned_away(system, endpoint):
    admitted = keys_for(system, "client")
    public, secret = (key.decode() for key in zmq.curve_keypair())
    strangers = [
        None,
        admitted | {"public_key": public, "secret_key": secret},
        admitted | {"secret_key": secret},
        admitted | {"broker_key": public},
    ]
    for keys in strangers:
        with Peer(endpoint, keys) as peer:
            assert peer.is_turned_away()


def test_removing_a_peers_file_revokes_it(system, endpoint):
    keys = keys_for(system, "client")
    whoami = {"type": "whoami", "key": system.owner_key}
    with Peer(endpoint, keys) as connected:
        assert connected.call(whoami)[0]["owner"]
        for file in (system.home / "curve").glob("*.peer.json"):
            if json.loads(file.read_text())["public_key"] == keys["public_key"]:
                file.unlink()

        def is_refused():
            with Peer(endpoint, keys) as peer:
                return peer.is_turned_away()

        wait_until(is_refused, interval=0.3)
        connected.socket.send(msgpack.packb({"v": 1, "id": "2", **whoami}))
        assert not connected.socket.poll(500)


@pytest.mark.parametrize("role", ["client", "sandbox", "planner"])
def test_no_other_role_can_pose_as_an_executor(system, endpoint, shop, role):
    with Peer(endpoint, keys_for(system, role)) as peer:
        peer.exchange(heartbeat("executor"))
        executors = [pid for pid, entry in workers(system).items() if entry["role"] == "executor"]
        assert executors == [shop.pid]
        runs = system.batch([{"db": "shop", "sql": "SELECT 1"}] * 12)
        assert {run["state"] for run in runs} == {"success"}
        assert "task" not in [answer["type"] for answer in peer.exchange(heartbeat("executor"))]


def test_only_the_roles_that_need_a_catalog_get_it(system, endpoint, shop):
    # A planner learns a source's id from a task.
    with Peer(endpoint, keys_for(system, "planner")) as planner:
        planner.exchange(heartbeat("planner") | {"slots": 1000})
        asked = system.spawn("askq", "context", "-d", "shop", "How many orders?")
        tasks = wait_until(
            lambda: [a for a in planner.exchange(heartbeat("planner")) if a["type"] == "task"]
        )
        request = {"type": "document", "which": "catalog", "source": tasks[0]["source"]["id"]}
        request["lease"] = tasks[0]["lease"]
        assert b"orders" in planner.call(request)[1][0]

        for role in ("sandbox", "client"):
            with Peer(endpoint, keys_for(system, role)) as peer:
                peer.exchange(heartbeat("sandbox"))
                answer, parts = peer.call(request)
                assert (answer["error"]["kind"], parts) == ("unauthorized", [])
        planner.exchange({"type": "goodbye"})
        asked.terminate()


def test_a_workers_key_cannot_act_as_a_client(system, endpoint, shop):
    with Peer(endpoint, keys_for(system, "sandbox")) as peer:
        answer, parts = peer.call({"type": "source.show", "name": "shop", "key": system.owner_key})
        assert (answer["error"]["kind"], parts) == ("unauthorized", [])


def test_a_mixed_pool(system, endpoint, shop):
    # A proxy that does not answer stands for a network that this executor is outside of.
    outsider = join(system, "executor", endpoint, {"http_proxy": f"127.0.0.1:{free_port()}"})
    with Elasticsearch() as server:
        system.add("search", server.target, "--password-stdin", stdin=server.KEY)
        runs = system.batch([{"db": "search", "sql": "FROM numbers-3"}] * 20)
        assert {run["state"] for run in runs} == {"success"}

    shop.terminate()
    shop.wait()
    run = system.json("sql", "-d", "shop", "SELECT 1", "--detach")

    def reasons():
        return [entry["reason"] for entry in system.status()["queues"]["executor"]["waiting"]]

    wait_until(lambda: reasons() == ["no_worker"])
    assert outsider.pid in workers(system)
    join(system, "executor", endpoint, {"ASKQ_SITE": "office"})
    assert system.json("wait", run["id"])["state"] == "success"
