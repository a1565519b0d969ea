"""Ordinary pandas and matplotlib code: what goes in, what comes out, and what a failure says."""

import io
import json
import math
import random

import pytest
from PIL import Image
from sandbox_driver import Sandbox, table

SALES = table(
    region=("text", ["east", "east", "west", "west"]),
    year=("integer", [2023, 2024, 2023, 2024]),
    units=("integer", [4, 6, 10, None]),
    price=("decimal", ["1.50", "2.25", "0.75", None]),
    day=("date", ["2023-01-31", "2024-02-01", "2023-01-02", "2024-02-29"]),
)


@pytest.fixture(scope="module")
def sandbox():
    with Sandbox() as started:
        yield started


@pytest.mark.parametrize(
    ("type_name", "cells", "dtype"),
    [
        ("integer", [1, -(2**63), 2**63 - 1], "int64"),
        ("integer", [7000000000000000123, None], "Int64"),
        ("boolean", [True, False], "bool"),
        ("boolean", [True, None], "boolean"),
        ("float", [0.1, None, math.inf, -math.inf], "float64"),
        ("text", ["", None, "Омск", "😀", "NaN"], "object"),
        ("text", ["a\0b", "\0", None, "c"], "object"),
        ("binary", [b"\xff\0", None, b""], "object"),
        ("date", ["2024-02-29", None], "datetime64[ns]"),
        ("timestamp", ["2024-01-31T00:00:00", None], "datetime64[ns]"),
        ("timestamp", ["2024-01-31T10:00:00", "1969-12-31T23:59:59.1234567"], "datetime64[ns]"),
        ("timestamptz", ["2024-01-31T10:00:00.25Z", None], "datetime64[ns, UTC]"),
        ("mixed", [1, "a", 2.5, None, b"x"], "object"),
        ("integer", [], "int64"),
        ("date", [], "datetime64[ns]"),
        ("text", [None], "object"),
    ],
)
def test_a_column_has_its_dtype_and_comes_back_unchanged(sandbox, type_name, cells, dtype):
    done = sandbox.result("print(df.c.dtype); result = df", df=table(c=(type_name, cells)))
    # pandas 3 has a dtype for text.
    assert done.stdout.strip() == dtype or (type_name, done.stdout) == ("text", "str\n")
    assert done.header["types"] == [type_name]
    assert done.rows == [[cell] for cell in cells]
    assert done.head["warnings"] == []


@pytest.mark.parametrize(
    "cells", [["9999-12-31", "0001-01-01", None], ["infinity", "2024-01-01"], ["0044-03-15 BC"]]
)
def test_a_date_that_pandas_cannot_hold_keeps_its_value(sandbox, cells):
    assert sandbox.result("result = df", df=table(c=("date", cells))).rows == [[c] for c in cells]


def test_repeated_labels_survive_and_share_their_strings(sandbox):
    labels = ["", None, "\0", "a", "a\0", "12345678", "123456789", "12345678é", "x" * 31, "x" * 32]
    cells = random.Random(5).choices(labels, k=25000)
    code = "result = df; print(len(set(map(id, df.c))))"
    done = sandbox.run(code, ["result"], {"df": table(c=("text", cells))}, row_cap=len(cells))
    assert done.rows == [[cell] for cell in cells]
    assert int(done.stdout) == len(labels)


def test_random_text_survives(sandbox):
    chance = random.Random(5)
    cells = [
        "".join(chance.choices("a\0é😀\n", k=chance.randrange(4)))
        if chance.random() < 0.8
        else None
        for _ in range(500)
    ]
    assert sandbox.result("result = df", df=table(c=("text", cells))).rows == [[c] for c in cells]


@pytest.mark.parametrize(
    ("type_name", "cells", "lost"),
    [
        ("decimal", ["1234567890123.45", "12.5000000000000000", "0.000000000000000001"], False),
        ("decimal", ["1.5", "12345678901234.56"], True),
        ("decimal", ["NaN", "Infinity", None], False),
        ("mixed", [1, 2.5], False),
        ("mixed", [2**53 + 1, 2.5], True),
    ],
)
def test_lost_digits_give_a_warning(sandbox, type_name, cells, lost):
    done = sandbox.result("result = str(df.c.dtype)", df=table(c=(type_name, cells)))
    assert done.rows == [["float64"]]
    assert [warning["kind"] for warning in done.head["warnings"]] == ["precision_lost"] * lost


