"""A machine on which a model can be set up."""

import threading
from http.server import ThreadingHTTPServer

import pytest

from harness import BUILD, System
from setup.stand_ins import LLAMA_SERVER, Hub, add_program


@pytest.fixture
def hub():
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.files, server.claims, server.seen = {}, {}, []
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def machine(hub):
    """A home that nothing has used, on a machine with llama-server and no Ollama."""
    with System(up=False) as system:
        (system.folder / "bin").mkdir()
        add_program(system, "llama-server", LLAMA_SERVER)
        system.env |= {
            "PATH": f"{system.folder}/bin:/usr/bin:/bin",
            "HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}",
            "ASKQ_BUILD": str(BUILD),
            "ASKQ_HTTP": "off",
            "ASKQ_EXECUTORS": "1",
            "ASKQ_SANDBOXES": "0",
        }
        yield system
