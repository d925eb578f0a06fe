// The actions that evict nobody: enqueue, allocate and backfill.

#include <ranges>

#include "sched/volcano/scores.h"
#include "sched/volcano/session.h"

namespace gpuplan::volcano {
namespace {

const Reason& Unexplained() {
  static const Reason kReason{Blocker::kUnknown, {"word.nothing"}};
  return kReason;
}

// A limit that is the whole cluster is no quota.
Reason ExplainExcess(const Excess& excess, const char* id, Session& session) {
  if (!session.Explains()) return Unexplained();
  const std::string& resource = session.hosts.ResourceNames()[excess.resource];
  const QueueTree& tree = session.board.queues;
  const bool is_cluster = IsAtMost(tree.total[excess.resource], excess.limit);
  return {is_cluster ? Blocker::kCapacity : Blocker::kQuota,
          {is_cluster ? "why.volcano-cluster" : id,
           {{"queue", tree.accounts[excess.queue].spec.meta.name},
            {"resource", resource},
            {"wanted", FigureText(resource, excess.wanted)},
            {"taken", FigureText(resource, excess.taken)},
            {"limit", FigureText(resource, is_cluster ? tree.total[excess.resource] : excess.limit)}}}};
}

// The overcommit plugin keeps what is enqueued close to what the cluster has free.
class Overcommit {
 public:
  explicit Overcommit(Session& session) : session_(session) {
    const Board& board = session.board;
    if (!board.config.Uses(PluginName::kOvercommit)) return;
    for (HostId host = 0; host < session.hosts.Size(); ++host) {
      const std::vector<int64_t>& requested = session.hosts[host].requested;
      for (Id id = 0; id < requested.size(); ++id) taken_.At(id) += static_cast<double>(requested[id]);
    }
    for (const Account& account : board.queues.accounts) {
      if (!account.parent) taken_.Add(account.inqueue);
    }
  }

  [[nodiscard]] std::optional<Reason> Check(const Gang& gang) const {
    const double factor = session_.board.config.overcommit_factor;
    for (Id id = 0; id < gang.least.Size(); ++id) {
      const double total = session_.board.queues.total[id];
      if (gang.least[id] <= 0 || IsAtMost(taken_[id] + gang.least[id], factor * total)) continue;
      if (!session_.Explains()) return Unexplained();
      const std::string& resource = session_.hosts.ResourceNames()[id];
      return Reason{Blocker::kCapacity,
                    {"why.volcano-overcommit",
                     {{"resource", resource},
                      {"wanted", FigureText(resource, gang.least[id])},
                      {"taken", FigureText(resource, taken_[id])},
                      {"total", FigureText(resource, total)},
                      {"factor", fmt::format("{}", factor)}}}};
    }
    return std::nullopt;
  }

  void Add(const Gang& gang) { taken_.Add(gang.least); }

 private:
  Session& session_;
  Amounts taken_;
};

// The first tier with a plugin that votes decides. The queue's refusal comes first: it would outlast the
// other.
Reasons WhyNotEnqueued(const Gang& gang, size_t queue, const Overcommit& overcommit, Session& session) {
  Reasons reasons;
  std::optional<int64_t> deciding;
  for (const Plugin& plugin : session.board.config.plugins) {
    if (deciding.value_or(plugin.tier) != plugin.tier || !plugin.Answers(Hook::kJobEnqueued)) continue;
    if (plugin.name == PluginName::kOvercommit) {
      deciding = plugin.tier;
      if (std::optional<Reason> refusal = overcommit.Check(gang)) reasons.push_back(*std::move(refusal));
    } else if (plugin.name == PluginName::kProportion || plugin.name == PluginName::kCapacity) {
      deciding = plugin.tier;
      if (const std::optional<Excess> excess = session.board.queues.CheckEnqueue(queue, gang.least)) {
        reasons.insert(reasons.begin(), ExplainExcess(*excess, "why.volcano-enqueue", session));
      }
    }
  }
  return reasons;
}

std::vector<HostId> HostsWithRoom(Filter& filter, const Domain& domain, Session& session) {
  if (auto& shortlists = session.placer.shortlists; shortlists && domain.name.empty()) {
    return shortlists->Of(filter, session.hosts).Sample(filter, session.hosts);
  }
  std::vector<HostId> feasible;
  std::ranges::copy_if(domain.hosts, std::back_inserter(feasible),
                       [&](HostId host) { return !filter.Check(host); });
  return feasible;
}

// Gives a gang's pods the best nodes that are free, and notes the first thing that stops one.
class Allocation {
 public:
  Allocation(Session& session, Gang& gang, size_t queue)
      : session_(session), gang_(gang), queue_(queue), had_(gang.pods.size()) {}

  // Returns whether it got any.
  bool Run() {
    gang_.reasons.clear();
    if (session_.Advance(gang_, Seating())) return true;
    gang_.reasons = session_.Explains() ? Explain() : Reasons{Unexplained()};
    return false;
  }

  bool Seat(size_t role, const Domain& domain) {
    if (const auto excess = session_.board.queues.CheckAllocate(queue_, gang_.roles[role].each)) {
      if (!excess_) excess_ = excess;
      return false;
    }
    Filter& filter = session_.FilterFor(gang_.roles[role]);
    const std::vector<HostId> feasible = HostsWithRoom(filter, domain, session_);
    if (feasible.empty()) {
      if (session_.Explains() && domain.name.empty() && of_nodes_.empty())
        of_nodes_ = filter.Explain(domain.hosts);
      return false;
    }
    session_.Bind(gang_, role, RankHosts(session_.board.config, filter, feasible, session_.hosts).front());
    most_seated_ = std::max(most_seated_, gang_.pods.size() - had_);
    return true;
  }

