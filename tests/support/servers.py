"""A real Kubernetes control plane, Prometheus, Alertmanager, VictoriaMetrics and tinyproxy, on loopback."""

import base64
import http.client
import json
import os
import re
import shutil
import socket
import ssl
import subprocess
import time
from pathlib import Path

import pytest
import yaml

from support.fleet import series_name
from support.mock_server import fetch, kubeconfig
from support.program import ROOT

TOKENS = {
    "admin": "system:masters",
    "reader": "readers",
    "viewer": "viewers",
    "nobody": "nobody",
    "newcomer": "newcomers",
}


def shipped_rules():
    return yaml.safe_load((ROOT / "deploy/rbac.yaml").read_text())["rules"]


def program(name):
    deps = ROOT / "build" / "deps"
    path = shutil.which(
        name, path=f"{deps}/kubernetes/bin:{deps}/helm/bin:{deps}/usr/bin:{os.environ['PATH']}"
    )
    if not path:
        stop = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        stop(f"{name} is missing: put it on PATH, or install micromamba and run `make test` again")
    return path


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Server:
    def start(self, folder, name, *args):
        self.log = folder / f"{Path(name).name}.log"
        with self.log.open("wb") as log:
            self.process = subprocess.Popen(
                [program(name), *map(str, args)], stdout=log, stderr=log, cwd=folder
            )

    def wait_until(self, ready, pause=0.1):
        deadline = time.monotonic() + 120
        while self.process.poll() is None and time.monotonic() < deadline:
            try:
                if ready():
                    return
            except OSError:
                pass
            time.sleep(pause)
        self.stop()
        pytest.fail(self.log.read_text()[-3000:])

    def stop(self):
        self.process.kill()
        self.process.wait()

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.stop()


class Etcd(Server):
    def __init__(self, folder):
        self.url, peer = f"http://127.0.0.1:{free_port()}", f"http://127.0.0.1:{free_port()}"
        urls = [
            f"--listen-client-urls={self.url}",
            f"--advertise-client-urls={self.url}",
            f"--listen-peer-urls={peer}",
        ]
        self.start(folder, "etcd", "--unsafe-no-fsync", *urls)
        self.wait_until(lambda: fetch(f"{self.url}/health").status == 200)

    def call(self, path, **fields):
        reply = fetch(f"{self.url}/v3/{path}", json.dumps(fields).encode())
        assert reply.status == 200, reply.body
        return json.loads(reply.body)

    def put(self, key, value):
        return self.call(
            "kv/put",
            key=base64.b64encode(key.encode()).decode(),
            value=base64.b64encode(value.encode()).decode(),
        )

    def delete_under(self, folder):
        first, beyond = (base64.b64encode(f"{folder}{last}".encode()).decode() for last in "/0")
        self.call("kv/deleterange", key=first, range_end=beyond)

    def compact(self):
        self.call("kv/compaction", revision=self.put("/tick", "1")["header"]["revision"], physical=True)


def collection_of(item):
    version, meta = item["apiVersion"], item["metadata"]
    scope = f"/namespaces/{meta['namespace']}" if "namespace" in meta else ""
    plural = re.sub("y$", "ie", re.sub("s$", "se", item["kind"].lower())) + "s"
    return f"/{'apis' if '/' in version else 'api'}/{version}{scope}/{plural}"


def path_of(item):
    return f"{collection_of(item)}/{item['metadata']['name']}"


class Admin(http.client.HTTPSConnection):
    """One connection for many requests, since a handshake costs more than a write."""

    def begin(self, method, path, body=None):
        content_type = "application/merge-patch+json" if method == "PATCH" else "application/json"
        headers = {"Authorization": "Bearer admin-token", "Content-Type": content_type}
        self.request(method, path, body and json.dumps(body), headers)
        return self.getresponse()

    def attempt(self, method, path, body=None):
        reply = self.begin(method, path, body)
        return reply.status, json.loads(reply.read())

    def call(self, method, path, body=None):
        status, reply = self.attempt(method, path, body)
        assert status < 300, reply
        return reply

    def create(self, item):
        """The object as the server has it. Only a Node and a PodGroup keep their status on creation."""
        stored = self.call("POST", collection_of(item), item)
        if "status" not in item or item["kind"] in ("Node", "PodGroup"):
            return stored
        return self.call("PATCH", f"{path_of(item)}/status", {"status": item["status"]})


