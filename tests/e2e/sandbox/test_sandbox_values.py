"""Money, intervals and zones; a last line's value; spreadsheets, libraries and scripts."""

import io
import zipfile

import msgpack
import pytest
from sandbox_driver import Sandbox, table

LAPS = table(who=("text", ["a", "a", "b"]), lap=("integer", [60, None, 50]))
NIGHTS = table(at=("timestamptz", ["2026-08-31T14:00:00Z", "2026-08-31T15:00:00Z"]))


@pytest.fixture(scope="module")
def sandbox():
    with Sandbox() as started:
        yield started


def meant(meaning, cells):
    return msgpack.packb({**msgpack.unpackb(table(c=("other", cells))), "meanings": [meaning]})


def last(sandbox, code, df=LAPS, **fields):
    return sandbox.run(code, inputs={"df": df}, last=True, **fields)


@pytest.mark.parametrize(
    ("meaning", "cells", "code", "expected"),
    [
        ("money:2", ["$1,200.50", None, "-$0.25"], "df.c.sum()", 1200.25),
        ("money:2", ["1.200,50 €", "(0,25 €)"], "df.c.sum()", 1200.25),
        ("money:0", ["￥1,200"], "df.c.sum()", 1200),
        ("money:2", ["$1.50", "$2.00"], "df.c.str.lstrip('$').astype(float).sum()", 3.5),
        ("money:2", ["$1.50", "$2.00"], "df.c.apply(lambda c: float(c[1:])).sum()", 3.5),
        ("interval", ["1 day 02:00:00", None, "-02:00:00"], "df.c.sum().total_seconds()", 86400),
        ("interval", ["-1 days +23:59:59.5"], "df.c[0].total_seconds()", -0.5),
        ("interval", ["300 years", "infinity"], "df.c[0]", "300 years"),
    ],
)
def test_money_and_intervals_are_computed_with(sandbox, meaning, cells, code, expected):
    assert sandbox.value(f"result = {code}", df=meant(meaning, cells)) == expected


def test_money_that_is_only_passed_on_keeps_its_text(sandbox):
    done = sandbox.result("result = df.sort_values('c')", df=meant("money:2", ["$10.00", "$9.00"]))
    assert (done.rows, done.header["meanings"]) == ([["$9.00"], ["$10.00"]], ["money:2"])


def test_the_length_given_to_a_month_is_told(sandbox):
    done = sandbox.result("result = df.c.dt.days[0]", df=meant("interval", ["1 year 2 mons"]))
    assert done.rows == [[425]]
    assert "30 and 365.25 days" in done.head["warnings"][0]["message"]


def test_python_groups_in_the_zone_and_returns_utc(sandbox):
    code = "df.assign(month=df['at'].dt.month, day=df['at'].dt.floor('D'))[['month', 'day']]"
    rows = last(sandbox, code, NIGHTS, timezone="Asia/Tokyo").rows
    assert rows == [[8, "2026-08-30T15:00:00Z"], [9, "2026-08-31T15:00:00Z"]]
    assert [month for month, _ in last(sandbox, code, NIGHTS).rows] == [8, 8]


@pytest.mark.parametrize(
    ("code", "rows"),
    [
        ("print('working')\ndf.lap.sum()  # in all", [[110]]),
        ("df.groupby('who').size()", [["a", 2], ["b", 1]]),
        ("len(df) - 3", [[0]]),
        ("{'é': 'é'}", [["é"]]),
        ("df[df.lap > 99]", []),
    ],
)
def test_a_last_line_that_is_data_is_the_answer(sandbox, code, rows):
    assert last(sandbox, code).rows == rows


@pytest.mark.parametrize(
    "line",
    [
        "len(df);",
        "'a remark'",
        "None",
        "plt.xlim(0, 5)",
        "pd.Series([1]).plot()",
        "[print(end='') for _ in df]",
        "open('a.txt', 'w').write('abc')",
        "df.groupby('who')",
    ],
)
def test_any_other_last_line_is_not(sandbox, line):
    assert last(sandbox, f"print('said')\n{line}").rows == [["said"]]


