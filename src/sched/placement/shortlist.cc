#include "sched/placement/shortlist.h"

namespace gpuplan {
namespace {

// Up to this many hosts, kube-scheduler scores them all.
constexpr size_t kAllAreScored = 100;
constexpr size_t kSampleSize = 16;

}  // namespace

void Shortlist::CatchUp(const Hosts& hosts) {
  const std::vector<HostId>& openings = hosts.Openings();
  for (; openings_seen_ < openings.size(); ++openings_seen_) {
    const HostId host = openings[openings_seen_];
    if (host >= is_listed_.size()) is_listed_.resize(host + 1);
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
    if (host >= hosts.Size() || filter.IsClosed(host)) {
      closed.push_back(next_);
    } else if (!filter.Check(host)) {
      sample.push_back(host);
    }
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

Shortlist& Shortlists::Of(const SharedShape& shape, const Hosts& hosts) {
  auto& lists = by_size_[shape->requests];
  auto found = std::ranges::find_if(lists, [&](const auto& each) {
    return each.first->nodes == shape->spec->nodes && each.first->node_name == shape->spec->node_name &&
           each.first->is_anonymous == shape->spec->is_anonymous;
  });
  Shortlist& list =
      found != lists.end() ? found->second : lists.emplace_back(shape->spec, Shortlist()).second;
  list.CatchUp(hosts);
  return list;
}

}  // namespace gpuplan
