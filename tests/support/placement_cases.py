"""Small random clusters, and pods to submit to them. A seed fixes each one."""

import random

from support import fleet as f

REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
PREFERRED = "preferredDuringSchedulingIgnoredDuringExecution"
HOST = "kubernetes.io/hostname"
ZONE = "topology.kubernetes.io/zone"
CORDON = "node.kubernetes.io/unschedulable"
DRA = "resource.k8s.io/v1"
DRIVER = "gpu.example.com"

NAMESPACES = {"red": "research", "green": "research", "blue": "serving"}
PRIORITIES = {"scavenger": -10, "low": 10, "middle": 100, "high": 1000, "patient": 2000}
NODE_LABELS = {ZONE: "abc", "rack": "123", "disk": ["ssd", "hdd"], "generation": ["3", "9", "10"]}
POD_LABELS = {"app": ["train", "serve"], "version": "12"}
TOPICS = (
    "resources taints selectors ports affinity anti-affinity spread priorities devices preferences".split()
)


def manifest(version, kind, name, ns=None, **fields):
    meta = {"name": name, **({"namespace": ns} if ns else {})}
    return {"apiVersion": version, "kind": kind, "metadata": meta, **fields}


def priority_class(name, value, **more):
    return manifest("scheduling.k8s.io/v1", "PriorityClass", name, value=value, **more)


def cel(expression):
    return [{"cel": {"expression": expression}}]


def common_objects():
    objects = [f.namespace(name, team=team) for name, team in NAMESPACES.items()]
    for name, value in PRIORITIES.items():
        policy = "Never" if name == "patient" else "PreemptLowerPriority"
        objects.append(priority_class(name, value, preemptionPolicy=policy))
    overhead = {"podFixed": {"cpu": "750m", "memory": "1Gi"}}
    objects.append(manifest("node.k8s.io/v1", "RuntimeClass", "sandbox", handler="kata", overhead=overhead))
    ours = f'device.driver == "{DRIVER}"'
    for name, test in {
        "any": ours,
        "large": f'{ours} && device.attributes["{DRIVER}"].size == "large"',
    }.items():
        objects.append(manifest(DRA, "DeviceClass", name, spec={"selectors": cel(test)}))
    return objects


def started(order):
    """No two pods start at once, so kube-scheduler never draws lots for its victims."""
    return {"phase": "Running", "startTime": f"2025-01-01T00:{order:02}:00Z"}


class Dice(random.Random):
    def chance(self, probability):
        return self.random() < probability

    def some(self, choices, least, most):
        return self.sample(list(choices), self.randint(least, most))

    def several(self, make, least=1, most=2):
        return [make() for _ in range(self.randint(least, most))]

    def maybe(self, probability, **fields):
        return {key: value for key, value in fields.items() if self.chance(probability)}


