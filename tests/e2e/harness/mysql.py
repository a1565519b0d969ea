"""A throw-away MariaDB on loopback, or the MySQL whose mysqld is in $ASKQ_TEST_MYSQLD."""

import itertools
import os
import shutil
import subprocess
import tempfile
from contextlib import closing
from pathlib import Path

import pymysql
from pymysql.constants import CLIENT

from .waiting import free_port, wait_until

SERVER = os.environ.get("ASKQ_TEST_MYSQLD", "/usr/sbin/mariadbd")
PASSWORD = "account-secret"


class MySQL:
    """Over TCP every account needs its password; `query` runs as root on the socket."""

    def __init__(self, *flags):
        self.folder = Path(tempfile.mkdtemp(prefix="askq-mysql-"))
        self.socket = self.folder / "socket"
        self.port = free_port()
        self.is_mariadb = b"MariaDB" in subprocess.check_output([SERVER, "--version"])
        self._numbers = itertools.count(1)
        self._process = None
        self._common = [
            "--no-defaults",
            f"--datadir={self.folder / 'data'}",
            f"--tmpdir={self.folder}",
            "--innodb-flush-log-at-trx-commit=0",
            "--innodb-flush-method=nosync",
            "--innodb-buffer-pool-size=32M",
            "--innodb-log-file-size=8M",
            "--innodb-use-native-aio=0",
            "--performance-schema=off",
            *(["--user=root"] if os.geteuid() == 0 else []),
        ]
        self._flags = flags
        self._install()
        self.start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._process.kill()
        self._process.wait()
        shutil.rmtree(self.folder)

    def _install(self):
        if self.is_mariadb:
            own = ["--auth-root-authentication-method=normal", "--skip-test-db", "--force"]
            command = ["mariadb-install-db", *self._common, *own]
        else:
            command = [SERVER, *self._common, "--initialize-insecure"]
        done = subprocess.run(command, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr

    def _answers(self):
        assert self._process.poll() is None, (self.folder / "log").read_text()
        try:
            return self.query(None, "SELECT 1")
        except pymysql.OperationalError:
            return False

    def start(self):
        own = [
            f"--port={self.port}",
            "--bind-address=127.0.0.1",
            f"--socket={self.socket}",
            "--skip-name-resolve",
            "--skip-log-bin",
            "--loose-mysqlx=off",
            "--character-set-server=utf8mb4",
            "--default-time-zone=+00:00",
            "--secure-file-priv=" + str(self.folder),
        ]
        with (self.folder / "log").open("a") as log:
            command = [SERVER, *self._common, *own, *self._flags]
            self._process = subprocess.Popen(command, stdout=log, stderr=log)
        wait_until(self._answers)

    def stop(self):
        self._process.terminate()
        self._process.wait()

    def connect(self, database=None, user="root"):
        """A PyMySQL connection in autocommit, which the caller closes."""
        return pymysql.connect(
            unix_socket=str(self.socket),
            user=user,
            password="" if user == "root" else PASSWORD,
            database=database,
            autocommit=True,
            client_flag=CLIENT.MULTI_STATEMENTS,
        )

    def query(self, database, script):
        """Runs one or more statements, and returns the rows of the last."""
        with closing(self.connect(database)) as link, link.cursor() as cursor:
            cursor.execute(script)
            while cursor.nextset():
                pass
            return list(cursor.fetchall())

    def create_database(self, setup=""):
        name = f"db{next(self._numbers)}"
        self.query(None, f"CREATE DATABASE {name}; USE {name}; {setup or 'DO 0'}")
        return name

    def create_user(self, *grants):
        """Each grant is what stands between GRANT and TO."""
        user = f"user{next(self._numbers)}"
        granting = "".join(f"; GRANT {grant} TO {user}" for grant in grants)
        self.query(None, f"CREATE USER {user} IDENTIFIED BY '{PASSWORD}'{granting}")
        return user

    def url(self, database, user=None, password=PASSWORD):
        """By default as a new account that can only read that database."""
        user = user or self.create_user(f"SELECT, SHOW VIEW ON {database}.*")
        return f"mysql://{user}:{password}@127.0.0.1:{self.port}/{database}"
