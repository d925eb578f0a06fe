import subprocess


def text_of(path):
    return subprocess.run(["zstd", "-dc", path], capture_output=True, check=True).stdout.decode()


def numbers(value):
    """A result without its text, except for the words that are figures."""
    kept = {
        "state",
        "type",
        "risk",
        "constraint",
        "confidence",
        "rule",
        "severity",
        "model",
        "profile",
        "firstSeen",
    }
    if isinstance(value, dict):
        prose = ("warnings", "assumptions", "followUps")
        kept -= {"model"} if "role" in value else set()  # A workload's is a name, and a GPU's a figure.
        return {
            key: item if key in kept else numbers(item) for key, item in value.items() if key not in prose
        }
    if isinstance(value, list):
        return [numbers(item) for item in value]
    return round(value, 6) if isinstance(value, float) else isinstance(value, str) or value
