import subprocess


class Certificates:
    """A CA, a server certificate for loopback and "api.test", a client certificate, and an unrelated CA."""

    def __init__(self, folder):
        self.folder = folder
        self.ca, self.ca_key = self._make("ca", "/CN=test-ca")
        self.other_ca, _ = self._make("other-ca", "/CN=other-ca")
        signed = ["-CA", self.ca, "-CAkey", self.ca_key, "-addext", "basicConstraints=CA:FALSE"]
        names = ["-addext", "subjectAltName=IP:127.0.0.1,DNS:api.test"]
        self.server, self.server_key = self._make("server", "/CN=server", *signed, *names)
        self.client, self.client_key = self._make("client", "/CN=certificate-user/O=readers", *signed)

    def _make(self, name, subject, *options):
        certificate, key = self.folder / f"{name}.crt", self.folder / f"{name}.key"
        command = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-days", "2", "-subj", subject]
        subprocess.run(
            [*command, "-out", certificate, "-keyout", key, *options], check=True, capture_output=True
        )
        return certificate, key
