import csv
import gzip
import io
import random
from datetime import datetime, timedelta, timezone

import pytest
from pytest import approx

from support import fleet as f
from support.mock_server import kubeconfig
from support.program import third_party
from support.served import Served, check_same_json, converse, route, shared_gpuplan, tool_call

MONDAY = 1746403200  # 2025-05-05
HOUR, DAY = 3600, 86400
# It peaks at 14:00 with 1500.5, and its mean is 780.5.
USUAL_DAY = [1500.5 - 120 * min(abs(hour - 14), 24 - abs(hour - 14)) for hour in range(24)]


def usual(hour):
    return USUAL_DAY[hour % 24]


def office(hour):
    return usual(hour) * (0.25 if hour // 24 % 7 >= 5 else 1)


def samples(days, load=usual):
    return [(MONDAY + hour * HOUR, load(hour)) for hour in range(round(days * 24))]


def stamp(seconds, form="%Y-%m-%dT%H:%M:%SZ", zone=timezone.utc):
    return datetime.fromtimestamp(seconds, zone).strftime(form)


def table(rows, header="timestamp,value\n", line=lambda time, value: f"{time},{value}"):
    return header + "".join(line(time, value) + "\n" for time, value in rows)


def values(result, key="value"):
    return [point[key] for point in result["forecast"]]


def said(result, words):
    return any(words in note for note in result["warnings"] + result["assumptions"])


@pytest.fixture
def trend(gpuplan):
    def run(content, *flags):
        text = table(content) if isinstance(content, list) else content
        return gpuplan.json("trend", gpuplan.write("load.csv", text).name, *flags)

    return run


@pytest.fixture
def refusal(gpuplan):
    def run(content, *flags, code):
        text = table(content) if isinstance(content, list) else content
        return gpuplan.error("trend", gpuplan.write("load.csv", text).name, *flags, code=code)

    return run


def test_a_day_that_repeats_is_forecast_exactly(trend):
    result = trend(samples(14))
    assert values(result) == approx(USUAL_DAY) == values(result, "upper")
    assert result["forecast"][0]["time"] == "2025-05-19T00:00:00Z"
    assert result["peak"] == approx({"time": "2025-05-19T14:00:00Z", "value": 1500.5, "upper": 1500.5})
    assert result["patterns"] == {"daily": True, "weekly": False, "growthPerDay": 0}
    assert (result["stepSeconds"], len(result["history"]), result["warnings"]) == (HOUR, 14 * 24, [])
    assert (result["backtest"]["origins"], result["backtest"]["coverage"]) == (6 * 24 + 1, 1)


@pytest.mark.parametrize("days, peak", [(18, 1500.5), (19, 375.125), (20, 375.125), (21, 1500.5)])
def test_the_weekend_and_the_monday_after_it_are_foreseen(trend, days, peak):
    result = trend(samples(days, office))
    assert result["peak"]["value"] == approx(peak, rel=0.01)
    assert result["patterns"] == {"daily": True, "weekly": True, "growthPerDay": 0}


def test_a_weekend_that_is_foreseen_keeps_a_low_bound(trend):
    assert trend(samples(26, office))["peak"]["upper"] < 1.1 * 375.125


def test_with_exactly_a_week_the_three_guesses_count_alike(trend):
    result = trend(samples(7, lambda hour: usual(hour) * (4 if hour < 24 else 1)))
    assert result["peak"]["value"] == approx(1500.5 * (1 + 4 + 1) / 3)
    assert result["warnings"] == [] and result["patterns"]["weekly"] is None


@pytest.mark.parametrize("per_day", [0.03, -0.02])
@pytest.mark.parametrize("shape", [usual, office])
def test_steady_growth_is_carried_on(trend, shape, per_day):
    def load(hour):
        return shape(hour) * (1 + per_day * hour / 24)

    result = trend(samples(14, load), "--horizon", "7d")
    assert values(result) == approx([load(hour) for hour in range(14 * 24, 21 * 24)], rel=0.02)
    assert result["patterns"]["growthPerDay"] == approx(per_day / (1 + 14 * per_day), rel=0.05)


def test_a_jump_is_followed_and_is_not_growth(trend):
    result = trend(samples(18, lambda hour: usual(hour) * (2 if hour >= 14 * 24 else 1)))
    assert result["peak"]["value"] == approx(3001, rel=0.05)
    assert result["patterns"]["growthPerDay"] == 0


def test_one_spike_widens_the_bound_and_does_not_come_back(trend):
    result = trend(samples(14, lambda hour: 9000 if hour == 10 * 24 + 3 else usual(hour)))
    # One of 7 peaks is missed by 7499.5: an error of 2835, which is less than half the way to the spike.
    upper = 1500.5 + 2835 + 1.415 * (2835 * 0.15 * (1500.5 + 2835)) ** 0.5
    assert result["peak"]["value"] == approx(1500.5) and result["peak"]["upper"] == approx(upper, rel=0.001)


@pytest.mark.parametrize(
    "peaks, upper",
    [
        # Yesterday and the median count alike, so the forecast is 115. Half the way to 120 is 2.5.
        ((100, 120), 117.5 + 3.078 * (20 * 0.15 * 117.5) ** 0.5),
        # An error of 0.2% counts as 1.7%.
        ((100, 100.2), 100.175 + 3.078 * (0.2 * 0.15 * 100.175) ** 0.5),
    ],
)
def test_the_bound_after_one_miss(trend, peaks, upper):
    result = trend(samples(2, lambda hour: peaks[hour // 24] if hour % 24 == 14 else 50))
    assert result["peak"]["upper"] == approx(upper)


def test_a_last_step_that_is_cut_short_is_not_a_fall(trend):
    # Each day is off the usual one for hours on end, so a real fall would be carried on.
    rows = samples(14, lambda hour: usual(hour) + 300 * (hour // 24 % 3 == 0))
    whole, cut = trend(rows), trend(rows[:-1] + [(rows[-1][0], 0)])
    assert values(cut) == approx(values(whole), abs=40)


@pytest.mark.exhaustive
def test_the_bound_holds_for_nine_peaks_in_ten_of_noise(trend):
    noise = random.Random(1)
    test = trend(samples(120, lambda hour: usual(hour) * noise.lognormvariate(0, 0.2)))["backtest"]
    assert 0.87 < test["coverage"] < 0.97
    assert all(test["peakError"] < naive["peakError"] for naive in test["baselines"])


@pytest.mark.parametrize("level", [0, 7])
def test_a_flat_series(trend, level):
    result = trend(samples(14, lambda hour: level))
    assert values(result) + values(result, "upper") == approx([level] * 48)
    assert result["patterns"] == {"daily": False, "weekly": False, "growthPerDay": 0}
    assert result["backtest"]["mase"] is None
    assert result["backtest"]["peakError"] == (approx(0) if level else None)


def test_the_backtest_of_one_origin(trend):
    # Seven days at 10, 20, .. 70 and then one at 100: the days before it differed by 10.
    test = trend(samples(8, lambda hour: 100 if hour >= 7 * 24 else 10 * (hour // 24 + 1)))["backtest"]
    naive = {each["method"]: (each["peakError"], each["mase"]) for each in test["baselines"]}
    assert naive == {"last": (0.3, 3), "daily": (0.3, 3), "weekly": (0.9, 9), "median": (0.6, 6)}
    assert test["origins"] == 1


def test_a_gap_is_not_zero(trend):
    rows = samples(14)
    del rows[12 * 24 + 10 : 13 * 24 + 18]
    result = trend(rows)
    assert values(result) == approx(USUAL_DAY) and said(result, "32 steps have no sample")
    assert result["history"][13 * 24]["value"] is None


def test_hours_that_were_never_measured_are_not_forecast(trend):
    result = trend([row for row in samples(14) if row[0] % DAY >= 8 * HOUR])
    assert values(result) == approx(USUAL_DAY[8:])
    assert not result["complete"] and said(result, "never measured")


def test_fine_samples_become_minutes_and_keep_their_peak(trend):
    result = trend([(MONDAY + time, 90 if time % DAY == 600 else 10) for time in range(0, 3 * DAY + 1, 15)])
    assert (result["stepSeconds"], len(result["forecast"])) == (60, 1440)
    assert (
        result["peak"]["value"] == approx(90, rel=0.01) and result["peak"]["time"] == "2025-05-08T00:10:00Z"
    )


def test_late_samples_stay_in_their_steps(trend):
    late = random.Random(1)
    result = trend([(time + late.randrange(90), value) for time, value in samples(9)])
    assert result["stepSeconds"] == HOUR and values(result) == approx(USUAL_DAY)


def test_a_sample_a_day_shows_the_week(trend):
    result = trend([(MONDAY + day * DAY, office(day * 24 + 14)) for day in range(28)], "--horizon", "7d")
    assert values(result) == approx([1500.5] * 5 + [375.125] * 2, rel=0.01)
    assert result["patterns"]["daily"] is None


@pytest.mark.parametrize("horizon, steps, peak", [("1m", 1, 300.5), ("6h", 6, 420.5), ("14d", 336, 1500.5)])
def test_the_peak_is_that_of_the_horizon(trend, horizon, steps, peak):
    result = trend(samples(14), "--horizon", horizon)
    assert (len(result["forecast"]), result["peak"]["value"]) == (steps, approx(peak))
    assert result["backtest"]["horizonSeconds"] == min(steps * HOUR, DAY)


def test_two_days_give_a_forecast_with_a_warning_and_no_backtest(trend):
    result = trend(samples(2))
    assert values(result) == approx(USUAL_DAY)
    assert result["backtest"] is None and "only the daily pattern" in result["warnings"][0]


def test_at_is_the_origin_and_window_the_history(trend):
    rows = samples(20, lambda hour: usual(hour) if 5 * 24 <= hour < 10 * 24 else 99999)
    result = trend(rows, "--at", "2025-05-14T23:00:00Z", "--window", "5d")
    assert values(result) == approx(USUAL_DAY) and result["forecast"][0]["time"] == "2025-05-15T00:00:00Z"


def test_an_origin_after_the_last_sample(trend):
    result = trend(samples(9), "--at", "2025-05-14T05:30:00Z")
    assert values(result) == approx(USUAL_DAY[6:] + USUAL_DAY[:6]) and said(result, "6h30m old")


@pytest.mark.parametrize(
    "rows, flags, words",
    [
        (
            [(MONDAY + 60 * minute, 5) for minute in range(58)],
            [],
            "there is 58m, and a forecast of 24h needs",
        ),
        (samples(23 / 24), [], "there is 23h, and a forecast of 24h needs at least 2d"),
        (samples(1 / 24), [], "too little history"),
        (samples(3), ["--horizon", "14d"], "needs at least 7d"),
        (samples(14)[:5] + samples(14)[-5:], [], "cover 10h"),
        (samples(1) + samples(5)[-1:], ["--horizon", "1h"], "not measured on two recent days"),
        (samples(70)[:: 7 * 24], [], "7d apart"),
        (samples(3), ["--at", "2025-05-20"], "ends 12d1h before"),
        (samples(3), ["--at", "2025-05-01"], "begins later"),
    ],
)
def test_too_little_history_is_refused(refusal, rows, flags, words):
    assert words in refusal(rows, *flags, code=3)


WEEK = samples(9)
SEOUL = timezone(timedelta(hours=9))


def dated(form, header='"Time","requests"\n', cell=str, separator=",", zone=timezone.utc):
    return table(WEEK, header, lambda time, value: stamp(time, form, zone) + separator + cell(value))


def with_commas(value):
    return f"{value:,.2f}".translate(str.maketrans(",.", ".,"))


def abbreviated(value):
    return f"{value / 1000}K req/s" if value >= 1000 else f"{value} req/s"


GRAFANA = "%Y-%m-%d %H:%M:%S"
FORMS = {
    "no header": table(WEEK, ""),
    "newest first": table(WEEK[::-1]),
    "every row twice": table(WEEK) + table(WEEK),
    "milliseconds": table(WEEK, line=lambda time, value: f"{time}000,{value}"),
    "nanoseconds": table(WEEK, line=lambda time, value: f"{time}000000000,{value}"),
    "spreadsheet days": table(WEEK, line=lambda time, value: f"{time / DAY + 25569:.6f},{value}"),
    "value first": table(WEEK, "value,time\n", lambda time, value: f"{value},{time}"),
    "row numbers": table(WEEK, ",ds,y\n", lambda time, value: f"{(time - MONDAY) // HOUR},{time},{value}"),
    "value among others": table(WEEK, "time,pods,value\n", lambda time, value: f"{time},3,{value}"),
    "rfc 3339": dated("%Y-%m-%dT%H:%M:%S+09:00", zone=SEOUL),
    "postgresql": dated("%Y-%m-%d %H:%M:%S+09", zone=SEOUL),
    "grafana": dated(GRAFANA),
    "grafana for excel": ("\ufeffsep=,\r\n" + dated(GRAFANA).replace("\n", "\r\n")).encode("utf-16-le"),
    "grafana formatted": dated(GRAFANA, cell=abbreviated),
    "named by a number": dated(GRAFANA, '"Time","200"\n'),
    "named by labels": dated(GRAFANA, '"Time","{job=""a;b"", code=""200""}"\n'),
    "old grafana": dated('"api";%Y-%m-%dT%H:%M:%S+00:00', "sep=;\nSeries;Time;Value\n", separator=";"),
    "titles": "Load report\n2025,all sites\n\n" + dated(GRAFANA).replace("\n", "\n,\n"),
    "thousands": dated("%m/%d/%Y %I:%M:%S %p", cell=lambda value: f'"{value:,}"'),
    "german": dated("%d.%m.%Y %H:%M", "Zeit;Last\n", with_commas, ";"),
    "tabs": dated("%Y/%m/%d %H:%M", "Time\tLoad\n", separator="\t"),
    "date and time": dated("%Y-%m-%d|%H:%M", "Date|Time|Load\n", separator="|"),
    "gzip": gzip.compress(table(WEEK).encode()),
}


@pytest.mark.parametrize("form", FORMS)
def test_files_as_people_export_them(trend, form):
    result = trend(FORMS[form])
    assert [step["time"] for step in result["history"]] == [stamp(time) for time, _ in WEEK]
    assert [step["value"] for step in result["history"]] == approx([value for _, value in WEEK])
    assert result["warnings"] == []


def test_seconds_from_a_start(trend):
    result = trend([(time - MONDAY, value) for time, value in WEEK])
    assert result["peak"]["time"] == "1970-01-10T14:00:00Z" and said(result, "seconds from a start")


WIDE = table(WEEK, "Time,a,b\n", lambda time, value: f"{time},{value},10")
LONG = table(WEEK, "Series;Time;Value\n", lambda time, value: f"a;{time};{value}\nb;{time};10")


@pytest.mark.parametrize("text", [WIDE, LONG], ids=["wide", "long"])
def test_several_series(trend, refusal, text):
    first = trend(text)
    assert first["peak"]["value"] == approx(1500.5) and "(a, b)" in first["warnings"][0]
    assert trend(text, "--column", "b")["peak"]["value"] == approx(10)
    for flags in (["--column", "*"], ["--column", "a", "--column", "b"]):
        both = trend(text, *flags)
        assert (both["series"], both["peak"]["value"], both["warnings"]) == ("a + b", approx(1510.5), [])
    assert 'no series "c"' in refusal(text, "--column", "c", code=2)


def test_bad_rows_are_counted_and_empty_cells_are_gaps(trend, gpuplan):
    rows = list(WEEK)
    for at, cell in enumerate(["", "null", "NaN", "500 m", "-3", "1,234.5", "1e999"], 30):
        rows[at] = (rows[at][0], cell)
    result = trend(table(rows) + "Total,99999\n")
    assert values(result) == approx(USUAL_DAY) and said(result, "7 steps have no sample")
    assert "skipped 5 bad records; the first: line 37" in result["warnings"][0]
    gpuplan.run("trend", "load.csv", "--strict", code=3)


def test_of_two_values_for_one_time_the_higher_counts(trend):
    result = trend(WEEK + [(WEEK[5][0], 1)])
    assert result["history"][5]["value"] == USUAL_DAY[5] and said(result, "1 row repeats")


@pytest.mark.parametrize("separator, peak", [(",", 1234), (";", 1.234)])
def test_a_number_with_two_readings_is_reported(trend, separator, peak):
    result = trend(table(WEEK, "", lambda time, _: f'{time}{separator}"1,234"'))
    assert result["peak"]["value"] == approx(peak) and "two ways" in result["warnings"][0]


@pytest.mark.parametrize(
    "text, words",
    [
        ("", "empty"),
        ("timestamp,value\n", "no rows"),
        ('{"kind": "List"}\n', "is not a time"),
        (table(WEEK, "value\n", lambda _, value: str(value)), "no column of numbers"),
        (table(WEEK, line=lambda time, _: f"{time},high"), "no column of numbers"),
        (table(WEEK, line=lambda time, _: f"{time},-1"), "not a possible load"),
        (table(WEEK, line=lambda time, _: f"{time},1,5"), "3 cells for 2 columns"),
        (table(WEEK, line=lambda time, value: f"{time},9 {'kW' if value > 999 else 'W'}"), "mixes the units"),
        ("," * 6000 + "1\n", "limit"),
    ],
    ids=lambda value: value[:24],
)
def test_a_bad_file(refusal, text, words):
    error = refusal(text, code=2)
    assert "load.csv: " in error and words in error


@pytest.mark.parametrize(
    "line, words",
    [
        ("none.csv", "none.csv: No such file"),
        ("a.csv b.csv", "one file"),
        ("a.csv --demo", "cannot be mixed"),
        ("a.csv --query up", "cannot be mixed"),
        ("--demo --query up", "cannot be mixed"),
        ("--demo --column a", "for a CSV file"),
        ("--demo --horizon 31d", "30d"),
        ("--demo --horizon 24", "24h"),
    ],
)
def test_bad_usage(gpuplan, line, words):
    assert words in gpuplan.error("trend", *line.split(), code=2)


def test_a_file_contacts_nothing_however_it_is_given(gpuplan, trend, serve):
    server = serve(lambda request: "")
    gpuplan.write(".kube/config", kubeconfig(east=({"server": server.url}, {"token": "t"})))
    result = trend(WEEK, "--prometheus", server.url)
    assert gpuplan.json("trend", "-f", "load.csv") == result
    assert gpuplan.json("trend", "-", stdin=table(WEEK).encode()) == result
    assert server.requests == []


def test_with_no_series_it_says_what_to_give(gpuplan):
    assert "--prometheus URL" in gpuplan.error("trend", "--query", "up", code=3)
    assert "--query" in gpuplan.error("trend", *gpuplan.files([f.node("n")]), code=3)


def test_the_demo_has_the_patterns_that_were_planted(gpuplan):
    result = gpuplan.json("trend", "--demo")
    assert result["patterns"] == {"daily": True, "weekly": True, "growthPerDay": approx(0.06 / 7, rel=0.1)}
    assert result["sampleData"] and result["unit"] == "req/s"


def test_each_format(gpuplan):
    gpuplan.write("load.csv", dated(GRAFANA, "Time,<b>\n", abbreviated))
    lines = gpuplan.run("trend", "load.csv").stdout.splitlines()
    assert lines[2].startswith("The next 24h should peak at about 1,500 req/s.")
    rows = list(csv.DictReader(io.StringIO(gpuplan.run("trend", "load.csv", "-o", "csv").stdout)))
    assert len(rows) == 24 and rows[14] == {
        "time": "2025-05-14T14:00:00Z",
        "value": "1500.5",
        "upper": "1500.5",
    }
    html = gpuplan.run("trend", "load.csv", "-o", "html").stdout
    assert "<svg" in html and "Load trend: &lt;b&gt;" in html and "nan" not in html.split("<body>")[1]
    for language, word in (("zh", "峰值"), ("ko", "최고치")):
        assert word in gpuplan.run("trend", "load.csv", "--lang", language).stdout


def test_the_api_and_mcp_give_the_same_json(tmp_path_factory):
    gpuplan = shared_gpuplan(tmp_path_factory)
    gpuplan.write("load.csv", WIDE)
    sent = {"series": "\ufeff" + WIDE, "column": ["b"], "horizon": "6h", "limit": 3}
    printed = gpuplan.json("trend", "load.csv", "--column=b", "--horizon=6h", "--limit=3")
    with Served(gpuplan, "--demo", "--refresh=0s") as server:
        assert server.post(route("trend"), sent).json() == printed
        assert server.tool("trend", **sent)["structuredContent"] == printed
        assert check_same_json(gpuplan, ["--demo"], server, "trend", {"window": "3d"})["forecast"]
        assert "unknown parameter" in server.get(route("trend"), query="up").error(400)
        assert "series: " in server.post(route("trend"), {"series": "load.csv"}).error(400)
    (reply,) = converse(gpuplan, ["--demo"], tool_call("trend", sent))
    assert reply["result"]["structuredContent"] == printed


@pytest.mark.parametrize(
    "name, origins, published",
    [
        ("servegen_m_large", 145, [1.184, 52.6, 1.227, 32.6, 1.153, 40.6, 1.033, 37.5]),
        ("genai_requests_hourly", 337, [2.906, 76.7, 1.489, 53.4, 1.195, 45.0, 1.261, 46.9]),
    ],
)
def test_the_naive_methods_score_as_in_a_separate_script(gpuplan, name, origins, published):
    test = gpuplan.json("trend", third_party(f"load/{name}.csv"))["backtest"]
    scores = [(round(each["mase"], 3), round(100 * each["peakError"], 1)) for each in test["baselines"]]
    assert (test["origins"], [figure for pair in scores for figure in pair]) == (origins, published)


@pytest.mark.exhaustive
def test_the_targets_on_real_series(gpuplan):
    names = ["servegen_m_large", "servegen_m_small", "genai_requests_hourly", "helios_earth_running_gpus"]
    results = [gpuplan.json("trend", third_party(f"load/{name}.csv")) for name in names]
    error, coverage, ratio = (
        sum(result["backtest"][key] for result in results) / 4
        for key in ("peakError", "coverage", "upperRatio")
    )
    assert error <= 0.285 and coverage >= 0.85 and ratio < 1.7
    assert [said(result, "Leave more room") for result in results] == [False, True, False, False]


@pytest.mark.parametrize("name, length", [("azure_conv_minutely", "58m"), ("genai_qps_gpu", "22h")])
def test_short_real_series_are_refused(gpuplan, name, length):
    assert f"there is {length}" in gpuplan.error("trend", third_party(f"load/{name}.csv"), code=3)
