"""Replays static quotas on the Philly and Helios traces, and judges `gpuplan plan quotas` on them."""

import tempfile
from pathlib import Path

from measure import DATA, IS_SMALL, result_of
from rows import has, report

TRACES = DATA / "traces"
# Separate scripts computed these from the traces.
PHILLY_FIFO_SECONDS = 97_133_726
HELIOS_HOURS = {"blocked": 37_610.95, "borrowable": 37_412.05}
HELIOS_CUT, HELIOS_END = 1_589_630_400, 1_590_969_600


def philly(folder: Path) -> None:
    jobs, quotas = TRACES / "philly_jobs.csv.gz", TRACES / "philly_vc_nodes.csv"
    if not has("Philly", jobs, quotas):
        return
    window = ["--window", "1d"] if IS_SMALL else []
    fifo = result_of("replay", jobs, "--quotas", quotas, *window)["policies"][0]["totalWaitSeconds"]
    report(
        "Philly: waiting under static quotas",
        f"{fifo:,.0f} s",
        "The same",
        fifo == PHILLY_FIFO_SECONDS,
        f"Known: {PHILLY_FIFO_SECONDS:,} s",
    )
    nodes = folder / "nodes.csv"
    nodes.write_text("gpus,count\n8,192\n")
    plan = result_of("plan", "quotas", jobs, "--nodes-file", nodes, "--policy", "best-fit", *window)
    waited, unstarted = (plan["policies"][-1][key] for key in ("totalWaitSeconds", "unstartedJobs"))
    report(
        "Philly: waiting under the plan, on 192 nodes",
        f"{waited:,.0f} s",
        "At most a quarter of it",
        unstarted == 0 and waited <= fifo / 4,
        "The row above, on 352",
    )


def helios() -> None:
    table = TRACES / "helios_earth_vc_usage.csv.gz"
    if not has("Helios", table):
        return
    usage = result_of("plan", "quotas", table, "--at", HELIOS_END)["usage"]
    for name, known in HELIOS_HOURS.items():
        hours = usage[f"{name}GpuHours"]
        report(
            f"Helios: {name} GPU-hours",
            f"{hours:,.2f}",
            "The same",
            abs(hours - known) < 0.006,
            f"Known: {known:,}",
        )
    judged = result_of("plan", "quotas", table, "--at", HELIOS_END, "--plan-until", HELIOS_CUT)["usage"][
        "judged"
    ]
    today, planned, borrowing = (
        judged[f"{name}GpuHours"] for name in ("today", "planned", "plannedWithBorrowing")
    )
    report(
        "Helios: blocked under the plan, in weeks that it has not seen",
        f"{planned:,.1f}",
        "At least 20% less",
        planned <= 0.8 * today,
        f"Its own quotas: {today:,.1f}",
    )
    report(
        "The same, with borrowing",
        f"{borrowing:.1f}",
        "The same",
        abs(borrowing - 47.2) < 0.05,
        "Known: 47.2",
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        philly(Path(scratch))
    helios()