OUTPUTS = [
    ("df.price.sum()", ["result"], [[4.5]]),
    ("df.units.sum()", ["result"], [[20]]),
    ("np.float32(0.1)", ["result"], [[0.1]]),
    ("np.bool_(True)", ["result"], [[True]]),
    ("2**70", ["result"], [[str(2**70)]]),
    ("np.array([2**63, 1], 'u8')", ["result"], [[str(2**63)], ["1"]]),
    ("__import__('decimal').Decimal('1.10')", ["result"], [["1.10"]]),
    ("None", ["result"], [[None]]),
    ("[pd.NaT, np.nan, pd.NA]", ["result"], [[None]] * 3),
    ("pd.Timestamp('2024-01-31 12:00', tz='Europe/Paris')", ["result"], [["2024-01-31T11:00:00Z"]]),
    ("df.day.max() - df.day.min()", ["result"], [["423 days 00:00:00"]]),
    ("df.day.max()", ["result"], [["2024-02-29"]]),
    ("pd.Timestamp('2024-01-31 10:00')", ["result"], [["2024-01-31T10:00:00"]]),
    ("pd.Series([1.5], dtype='Sparse[float]').array", ["result"], [[1.5]]),
    ("pd.Period('2024Q1')", ["result"], [["2024Q1"]]),
    ("df[df.year == 2024][['region']]", ["region"], [["east"], ["west"]]),
    ("df.iloc[:0, :2]", ["region", "year"], []),
    ("pd.DataFrame()", ["result"], []),
    ("df[['year', 'year']].head(1)", ["year", "year"], [[2023, 2023]]),
    ("df[['year']].set_index('year', drop=False).head(1)", ["year"], [[2023]]),
    ("df.groupby('year').units.sum()", ["year", "units"], [[2023, 14], [2024, 6]]),
    ("df.groupby('year').year.count()", ["year", "value"], [[2023, 2], [2024, 2]]),
    ("pd.Series([5], [2023])", ["index", "result"], [[2023, 5]]),
    (
        "df.groupby(['region', 'year']).units.sum().head(1)",
        ["region", "year", "units"],
        [["east", 2023, 4]],
    ),
    (
        "df.groupby('region').agg({'year': ['min', 'max']}).head(1)",
        ["region", "year_min", "year_max"],
        [["east", 2023, 2024]],
    ),
    (
        "df.pivot(index='region', columns='year', values='price')",
        ["region", "2023", "2024"],
        [["east", 1.5, 2.25], ["west", 0.75, None]],
    ),
    (
        "df.groupby(df.day.dt.to_period('M')).size()",
        ["day", "result"],
        [["2023-01", 2], ["2024-02", 2]],
    ),
    ("df.resample('MS', on='day').price.sum().head(1)", ["day", "price"], [["2023-01-01", 2.25]]),
    ("df.groupby(pd.cut(df.price, [0, 5])).size()", ["price", "result"], [["(0, 5]", 3]]),
    ("df.region.astype('category').unique()", ["result"], [["east"], ["west"]]),
    ("df.region.astype('string').to_frame().head(1)", ["region"], [["east"]]),
    ("df[['price']].describe().head(1)", ["index", "price"], [["count", 3.0]]),
    ("df.groupby('region').year.agg(list).head(1)", ["region", "year"], [["east", "[2023, 2024]"]]),
    ("df.columns[:1]", ["result"], [["region"]]),
    ("np.eye(2, dtype=int)", ["0", "1"], [[1, 0], [0, 1]]),
    ("[2**60 + 1, None]", ["result"], [[2**60 + 1], [None]]),
    ("{3, 1}", ["result"], [[1], [3]]),
    ("[]", ["result"], []),
    ("[('a', 1), ('b', 2)]", ["0", "1"], [["a", 1], ["b", 2]]),
    ("[{'a': 1}, {'a': 2, 'b': 'x'}]", ["a", "b"], [[1, None], [2, "x"]]),
    ("{'best': 'west', 'units': np.int64(10)}", ["best", "units"], [["west", 10]]),
    ("{2023: 14, 2024: 6}", ["key", "value"], [[2023, 14], [2024, 6]]),
    ("{'a': [1, 2], 'b': np.array([3, 4])}", ["a", "b"], [[1, 3], [2, 4]]),
    ("{'east': {'n': 1}, 'west': {'n': 2}}", ["key", "n"], [["east", 1], ["west", 2]]),
    ("{'n': 1, 'by': {'é': [np.nan]}}", ["n", "by"], [[1, '{"é": [null]}']]),
    ("'lone \\ud800'", ["result"], [["lone ?"]]),
    ("np.corrcoef(df.dropna().units, df.dropna().units)[0, 1].round(6)", ["result"], [[1.0]]),
]


