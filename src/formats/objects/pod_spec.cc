#include "formats/objects/pod_spec.h"

#include "formats/objects/fields.h"

namespace gpuplan {
namespace {

constexpr std::string_view kRequiredTerms = "requiredDuringSchedulingIgnoredDuringExecution";
constexpr std::string_view kPreferredTerms = "preferredDuringSchedulingIgnoredDuringExecution";

Result<Container> DecodeContainer(JsonView holder) {
  Container container;
  ASSIGN_OR_RETURN(container.requests, DecodeResources(holder["resources"]["requests"]));
  ASSIGN_OR_RETURN(container.limits, DecodeResources(holder["resources"]["limits"]));
  return container;
}

std::vector<Requirement> DecodeNodeTerm(JsonView term) {
  std::vector<Requirement> requirements = DecodeRequirements(term["matchExpressions"]);
  Append(requirements, DecodeRequirements(term["matchFields"]));
  return requirements;
}

PeerSelector DecodePeers(JsonView term) {
  return {DecodeSelector(term["labelSelector"]),     term["matchLabelKeys"].Texts(),
          term["mismatchLabelKeys"].Texts(),         term["namespaces"].Texts(),
          DecodeSelector(term["namespaceSelector"]), term["topologyKey"].Text()};
}

int64_t WeightIn(JsonView term) { return std::clamp<int64_t>(term["weight"].Integer().value_or(0), 0, 100); }

void DecodeAffinities(JsonView affinity, PodSpec& spec) {
  for (const JsonView each : affinity["nodeAffinity"][kPreferredTerms].Elements()) {
    spec.preferences.push_back({WeightIn(each), DecodeNodeTerm(each["preference"])});
  }
  for (const bool anti : {false, true}) {
    const JsonView terms = affinity[anti ? "podAntiAffinity" : "podAffinity"];
    for (const JsonView each : terms[kRequiredTerms].Elements()) {
      spec.affinities.push_back({DecodePeers(each), anti});
    }
    for (const JsonView each : terms[kPreferredTerms].Elements()) {
      spec.affinities.push_back({DecodePeers(each["podAffinityTerm"]), anti, WeightIn(each)});
    }
  }
}

SpreadConstraint DecodeSpread(JsonView json) {
  return {.peers = DecodePeers(json),
          .max_skew = Int32In(json["maxSkew"]).value_or(1),
          .min_domains = Int32In(json["minDomains"]).value_or(1),
          .required = json["whenUnsatisfiable"].String() != "ScheduleAnyway",
          .honors_affinity = json["nodeAffinityPolicy"].String() != "Ignore",
          .honors_taints = json["nodeTaintsPolicy"].String() == "Honor"};
}

// On the host's network, every port of a container is the host's.
void DecodePorts(JsonView container, bool on_host_network, std::vector<HostPort>& ports) {
  for (const JsonView each : container["ports"].Elements()) {
    const int64_t port =
        FirstOf(Int32In(each["hostPort"]), on_host_network ? Int32In(each["containerPort"]) : 0).value_or(0);
    const std::string ip = each["hostIP"].Text();
    if (port > 0) {
      ports.push_back({each["protocol"] ? each["protocol"].Text() : "TCP", ip == "0.0.0.0" ? "" : ip, port});
    }
  }
}

bool IsSidecar(JsonView container) { return container["restartPolicy"].String() == "Always"; }

}  // namespace

std::vector<Taint> DecodeTaints(JsonView list) {
  std::vector<Taint> taints;
  for (const JsonView each : list.Elements()) {
    taints.push_back({each["key"].Text(), each["value"].Text(), each["effect"].Text()});
  }
  return taints;
}

std::vector<Toleration> DecodeTolerations(JsonView list) {
  std::vector<Toleration> tolerations;
  for (const JsonView each : list.Elements()) {
    tolerations.push_back({each["key"].Text(), each["value"].Text(), each["effect"].Text(),
                           each["operator"].Text() == "Exists"});
  }
  return tolerations;
}

std::vector<Requirement> DecodeRequirements(JsonView list) {
  std::vector<Requirement> requirements;
  for (const JsonView each : list.Elements()) {
    requirements.push_back({each["key"].Text(), each["operator"].Text(), each["values"].Texts()});
  }
  return requirements;
}

std::optional<LabelSelector> DecodeSelector(JsonView selector) {
  if (!selector.IsObject()) return std::nullopt;
  LabelSelector decoded{DecodeRequirements(selector["matchExpressions"])};
  for (const auto& [key, value] : selector["matchLabels"].Members()) {
    decoded.requirements.push_back({std::string(key), "In", {value.Text()}});
  }
  return decoded;
}

Result<PodSpec> DecodeContainers(JsonView spec) {
  if (!spec["containers"].IsArray()) return BadInput("it has no list of spec.containers");
  PodSpec decoded;
  for (const bool is_init : {true, false}) {
    for (const JsonView each : spec[is_init ? "initContainers" : "containers"].Elements()) {
      ASSIGN_OR_RETURN(decoded.containers.emplace_back(), DecodeContainer(each));
      decoded.containers.back().is_init = is_init;
      decoded.containers.back().is_sidecar = is_init && IsSidecar(each);
    }
  }
  ASSIGN_OR_RETURN(decoded.whole, DecodeContainer(spec));
  ASSIGN_OR_RETURN(decoded.overhead, DecodeResources(spec["overhead"]));
  return decoded;
}

NodeConstraints DecodeConstraints(JsonView spec) {
  NodeConstraints constraints{.selector = DecodeLabels(spec["nodeSelector"]),
                              .tolerations = DecodeTolerations(spec["tolerations"])};
  for (const JsonView term :
       spec["affinity"]["nodeAffinity"][kRequiredTerms]["nodeSelectorTerms"].Elements()) {
    constraints.affinity.push_back(DecodeNodeTerm(term));
  }
  return constraints;
}

bool IsUnevictable(JsonView metadata) {
  for (const char* map : {"annotations", "labels"}) {
    if (const JsonView value = metadata[map]["volcano.sh/preemptable"]) {
      return !Has(std::array{"1", "t", "T", "true", "True", "TRUE"}, value.Text());
    }
  }
  return false;
}

Result<PodSpec> DecodePodSpec(JsonView pod) {
  const JsonView spec = pod["spec"];
  const JsonView annotations = pod["metadata"]["annotations"];
  ASSIGN_OR_RETURN(PodSpec decoded, DecodeContainers(spec));
  decoded.nodes = DecodeConstraints(spec);
  DecodeAffinities(spec["affinity"], decoded);
  for (const JsonView each : spec["topologySpreadConstraints"].Elements()) {
    decoded.spread.push_back(DecodeSpread(each));
  }
  const bool on_host_network = spec["hostNetwork"].Boolean() == true;
  for (const JsonView each : spec["containers"].Elements()) DecodePorts(each, on_host_network, decoded.ports);
  for (const JsonView each : spec["initContainers"].Elements()) {
    if (IsSidecar(each)) DecodePorts(each, on_host_network, decoded.ports);
  }
  for (const JsonView each : spec["resourceClaims"].Elements()) {
    decoded.claims.push_back({each["resourceClaimName"].Text(), each["resourceClaimTemplateName"].Text()});
  }
  decoded.priority = Int32In(spec["priority"]);
  decoded.priority_class = spec["priorityClassName"].Text();
  decoded.runtime_class = spec["runtimeClassName"].Text();
  if (spec["schedulerName"].String() != "default-scheduler") decoded.scheduler = spec["schedulerName"].Text();
  decoded.pod_group = annotations["scheduling.k8s.io/group-name"].Text();
  if (decoded.pod_group.empty()) {
    decoded.pod_group = pod["metadata"]["labels"]["scheduling.x-k8s.io/pod-group"].Text();
  }
  decoded.volcano_queue = annotations["scheduling.volcano.sh/queue-name"].Text();
  decoded.is_unevictable = IsUnevictable(pod["metadata"]);
  decoded.kueue_workload = annotations["kueue.x-k8s.io/workload"].Text();
  decoded.never_preempts = spec["preemptionPolicy"].String() == "Never";
  decoded.gated = std::ranges::any_of(spec["schedulingGates"].Elements(), [](JsonView gate) {
    return !gate["name"].String().starts_with("kueue.x-k8s.io/");
  });
  decoded.has_deadline = spec["activeDeadlineSeconds"].IsScalar();
  decoded.has_volume_claims = std::ranges::any_of(spec["volumes"].Elements(), [](JsonView volume) {
    return volume["persistentVolumeClaim"] || volume["ephemeral"];
  });
  for (const JsonView volume : spec["volumes"].Elements()) {
    if (const JsonView claim = volume["persistentVolumeClaim"]["claimName"]) {
      decoded.volume_claims.push_back(claim.Text());
    }
  }
  return decoded;
}

}  // namespace gpuplan
