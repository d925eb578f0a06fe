#include "model/objects.h"

#include <numeric>
#include <tuple>

namespace gpuplan {
namespace {

template <typename Object>
auto Identity(const Object& object) {
  return std::tie(object.meta.ns, object.meta.name);
}

auto Identity(const Workload& workload) {
  return std::tie(workload.meta.ns, workload.meta.name, workload.kind);
}

auto Identity(const ShortJob& job) { return std::tie(job.meta.ns, job.meta.name, job.kind); }
auto Identity(const Job& job) { return std::tie(job.meta.ns, job.meta.name, job.kind); }

template <typename Object>
void KeepNewestCopies(std::vector<Object>& objects) {
  const auto out_of_order = [](const Object& a, const Object& b) { return Identity(a) >= Identity(b); };
  if (std::ranges::adjacent_find(objects, out_of_order) == objects.end()) return;
  // Objects are large, so their positions are sorted. Of equal versions, the one read last wins.
  std::vector<size_t> order(objects.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](size_t at) {
    return std::tuple(Identity(objects[at]), objects[at].meta.resource_version, at);
  });
  std::vector<Object> kept;
  kept.reserve(objects.size());
  for (const size_t at : order) {
    if (!kept.empty() && Identity(kept.back()) == Identity(objects[at])) kept.pop_back();
    kept.push_back(std::move(objects[at]));
  }
  objects = std::move(kept);
}

template <typename Object>
void MergeList(std::vector<Object>& to, std::vector<Object>& from) {
  if (to.empty()) {
    to = std::move(from);
  } else {
    Append(to, std::move(from));
  }
}

}  // namespace

void ShareLastSpec(std::vector<Pod>& pods) {
  if (pods.size() < 2) return;
  const SharedSpec& before = pods[pods.size() - 2].spec;
  if (SharedSpec& last = pods.back().spec; last && before && *last == *before) last = before;
}

void Objects::MarkListed(std::string_view kind) {
  if (!Listed(kind)) listed.emplace_back(kind);
}

void Objects::Merge(Objects other) {
  ForEachListMember([&](const char* /*name*/, auto list) { MergeList(this->*list, other.*list); });
  for (const std::string& kind : other.listed) MarkListed(kind);
  Append(withheld, std::move(other.withheld));
  newest = std::max(newest, other.newest);
}

void Objects::Normalize() {
  ForEachListMember([&](const char* /*name*/, auto list) { KeepNewestCopies(this->*list); });
}

}  // namespace gpuplan