class ApiServer(Server):
    def __init__(self, folder, etcd, certificates, enforces_quotas=False):
        self.etcd, self.prefix, self.port = etcd, f"/{folder.name}", free_port()
        self.url = f"https://127.0.0.1:{self.port}"
        self.cluster = {"server": self.url, "certificate-authority": str(certificates.ca)}
        self.context = ssl.create_default_context(cafile=certificates.ca)
        self.audit_log = folder / "audit.log"
        (folder / "tokens.csv").write_text(
            "".join(f"{user}-token,{user},{user},{group}\n" for user, group in TOKENS.items())
        )
        policy = {
            "apiVersion": "audit.k8s.io/v1",
            "kind": "Policy",
            "omitStages": ["RequestReceived"],
            "rules": [{"level": "Metadata"}],
        }
        (folder / "audit.json").write_text(json.dumps(policy))
        disabled = ["ServiceAccount", "TaintNodesByCondition"] + (
            [] if enforces_quotas else ["ResourceQuota"]
        )
        flags = {
            "etcd-servers": etcd.url,
            "etcd-prefix": self.prefix,
            "bind-address": "127.0.0.1",
            "advertise-address": "127.0.0.1",
            "secure-port": self.port,
            "endpoint-reconciler-type": "none",
            "watch-cache": "false",
            "disable-admission-plugins": ",".join(disabled),
            "authorization-mode": "RBAC",
            "token-auth-file": "tokens.csv",
            "client-ca-file": certificates.ca,
            "tls-cert-file": certificates.server,
            "tls-private-key-file": certificates.server_key,
            "service-account-issuer": "https://api.test",
            "service-account-key-file": certificates.server_key,
            "service-account-signing-key-file": certificates.server_key,
            "service-cluster-ip-range": "10.96.0.0/24",
            "audit-policy-file": "audit.json",
            "audit-log-path": self.audit_log,
        }
        self.start(folder, "kube-apiserver", *(f"--{name}={value}" for name, value in flags.items()))
        self.wait_until(lambda: self.get("/readyz").status == 200)

    def get(self, target, user="admin"):
        return fetch(
            self.url + target, headers={"Authorization": f"Bearer {user}-token"}, context=self.context
        )

    def delete(self, *paths):
        for path in paths:
            headers = {"Authorization": "Bearer admin-token"}
            assert (
                fetch(self.url + path, headers=headers, method="DELETE", context=self.context).status == 200
            )

    def connect(self):
        return Admin("127.0.0.1", self.port, context=self.context, timeout=60)

    def create(self, *objects):
        admin = self.connect()
        return [admin.create(item) for item in objects]

    def install(self, *definitions):
        """Waits until discovery has each custom kind, under the version that is stored."""
        self.create(*definitions)
        for spec in (definition["spec"] for definition in definitions):
            (version,) = (each["name"] for each in spec["versions"] if each["storage"])
            group = f"{spec['group']}/{version}"
            self.wait_until(
                lambda: f'"{spec["names"]["plural"]}"'.encode() in self.get(f"/apis/{group}").body
                and group.encode() in self.get("/apis").body
            )

    def kubeconfig(self, user):
        return kubeconfig(live=(self.cluster, {"token": f"{user}-token"}))

    def allow(self, group, rules):
        common = {"apiVersion": "rbac.authorization.k8s.io/v1", "metadata": {"name": group}}
        role = {"apiGroup": "rbac.authorization.k8s.io", "kind": "ClusterRole", "name": group}
        binding = {
            "kind": "ClusterRoleBinding",
            "roleRef": role,
            "subjects": [{"kind": "Group", "name": group}],
        }
        self.create({**common, "kind": "ClusterRole", "rules": rules}, {**common, **binding})

    def expose(self, ns, name, labels, port):
        """A Service whose pod is a server of ours on loopback.

        With no kubelet a backend can be nowhere else. Validation refuses loopback endpoints, so they
        are written to our etcd.
        """
        meta = {"name": name, "namespace": ns}
        ports = [{"name": "grpc", "port": 10901}, {"name": "http-web", "port": 9090}]
        spec = {"containers": [{"name": "main", "image": "registry.example/store:1"}]}
        self.create(
            {
                "apiVersion": "v1",
                "kind": "Service",
                "metadata": {**meta, "labels": labels},
                "spec": {"ports": ports},
            },
            {
                "apiVersion": "v1",
                "kind": "Pod",
                "metadata": meta,
                "spec": spec,
                "status": {"podIP": "127.0.0.1"},
            },
        )
        address = {"ip": "127.0.0.1", "targetRef": {"kind": "Pod", **meta}}
        subset = {"addresses": [address], "ports": [{"name": "http-web", "port": port, "protocol": "TCP"}]}
        endpoints = {"apiVersion": "v1", "kind": "Endpoints", "metadata": meta, "subsets": [subset]}
        self.etcd.put(f"{self.prefix}/services/endpoints/{ns}/{name}", json.dumps(endpoints))

    def requests_by_gpuplan(self):
        events = [json.loads(line) for line in self.audit_log.read_text().splitlines()]
        return [event for event in events if event.get("userAgent", "").startswith("gpuplan")]