@pytest.mark.parametrize(("expression", "columns", "rows"), OUTPUTS, ids=[o[0] for o in OUTPUTS])
def test_outputs(sandbox, expression, columns, rows):
    done = sandbox.result(f"result = {expression}", df=SALES)
    assert (done.header["columns"], done.rows) == (columns, rows)
    assert [list(map(type, row)) for row in done.rows] == [list(map(type, row)) for row in rows]


# `units` is 4, 6, 10 and NULL. Each line must give what it gives for floats with a NaN.
WITH_A_NULL = """
df.units[::-1].cumsum(), df.units[::-1].cummin(), (-df.units[::-1]).cummax()
df[['units', 'year']][::-1].cumprod().units, df.units[::-1].cumsum(skipna=False)
df.units[3:].cumsum(), df.units[:0].cumsum()
((df.units - 4) / (df.units - 4)).sum(), np.sqrt(df.units - 6).mean()
df.units.fillna(df.units.mean()), df.units.clip(4.5, 7.5), df.units[[0, 3, 2]].interpolate()
df.fillna('none').units, df.units.replace(4, 4.5)
df.fillna({'units': 0.5}, inplace=True), df.units
df.units.corr(df.price), np.nanmean(df.units.values), df.units.rank(pct=True)
np.polyfit(df.dropna().units.values, df.dropna().price.values, 1), df[['units', 'year']].values
np.where(df.units > 5, 'a', 'b'), np.select([df.units > 9, df.units > 5], ['a', 'b'], 'c')
df.pivot_table(index='region', columns='year', values='units', aggfunc='sum', margins=True).All
df.set_index(['units', 'year']).index.to_numpy()[0], df.merge(df, on='units').year_x
plt.imshow(df.pivot(index='region', columns='year', values='units')).get_array().sum()
len(plt.scatter(df.units.values, df.price.values).get_offsets())
""".strip().splitlines()


@pytest.mark.parametrize("line", WITH_A_NULL)
def test_a_nullable_integer_computes_as_a_float_does(sandbox, line):
    def compute(prelude):
        text = sandbox.value(f"{prelude}\nresult = [[[{line}]]]; plt.close()", df=SALES)
        return json.loads(text, parse_float=lambda number: round(float(number), 9))

    assert compute("") == compute("df['units'] = df.units.astype(float)")


def test_a_column_is_filled_in_place(sandbox):
    code = "df['units'].fillna(0.5, inplace=True); result = df.units.sum()"
    assert sandbox.value(code, df=SALES) == 20.5


