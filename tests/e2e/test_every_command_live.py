"""Each row of the command table, on an API server that is empty, has no GPUs, or has no Prometheus."""

import pytest

from support import every_command as every
from support.servers import ApiServer, shipped_rules


@pytest.fixture(scope="module")
def api(tmp_path_factory, etcd, certificates):
    with ApiServer(tmp_path_factory.mktemp("bare"), etcd, certificates) as server:
        server.allow("readers", shipped_rules())
        yield server


@pytest.mark.parametrize("case", every.BARE)
def test_a_bare_cluster(gpuplan, api, case):
    for kind in ("minions", "pods"):
        api.etcd.delete_under(f"{api.prefix}/{kind}")
    api.create(*every.BARE[case])
    gpuplan.write(".kube/config", api.kubeconfig("reader"))
    every.check_bare_cluster(gpuplan, [], case)
