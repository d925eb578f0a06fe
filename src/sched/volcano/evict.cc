// The actions that evict: preempt within a queue, and reclaim from other queues.

#include "sched/volcano/scores.h"
#include "sched/volcano/session.h"

namespace gpuplan::volcano {
namespace {

struct Candidate {
  PodId pod = 0;
  const Gang* gang = nullptr;
  const Role* role = nullptr;
  size_t queue = 0;
};
using Candidates = std::vector<Candidate>;

enum class Prey { kOtherJobs, kOwnPods, kOtherQueues };

// Makes room on one node at a time for the pods of one gang.
class Hunt {
 public:
  Hunt(Session& session, Gang& gang, size_t queue, Prey prey)
      : session_(session), board_(session.board), gang_(gang), queue_(queue), prey_(prey) {}

  bool Seat(size_t at, const Domain& domain) {
    const Role& role = gang_.roles[at];
    if (role.shape->never_preempts || (Reclaims() && !board_.queues.MayReclaim(queue_, role.each)))
      return false;
    Filter& filter = session_.FilterFor(role);
    std::vector<HostId> hosts = domain.hosts;
    std::erase_if(hosts, [&](HostId host) { return filter.RefusesForGood(host); });
    if (!Reclaims()) hosts = RankHosts(board_.config, filter, hosts, session_.hosts);
    return std::ranges::any_of(hosts, [&](HostId host) { return SeatOn(host, at, filter); });
  }

 private:
  [[nodiscard]] bool Reclaims() const { return prey_ == Prey::kOtherQueues; }

  bool SeatOn(HostId host, size_t at, const Filter& filter) {
    const Role& role = gang_.roles[at];
    const Candidates candidates = CandidatesOn(host);
    // Reclaim passes over a node that has nobody to evict, even if it has room.
    if (Reclaims() && candidates.empty()) return false;
    const auto fits = [&] { return !filter.Check(host) && !board_.queues.CheckAllocate(queue_, role.each); };
    // Reclaim evicts for room on the node alone. It makes none under the capability of a queue further up.
    const auto has_evicted_enough = [&] { return Reclaims() ? !filter.Check(host) : fits(); };
    const size_t before = session_.Moves().size();
    for (const Candidate& victim : Victims(candidates, role)) {
      if (has_evicted_enough()) break;
      session_.Evict(victim.pod);
    }
    if (!fits()) {
      session_.RollBack(before);
      return false;
    }
    session_.Bind(gang_, at, host);
    return true;
  }

  [[nodiscard]] bool IsPrey(const Gang& other, size_t queue) const {
    if (Reclaims()) return queue != queue_ && board_.queues.accounts[queue].spec.reclaimable;
    return queue == queue_ && (&other == &gang_) == (prey_ == Prey::kOwnPods);
  }

  // The reverse of the order in which they would be served. In a hierarchy, the nearest queues lose first.
  [[nodiscard]] bool LosesBefore(const Candidate& a, const Candidate& b) const {
    const QueueTree& tree = board_.queues;
    if (a.queue != b.queue) {
      const size_t first = tree.AncestorsInCommon(a.queue, queue_);
      const size_t second = tree.AncestorsInCommon(b.queue, queue_);
      return first != second ? first > second : tree.GoesBefore(b.queue, a.queue);
    }
    if (const int order = a.gang != b.gang ? board_.Compare(*a.gang, *b.gang) : 0; order != 0)
      return order > 0;
    if (a.role->shape->priority != b.role->shape->priority)
      return a.role->shape->priority < b.role->shape->priority;
    return a.gang != b.gang ? board_.GoesBefore(*b.gang, *a.gang) : a.pod > b.pod;
  }

  [[nodiscard]] Candidates CandidatesOn(HostId host) const {
    Candidates candidates;
    for (const PodId pod : session_.hosts[host].pods) {
      const Resident& resident = session_.hosts.PodAt(pod);
      const Gang* gang = FindOrNull(board_.gangs, resident.job);
      if (gang == nullptr || !gang->queue || resident.shape->spec->is_unevictable ||
          !IsPrey(*gang, *gang->queue))
        continue;
      candidates.push_back({pod, gang, &gang->roles[gang->RoleOf(resident.shape)], *gang->queue});
    }
    std::ranges::stable_sort(candidates,
                             [&](const Candidate& a, const Candidate& b) { return LosesBefore(a, b); });
    return candidates;
  }

  // A job that would be left with a share no smaller than this one's.
  [[nodiscard]] Candidates OfferedByDrf(Candidates candidates, const Role& role) const {
    Amounts own = gang_.allocated;
    own.Add(role.each);
    std::map<const Gang*, Amounts> left;
    std::erase_if(candidates, [&](const Candidate& each) {
      Amounts& held = left.try_emplace(each.gang, each.gang->allocated).first->second;
      held.Add(each.role->each, -1);
      return own.ShareOf(board_.queues.total) > held.ShareOf(board_.queues.total) + 1e-6;
    });
    return candidates;
  }

  [[nodiscard]] Candidates OfferedByQueues(Candidates candidates, const Role& role) const {
    std::map<size_t, Amounts> left;
    std::erase_if(candidates, [&](const Candidate& each) {
      Amounts& held =
          left.try_emplace(each.queue, board_.queues.accounts[each.queue].allocated).first->second;
      if (!board_.queues.MayLose(each.queue, held, each.role->each, role.each)) return true;
      held.Add(each.role->each, -1);
      return false;
    });
    return candidates;
  }