SCRIPTS = {
    "one namespace": "k = 2\ndef f(x): return x * k\nresult = sum(f(n) for n in [1, 2]) + 1",
    "main guard": "if __name__ == '__main__':\n    result = 7",
    "early exit": "result = 7\nexit()\nresult = 8",
    "saved file": "\ufeffx = 3\r\nresult = x + 4\r\n",
    "data class": "from dataclasses import dataclass\n@dataclass\nclass P: x: int\nresult = P(7).x",
    "late imports": "import fractions, hashlib, sqlite3, uuid, platform, secrets, gzip\n"
    "uuid.uuid4(); platform.machine()\n"
    "result = sqlite3.connect(':memory:').execute('SELECT 7').fetchone()[0]",
    "time zones": "from zoneinfo import ZoneInfo\nfrom datetime import datetime\n"
    "result = datetime(2024, 1, 1, tzinfo=ZoneInfo('Asia/Bangkok')).utcoffset().seconds // 3600",
    "names of pandas 2": "months = df.resample('ME', on='day').size().to_frame().map(abs)\n"
    "result = len(months) // len(df.resample('YE', on='day').size())",
    "sleep": "import time; time.sleep(0.001); result = 7",
    "algebra": "result = int(np.linalg.lstsq(np.eye(300), np.full(300, 7.1), rcond=None)[0][0])",
    "large eval": "df = pd.DataFrame({'a': np.arange(2e6)})\nresult = len(df.query('a * 2 < 14'))",
    "temporary files": "import os, tempfile\nwith tempfile.TemporaryDirectory() as folder:\n"
    "    df.to_csv(folder + '/a.csv'); os.replace(folder + '/a.csv', folder + '/b.csv')\n"
    "    result = len(pd.read_csv(folder + '/b.csv')) + 3",
    "replacing a file": "import os\nopen('a.txt', 'w').write('7'); open('b.txt', 'w').write('8')\n"
    "os.replace('a.txt', 'b.txt'); result = int(open('b.txt').read()); os.remove('b.txt')",
}


@pytest.mark.parametrize("script", SCRIPTS)
def test_ordinary_scripts(sandbox, script):
    done = sandbox.result(SCRIPTS[script], df=SALES)
    assert (done.rows, done.stdout, done.artifacts, done.head["warnings"]) == ([[7]], "", {}, [])


def test_printed_text_is_kept_without_the_libraries_warnings(sandbox):
    code = "import sys\nprint('é')\nprint('b', file=sys.stderr)\nnp.log(0)\nprint('c\\0', end='')"
    assert sandbox.run(code).stdout == "é\nb\nc"


def test_a_last_block_without_outputs_answers_with_its_text_or_its_input(sandbox):
    printed = sandbox.run("print('Best: west')", inputs={"df": SALES}, last=True)
    assert (printed.header["format"], printed.rows) == ("sentence", [["Best: west"]])
    silent = sandbox.run("df['units'] = 0", inputs={"df": SALES}, last=True, row_cap=1)
    assert silent.rows == [["east", 2023, 4, "1.50", "2023-01-31"]]
    assert silent.header["truncated"]
    assert sandbox.run("pass", last=True).rows == []
    assert sandbox.run("print(1)").head["outputs"] == []


def test_what_is_cut_or_comes_from_a_cut_input_says_so(sandbox):
    assert not sandbox.run("a = range(3)", ["a"], row_cap=3).header["truncated"]
    capped = sandbox.run("a = range(4)", ["a"], row_cap=3)
    assert (capped.header["truncated"], capped.rows) == (True, [[0], [1], [2]])
    inputs = {"whole": SALES, "cut": table(truncated=True, n=("integer", [1]))}
    assert sandbox.run("a = cut.n.sum()", ["a"], inputs).header["truncated"]
    assert sandbox.run("print(cut.n.sum())", [], inputs, last=True).header["truncated"]


