"""Real Prometheus and VictoriaMetrics. A gateway of ours stands in for Thanos, Mimir and Amazon."""

import crypt
import hashlib
import hmac
import json
import re

import pytest
from pytest import approx

from support import fleet as f
from support import two_clusters
from support.mock_server import Reply, fetch
from support.servers import Prometheus, VictoriaMetrics


@pytest.fixture
def forecast(gpuplan):
    files = gpuplan.files(two_clusters.east_objects(), cluster="east")
    return ["forecast", "--method", "linear", *files]


def check_east(result):
    pool = result["pools"][0]
    assert (pool["allocated"], pool["score"], pool["peakUtilization"]) == (12, approx(2.535), approx(10 / 16))
    assert result["clusters"][0]["qps"] == approx(200)


def gateway(prometheus, allowed, prefix=""):
    def answer(request):
        if not allowed(request) or not request.path.startswith(prefix):
            return Reply(f"refused {request.headers['Authorization']}", 401)
        return fetch(prometheus.url + request.target.removeprefix(prefix), request.body or None)

    return answer


def test_victoria_metrics(gpuplan, forecast, tmp_path):
    with VictoriaMetrics(tmp_path, two_clusters.history()) as store:
        check_east(gpuplan.json(*forecast, "--prometheus", store.url, "--strict"))


def test_labels_as_a_real_scrape_renames_them(gpuplan, serve, tmp_path):
    exporter = serve(
        lambda request: f.scrape(f.readings("n", 0, "ml/a", util=50), f.readings("n", 1, util=0))
    )
    target = {"targets": [exporter.url[7:]], "labels": {"pod": "gpu-metrics-x", "namespace": "monitoring"}}
    config = {"scrape_configs": [{"job_name": "gpu", "scrape_interval": "200ms", "static_configs": [target]}]}
    with Prometheus(tmp_path, config=config) as store:
        store.wait_until(
            lambda: b"exported_pod" in fetch(f"{store.url}/api/v1/query?query=DCGM_FI_DEV_GPU_UTIL").body
        )
        gpus = gpuplan.json("inventory", *gpuplan.files([f.node("n", 2)]), "--prometheus", store.url)["gpus"]
    assert [(gpu["state"], [pod["name"] for pod in gpu["pods"]]) for gpu in gpus] == [
        ("running", ["a"]),
        ("free", []),
    ]


def test_mutual_tls_and_basic_auth(gpuplan, forecast, certificates, tmp_path):
    tls = {"cert_file": str(certificates.server), "key_file": str(certificates.server_key)}
    tls |= {"client_auth_type": "RequireAndVerifyClientCert", "client_ca_file": str(certificates.ca)}
    users = {"ops": crypt.crypt("s3cret-word", crypt.mksalt(crypt.METHOD_BLOWFISH, rounds=16))}
    with Prometheus(
        tmp_path, two_clusters.history(), web={"tls_server_config": tls, "basic_auth_users": users}
    ) as store:
        trust = [*forecast, "--prometheus", store.url, "--prometheus-certificate-authority", certificates.ca]
        mutual = [
            *trust,
            "--prometheus-client-certificate",
            certificates.client,
            "--prometheus-client-key",
            certificates.client_key,
        ]
        password = gpuplan.write("password", "s3cret-word\n")
        check_east(gpuplan.json(*mutual, "--prometheus-user", "ops", "--prometheus-password-file", password))
        in_url = gpuplan.run(
            *mutual, "--prometheus", store.url.replace("//", "//ops:s3cret-word@"), "-o", "json"
        )
        check_east(json.loads(in_url.stdout))
        assert "s3cret" not in in_url.stdout + in_url.stderr
        assert "401" in gpuplan.error(*mutual, code=3)
        assert "not trusted" in gpuplan.error(*forecast, "--prometheus", store.url, code=3)


@pytest.mark.parametrize("way", ["token", "token-file", "token-command"])
def test_bearer_token(gpuplan, forecast, serve, prometheus, way):
    url = serve(
        gateway(prometheus, lambda request: request.headers["Authorization"] == "Bearer right-one")
    ).url

    def flags(token):
        value = {
            "token": token,
            "token-file": gpuplan.write("bearer", token + "\n"),
            "token-command": f"echo {token}",
        }[way]
        return [*forecast, "--prometheus", url, f"--prometheus-{way}", value]

    done = gpuplan.run(*flags("right-one"), "-o", "json")
    check_east(json.loads(done.stdout))
    assert "right-one" not in done.stdout + done.stderr
    error = gpuplan.error(*flags("wrong-one"), code=3)
    assert "401" in error and "wrong-one" not in error


def test_tenant_prefix_and_whole_answers(gpuplan, forecast, serve, prometheus):
    def allowed(request):
        headers = [request.headers[name] for name in ("X-Scope-OrgID", "THANOS-TENANT", "X-Site")]
        return headers == ["gpu", "gpu", "7"] and request.query["partial_response"] == "false"

    url = serve(gateway(prometheus, allowed, "/prometheus")).url + "/prometheus/"
    check_east(
        gpuplan.json(
            *forecast, "--prometheus", url, "--prometheus-tenant", "gpu", "--prometheus-header", "X-Site: 7"
        )
    )


