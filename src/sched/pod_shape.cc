#include "sched/pod_shape.h"

#include <span>

#include "fleet/layout.h"

namespace gpuplan {
namespace {

std::span<const LimitRange> LimitRangesIn(std::string_view ns, const Objects& objects) {
  return std::ranges::equal_range(objects.limit_ranges, ns, {},
                                  [](const LimitRange& range) { return std::string_view(range.meta.ns); });
}

// The first resource that it allows no such amount of.
std::optional<std::string> OutOfRange(const PodSpec& spec, const LimitRange& range) {
  for (const Container& container : spec.containers) {
    for (const auto& [name, amount] : container.Requests()) {
      const int64_t* limit = FindOrNull(container.limits, name);
      const int64_t* most = FindOrNull(range.most, name);
      if (amount < Amount(range.least, name) || (limit != nullptr && *limit < amount)) return name;
      if (most != nullptr && (limit == nullptr || *limit > *most)) return name;
    }
  }
  for (const auto& [name, most] : range.most_in_pod) {
    const Resources limits = spec.Limits();
    if (!limits.contains(name) || std::max(Amount(limits, name), Amount(spec.Requests(), name)) > most) {
      return name;
    }
  }
  return std::nullopt;
}

void AddDefaults(const Container& defaults, Defaulting order, PodSpec& spec) {
  for (Container& container : spec.containers) {
    if (order == Defaulting::kApiServer) container.requests = container.Requests();
    container.limits.insert(defaults.limits.begin(), defaults.limits.end());
    container.requests.merge(defaults.Requests());
  }
}

void AddClaim(const PodClaim& named, const Objects& objects, PodShape& shape) {
  const bool is_shared = !named.claim.empty();
  const std::string& name = is_shared ? named.claim : named.claim_template;
  const char* kind = is_shared ? "ResourceClaim" : "ResourceClaimTemplate";
  const DeviceClaim* claim =
      FindObject(is_shared ? objects.device_claims : objects.claim_templates, shape.ns, name);
  if (claim == nullptr) {
    if (objects.Listed(kind)) {
      shape.flaw = {Blocker::kConfiguration, {"why.missing", {{"kind", kind}, {"name", name}}}};
    }
    return;
  }
  ClaimNeed& need =
      shape.claims.emplace_back(ClaimNeed{is_shared ? shape.ns + "/" + name : "", claim->requests});
  for (DeviceRequest& request : need.requests) {
    if (const DeviceClass* known = FindObject(objects.device_classes, "", request.device_class)) {
      Append(request.selector.requirements, known->selector.requirements);
      request.selector.has_other_tests |= known->selector.has_other_tests;
    } else if (objects.Listed("DeviceClass")) {
      shape.flaw = {Blocker::kConfiguration,
                    {"why.missing", {{"kind", "DeviceClass"}, {"name", request.device_class}}}};
    } else {
      // Drivers name their plainest class after themselves.
      request.selector.requirements.push_back({"driver", "In", {request.device_class}});
      request.selector.has_other_tests = true;
    }
  }
}

void AddVolumes(const Objects& objects, PodShape& shape) {
  shape.has_unchecked_volumes = shape.spec->has_volume_claims && shape.spec->volume_claims.empty();
  for (const std::string& name : shape.spec->volume_claims) {
    const VolumeClaim* claim = FindObject(objects.volume_claims, shape.ns, name);
    const Volume* volume = claim != nullptr ? FindObject(objects.volumes, "", claim->volume) : nullptr;
    shape.has_unchecked_volumes |= volume == nullptr;
    if (volume != nullptr && !volume->nodes.affinity.empty()) shape.volumes.emplace_back(name, volume->nodes);
    if (claim == nullptr && objects.Listed("PersistentVolumeClaim")) {
      shape.flaw = {Blocker::kVolume, {"why.missing", {{"kind", "PersistentVolumeClaim"}, {"name", name}}}};
    }
  }
}

}  // namespace

SharedSpec WithDefaults(const SharedSpec& spec, std::string_view ns, const Objects& objects,
                        Defaulting order) {
  const RuntimeClass* runtime = FindObject(objects.runtime_classes, "", spec->runtime_class);
  const std::span<const LimitRange> ranges = LimitRangesIn(ns, objects);
  if (runtime == nullptr && ranges.empty()) return spec;
  PodSpec filled = *spec;
  for (const LimitRange& range : ranges) AddDefaults(range.defaults, order, filled);
  if (runtime != nullptr && filled.overhead.empty()) filled.overhead = runtime->overhead;
  if (runtime != nullptr && order == Defaulting::kApiServer) {
    for (const auto& [key, value] : runtime->nodes.selector.Entries()) filled.nodes.selector.Add(key, value);
    Append(filled.nodes.tolerations, runtime->nodes.tolerations);
  }
  return std::make_shared<const PodSpec>(std::move(filled));
}

const PriorityClass* PriorityClassOf(const PodSpec& spec, const Objects& objects) {
  if (!spec.priority_class.empty()) return FindObject(objects.priority_classes, "", spec.priority_class);
  const PriorityClass* lowest = nullptr;
  for (const PriorityClass& each : objects.priority_classes) {
    if (each.is_default && (lowest == nullptr || each.value < lowest->value)) lowest = &each;
  }
  return lowest;
}

SharedShape ShapeOfPod(std::string ns, Labels labels, const SharedSpec& spec, const Objects& objects,
                       bool exists) {
  const PriorityClass* named = spec->priority ? nullptr : PriorityClassOf(*spec, objects);
  PodShape shape{.ns = std::move(ns),
                 .labels = std::move(labels),
                 .spec = spec,
                 .requests = spec->Requests(),
                 .priority = spec->priority.value_or(named != nullptr ? named->value : 0),
                 .never_preempts = spec->never_preempts || (named != nullptr && named->never_preempts)};
  if (!spec->priority && named == nullptr && !spec->priority_class.empty() &&
      objects.Listed("PriorityClass")) {
    shape.flaw = {Blocker::kConfiguration,
                  {"why.missing", {{"kind", "PriorityClass"}, {"name", spec->priority_class}}}};
  }
  for (const PodClaim& claim : spec->claims) AddClaim(claim, objects, shape);
  AddVolumes(objects, shape);
  for (const LimitRange& range : LimitRangesIn(shape.ns, objects)) {
    if (const auto resource = exists ? std::nullopt : OutOfRange(*spec, range)) {
      shape.flaw = {Blocker::kConfiguration,
                    {"why.limit-range", {{"name", range.meta.name}, {"resource", *resource}}}};
    }
  }
  if (spec->gated) shape.flaw = {Blocker::kConfiguration, {"why.gated"}};
  return std::make_shared<const PodShape>(std::move(shape));
}

GpuCount GpusIn(const Resources& requests, const Node* node) {
  GpuCount count;
  const std::optional<NodeLayout> layout =
      node != nullptr && RequestsGpus(requests) ? DescribeNode(*node) : std::nullopt;
  for (const auto& [name, amount] : requests) {
    if (!IsGpuResource(name)) continue;
    bool is_part = Contains(name, "/mig-") || name.ends_with(".shared") || Contains(name, "vgpu");
    for (const Offer& offer : layout ? layout->offers : std::vector<Offer>()) {
      is_part |= offer.resource == name && (!offer.profile.empty() || offer.sharing != GpuType::kFull);
    }
    (is_part ? count.slices : count.gpus) += amount;
  }
  return count;
}

GpuCount GpusInDevice(std::string_view driver, std::string_view type) {
  if (driver.starts_with("mig.") || (driver.starts_with("gpu.") && type == "mig")) return {.slices = 1};
  return {.gpus = driver.starts_with("gpu.") ? 1 : 0};
}

GpuCount GpusOf(const PodShape& shape, const Node* node) {
  GpuCount count = GpusIn(shape.requests, node);
  for (const ClaimNeed& claim : shape.claims) {
    for (const DeviceRequest& request : claim.requests) {
      const auto value_of = [&](std::string_view ending) -> std::string_view {
        for (const Requirement& each : request.selector.requirements) {
          if (each.key.ends_with(ending) && each.op == "In" && !each.values.empty()) {
            return each.values.front();
          }
        }
        return "";
      };
      count.Add(GpusInDevice(value_of("driver"), value_of("/type")), request.count.value_or(1));
    }
  }
  return count;
}

}  // namespace gpuplan