def test_a_last_line_fills_only_an_output_that_was_not_assigned(sandbox):
    assert sandbox.value("41 + 1") == 42
    assert sandbox.value("result = 1\nresult + 1") == 1
    assert "line 2: df.nothing()" in last(sandbox, "pass\ndf.nothing()").error


def test_several_tables_are_stacked(sandbox):
    done = sandbox.result("result = {'n': 3, 'best': df.tail(1), 'in': {'x': df.head(1)}}", df=LAPS)
    assert done.header["columns"] == ["key", "value", "who", "lap", "key"]
    assert done.rows == [
        ["n", 3, None, None, None],
        ["best", None, "b", 50, None],
        ["in", None, "a", 60, "x"],
    ]


@pytest.mark.parametrize(
    "line",
    [
        "df['lap'].fillna(0.5, inplace=True)",
        "df.lap.fillna(0.5, inplace=True)",
        "df[['lap']].fillna(0.5, inplace=True)",
        "held = ({'k': df},); held[0]['k']['lap'].fillna(0.5, inplace=True)",
        "df['lap'] = df['lap'] / 1; df.loc[df.who == 'a', 'lap'].fillna(0.5, inplace=True)",
    ],
)
def test_a_chained_change_in_place_reaches_the_frame(sandbox, line):
    assert sandbox.value(f"{line}\nresult = df.lap.sum()", df=LAPS) == 110.5


def test_a_chained_assignment_works_or_fails_but_is_never_ignored(sandbox):
    done = sandbox.result("df['lap'][0] = 0\nresult = df.lap.sum()", df=LAPS)
    assert "ChainedAssignmentError" in (done.error or "") or done.rows == [[50]]


def test_a_spreadsheet_keeps_text_as_text_and_times_as_their_clock_shows(sandbox):
    code = "df.assign(note='=1+1').to_excel('a.xlsx'); pd.read_excel('a.xlsx')['at'].dt.hour[1]"
    done = last(sandbox, code, NIGHTS, timezone="Asia/Tokyo")
    assert (done.rows, list(done.artifacts), done.head["warnings"]) == ([[0]], ["a.xlsx"], [])
    sheet = zipfile.ZipFile(io.BytesIO(done.artifacts["a.xlsx"])).read("xl/worksheets/sheet1.xml")
    assert b"<f>" not in sheet


def test_seaborn_and_scikit_learn_work_and_are_loaded_only_when_imported(sandbox):
    code = """
import sys
assert not {'sklearn', 'seaborn', 'openpyxl'} & set(sys.modules)
import seaborn as sns
from sklearn.cluster import KMeans
from sklearn.ensemble import RandomForestRegressor
from sklearn.model_selection import cross_val_score
sns.set_theme()
sns.barplot(data=df, x='who', y='lap').set_title('東京')
x = np.array([[0], [1], [50], [51]])
forest = RandomForestRegressor(3, n_jobs=-1).fit(x, x[:, 0])
cross_val_score(forest, x, x[:, 0], cv=2, n_jobs=2)
len(set(KMeans(2, n_init=1).fit_predict(x)))
"""
    done = last(sandbox, code)
    assert (done.rows, list(done.artifacts), done.head["warnings"]) == ([[2]], ["figure-1.png"], [])


def test_characters_with_no_font_are_warned_of(sandbox):
    [warning] = sandbox.run("plt.title('北京 서울 مصر \U00013000')").check().head["warnings"]
    assert (warning["kind"], warning["message"][-3:]) == ("missing_glyphs", ": \U00013000")


def test_arabic_is_joined_and_runs_from_right_to_left(sandbox):
    code = """
import io
def picture(text):
    figure, file = plt.figure(figsize=(1, 1)), io.BytesIO()
    figure.text(0, 0.5, text)
    figure.savefig(file, format='raw')
    return file.getvalue()
import matplotlib
result = matplotlib.__version_info__ >= (3, 11) or picture('مصر') == picture('\ufeae\ufebc\ufee3')
"""
    assert sandbox.value(code) is True
