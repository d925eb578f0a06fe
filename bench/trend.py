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

from measure import BUILD, report

DATA = BUILD.parent.parent / "shared" / "data" / "load"
SERIES = ["servegen_m_large", "servegen_m_small", "genai_requests_hourly", "helios_earth_running_gpus"]
DAY = 86400

Figures = dict[str, float]
Outcome = tuple[float, float]  # An actual peak and its bound.


def forecast(rows: list[tuple[int, float]]) -> tuple[list[float], float, float]:
    """The curve, the peak and its bound."""
    text = "timestamp,value\n" + "".join(f"{time},{value}\n" for time, value in rows)
    command = [str(BUILD / "gpuplan"), "trend", "-", "--horizon", "24h", "-o", "json"]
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
    origins = range(7 * day, len(load) - day + 1, max(1, day // 24))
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
    print(" " * 26 + "".join(f"{key:>13}" for key in next(iter(table.values()))))
    for name, figures in table.items():
        print(f"{name:26}" + "".join(f"{figure:13.2f}" for figure in figures.values()))


def main() -> bool:
    paths = [Path(argument) for argument in sys.argv[1:]] or [DATA / f"{name}.csv" for name in SERIES]
    if not sys.argv[1:] and not DATA.exists():
        print("trend: skipped, since its series are not part of this repository and ../shared/data is absent")
        return True
    scores = {path.stem: score(path) for path in paths}
    table = {name: figures | score_bounds(outcomes) for name, (figures, outcomes) in scores.items()}
    mean = mean_of(list(table.values()))
    show(table | {"mean": mean})
    series = [outcomes for _, outcomes in scores.values()]
    bounds = readings(series, 1) | readings(series, 6) | readings(series, 12)
    show(bounds)
    if mean["mean ratio"] >= 1.7:
        print("trend: read as the mean of each origin's ratio, the target of 1.7 is missed")
    return report(
        [
            ("trend: peak error, %", mean["peak %"], 28.5),
            ("trend: peaks above the bound, %", 100 - mean["covered %"], 15),
            ("trend: the same, pooled, %", 100 - bounds["pooled, every 1h"]["covered %"], 15),
            ("trend: summed bounds over summed peaks", mean["summed ratio"], 1.7),
        ]
    )


if __name__ == "__main__":
    sys.exit(0 if main() else 1)