def test_a_traceback_has_only_the_blocks_lines(sandbox):
    code = "print('before')\ndef total(frame):\n    return frame['unit'].sum()\nresult = total(df)"
    done = sandbox.result(code, df=SALES)
    assert done.error.splitlines() == [
        "KeyError: 'unit'",
        "  line 4: result = total(df)",
        "  line 3: return frame['unit'].sum()",
        "Inputs: df with columns ['region', 'year', 'units', 'price', 'day'].",
    ]
    assert done.stdout == "before\n"


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("total = 1", "output result but never assigns it. Its variables are: df, total"),
        ("result = df.groupby('year')", "is a DataFrameGroupBy, not data"),
        ("result = df.units.sum", "is a method, not data"),
        ("result = np.zeros((2, 2, 2))", "has 3 dimensions"),
        ("result = np.zeros((1, 5000))", "has 5000 columns"),
        ("[n for n in df.units if n > 5]", "A column may hold NULLs"),
        ("pd.Series([2**60 + 1, None], dtype='Int64').fillna(0.5)", "Invalid value"),
        ("float(df.day.dt.to_period('M')[0])", "Use astype(str) or to_timestamp()"),
        ("import no_such_package", "Use pandas, numpy, matplotlib"),
        ("pd.read_csv('orders.csv')", "gets its data from its inputs"),
    ],
)
def test_a_mistake_gets_a_message_to_repair_from(sandbox, code, message):
    assert message in sandbox.result(code, df=SALES).error


CHARTS = {
    "left open, with nulls": (
        "plt.bar(df.day, df.units.values); plt.plot(df.day, df.units)",
        ["figure-1.png"],
    ),
    "a null label": ("plt.barh(df.region.where(df.year > 2023, None), df.year)", ["figure-1.png"]),
    "shown twice": (
        "plt.plot([1]); plt.show(); plt.hist(df.units); plt.show()",
        ["figure-1.png", "figure-2.png"],
    ),
    "an empty figure first": ("plt.figure(); df.plot(x='day', y='price')", ["figure-1.png"]),
    "saved and shown": ("plt.plot([1]); plt.savefig('a.png'); plt.show()", ["a.png"]),
    "saved, then changed": (
        "plt.plot([1]); plt.savefig('a'); plt.title('b')",
        ["a.png", "figure-1.png"],
    ),
    "shown, then saved": (
        "plt.plot([1]); plt.show(); plt.savefig('a.png')",
        ["a.png", "figure-1.png"],
    ),
    "saved as SVG": ("plt.plot([1]); plt.savefig('a.svg')", ["a.svg", "figure-1.png"]),
    "closed": ("plt.plot([1]); plt.close()", []),
    "money and formulas": (
        "plt.style.use('ggplot'); plt.semilogy([1, 1000]); plt.title('$5 % #_ $6')\n"
        "plt.xlabel('$R^2$'); plt.ylabel(r'$\\oops$')",
        ["figure-1.png"],
    ),
}


def picture(content):
    return Image.open(io.BytesIO(content)).convert("L")


@pytest.mark.parametrize("chart", CHARTS)
def test_figures_become_artifacts(sandbox, chart):
    code, names = CHARTS[chart]
    artifacts = sandbox.run(code, inputs={"df": SALES}).artifacts
    assert list(artifacts) == names
    for name in names:
        assert name.endswith(".svg") or len(picture(artifacts[name]).getcolors()) > 10


def test_a_figure_as_an_output_is_its_files_name(sandbox):
    done = sandbox.result("result = df.plot.bar(x='region', y='price')", df=SALES)
    assert (done.rows, list(done.artifacts)) == ([["figure-1.png"]], ["figure-1.png"])


def test_cyrillic_and_accented_letters_have_glyphs(sandbox):
    code = "import warnings; warnings.filterwarnings('error', 'Glyph')\nplt.figtext(0, 0, {!r})"
    assert list(sandbox.run(code.format("Заказы Ёж Crème Łódź Ελλάδα")).artifacts) == [
        "figure-1.png"
    ]
    assert "Glyph" in sandbox.run(code.format("\U0010fffd")).error


def test_files_anywhere_in_the_folder_become_artifacts(sandbox):
    code = """
import os
os.makedirs('out/deep')
df[['year']].head(1).to_csv('out/deep/Города.csv', index=False)
open('out/a.json', 'w').write('1')
never_closed = open('a.json', 'w')
never_closed.write('2')
"""
    done = sandbox.run(code, inputs={"df": SALES})
    assert done.artifacts == {"a.json": b"2", "a-2.json": b"1", "Города.csv": b"year\n2023\n"}
    types = [artifact["media_type"] for artifact in done.head["artifacts"]]
    assert types == ["application/json", "application/json", "text/csv"]