  // Empty if the plugin has no say.
  [[nodiscard]] std::optional<Candidates> Offered(PluginName plugin, Candidates candidates,
                                                  const Role& role) const {
    using enum PluginName;
    if (Reclaims() && (plugin == kProportion || plugin == kCapacity))
      return OfferedByQueues(std::move(candidates), role);
    if (!Reclaims() && plugin == kDrf) return OfferedByDrf(std::move(candidates), role);
    if (plugin == kGang) {
      std::map<const Gang*, int64_t> taken;
      std::erase_if(candidates, [&](const Candidate& each) {
        return each.gang->ready - taken[each.gang]++ <= each.gang->member->MinMember();
      });
    } else if (plugin == kConformance) {
      std::erase_if(candidates, [](const Candidate& each) {
        const PodShape& pod = *each.role->shape;
        return pod.ns == "kube-system" ||
               Has(std::array{"system-cluster-critical", "system-node-critical"}, pod.spec->priority_class);
      });
    } else if (plugin == kPriority && !Reclaims()) {
      std::erase_if(candidates, [&](const Candidate& each) {
        return each.gang == &gang_ ? each.role->shape->priority >= role.shape->priority
                                   : each.gang->Spec().priority >= gang_.Spec().priority;
      });
    } else {
      return std::nullopt;
    }
    return candidates;
  }

  // What all the plugins of a tier offer. Where one offers nothing, the next tier decides.
  [[nodiscard]] Candidates Victims(const Candidates& candidates, const Role& role) const {
    if (candidates.empty()) return {};
    Candidates victims;
    std::optional<int64_t> tier;
    bool is_passed_on = false;
    for (const Plugin& plugin : board_.config.plugins) {
      if (std::exchange(tier, plugin.tier) != plugin.tier) {
        if (!victims.empty()) break;
        is_passed_on = false;
      }
      if (is_passed_on || !plugin.Answers(Reclaims() ? Hook::kReclaimable : Hook::kPreemptable)) continue;
      std::optional<Candidates> offered = Offered(plugin.name, candidates, role);
      if (!offered) continue;
      is_passed_on = offered->empty();
      // As in Volcano, lists that have nobody in common so far do not bind the next plugin.
      if (!victims.empty()) {
        std::erase_if(*offered, [&](const Candidate& each) {
          return std::ranges::count(victims, each.pod, &Candidate::pod) == 0;
        });
      }
      victims = *std::move(offered);
    }
    return victims;
  }

  Session& session_;
  const Board& board_;
  Gang& gang_;
  size_t queue_;
  Prey prey_;
};

// The gang plugin asks for its minimum, and the priority plugin for all its pods. The first tier decides.
bool IsStarving(const Gang& gang, const Session& session) {
  std::optional<int64_t> deciding;
  for (const Plugin& plugin : session.board.config.plugins) {
    const bool votes = plugin.name == PluginName::kGang || plugin.name == PluginName::kPriority;
    if (!votes || !plugin.Answers(Hook::kJobStarving) || deciding.value_or(plugin.tier) != plugin.tier)
      continue;
    deciding = plugin.tier;
    if (plugin.name == PluginName::kGang && gang.HasItsMembers()) return false;
  }
  return deciding && session.WantsNodes(gang);
}

// Returns whether it evicted any.
bool Feed(Gang& gang, size_t queue, Prey prey, Session& session) {
  const size_t before = session.Moves().size();
  Hunt hunt(session, gang, queue, prey);
  const Session::Seating seat = [&](size_t role, const Domain& domain) { return hunt.Seat(role, domain); };
  while (IsStarving(gang, session) && session.Advance(gang, seat)) {
  }
  return std::ranges::any_of(std::span(session.Moves()).subspan(before), &Move::is_eviction);
}

std::optional<size_t> FeedTheStarving(Prey prey, Session& session) {
  std::vector<std::vector<Gang*>> lines = session.Lines([&](const Gang& gang) {
    const auto is_bound = [](const SubGroupPolicy& policy) { return policy.nearness.has_value(); };
    const bool has_topology = gang.Spec().nearness || std::ranges::any_of(gang.Spec().subgroups, is_bound);
    return IsStarving(gang, session) && (prey == Prey::kOtherQueues || !has_topology) &&
           (prey != Prey::kOwnPods || !gang.pods.empty());
  });
  while (const std::optional<size_t> queue = session.NextQueue(lines)) {
    std::vector<const Gang*> unfed;
    for (std::vector<Gang*>& line = lines[*queue]; !line.empty(); line.pop_back()) {
      Gang& gang = *line.back();
      // One that went before it had at least its priority.
      const auto fares_alike = [&](const Gang* other) {
        return AskAlike(gang, *other, session.hosts) && gang.Spec().priority <= other->Spec().priority;
      };
      if (std::ranges::any_of(unfed, fares_alike)) continue;
      if (Feed(gang, *queue, prey, session)) return gang.id;
      unfed.push_back(&gang);
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<size_t> Preempt(Session& session) {
  const std::optional<size_t> preemptor = FeedTheStarving(Prey::kOtherJobs, session);
  return preemptor ? preemptor : FeedTheStarving(Prey::kOwnPods, session);
}

std::optional<size_t> Reclaim(Session& session) { return FeedTheStarving(Prey::kOtherQueues, session); }

}  // namespace gpuplan::volcano
