#include "sched/volcano/session.h"

#include <numeric>

#include "sched/volcano/scores.h"

namespace gpuplan::volcano {

Session::Session(Board& its_board, Placer& its_placer, const Objects& objects)
    : board(its_board),
      placer(its_placer),
      hosts(its_placer.hosts),
      holds_gangs(its_board.config.Asks(PluginName::kGang, Hook::kJobReady)),
      objects_(objects),
      minds_hypernodes_(its_board.config.Uses(PluginName::kNetworkTopology)) {
  board.Tally(board.queues);
}

// With a sign of -1, it is undone.
void Session::Count(const Move& move, int64_t sign) {
  board.Stir(move.job);
  Gang& gang = board.gangs.at(move.job);
  const int64_t arrivals = move.is_eviction ? -sign : sign;
  hosts.SetBound(move.pod, arrivals > 0);
  if (filter_) filter_->neighbours.Count(hosts.PodAt(move.pod), arrivals);
  gang.Count(move.role, arrivals);
  Role& role = gang.roles[move.role];
  if (!move.is_eviction) role.waiting -= sign;
  if (arrivals > 0) {
    gang.pods.push_back(move.pod);
  } else {
    std::erase(gang.pods, move.pod);
  }
  if (!gang.queue) return;
  board.queues.ForEachUp(*gang.queue, [&](Account& account) {
    account.allocated.Add(role.each, static_cast<double>(arrivals));
  });
}

void Session::Bind(Gang& gang, size_t role, HostId host) {
  Count(moves_.emplace_back(Move{gang.id, role, hosts.Bind({gang.roles[role].shape, host, gang.id})}), 1);
}

void Session::Evict(PodId pod) {
  const Resident& resident = hosts.PodAt(pod);
  Count(
      moves_.emplace_back(Move{resident.job, board.gangs.at(resident.job).RoleOf(resident.shape), pod, true}),
      1);
}

void Session::RollBack(size_t kept) {
  for (; moves_.size() > kept; moves_.pop_back()) {
    Count(moves_.back(), -1);
    if (!moves_.back().is_eviction) hosts.ForgetLastPod();
  }
}

Filter& Session::FilterFor(const Role& role) {
  return filter_ && &filter_->shape == role.shape.get() ? *filter_
                                                        : filter_.emplace(*role.shape, hosts, objects_);
}

std::optional<int64_t> Session::TierLimit(const std::optional<Nearness>& nearness) const {
  if (!nearness || !minds_hypernodes_) return std::nullopt;
  return board.hypernodes.TierOf(*nearness);
}

// Pods go by priority and then by their index, so the roles of one priority take turns.
bool Session::FillPart(Gang& gang, size_t part, const Domain& domain, const Seating& seat) const {
  const bool minds_priority = board.config.Asks(PluginName::kPriority, Hook::kTaskOrder);
  std::vector<size_t> open(gang.roles.size());
  std::iota(open.begin(), open.end(), 0);
  std::erase_if(open, [&](size_t at) { return gang.roles[at].part != part || gang.roles[at].each.IsZero(); });
  bool has_seated = false;
  while (!open.empty()) {
    const size_t next = std::ranges::min(open, {}, [&](size_t at) {
      return std::pair(minds_priority ? -gang.roles[at].shape->priority : 0, gang.roles[at].placed);
    });
    if (gang.roles[next].waiting == 0 || !seat(next, domain)) {
      std::erase(open, next);
      continue;
    }
    has_seated = true;
    if (!holds_gangs || gang.IsPartReady(part)) return true;
  }
  // What is in no subgroup may be completed by those that are.
  return has_seated && part == 0;
}

bool Session::FillParts(Gang& gang, const Domain& domain, const Seating& seat) {
  const size_t before = moves_.size();
  std::vector<size_t> parts(gang.parts.size());
  std::iota(parts.begin(), parts.end(), 0);
  std::ranges::stable_partition(parts, [&](size_t part) { return !gang.IsPartReady(part); });
  for (const size_t part : parts) {
    const auto waits_in_it = [&](const Role& role) { return role.part == part && role.waiting > 0; };
    if (std::ranges::none_of(gang.roles, waits_in_it)) continue;
    const Filling fill = [&](const Domain& inner) { return FillPart(gang, part, inner, seat); };
    if (part == 0 ? fill(domain) : FillBestDomain(gang, part, domain, fill)) {
      if (!holds_gangs || gang.IsReady()) return true;
    }
  }
  RollBack(before);
  return false;
}

// Of the lowest tier that has a HyperNode with room, the fullest one that has. It must hold what runs
// already.
bool Session::FillBestDomain(const Gang& gang, std::optional<size_t> part, const Domain& within,
                             const Filling& fill) {
  const size_t before = moves_.size();
  const auto fill_or_leave = [&](const Domain& domain) {
    const bool is_filled = fill(domain);
    if (!is_filled) RollBack(before);
    return is_filled;
  };
  const std::optional<size_t> policy = gang.parts[part.value_or(0)].policy;
  const std::optional<int64_t> limit =
      TierLimit(policy ? gang.Spec().subgroups[*policy].nearness : gang.Spec().nearness);
  if (!limit) return fill_or_leave(within);
  std::vector<HostId> held;
  for (const PodId pod : gang.pods) {
    const Resident& resident = hosts.PodAt(pod);
    if (!part || gang.roles[gang.RoleOf(resident.shape)].part == part) held.push_back(resident.host);
  }
  Amounts wanted;
  for (const Role& role : gang.roles) {
    if (!part || role.part == part) wanted.Add(role.each, static_cast<double>(role.waiting));
  }
  const Amounts weights(board.config.hypernode_weights, hosts.ResourceNames());
  std::vector<std::pair<double, const Domain*>> choices;
  for (const Domain& domain : board.hypernodes.Domains()) {
    if (domain.tier > std::min(*limit, within.tier) || !domain.Holds(held) || !within.Holds(domain.hosts)) {
      continue;
    }
    choices.emplace_back(Fullness(weights, wanted, domain.hosts, hosts), &domain);
  }
  std::ranges::stable_sort(choices, {},
                           [](const auto& each) { return std::pair(each.second->tier, -each.first); });
  return std::ranges::any_of(choices, [&](const auto& each) { return fill_or_leave(*each.second); });
}

bool Session::Advance(Gang& gang, const Seating& seat) {
  return FillBestDomain(gang, std::nullopt, board.hypernodes.Cluster(),
                        [&](const Domain& domain) { return FillParts(gang, domain, seat); });
}

bool Session::AdvanceAnywhere(Gang& gang, const Seating& seat) {
  const bool minded = std::exchange(minds_hypernodes_, false);
  const bool has_advanced = Advance(gang, seat);
  minds_hypernodes_ = minded;
  return has_advanced;
}

bool Session::WantsNodes(const Gang& gang) const {
  return gang.is_enqueued && gang.Waiting() > 0 &&
         (!holds_gangs || gang.Existing() >= gang.member->MinMember());
}

std::vector<std::vector<Gang*>> Session::Lines(const std::function<bool(const Gang&)>& holds) {
  std::vector<std::vector<Gang*>> lines(board.queues.accounts.size());
  for (const auto& [id, gang] : board.stirred) {
    if (gang->queue && holds(*gang)) lines[*gang->queue].push_back(gang);
  }
  for (std::vector<Gang*>& line : lines) {
    if (!line.empty() && board.Obstacle(line.front()->Spec().queue, board.queues)) line.clear();
    std::ranges::sort(line, [&](const Gang* a, const Gang* b) { return board.GoesBefore(*b, *a); });
  }
  return lines;
}

std::optional<size_t> Session::NextQueue(const std::vector<std::vector<Gang*>>& lines) const {
  std::optional<size_t> next;
  for (size_t queue = 0; queue < lines.size(); ++queue) {
    if (!lines[queue].empty() && (!next || board.queues.GoesBefore(queue, *next))) next = queue;
  }
  return next;
}

bool AskAlike(const Gang& a, const Gang& b, const Hosts& hosts) {
  const auto is_plain = [](const Gang& gang) {
    return gang.roles.size() == 1 && gang.ready == 0 && gang.parts.size() == 1 && !gang.Spec().nearness;
  };
  if (!is_plain(a) || !is_plain(b) || a.member->MinMember() != b.member->MinMember()) return false;
  const PodShape& first = *a.roles.front().shape;
  const PodShape& second = *b.roles.front().shape;
  return a.roles.front().each == b.roles.front().each && hosts.PodsWithAffinities().empty() &&
         first.spec->affinities.empty() && first.spec->spread.empty() && first.claims.empty() &&
         first.volumes.empty() && second.volumes.empty() && first.never_preempts == second.never_preempts &&
         (first.spec == second.spec || *first.spec == *second.spec);
}

}  // namespace gpuplan::volcano