class Cluster(Dice):
    """Each has just a few topics: with all at once, hardly any pod would fit."""

    def __init__(self, seed):
        super().__init__(seed)
        self.name = f"c{seed}"
        self.topics = {TOPICS[seed % len(TOPICS)], *self.some(TOPICS, 0, 2)}
        if self.chance(0.35):
            self.topics.add("priorities")
        self.is_tight = bool(self.topics & {"resources", "priorities"})
        self.node_names = [f"{self.name}-n{i}" for i in range(self.randint(2, 4))]
        self.nodes = [self.node(name) for name in self.node_names]
        self.free_devices, self.device_objects, self.claim_names = {}, [], []
        self.held_ports = set()
        if "devices" in self.topics:
            self.device_objects += [self.slice(name) for name in self.node_names if self.chance(0.8)]
        count = self.randint(len(self.nodes), 2 * len(self.nodes))
        count += len(self.nodes) * bool(self.topics & {"priorities", "spread"})
        self.residents = [self.resident(order) for order in self.sample(range(count), count)]
        self.newcomers = [self.newcomer(f"{self.name}-new{i}") for i in range(5)]

    def about(self, topic, probability=1):
        return topic in self.topics and self.chance(probability)

    def node(self, name):
        labels = {key: self.choice(values) for key, values in NODE_LABELS.items() if self.chance(0.85)}
        scale = 1 if self.is_tight else 4
        capacity = {"cpu": self.randint(4, 10) * scale, "memory": f"{self.randint(8, 24) * scale}Gi"}
        capacity["pods"] = self.choice([2, 3, 110]) if self.about("resources", 0.5) else 110
        capacity |= {
            "ephemeral-storage": "100G",
            **({f.GPU: self.choice([4, 8])} if self.chance(0.85) else {}),
        }
        spec = {"taints": []}
        if self.about("taints"):
            effects = ["NoSchedule", "NoSchedule", "NoExecute", "PreferNoSchedule"]
            for key in self.some(["dedicated", "spot"], int(self.chance(0.7)), 2):
                spec["taints"].append(
                    {"key": key, "value": self.choice("xy"), "effect": self.choice(effects)}
                )
        elif self.about("spread", 0.25):
            spec["taints"].append({"key": "dedicated", "effect": "NoSchedule"})
        if self.about("preferences", 0.3):
            spec["taints"].append({"key": "aging", "effect": "PreferNoSchedule"})
        if self.about("taints", 0.25):
            spec["unschedulable"] = True
            spec["taints"].append({"key": CORDON, "effect": "NoSchedule"})  # As the node controller adds it.
        allocatable = {"cpu": f"{capacity['cpu'] * 1000 - self.choice([0, 0, 250])}m"}
        return f.node(name, 0, None, {**labels, HOST: name}, capacity, allocatable, spec=spec)

    def container(self, name, is_new):
        amounts = self.maybe(
            0.8,
            cpu=self.choice(["250m", "500m", "1", "1500m", "2"] + ["3", "4"] * is_new),
            memory=self.choice(["512Mi", "1G", "2Gi", "4Gi"] + ["6Gi", "8Gi"] * is_new),
        )
        if self.about("resources", 0.2):
            amounts["ephemeral-storage"] = self.choice(["25G", "50G", "50Gi"])
        # A limit stands for a request that is left out.
        resources = {"requests": {}, "limits": {}, self.choice(["requests", "requests", "limits"]): amounts}
        if self.is_tight and self.chance(0.8 if "priorities" in self.topics else 0.45):
            resources["limits"][f.GPU] = self.choice("1224")
        container = f.container(0, name=name, resources=resources)
        if self.about("ports", 0.85):
            port = {"containerPort": self.choice([8000, 8000, 8000, 9000])}
            port |= self.maybe(0.9, hostPort=port["containerPort"])
            port |= self.maybe(0.2, protocol="UDP", hostIP=self.choice(["0.0.0.0", "127.0.0.2", "127.0.0.3"]))
            container["ports"] = [port]
        return container

    def containers(self, is_new):
        spec = {"containers": [self.container("main", is_new)]}
        if self.about("resources", 0.3):
            spec["containers"].append({**self.container("helper", False), "ports": []})
        if self.about("resources", 0.5) or self.about("ports", 0.2):
            spec["initContainers"] = [
                self.container(f"init-{i}", is_new) | self.maybe(0.5, restartPolicy="Always")
                for i in range(self.randint(1, 2))
            ]
        elif self.about("ports", 0.2):
            spec["hostNetwork"] = True
        elif self.about("resources", 0.15) and len(spec["containers"]) == 1:
            spec["resources"] = {"requests": {"cpu": "4", "memory": "8Gi"}}
        if self.about("resources", 0.15):
            spec["runtimeClassName"] = "sandbox"
        return spec

    def toleration(self):
        effect = self.maybe(0.4, effect=self.choice(["NoSchedule", "NoExecute", "PreferNoSchedule"]))
        key = self.choice(["dedicated", "dedicated", "spot", "spot", CORDON, ""])
        if not key or key == CORDON or self.chance(0.5):
            return {"key": key, "operator": "Exists", **effect}
        return {"key": key, "value": self.choice("xy"), **self.maybe(0.5, operator="Equal"), **effect}

    def expression(self, labels):
        key = self.choice(list(labels))
        operator = self.choice(["In", "In", "NotIn", "Exists", "DoesNotExist"])
        values = {"values": self.some(labels[key], 1, 2)} if operator.endswith("In") else {}
        return {"key": key, "operator": operator, **values}

    def node_expression(self):
        if self.chance(0.3):
            bound = self.choice(["3", "9", "10"])
            return {"key": "generation", "operator": self.choice(["Gt", "Lt"]), "values": [bound]}
        return self.expression(NODE_LABELS)

    def node_term(self):
        term = self.maybe(0.85, matchExpressions=self.several(self.node_expression))
        name = {"key": "metadata.name", "operator": self.choice(["In", "NotIn"])}
        return term | self.maybe(0.3, matchFields=[{**name, "values": [self.choice(self.node_names)]}])

    def peers(self):
        """A selector that is absent matches no pod, and an empty one matches all."""
        term = {"topologyKey": self.choice([HOST, ZONE, ZONE, "rack"])}
        by_label = {"matchLabels": {"app": self.choice(POD_LABELS["app"])}}
        by_expression = {"matchExpressions": [self.expression({"app": POD_LABELS["app"]})]}
        if self.chance(0.95):
            term["labelSelector"] = self.choice([by_label, by_label, by_label, by_expression, {}])
            term |= self.maybe(0.25, matchLabelKeys=["version"])
        return term

    def pod_term(self):
        term = self.peers()
        if "matchLabelKeys" in term and self.chance(0.4):
            term["mismatchLabelKeys"] = term.pop("matchLabelKeys")
        teams = self.choice([{}, {"matchLabels": {"team": self.choice(["research", "serving"])}}])
        return term | self.maybe(0.25, namespaces=self.some(NAMESPACES, 1, 2), namespaceSelector=teams)

    def spread(self, key, when, labels):
        rule = self.peers() | {"topologyKey": key, "whenUnsatisfiable": when}
        if "app" in labels and self.chance(0.6):
            rule["labelSelector"] = {"matchLabels": {"app": labels["app"]}}
        policies = {
            name: self.choice(["Honor", "Ignore"]) for name in ("nodeAffinityPolicy", "nodeTaintsPolicy")
        }
        rule |= {"maxSkew": self.choice([1, 1, 1, 1, 2]), **self.maybe(0.5, **policies)}
        return rule | self.maybe(0.4 * (when == "DoNotSchedule"), minDomains=self.randint(2, 5))

    def weighted(self, field, make):
        return self.several(lambda: {"weight": self.randint(1, 100), field: make()})

    def pod(self, name, is_new):
        labels = {key: self.choice(values) for key, values in POD_LABELS.items() if self.chance(0.9)}
        affinity = {"nodeAffinity": {}, "podAffinity": {}, "podAntiAffinity": {}}
        # With no kubelet, a pod with a grace period would never be gone.
        spec = {**self.containers(is_new), "affinity": affinity, "terminationGracePeriodSeconds": 0}
        if self.about("affinity", 0.9 if is_new else 0.2):
            affinity["podAffinity"][REQUIRED] = self.several(self.pod_term, 1, self.choice([1, 2]))
        if self.about("anti-affinity", 0.6 if is_new else 0.4):
            affinity["podAntiAffinity"][REQUIRED] = self.several(self.pod_term)
        for kind in ("podAffinity", "podAntiAffinity"):
            if self.about("preferences", 0.35):
                affinity[kind][PREFERRED] = self.weighted("podAffinityTerm", self.pod_term)
        if self.about("priorities", 0.9):
            low, high = ["scavenger", "low", "low", "middle"], ["middle", "high", "high", "high", "patient"]
            spec["priorityClassName"] = self.choice(high + ["low"] if is_new else low + ["high"])
        ns = (
            "red" if self.chance(0.85 if "spread" in self.topics else 0.6) else self.choice(["green", "blue"])
        )
        return {**manifest("v1", "Pod", name, spec=spec), "metadata": f.metadata(name, ns, labels=labels)}

    def resident(self, order):
        """It is put on its node unchecked, so some nodes hold more than they have."""
        pod = self.pod(f"{self.name}-old{order}", False)
        node = pod["spec"]["nodeName"] = self.choice(self.node_names)
        self.give_up_taken_ports(pod["spec"])
        if self.chance(0.08):
            return {**pod, "status": {"phase": self.choice(["Succeeded", "Failed"])}}
        if self.free_devices.get(node) and self.chance(0.5):
            self.hold_device(pod, node)
        return {**pod, "status": started(order)} if self.about("priorities") else pod

    def give_up_taken_ports(self, spec):
        """No kubelet runs two pods on one port, and kube-scheduler would free it when either leaves."""
        for container in spec["containers"] + spec.get("initContainers", []):
            for port in container.pop("ports", []):
                key = (spec["nodeName"], port["containerPort"], port.get("protocol"))
                if key not in self.held_ports:
                    self.held_ports.add(key)
                    container["ports"] = [port]

    def newcomer(self, name):
        pod = self.pod(name, True)
        spec = pod["spec"]
        node_affinity = spec["affinity"]["nodeAffinity"]
        if self.about("taints") or self.about("spread", 0.2):
            spec["tolerations"] = self.several(self.toleration, 0, 2)
        if self.about("selectors", 0.35) or self.about("spread", 0.3):
            key = self.choice(list(NODE_LABELS))
            spec["nodeSelector"] = {key: self.choice(NODE_LABELS[key])}
        if self.about("selectors", 0.8):
            node_affinity[REQUIRED] = {"nodeSelectorTerms": self.several(self.node_term)}
        if self.about("preferences", 0.5):
            node_affinity[PREFERRED] = self.weighted("preference", self.node_term)
        for topic, when, often in (("spread", "DoNotSchedule", 1), ("preferences", "ScheduleAnyway", 0.5)):
            for key in self.some([HOST, ZONE, "rack"], 1, 2) if self.about(topic, often) else []:
                rule = self.spread(key, when, pod["metadata"]["labels"])
                spec.setdefault("topologySpreadConstraints", []).append(rule)
        if self.about("devices", 0.85):
            self.claim_devices(pod)
        return pod

    def slice(self, node):
        self.free_devices[node] = [f"gpu-{i}" for i in range(self.randint(2, 6))]
        devices = [
            {"name": name, "attributes": {"size": {"string": self.choice(["small", "large"])}}}
            for name in self.free_devices[node]
        ]
        pool = {"name": node, "generation": 1, "resourceSliceCount": 1}
        spec = {"driver": DRIVER, "nodeName": node, "pool": pool, "devices": devices}
        return manifest(DRA, "ResourceSlice", node, spec=spec)

    def add_claim(self, pod, requests, **status):
        name, ns = pod["metadata"]["name"], pod["metadata"]["namespace"]
        named = [{"name": f"r{i}", "exactly": request} for i, request in enumerate(requests)]
        spec = {"devices": {"requests": named}}
        self.device_objects.append(manifest(DRA, "ResourceClaim", name, ns, spec=spec, **status))
        self.claim_names.append((ns, name))
        pod["spec"]["resourceClaims"] = [{"name": "gpus", "resourceClaimName": name}]

    def hold_device(self, pod, node):
        result = {"request": "r0", "driver": DRIVER, "pool": node, "device": self.free_devices[node].pop()}
        here = {"matchFields": [{"key": "metadata.name", "operator": "In", "values": [node]}]}
        name = pod["metadata"]["name"]
        status = {
            "allocation": {"devices": {"results": [result]}, "nodeSelector": {"nodeSelectorTerms": [here]}},
            "reservedFor": [{"resource": "pods", "name": name, "uid": name}],
        }
        self.add_claim(pod, [{"deviceClassName": "any"}], status=status)

    def device_request(self):
        request = {"deviceClassName": self.choice(["any", "any", "large"])}
        request |= self.maybe(0.15, selectors=cel(f'device.attributes["{DRIVER}"].size == "small"'))
        return request | (
            {"allocationMode": "All"} if self.chance(0.15) else {"count": self.choice([1, 1, 2, 3])}
        )

    def claim_devices(self, pod):
        shareable = [name for ns, name in self.claim_names if ns == pod["metadata"]["namespace"]]
        if shareable and self.chance(0.2):
            pod["spec"]["resourceClaims"] = [{"name": "gpus", "resourceClaimName": self.choice(shareable)}]
        else:
            self.add_claim(pod, self.several(self.device_request, 1, self.choice([1, 2])))
