import pytest

from support.certificates import Certificates
from support.mock_server import MockServer
from support.program import Gpuplan


@pytest.fixture
def gpuplan(tmp_path):
    return Gpuplan(tmp_path)


@pytest.fixture(scope="session")
def certificates(tmp_path_factory):
    return Certificates(tmp_path_factory.mktemp("certificates"))


@pytest.fixture
def serve():
    """Starts loopback servers that answer with a function of the request, and stops them after the test."""
    servers = []

    def start(answer, **options):
        servers.append(MockServer(answer, **options))
        return servers[-1]

    yield start
    for server in servers:
        server.stop()


@pytest.fixture
def inventory(gpuplan):
    return lambda *contents, flags=(): gpuplan.json("inventory", *gpuplan.files(*contents), *flags)


def pytest_sessionfinish(session, exitstatus):
    """Files are run one by one under the sanitizers, where all of a file's tests may be left out."""
    if exitstatus == pytest.ExitCode.NO_TESTS_COLLECTED and session.config.option.markexpr:
        session.exitstatus = pytest.ExitCode.OK
