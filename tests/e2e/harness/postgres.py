"""A throw-away PostgreSQL cluster on loopback."""

import itertools
import os
import shutil
import subprocess
import tempfile
from contextlib import closing
from pathlib import Path
from urllib.parse import quote

import psycopg2

from .waiting import free_port

SUPERUSER = "postgres"
SUPERUSER_PASSWORD = "cluster-owner-secret"
# The server refuses to run as root.
ACCOUNT = {"user": "postgres", "group": "postgres", "extra_groups": []} if os.geteuid() == 0 else {}


def program(name):
    installed = Path("/usr/lib/postgresql").glob(f"*/bin/{name}")
    return max(installed, key=lambda path: int(path.parts[-3]))


class Postgres:
    """Over TCP every role needs its password; `query` and `psql` need none.

    `config` is lines for postgresql.conf, `hba` is lines that go first in pg_hba.conf, and `files`
    maps names in the data folder, such as server.key, to their bytes."""

    def __init__(self, config="", hba="", files=None):
        self.folder = Path(tempfile.mkdtemp(prefix="askq-pg-"))
        self.data = self.folder / "data"
        self.port = free_port()
        self._numbers = itertools.count(1)
        self._passwords = {SUPERUSER: SUPERUSER_PASSWORD}
        self._hand_over(self.folder)
        self._run("initdb", "-U", SUPERUSER, "-E", "UTF8", "--locale=C.UTF-8", "--no-sync")
        for name, content in {**self._configuration(config, hba), **(files or {})}.items():
            (self.data / name).write_bytes(content)
            self._hand_over(self.data / name)
        self.start()
        self.query("postgres", f"ALTER ROLE {SUPERUSER} PASSWORD %s", [SUPERUSER_PASSWORD])

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if (self.data / "postmaster.pid").exists():
            self.stop("immediate")
        shutil.rmtree(self.folder)

    def _configuration(self, config, hba):
        return {
            "postgresql.conf": (
                f"port = {self.port}\nlisten_addresses = '127.0.0.1'\n"
                f"unix_socket_directories = '{self.folder}'\n"
                f"fsync = off\nshared_buffers = 32MB\ntimezone = 'UTC'\n{config}\n"
            ).encode(),
            "pg_hba.conf": (
                f"{hba}\nlocal all all trust\nhost all all 127.0.0.1/32 scram-sha-256\n"
            ).encode(),
        }

    def _hand_over(self, path):
        path.chmod(0o700 if path.is_dir() else 0o600)
        if ACCOUNT:
            shutil.chown(path, ACCOUNT["user"])

    def _run(self, name, *arguments, stdin=None):
        env = {
            "PGDATA": str(self.data),
            "PGHOST": str(self.folder),
            "PGPORT": str(self.port),
            "PGUSER": SUPERUSER,
            "LANG": "C.UTF-8",
        }
        done = subprocess.run(
            [program(name), *arguments],
            input=stdin,
            env=env,
            cwd=self.folder,
            capture_output=True,
            encoding="utf-8",
            **ACCOUNT,
        )
        assert done.returncode == 0, f"{name} failed: {done.stderr}\n{self.log()[-2000:]}"
        return done.stdout

    def start(self):
        self._run("pg_ctl", "start", "--wait", "--log", self.folder / "server.log")

    def stop(self, mode="fast"):
        self._run("pg_ctl", "stop", "--wait", "--mode", mode)

    def restart(self, mode="fast"):
        self.stop(mode)
        self.start()

    def log(self):
        path = self.folder / "server.log"
        return path.read_text(errors="replace") if path.exists() else ""

    def create_database(self, setup="", name=None):
        """Runs the script `setup` in a new database, and returns that database's name."""
        name = name or f"db{next(self._numbers)}"
        self.query("postgres", f'CREATE DATABASE "{name}"')
        if setup:
            self.psql(name, setup)
        return name

    def set_password(self, role, password):
        """Lets an existing role log in. `url` then knows its password."""
        self.query("postgres", f'ALTER ROLE "{role}" LOGIN PASSWORD %s', [password])
        self._passwords[role] = password

    def url(self, database, role=SUPERUSER, password=None):
        """By default with the role's password, which is made up if this class has set none yet.
        An empty `password` leaves it out."""
        if password is None:
            if role not in self._passwords:
                self.set_password(role, f"secret-of-{role}")
            password = self._passwords[role]
        login = quote(role, safe="") + (f":{quote(password, safe='')}" if password else "")
        return f"postgres://{login}@127.0.0.1:{self.port}/{quote(database, safe='')}"

    def connect(self, database, role=SUPERUSER):
        """A psycopg2 connection in autocommit, which the caller closes."""
        link = psycopg2.connect(host=str(self.folder), port=self.port, dbname=database, user=role)
        link.autocommit = True
        return link

    def query(self, database, sql, parameters=None):
        """The rows as tuples, or None for a statement that gives none."""
        with closing(self.connect(database)) as link, link.cursor() as cursor:
            cursor.execute(sql, parameters)
            return cursor.fetchall() if cursor.description else None

    def psql(self, database, script):
        """Runs a script up to its first error, and returns the unaligned output."""
        return self._run("psql", "-XqAt", "-v", "ON_ERROR_STOP=1", "-d", database, stdin=script)