class Component(Server):
    """A part of the control plane that serves nothing, and writes to the API server as fast as it can."""

    def __init__(self, folder, name, api, *flags):
        (folder / "admin.json").write_text(json.dumps(api.kubeconfig("admin")))
        alone = ["--kubeconfig=admin.json", "--secure-port=0", "--leader-elect=false"]
        self.start(folder, name, *alone, "--kube-api-qps=5000", "--kube-api-burst=5000", *flags)


class Scheduler(Component):
    """kube-scheduler with its default profile. Its log tells what it has seen, and how it scored."""

    def __init__(self, folder, api):
        # Evicting in the same cycle changes no decision, and has the victims gone before the nomination.
        flags = [
            "--feature-gates=SchedulerAsyncPreemption=false",
            "--vmodule=eventhandlers=4,schedule_one=10",
        ]
        super().__init__(folder, "kube-scheduler", api, *flags)
        self.reader, self.unread = self.log.open(), ""

    def read_until(self, *texts):
        """What it logged since the last call, once that has all of these."""

        def has_all():
            self.unread += self.reader.read()
            return all(text in self.unread for text in texts)

        self.wait_until(has_all, pause=0.001)
        logged, self.unread = self.unread, ""
        return logged


def sample_lines(series, time_scale):
    """Each series is (metric, labels, [(seconds, value)])."""
    for metric, labels, points in sorted(series, key=lambda each: each[0]):
        name = series_name(metric, labels)
        yield from (f"{name} {value} {seconds * time_scale}\n" for seconds, value in points)


class Prometheus(Server):
    def __init__(self, folder, history=(), config=None, web=None, flags=()):
        self.port = free_port()
        self.url = f"{'https' if web else 'http'}://127.0.0.1:{self.port}"
        if history:
            (folder / "history.om").write_text("".join(sample_lines(history, 1)) + "# EOF\n")
            backfill = [
                "tsdb",
                "create-blocks-from",
                "openmetrics",
                "--max-block-duration=1000h",
                "history.om",
                "data",
            ]
            subprocess.run([program("promtool"), *backfill], cwd=folder, check=True, capture_output=True)
        (folder / "config.json").write_text(json.dumps(config or {}))
        (folder / "web.json").write_text(json.dumps(web or {}))
        files = ["--config.file=config.json", "--web.config.file=web.json", "--storage.tsdb.path=data"]
        self.start(folder, "prometheus", *files, f"--web.listen-address=127.0.0.1:{self.port}", *flags)
        self.wait_until(lambda: "Server is ready" in self.log.read_text())


class VictoriaMetrics(Server):
    def __init__(self, folder, history, flags=()):
        self.url = f"http://127.0.0.1:{free_port()}"
        self.start(
            folder,
            "victoria-metrics",
            f"-httpListenAddr={self.url[7:]}",
            "-storageDataPath=data",
            "-search.disableCache",
            *flags,
        )
        self.wait_until(lambda: fetch(f"{self.url}/health").status == 200)
        fetch(f"{self.url}/api/v1/import/prometheus", "".join(sample_lines(history, 1000)).encode())
        rows = sum(len(points) for _, _, points in history)

        def searchable():
            fetch(f"{self.url}/internal/force_flush")
            exported = fetch(
                f"{self.url}/api/v1/export?match=%7B__name__!=%22%22%7D&start=0&end=4000000000"
            ).body.splitlines()
            return sum(len(json.loads(line)["values"]) for line in exported) == rows

        self.wait_until(searchable)


class Alertmanager(Server):
    def __init__(self, folder, config):
        self.address = f"127.0.0.1:{free_port()}"
        self.url = f"http://{self.address}"
        (folder / "alertmanager.json").write_text(json.dumps(config))
        files = ["--config.file=alertmanager.json", "--storage.path=alerts"]
        addresses = [f"--web.listen-address={self.address}", "--cluster.listen-address="]
        self.start(folder, self.relocated(folder), *files, *addresses)
        self.wait_until(lambda: fetch(f"{self.url}/-/ready").status == 200)

    @staticmethod
    def relocated(folder):
        """Debian's build has the path of its templates compiled in, and ours is unpacked elsewhere."""
        original = Path(program("prometheus-alertmanager"))
        copy = folder / original.name
        templates = b"usr/share/prometheus/alertmanager"
        copy.write_bytes(original.read_bytes().replace(b"/" + templates, templates + b"/"))
        copy.chmod(0o755)
        (folder / "usr").symlink_to(original.parents[1])
        return copy


class HttpProxy(Server):
    def __init__(self, folder):
        port = free_port()
        self.url = f"http://127.0.0.1:{port}"
        (folder / "proxy.conf").write_text(f"Listen 127.0.0.1\nPort {port}\nLogLevel Connect\nTimeout 30\n")
        self.start(folder, "tinyproxy", "-d", "-c", "proxy.conf")
        self.wait_until(lambda: socket.create_connection(("127.0.0.1", port)).close() is None)
