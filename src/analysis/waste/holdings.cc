#include "analysis/waste/holdings.h"

#include <algorithm>

#include "base/text.h"
#include "fleet/owners.h"
#include "model/catalogue.h"

namespace gpuplan {
namespace {

// The pod, its owners and its namespace, nearest first.
std::vector<const Metadata*> Lineage(const Objects& objects, const Holding& holding) {
  std::vector<const Metadata*> lineage;
  if (holding.object != nullptr) {
    lineage.push_back(&holding.object->meta);
    for (const OwnerRef& owner : OwnerChain(objects, *holding.object)) {
      lineage.push_back(FindOwner(objects, holding.pod.ns, owner));
    }
  }
  if (const Namespace* ns = FindObject(objects.namespaces, "", holding.pod.ns)) lineage.push_back(&ns->meta);
  std::erase(lineage, nullptr);
  return lineage;
}

void ReadAnnotations(const Objects& objects, Holding& holding) {
  for (const Metadata* meta : Lineage(objects, holding)) {
    if (holding.contact.empty()) holding.contact = meta->annotations[kContactAnnotation];
    const Keep keep = KeepOn(*meta);
    holding.keep = {std::max(holding.keep.until, keep.until), std::max(holding.keep.invalid, keep.invalid)};
  }
}

void FindMinimum(const Objects& objects, Holding& holding) {
  const auto namespace_of = [](const Autoscaler& each) -> std::string_view { return each.meta.ns; };
  for (const Autoscaler& autoscaler :
       std::ranges::equal_range(objects.autoscalers, holding.pod.ns, {}, namespace_of)) {
    if (!Has(holding.owners, autoscaler.target.KindAndName())) continue;
    const int64_t replicas =
        autoscaler.current_replicas > 0 ? autoscaler.current_replicas.value_or(0) : holding.pods_in_workload;
    holding.min_replicas = autoscaler.min_replicas;
    holding.at_minimum = replicas <= autoscaler.min_replicas;
    return;
  }
  holding.at_minimum = std::ranges::any_of(holding.owners, [](const std::string& owner) {
    return owner.starts_with("Revision/") || owner.starts_with("InferenceService/");
  });
  for (const char* key : kScaleToZeroLabels) {
    holding.at_minimum |= holding.object != nullptr && holding.object->meta.labels.Find(key);
  }
  if (holding.at_minimum) holding.min_replicas = holding.pods_in_workload;
}

}  // namespace

// A date alone includes that day. There is no way to say "for ever".
Keep KeepOn(const Metadata& object) {
  constexpr size_t kDateLength = 10;
  if (!object.annotations.Find(kKeepAnnotation)) return {};
  const std::string_view text = Trim(object.annotations[kKeepAnnotation]);
  const std::optional<Time> time = ParseNumber(text) ? std::nullopt : ParseTime(text);
  if (!time) return {.invalid = fmt::format("\"{}\"", Excerpt(text))};
  return {.until = *time + std::chrono::days(text.size() == kDateLength ? 1 : 0)};
}

const Slice* HeldDevice::AsSlice() const {
  const auto found = std::ranges::find_if(gpu->slices, [&](const Slice& slice) { return &slice == device; });
  return found != gpu->slices.end() ? &*found : nullptr;
}

double HeldDevice::Gpus() const {
  const auto weight = [](const Holder& each) {
    return each.reserves_for_others ? 0 : each.share.value_or(static_cast<double>(each.units));
  };
  double all = 0;
  for (const Holder& each : device->holders) all += weight(each);
  const Slice* slice = AsSlice();
  const double size = slice != nullptr ? ComputeShare(gpu->model, slice->profile).value_or(0) : 1;
  return all > 0 ? size * weight(*holder) / all : 0;
}

std::vector<Holding> FindHoldings(const ClusterView& view, const Settings& settings) {
  const Objects& objects = view.inputs.objects;
  std::map<PodName, std::vector<HeldDevice>> by_pod;
  for (const Gpu& gpu : view.cluster.gpus) {
    for (const Device* device : gpu.Devices()) {
      for (const Holder& holder : device->holders) {
        if (!holder.reserves_for_others) by_pod[holder.pod].push_back({&gpu, device, &holder});
      }
    }
  }
  std::vector<Holding> holdings;
  std::map<std::pair<std::string, std::string>, int64_t> sizes;
  for (auto& [name, devices] : by_pod) {
    const Pod* pod = FindObject(objects.pods, name.ns, name.name);
    if (pod != nullptr ? !pod->IsBound() : view.cluster.pods_listed) continue;
    const Holder& holder = *devices.front().holder;
    holdings.push_back({.pod = name,
                        .workload = holder.owners.empty() ? "Pod/" + name.name : holder.Workload(),
                        .team = holder.team,
                        .owners = holder.owners,
                        .object = pod,
                        .devices = std::move(devices)});
    ++sizes[holdings.back().Group()];
  }
  for (Holding& holding : holdings) {
    holding.pods_in_workload = sizes[holding.Group()];
    ReadAnnotations(objects, holding);
    const std::string* contact = FindOrNull(settings.contacts, holding.team);
    if (holding.contact.empty() && contact != nullptr) holding.contact = *contact;
    FindMinimum(objects, holding);
  }
  return holdings;
}

std::optional<double> MonthlyPrice(const Gpu& gpu, const ClusterView& view, const PriceList& prices) {
  const Node* node = FindObject(view.inputs.objects.nodes, "", gpu.node);
  const Price* price =
      prices.Find(view.cluster.name, gpu.model, node != nullptr ? node->meta.labels : Labels());
  return price != nullptr ? std::optional(price->per_hour * kHoursPerMonth) : std::nullopt;
}

}  // namespace gpuplan
