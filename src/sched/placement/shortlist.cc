#include "sched/placement/shortlist.h"

namespace gpuplan {
namespace {

// Up to this many hosts, kube-scheduler scores them all.
constexpr size_t kAllAreScored = 100;
constexpr size_t kSampleSize = 16;

}  // namespace

void Shortlist::CatchUp(const std::vector<HostId>& openings, size_t hosts) {
  if (hosts > is_listed_.size()) is_listed_.resize(hosts);
  for (; openings_seen_ < openings.size(); ++openings_seen_) {
    const HostId host = openings[openings_seen_];
    if (host >= hosts) continue;
    if (!is_listed_[host]) listed_.push_back(host);
    is_listed_[host] = true;
  }
}

std::vector<HostId> Shortlist::Sample(const Filter& filter, const Hosts& hosts) {
  const size_t wanted = hosts.Size() <= kAllAreScored ? kAllAreScored : kSampleSize;
  std::vector<HostId> sample;
  std::vector<size_t> closed;
  for (size_t left = listed_.size(); left > 0 && sample.size() < wanted; --left, ++next_) {
    if (next_ >= listed_.size()) next_ = 0;
    const HostId host = listed_[next_];
    if (host >= hosts.Size() || filter.CheckNode(host) || filter.LacksRoom(hosts[host])) {
      closed.push_back(next_);
      continue;
    }

    if (!filter.Check(host)) sample.push_back(host);
  }
  std::ranges::sort(closed, std::greater());
  for (const size_t at : closed) {
    is_listed_[listed_[at]] = false;
    listed_[at] = listed_.back();
    listed_.pop_back();
  }
  if (!listed_.empty()) refusal.clear();
  std::ranges::sort(sample);
  return sample;
}

Shortlist& Shortlists::Of(Filter& filter, const Hosts& hosts) {
  const PodSpec& spec = *filter.shape.spec;
  const auto found = std::ranges::find_if(families_, [&](const Family& each) {
    return each.spec->nodes == spec.nodes && each.spec->node_name == spec.node_name &&
           each.spec->is_anonymous == spec.is_anonymous;
  });
  Family& family = found != families_.end() ? *found : families_.emplace_back(Family{filter.shape.spec});
  family.checks.resize(hosts.Size());
  filter.ShareNodeChecks(family.checks);
  for (; family.openings_seen < hosts.Openings().size(); ++family.openings_seen) {
    const HostId host = hosts.Openings()[family.openings_seen];
    if (host >= hosts.Size()) continue;
    family.checks[host].reset();
    if (!filter.CheckNode(host)) family.openings.push_back(host);
  }
  Shortlist& list = family.by_size[filter.shape.requests];
  list.CatchUp(family.openings, hosts.Size());
  return list;
}

}  // namespace gpuplan