  [[nodiscard]] const Reasons& ReasonsOfNodes() const { return of_nodes_; }

 private:
  Session::Seating Seating() {
    return [this](size_t role, const Domain& domain) { return Seat(role, domain); };
  }

  // The tightest that it or a subgroup is held to.
  [[nodiscard]] std::optional<int64_t> Tier() const {
    std::optional<int64_t> tier = session_.TierLimit(gang_.Spec().nearness);
    for (const SubGroupPolicy& policy : gang_.Spec().subgroups) {
      if (const auto own = session_.TierLimit(policy.nearness)) tier = std::min(tier.value_or(*own), *own);
    }
    return tier < session_.board.hypernodes.Cluster().tier ? tier : std::nullopt;
  }

  // HyperNodes are to blame only if the cluster as a whole has room.
  bool WouldFitAnywhere() {
    const size_t before = session_.Moves().size();
    most_seated_ = 0;
    const bool fits = session_.AdvanceAnywhere(gang_, Seating());
    session_.RollBack(before);
    return fits;
  }

  Reasons Explain() {
    if (const std::optional<int64_t> tier = Tier(); tier && WouldFitAnywhere()) {
      return {{Blocker::kTopology, {"why.volcano-hypernodes", {{"tier", *tier}}}}};
    }
    const bool by_weight = session_.board.queues.sharing == Sharing::kProportion;
    Reasons reasons = of_nodes_;
    if (excess_) {
      reasons.insert(
          reasons.begin(),
          ExplainExcess(*excess_, by_weight ? "why.volcano-deserved" : "why.volcano-capability", session_));
    }
    if (reasons.empty()) return {{Blocker::kConfiguration, {"why.volcano-minimums"}}};
    if (most_seated_ > 0 && !gang_.HasItsMembers()) {
      reasons.push_back(
          {reasons.front().blocker,
           {"why.gang", {{"there", most_seated_}, {"wanted", gang_.member->MinMember() - gang_.ready}}}});
    }
    return reasons;
  }

  Session& session_;
  Gang& gang_;
  size_t queue_;
  size_t had_;  // Pods.
  std::optional<Excess> excess_;
  Reasons of_nodes_;
  size_t most_seated_ = 0;
};

bool AsksForSomething(const Role& role) { return role.waiting > 0 && !role.each.IsZero(); }

}  // namespace

std::vector<size_t> Enqueue(Session& session) {
  std::vector<std::vector<Gang*>> lines = session.Lines([](const Gang& gang) { return !gang.is_enqueued; });
  if (!session.NextQueue(lines)) return {};
  const bool tests = session.board.config.Runs(Action::kEnqueue);
  Overcommit overcommit(session);
  std::vector<size_t> enqueued;
  // Nothing is allocated meanwhile, so the order of the queues stands.
  while (const std::optional<size_t> queue = session.NextQueue(lines)) {
    for (std::vector<Gang*>& line = lines[*queue]; !line.empty(); line.pop_back()) {
      Gang& gang = *line.back();
      gang.reasons = tests ? WhyNotEnqueued(gang, *queue, overcommit, session) : Reasons();
      if (!gang.reasons.empty()) continue;
      gang.is_enqueued = true;
      enqueued.push_back(gang.id);
      overcommit.Add(gang);
      session.board.queues.ForEachUp(*queue, [&](Account& account) { account.inqueue.Add(gang.least); });
    }
  }
  return enqueued;
}

void Allocate(Session& session) {
  std::vector<std::vector<Gang*>> lines = session.Lines([&](const Gang& gang) {
    return session.WantsNodes(gang) && std::ranges::any_of(gang.roles, AsksForSomething);
  });
  // Room only shrinks here, so what has failed would fail again.
  std::vector<std::vector<const Gang*>> refused(lines.size());
  while (const std::optional<size_t> queue = session.NextQueue(lines)) {
    std::vector<Gang*>& line = lines[*queue];
    Gang& gang = *line.back();
    line.pop_back();
    const auto like = std::ranges::find_if(
        refused[*queue], [&](const Gang* other) { return AskAlike(gang, *other, session.hosts); });
    if (like != refused[*queue].end()) {
      gang.reasons = (*like)->reasons;
    } else if (!Allocation(session, gang, *queue).Run()) {
      refused[*queue].push_back(&gang);
    } else if (std::ranges::any_of(gang.roles, AsksForSomething)) {
      const auto is_served_later = [&](const Gang* other) { return session.board.GoesBefore(gang, *other); };
      line.insert(std::ranges::partition_point(line, is_served_later), &gang);
    }
  }
}

void Backfill(Session& session) {
  const auto asks_for_nothing = [](const Role& role) { return role.waiting > 0 && role.each.IsZero(); };
  const auto is_due = [&](const Gang& gang) {
    return std::ranges::any_of(gang.roles, asks_for_nothing) && session.WantsNodes(gang) &&
           (!session.holds_gangs || gang.IsReady());
  };
  const std::vector<std::vector<Gang*>> lines = session.Lines(is_due);
  for (size_t queue = 0; queue < lines.size(); ++queue) {
    for (Gang* gang : std::views::reverse(lines[queue])) {
      Allocation allocation(session, *gang, queue);
      for (size_t role = 0; role < gang->roles.size(); ++role) {
        while (asks_for_nothing(gang->roles[role]) &&
               allocation.Seat(role, session.board.hypernodes.Cluster())) {
        }
      }
      Append(gang->reasons, allocation.ReasonsOfNodes());
    }
  }
}

}  // namespace gpuplan::volcano
