"""Namespaces with random quotas, and pods to create in them. A seed fixes each one."""

from support import fleet as f
from support.placement_cases import HOST, PREFERRED, Dice, manifest

MIG = "nvidia.com/mig-1g.10gb"
CLASSES = ["batch", "urgent"]
AMOUNTS = {
    "cpu": ["250m", "500m", "1", "2"],
    "memory": ["512Mi", "1G", "1Gi", "2Gi"],
    "ephemeral-storage": ["1Gi", "2Gi", "4Gi"],
}
COUNTS = {"pods": "2346", "count/pods": "2346"}
COMPUTE = {
    prefix + name: hard
    for name, hard in {"cpu": ["2", "3500m", "6", "10"], "memory": ["3Gi", "4G", "6Gi", "12Gi"]}.items()
    for prefix in ("", "requests.", "limits.")
}
OTHERS = {
    **{f"{prefix}ephemeral-storage": ["2Gi", "4Gi", "8Gi"] for prefix in ("", "requests.", "limits.")},
    **{f"{prefix}hugepages-2Mi": ["0", "128Mi"] for prefix in ("", "requests.")},
    f"requests.{MIG}": "027",
}
ENFORCE_NOTHING = {f.GPU: "01", f"limits.{f.GPU}": "01", "requests.storage": ["0"], "services": "0"}
SCOPES = ["Terminating", "NotTerminating", "BestEffort", "NotBestEffort", "CrossNamespacePodAffinity"]


class Namespace(Dice):
    def __init__(self, seed):
        super().__init__(seed)
        self.name = f"ns{seed}"
        self.is_careful = self.chance(0.5)  # Most of its containers state CPU and memory.
        self.residents = [self.resident(f"old{i}") for i in range(self.randint(0, 2))]
        self.quotas = [self.quota(f"quota{i}") for i in range(self.randint(1, 2))]
        self.limit_ranges = [self.limit_range()] if self.chance(0.4) else []
        self.newcomers = [self.pod(f"new{i}") for i in range(4)]

    def container(self, name):
        requests, limits = {}, {}
        for resource, amounts in AMOUNTS.items():
            low, high = sorted(self.choices(range(len(amounts)), k=2))
            often = 0.9 if self.is_careful and resource != "ephemeral-storage" else 0.25
            requests |= self.maybe(often, **{resource: amounts[low]})
            limits |= self.maybe(often, **{resource: amounts[high]})
        limits |= self.maybe(0.6, **{f.GPU: self.choice("1124")}) | self.maybe(
            0.2, **{MIG: self.choice("17")}
        )
        if "memory" in limits and self.chance(0.2):
            limits["hugepages-2Mi"] = "128Mi"
        return f.container(0, name=name, resources={"requests": requests, "limits": limits})

    def pod(self, name):
        spec = {"containers": [self.container(f"main-{i}") for i in range(self.choice([1, 1, 1, 2]))]}
        if self.chance(0.25):
            spec["initContainers"] = [
                self.container(f"init-{i}") | self.maybe(0.5, restartPolicy="Always")
                for i in range(self.randint(1, 2))
            ]
        spec |= self.maybe(0.4, priorityClassName=self.choice(CLASSES), activeDeadlineSeconds=3600)
        spec |= self.maybe(0.15, runtimeClassName="sandbox")
        if self.chance(0.3):
            term = {"topologyKey": HOST, **self.maybe(0.4, namespaces=["default"], namespaceSelector={})}
            spec["affinity"] = {"podAntiAffinity": {PREFERRED: [{"weight": 1, "podAffinityTerm": term}]}}
        return manifest("v1", "Pod", name, self.name, spec=spec)

    def resident(self, name):
        pod = self.pod(name)
        pod["spec"] |= self.maybe(0.7, nodeName="vast")
        return pod | self.maybe(0.3, status={"phase": self.choice(["Succeeded", "Failed"])})

    def scope(self):
        if self.chance(0.6):
            return {"scopeName": self.choice(SCOPES), "operator": "Exists"}
        operator = self.choice(["In", "In", "NotIn", "Exists", "DoesNotExist"])
        values = {"values": self.some(CLASSES, 1, 2)} if operator.endswith("In") else {}
        return {"scopeName": "PriorityClass", "operator": operator, **values}

    def quota(self, name):
        spec, scope = {}, self.scope() if self.chance(0.5) else {}
        if scope:
            is_plain = scope["operator"] == "Exists" and self.chance(0.5)
            spec = (
                {"scopes": [scope["scopeName"]]}
                if is_plain
                else {"scopeSelector": {"matchExpressions": [scope]}}
            )
            if not is_plain and scope["scopeName"] == "PriorityClass" and self.chance(0.3):
                spec["scopes"] = [self.choice(SCOPES[:2])]
        # The server takes few standard keys beside a scope.
        groups = [COUNTS, {f"requests.{f.GPU}": "02468"}]
        groups += [] if scope.get("scopeName") == "BestEffort" else [COMPUTE, COMPUTE]
        groups += [] if scope else [OTHERS, OTHERS, ENFORCE_NOTHING]
        spec["hard"] = {}
        for group in self.several(lambda: self.choice(groups), 1, 3):
            key = self.choice(list(group))
            spec["hard"][key] = self.choice(group[key])
        return manifest("v1", "ResourceQuota", name, self.name, spec=spec)

    def limit_range(self):
        """Each field can stand in for another that is left out."""
        fields = {
            "min": {"cpu": "250m", "memory": self.choice(["256Mi", "256Mi", "1G"])},
            "defaultRequest": {"cpu": "500m", "memory": "1G"},
            "default": {"cpu": self.choice(["500m", "1"]), "memory": self.choice(["1Gi", "2Gi"])},
            "max": {"cpu": "2", "memory": "2Gi"},
        }
        limit = {field: self.maybe(0.8, **fields[field]) for field in self.some(fields, 1, 3)}
        if self.chance(0.15):
            limit.setdefault("max", {})[f.GPU] = "2"
        limits = [{"type": "Container", **limit}]
        return manifest("v1", "LimitRange", "defaults", self.name, spec={"limits": limits})
