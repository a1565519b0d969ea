"""The demo database holds the kinds of data that it is there to show."""

import sqlite3

from harness import ROOT


def make_shop():
    shop = sqlite3.connect(":memory:")
    shop.executescript((ROOT / "deploy/demo/shop.sql").read_text(encoding="utf-8"))
    return shop


def test_it_is_consistent_and_the_same_each_time():
    shop = make_shop()
    assert list(shop.iterdump()) == list(make_shop().iterdump())
    assert shop.execute("PRAGMA foreign_key_check").fetchall() == []
    orders = shop.execute("SELECT count(*), sum(total) FROM orders").fetchone()
    items = "SELECT count(DISTINCT order_id), sum(quantity * unit_price) FROM order_items"
    assert orders == shop.execute(items).fetchone()


def test_it_has_nulls_and_two_years_of_dates():
    summary = """SELECT count(DISTINCT strftime('%Y-%m', ordered_on)),
                        sum(shipped_on IS NULL) = sum(status <> 'shipped'),
                        sum(shipped_on IS NULL) > 0
                 FROM orders"""
    assert make_shop().execute(summary).fetchone() == (24, 1, 1)
