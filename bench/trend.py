"""Scores `gpuplan trend` on real load series, by the protocol in docs/trend.md.

Each forecast is a run of the binary on a file that ends at its origin, and is scored here, so nothing rests
on the product's own back-test. Other files of timestamp,value in even steps can be given as arguments.
"""

import csv
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import fmean, median

from measure import DATA, GPUPLAN, sized
from rows import has, progress, report

SERIES = ["servegen_m_large", "servegen_m_small", "genai_requests_hourly", "helios_earth_running_gpus"]
DAY = 86400

Figures = dict[str, float]
Outcome = tuple[float, float]  # An actual peak and its bound.


def forecast(rows: list[tuple[int, float]]) -> tuple[list[float], float, float]:
    """The curve, the peak and its bound."""
    text = "timestamp,value\n" + "".join(f"{time},{value}\n" for time, value in rows)
    command = [GPUPLAN, "trend", "-", "--horizon", "24h", "-o", "json"]
    result = json.loads(
        subprocess.run(command, input=text, text=True, capture_output=True, check=True).stdout
    )
    return [point["value"] for point in result["forecast"]], result["peak"]["value"], result["peak"]["upper"]


def score_bounds(outcomes: list[Outcome]) -> Figures:
    return {
        "covered %": 100 * fmean(peak <= bound for peak, bound in outcomes),
        "summed ratio": sum(bound for _, bound in outcomes) / sum(peak for peak, _ in outcomes),
        "mean ratio": fmean(bound / peak for peak, bound in outcomes if peak > 0),
    }


def score(path: Path) -> tuple[Figures, list[Outcome]]:
    with path.open() as file:
        rows = [(int(row["timestamp"]), float(row["value"])) for row in csv.DictReader(file)]
    load = [value for _, value in rows]
    day = DAY // (rows[1][0] - rows[0][0])
    origins = range(7 * day, len(load) - day + 1, max(1, day // 24) * sized(1, 500))
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        curves, peaks, bounds = zip(*pool.map(lambda origin: forecast(rows[:origin]), origins))
    actual = [max(load[o : o + day]) for o in origins]
    yesterdays = [load[o - day : o] for o in origins]
    medians = [[median(load[o - 7 * day + i : o : day]) for i in range(day)] for o in origins]

    def peak_error(guesses: list[float]) -> float:
        return 100 * sum(abs(guess - peak) for guess, peak in zip(guesses, actual)) / sum(actual)

    def mase(guesses: list[list[float]]) -> float:
        changes = [abs(now - before) for now, before in zip(load[day:], load)]
        return fmean(
            fmean(abs(guess - value) for guess, value in zip(curve, load[o:])) / fmean(changes[: o - day])
            for o, curve in zip(origins, guesses)
        )

    return {
        "peak %": peak_error(list(peaks)),
        "curve top %": peak_error([max(curve) for curve in curves]),
        "daily %": peak_error([max(curve) for curve in yesterdays]),
        "MASE": mase(list(curves)),
        "median MASE": mase(medians),
    }, list(zip(actual, bounds))


def mean_of(rows: list[Figures]) -> Figures:
    return {key: fmean(row[key] for row in rows) for key in rows[0]}


def readings(series: list[list[Outcome]], every: int) -> dict[str, Figures]:
    """Series of different lengths count alike in the mean, and origins do in the pool."""
    kept = [outcomes[::every] for outcomes in series]
    return {
        f"mean, every {every}h": mean_of([score_bounds(outcomes) for outcomes in kept]),
        f"pooled, every {every}h": score_bounds([each for outcomes in kept for each in outcomes]),
    }


def show(table: dict[str, Figures]) -> None:
    progress(" " * 26 + "".join(f"{key:>13}" for key in next(iter(table.values()))))
    for name, figures in table.items():
        progress(f"{name:26}" + "".join(f"{figure:13.2f}" for figure in figures.values()))


def main() -> None:
    paths = [Path(argument) for argument in sys.argv[1:]] or [
        DATA / "load" / f"{name}.csv" for name in SERIES
    ]
    if not has("All", *paths):
        return
    scores = {path.stem: score(path) for path in paths}
    table = {name: figures | score_bounds(outcomes) for name, (figures, outcomes) in scores.items()}
    mean = mean_of(list(table.values()))
    show(table | {"mean": mean})
    series = [outcomes for _, outcomes in scores.values()]
    bounds = readings(series, 1) | readings(series, 6) | readings(series, 12)
    show(bounds)
    error = mean["peak %"]
    report(
        "Peak error, the mean of the series",
        f"{error:.1f}%",
        "At most 28.5%",
        error <= 28.5,
        f"Repeating yesterday: {mean['daily %']:.1f}%",
    )
    for what, covered in (
        ("Peaks within the bound, the mean of the series", mean["covered %"]),
        ("The same, all origins pooled", bounds["pooled, every 1h"]["covered %"]),
    ):
        report(what, f"{covered:.0f}%", "At least 85%", covered >= 85)
    for what, ratio in (
        ("Summed bounds over summed peaks", mean["summed ratio"]),
        ("The mean of bound over peak", mean["mean ratio"]),
    ):
        report(what, f"{ratio:.2f}", "Under 1.7", ratio < 1.7)


if __name__ == "__main__":
    main()
