import pytest

from support import two_clusters
from support.fleet import namespace
from support.mock_server import kubeconfig
from support.servers import ApiServer, Etcd, Prometheus, shipped_rules


@pytest.fixture(scope="session")
def prometheus(tmp_path_factory):
    """A highly available pair's data for both clusters, in one store."""
    with Prometheus(tmp_path_factory.mktemp("prometheus"), two_clusters.history()) as server:
        yield server


@pytest.fixture(scope="session")
def etcd(tmp_path_factory):
    with Etcd(tmp_path_factory.mktemp("etcd")) as server:
        yield server


def api_server_with(objects, folder, etcd, certificates):
    with ApiServer(folder, etcd, certificates) as server:
        server.allow("readers", shipped_rules())
        server.create(*objects)
        yield server


@pytest.fixture(scope="session")
def bare_east(tmp_path_factory, etcd, certificates):
    yield from api_server_with(
        two_clusters.east_objects(), tmp_path_factory.mktemp("east"), etcd, certificates
    )


@pytest.fixture(scope="session")
def east(bare_east, prometheus, tmp_path_factory):
    """Two Services look like stores. The one that is tried first has no GPU metrics."""
    with Prometheus(tmp_path_factory.mktemp("empty")) as empty:
        bare_east.create(namespace("monitoring"))
        bare_east.expose("monitoring", "thanos", {"app": "thanos-query"}, empty.port)
        bare_east.expose(
            "monitoring", "prometheus", {"app": "kube-prometheus-stack-prometheus"}, prometheus.port
        )
        yield bare_east


@pytest.fixture(scope="session")
def west(tmp_path_factory, etcd, certificates):
    yield from api_server_with(
        two_clusters.west_objects(), tmp_path_factory.mktemp("west"), etcd, certificates
    )


@pytest.fixture
def on_east(gpuplan, east):
    """Makes east the current context, with these credentials and cluster settings."""

    def use(user=None, **cluster):
        user = {"token": "reader-token"} if user is None else user
        settings = {**east.cluster, **{key.replace("_", "-"): value for key, value in cluster.items()}}
        gpuplan.write(".kube/config", kubeconfig(east=({k: v for k, v in settings.items() if v}, user)))

    use()
    return use