def is_signed_by(request, secret):
    """Signature Version 4, from Amazon's description of it."""
    pattern = r"AWS4-HMAC-SHA256 Credential=AKID/(\d+/eu-west-1/aps/aws4_request), "
    pattern += r"SignedHeaders=(\S+), Signature=(\w+)"
    scope, names, signature = re.fullmatch(pattern, request.headers["Authorization"]).groups()
    headers = "".join(f"{name}:{request.headers[name]}\n" for name in names.split(";"))
    canonical = [request.method, request.target, "", headers, names, hashlib.sha256(request.body).hexdigest()]
    digest = hashlib.sha256("\n".join(canonical).encode()).hexdigest()
    key = f"AWS4{secret}".encode()
    for part in [
        *scope.split("/"),
        "\n".join(["AWS4-HMAC-SHA256", request.headers["X-Amz-Date"], scope, digest]),
    ]:
        key = hmac.digest(key, part.encode(), "sha256")
    return key.hex() == signature and request.headers["X-Amz-Security-Token"] == "temporary"


def test_sigv4(gpuplan, forecast, serve, prometheus):
    url = serve(gateway(prometheus, lambda request: is_signed_by(request, "se/cr+et"), "/workspaces/w")).url
    flags = [*forecast, "--prometheus", f"{url}/workspaces/w", "--prometheus-sigv4-region", "eu-west-1"]
    env = {"AWS_ACCESS_KEY_ID": "AKID", "AWS_SECRET_ACCESS_KEY": "se/cr+et", "AWS_SESSION_TOKEN": "temporary"}
    check_east(gpuplan.json(*flags, env=env))
    assert "401" in gpuplan.error(*flags, env={**env, "AWS_SECRET_ACCESS_KEY": "other"}, code=3)
    keys = json.dumps({"AccessKeyId": "AKID", "SecretAccessKey": "se/cr+et", "SessionToken": "temporary"})
    gpuplan.write("bin/aws", f"#!/bin/sh\necho '{keys}'\n").chmod(0o755)
    check_east(gpuplan.json(*flags, env={"PATH": str(gpuplan.folder / "bin")}))


def test_no_query_covers_more_than_a_day(gpuplan, forecast, serve, prometheus):
    spy = serve(gateway(prometheus, lambda request: True))
    check_east(gpuplan.json(*forecast, "--prometheus", spy.url, "--window", "48h"))
    ranges = [request.query for request in spy.requests if request.path.endswith("query_range")]
    spans = [float(query["end"]) - float(query["start"]) + float(query["step"]) for query in ranges]
    assert max(spans) <= 86400
    read = [span for span, query in zip(spans, ranges) if "max_over_time" in query["query"]]
    assert sum(read) == 2 * 48 * 3600  # Two metrics.


def test_too_many_samples_splits_the_range(gpuplan, forecast, serve, tmp_path):
    with Prometheus(tmp_path, two_clusters.history(), flags=["--query.max-samples=700"]) as store:
        spy = serve(gateway(store, lambda request: True))
        check_east(gpuplan.json(*forecast, "--prometheus", spy.url, "--strict"))
    assert len([request for request in spy.requests if request.path.endswith("query_range")]) > 4


def test_qps_query(gpuplan, forecast, prometheus):
    def qps(query):
        return gpuplan.json(*forecast, "--prometheus", prometheus.url, "--qps-query", query)["clusters"][0][
            "qps"
        ]

    assert qps('rate(inference_requests_total{pod="0"}[5m])') == approx(100)
    assert qps("east=42") == 42
    assert qps("rate(absent_total[5m])") is None
    assert "parse error" in gpuplan.error(
        *forecast, "--prometheus", prometheus.url, "--qps-query", "rate(", code=2
    )


def test_a_store_alone_needs_to_be_told_the_cluster(gpuplan, prometheus):
    gpuplan.write("empty", "")
    alone = ["inventory", "--kubeconfig", "empty", "--prometheus", prometheus.url]
    assert "--prometheus-selector" in gpuplan.error(*alone, code=3)
    assert gpuplan.json(*alone, "--prometheus-selector", "cluster=usw2")["summary"]["gpus"] == 8
    hostile = 'default=cluster=x"} or DCGM_FI_DEV_GPU_UTIL{cluster="usw2'
    assert "no current GPU metrics" in gpuplan.error(*alone, "--prometheus-selector", hostile, code=3)


def test_two_clusters_cannot_claim_the_same_series(gpuplan, prometheus):
    files = [flag for name in "ab" for flag in gpuplan.files(two_clusters.west_objects(), cluster=name)]
    assert "ambiguous" in gpuplan.error("inventory", *files, "--prometheus", prometheus.url, code=3)
