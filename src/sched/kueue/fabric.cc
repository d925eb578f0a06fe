#include "sched/kueue/fabric.h"

#include <numeric>
#include <optional>

#include "fleet/node_match.h"

namespace gpuplan::kueue {
namespace {

using Path = std::vector<std::string>;

// So many pods in a domain, which is given by its place in its level.
struct Portion {
  size_t domain = 0;
  int64_t count = 0;
};

std::map<Path, std::vector<const Node*>> NodesByPath(const Flavor& flavor, const Path& labels,
                                                     const std::vector<Node>& nodes) {
  std::map<Path, std::vector<const Node*>> paths;
  for (const Node& node : nodes) {
    if (node.ready != true || node.cordoned || !HasLabels(node.meta.labels, flavor.node_labels)) continue;
    Path path;
    for (const std::string& label : labels) {
      if (const auto value = node.meta.labels.Find(label)) path.emplace_back(*value);
    }
    if (path.size() == labels.size()) paths[path].push_back(&node);
  }
  return paths;
}

Asks AsksOf(const Resources& amounts, NameTable& resources) {
  Asks asks;
  for (const auto& [name, amount] : amounts) asks.push_back({resources.IdOf(name), amount});
  return asks;
}

// Of the domains that hold them all, the one with the least room, and the first of those.
std::optional<size_t> Tightest(std::span<const size_t> domains, const std::vector<int64_t>& rooms,
                               int64_t count) {
  std::optional<size_t> best;
  for (const size_t domain : domains) {
    if (rooms[domain] >= count && (!best || rooms[domain] < rooms[*best])) best = domain;
  }
  return best;
}

// Takes whole domains, the roomiest first unless it is to use up scraps, and the rest from the tightest.
// Together they must hold the count.
std::vector<Portion> Fill(std::vector<size_t> domains, const std::vector<int64_t>& rooms, int64_t count,
                          bool scraps_first) {
  std::ranges::sort(domains, {}, [&](size_t domain) {
    return std::pair(scraps_first ? rooms[domain] : -rooms[domain], domain);
  });
  std::vector<Portion> portions;
  auto next = domains.begin();
  for (; rooms[*next] < count; count -= rooms[*next++]) {
    if (rooms[*next] > 0) portions.push_back({*next, rooms[*next]});
  }
  portions.push_back({Tightest({next, domains.end()}, rooms, count).value_or(*next), count});
  return portions;
}

std::vector<size_t> EveryDomain(const std::vector<int64_t>& rooms) {
  std::vector<size_t> domains(rooms.size());
  std::iota(domains.begin(), domains.end(), 0);
  return domains;
}

}  // namespace

Fabric::Fabric(const Flavor& flavor, const Topology& topology, const std::vector<Node>& nodes,
               const ForeignUse& foreign, NameTable& resources, Sites& sites, std::set<Id>& stocked)
    : labels_(topology.levels), tolerations_(flavor.tolerations), branches_(labels_.size() - 1) {
  Path last;
  for (const auto& [path, members] : NodesByPath(flavor, labels_, nodes)) {
    const auto shared = static_cast<size_t>(std::ranges::mismatch(last, path).in1 - last.begin());
    for (size_t level = 0; level < branches_.size(); ++level) {
      const size_t children = level + 1 < branches_.size() ? branches_[level + 1].size() : leaves_.size();
      if (level >= shared) branches_[level].push_back({children, children});
      if (level + 1 >= shared) ++branches_[level].back().end;
    }
    last = path;
    const Id site = sites.SiteOf(flavor.meta.name, {labels_, path});
    leaves_.push_back({site, labels_.back() == kHostnameLabel ? members.front() : nullptr});
    if (!stocked.insert(site).second) continue;
    for (const Node* node : members) {
      sites.Add(Sites::Layer::kCapacity, site, AsksOf(node->allocatable, resources), 1);
      if (const Resources* taken = FindOrNull(foreign, node->meta.name)) {
        sites.Add(Sites::Layer::kCapacity, site, AsksOf(*taken, resources), -1);
      }
    }
  }
}

const std::vector<bool>& Fabric::LeavesOpenTo(const SharedSpec& spec) const {
  if (const std::vector<bool>* known = FindOrNull(open_, spec)) return *known;
  constexpr size_t kMostRemembered = 1024;
  if (open_.size() >= kMostRemembered) open_.clear();
  std::vector<Toleration> tolerations = spec->nodes.tolerations;
  Append(tolerations, tolerations_);
  std::vector<bool>& open = open_[spec];
  for (const Leaf& leaf : leaves_) {
    open.push_back(leaf.host == nullptr || (FirstUntolerated(leaf.host->taints, tolerations) == nullptr &&
                                            SelectsNode(spec->nodes, *leaf.host)));
  }
  return open;
}

Fabric::Rooms Fabric::RoomsFor(const Request& request, const Sites& sites) const {
  const std::vector<bool>& open = LeavesOpenTo(request.pods.spec);
  Rooms rooms(labels_.size());
  rooms.back().reserve(leaves_.size());
  for (size_t i = 0; i < leaves_.size(); ++i) {
    rooms.back().push_back(open[i] ? sites.Room(leaves_[i].site, request.room, request.emptied) : 0);
  }
  for (size_t level = branches_.size(); level-- > 0;) {
    const int64_t* below = rooms[level + 1].data();
    for (const Span& span : branches_[level]) {
      rooms[level].push_back(std::reduce(below + span.begin, below + span.end));
    }
  }
  return rooms;
}

Fabric::Placement Fabric::Place(const Request& request, const Sites& sites) const {
  const Rooms rooms = RoomsFor(request, sites);
  const int64_t count = request.count;
  const auto& [mode, label] = request.pods.topology;
  const bool is_free = mode == TopologyMode::kNone || mode == TopologyMode::kUnconstrained;
  size_t level =
      is_free ? labels_.size() - 1 : static_cast<size_t>(std::ranges::find(labels_, label) - labels_.begin());
  const int64_t fitting = mode == TopologyMode::kRequired && !leaves_.empty()
                              ? std::ranges::max(rooms[level])
                              : std::reduce(rooms[level].begin(), rooms[level].end());
  if (fitting < count || count == 0) return {{}, std::min(fitting, count)};

  std::optional<size_t> whole = Tightest(EveryDomain(rooms[level]), rooms[level], count);
  while (!whole && mode == TopologyMode::kPreferred && level > 0) {
    --level;
    whole = Tightest(EveryDomain(rooms[level]), rooms[level], count);
  }
  std::vector<Portion> portions = whole ? std::vector<Portion>{{*whole, count}}
                                        : Fill(EveryDomain(rooms[level]), rooms[level], count, is_free);
  // The split made at one level is not kept: the next divides the whole count anew.
  for (; level < branches_.size(); ++level) {
    std::vector<size_t> children;
    for (const Portion& portion : portions) {
      const Span span = branches_[level][portion.domain];
      for (size_t child = span.begin; child < span.end; ++child) children.push_back(child);
    }
    portions = Fill(std::move(children), rooms[level + 1], count, false);
  }
  Placement placement{.fitting = count};
  for (const Portion& portion : portions) {
    placement.seats.push_back({leaves_[portion.domain].site, portion.count});
  }
  return placement;
}

}  // namespace gpuplan::kueue
