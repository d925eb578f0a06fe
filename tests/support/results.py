"""Short views of a result."""


def states(result):
    return [gpu["state"] for gpu in result["gpus"]]


def holders(result):
    return [[pod["name"] for pod in gpu["pods"]] for gpu in result["gpus"]]


def rules(result):
    return [finding["rule"] for finding in result["findings"]]
