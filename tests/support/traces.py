"""Builds job histories, as tables and as a cluster's objects and metrics, and runs `replay` on them."""

from support import fleet as f
from support import queues as q
from support.past import HOUR, NOW, Past, rfc3339

HEADER = "job,tenant,submit,duration,gpus"
TWO_NODES = "name,gpus\nn1,8\nn2,8\n"
TWO_RACKS = "name,gpus,model,rack\nn1,8,H100,a\nn2,8,H100,b\nn3,8,H100,a\nn4,8,H100,b\n"


def table(header, *rows):
    return "".join(f"{line}\n" for line in (header, *(",".join(map(str, row)) for row in rows)))


def jobs(*rows, more=""):
    """A row is (tenant, submit, duration, gpus), then the columns that `more` names."""
    return table(HEADER + (more and f",{more}"), *((f"j{i}", *row) for i, row in enumerate(rows)))


def arguments(gpuplan, trace, *flags, nodes=None, **quotas):
    """Each of `quotas` is a table, a list of objects, or a word."""
    words = [gpuplan.write("trace.csv", trace).name, *flags]
    if nodes:
        words += ["--nodes-file", gpuplan.write("nodes.csv", nodes).name]
    for name, content in quotas.items():
        words += ["--quotas", content if content == "none" else gpuplan.write(name, content).name]
    return words


def replay(gpuplan, trace, *flags, **files):
    return gpuplan.json("replay", *arguments(gpuplan, trace, *flags, **files))


def plan(gpuplan, trace, *flags, **files):
    return gpuplan.json("plan", "quotas", *arguments(gpuplan, trace, *flags, **files))


def by_name(rows, *keys):
    return {row["name"]: row[keys[0]] if len(keys) == 1 else tuple(row[key] for key in keys) for row in rows}


def waits(policy):
    return by_name(policy["tenants"], "totalWaitSeconds")


def said(result):
    return " ".join([*result["warnings"], *result["assumptions"]])


def ago(hours):
    return rfc3339(int(NOW - hours * HOUR))


def condition(kind, hours):
    return {"type": kind, "status": "True", "reason": kind, "message": "", "lastTransitionTime": ago(hours)}


def ran(name, created, started, ended, ns="red", pods=1, gpus=8, queue=None):
    """A Job that completed. Its times are hours ago."""
    item = q.job(name, pods, gpus, ns, queue, restartPolicy="Never")
    conditions = [condition("SuccessCriteriaMet", ended), condition("Complete", ended)]
    status = {"startTime": ago(started), "completionTime": ago(ended), "conditions": conditions}
    return {**q.with_metadata(item, creationTimestamp=ago(created)), "status": status}


def admitted(name, created, started, ended, ns="red", pods=1, gpus=8):
    """The Workload of such a Job."""
    conditions = [
        condition("QuotaReserved", started),
        condition("Admitted", started),
        condition("Finished", ended),
    ]
    item = q.with_metadata(q.waiting(name, pods, gpus, ns), creationTimestamp=ago(created))
    return {**item, "status": {"conditions": conditions}}


def deleted_jobs(*rows):
    """What kube-state-metrics kept of Jobs that are gone.

    A row is (name, namespace, created, started, ended). Each has one pod of 8 GPUs, which was created only
    when the Job was let in, and stayed a while once it ended.
    """
    past = Past(NOW - 12 * HOUR, every=300)
    node, stamps = past.node("n1", 8), []
    for name, ns, *hours in rows:
        created, started, ended = (int(NOW - each * HOUR) for each in hours)
        gone = ended + HOUR // 2
        past.pod(
            f"{name}-x",
            node,
            range(8),
            ns=ns,
            span=(started, ended),
            lingers_until=gone,
            owners=[f"Job/{name}"],
        )
        pod = {"namespace": ns, "pod": f"{name}-x", "uid": f"uid-{started}"}
        for metric, labels, time in (
            ("kube_job_created", {"namespace": ns, "job_name": name}, created),
            ("kube_pod_created", pod, started),
            ("kube_pod_start_time", pod, started),
            ("kube_pod_completion_time", pod, ended),
        ):
            stamps.append((metric, labels, [(t, time) for t in past.times if time <= t < gone]))
    return past.kube_state() + stamps


def one_node(*more):
    return [q.node("n1"), f.namespace("red"), f.namespace("blue"), *more]
