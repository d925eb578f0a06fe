"""Three hours of a cluster in trouble.

Job train holds both GPUs of nodes a, b and c. For the last 90 minutes a and b have been at 100% and 70 W,
while c has been at 0%. Job solo's GPU on node d has had XID 48 for the last 2 hours.
Node e's exporter is stuck.
"""

from support import fleet as f

NOW = 1_772_546_400
TIMES = range(NOW - 3 * 3600, NOW + 1, 60)


def changes(before, after, minutes_ago):
    return [(time, after if time > NOW - minutes_ago * 60 else before) for time in TIMES]


def objects():
    pods = [f.pod(f"train-{node}", node, 2, owner="Job/train") for node in "abc"]
    return [
        *(f.node(name, 2) for name in "abcde"),
        *pods,
        f.pod("solo", "d", owner="Job/solo"),
        f.pod("quiet", "e"),
    ]


def series(hang_minutes=90):
    rising = [(time, time - TIMES[0] + 1) for time in TIMES]
    all_series = []
    for node in "abc":
        for index in range(2):
            util = changes(97, 0 if node == "c" else 100, hang_minutes)
            all_series += f.readings(
                node,
                index,
                f"ml/train-{node}",
                util=util,
                power=changes(600, 70, hang_minutes),
                energy=rising,
            )
    all_series += f.readings("d", 0, "ml/solo", util=changes(50, 0, 120), xid=changes(0, 48, 120))
    return all_series + f.readings("e", 0, "ml/quiet", util=changes(0, 0, 0), energy=changes(5000, 5000, 0))
