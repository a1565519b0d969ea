"""The job that Celery's and RQ's workers do for queue_speed.py: one row from SQLite."""

import functools
import os
import sqlite3

from celery import Celery

QUERY = "SELECT id, name, price FROM items WHERE id = 7"


@functools.cache
def connection(path):
    """Kept open, as askq's executors keep theirs."""
    return sqlite3.connect(f"file:{path}?mode=ro", uri=True)


def run_query(path, sql):
    cursor = connection(path).execute(sql)
    return {"columns": [column[0] for column in cursor.description], "rows": cursor.fetchall()}


def celery_app(redis_url):
    made = Celery("queue_job", broker=redis_url, backend=redis_url)
    made.task(name="run_query", shared=False)(run_query)
    return made


app = celery_app(os.environ["BENCH_REDIS"]) if "BENCH_REDIS" in os.environ else None
