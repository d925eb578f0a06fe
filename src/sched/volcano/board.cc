#include "sched/volcano/board.h"

namespace gpuplan::volcano {

// Nodes that are cordoned or down count towards the total too.
void Board::Configure(const Objects& setup, Hosts& hosts, bool knows_nodes) {
  has_nodes = knows_nodes;
  config = setup.volcano_configs.empty() ? StockConfig() : setup.volcano_configs.back();
  Amounts total(knows_nodes ? 0 : kUnlimited);
  for (HostId host = 0; host < hosts.Size(); ++host) {
    const std::vector<int64_t>& allocatable = hosts[host].allocatable;
    for (Id id = 0; id < allocatable.size(); ++id) total.At(id) += static_cast<double>(allocatable[id]);
  }
  queues = {setup, config, std::move(total), hosts.ResourceNames()};
  hypernodes = {setup.hypernodes, hosts};
  at_rest_.assign(queues.accounts.size(), {});
  for (auto& [id, gang] : gangs) {
    gang.queue = queues.Find(gang.Spec().queue);
    stirred.emplace(id, &gang);
  }
  Tally(queues);
}

void Board::Put(size_t id, const TwinJob& job, Hosts& hosts) {
  if (!job.group) return;
  Gang gang(id, job, *job.group, hosts, hosts.ResourceNames());
  const Gang* old = FindOrNull(gangs, id);
  gang.queue = queues.Find(gang.Spec().queue);
  gang.is_enqueued = (old != nullptr ? old->is_enqueued : job.group->was_enqueued) ||
                     (!gang.pods.empty() && gang.HasItsMembers());
  Stir(id);
  stirred[id] = &gangs.insert_or_assign(id, std::move(gang)).first->second;
}

void Board::Erase(size_t id) {
  Stir(id);
  stirred.erase(id);
  gangs.erase(id);
}

void Board::Rest(Gang& gang) {
  if (!gang.queue || !gang.is_enqueued || gang.Waiting() > 0 || !gang.HasItsMembers() || Stalls(gang)) return;
  gang.reasons.clear();
  if (stirred.erase(gang.id) > 0) at_rest_[*gang.queue].Count(gang, 1);
}

void Board::Stir(size_t id) {
  Gang* gang = FindOrNull(gangs, id);
  if (gang != nullptr && stirred.emplace(id, gang).second && gang->queue) {
    at_rest_[*gang->queue].Count(*gang, -1);
  }
}

bool Board::Stalls(const Gang& gang) const {
  return gang.queue && gang.member->is_live && !queues.accounts[*gang.queue].children.empty();
}

void Board::Use::Count(const Gang& gang, int64_t sign) {
  const auto times = static_cast<double>(sign);
  gangs += sign;
  allocated.Add(gang.allocated, times);
  for (const Role& role : gang.roles) {
    requested.Add(role.each, times * static_cast<double>(role.placed + role.waiting));
  }
  // What a gang's finished pods have given back is not kept for it.
  if (gang.is_enqueued && (!gang.HasItsMembers() || std::ssize(gang.pods) >= gang.member->MinMember())) {
    inqueue.AddExcess(gang.least, gang.allocated, times);
  }
  elastic.AddExcess(gang.allocated, gang.least, times);
}

void Board::Tally(QueueTree& tree) const {
  tree.ClearUse();
  std::vector<Use> uses = at_rest_;
  for (const auto& [id, gang] : stirred) {
    if (!gang->queue) continue;
    uses[*gang->queue].Count(*gang, 1);
    if (Stalls(*gang) && !tree.flaw) {
      tree.flaw = {"why.volcano-stalled", {{"queue", tree.accounts[*gang->queue].spec.meta.name}}};
    }
  }
  for (size_t queue = 0; queue < uses.size(); ++queue) {
    const Use& use = uses[queue];
    if (use.gangs == 0) continue;
    tree.ForEachUp(queue, [&](Account& account) {
      account.has_jobs = true;
      account.allocated.Add(use.allocated);
      account.requested.Add(use.requested);
      account.inqueue.Add(use.inqueue);
      account.elastic.Add(use.elastic);
    });
  }
  tree.Apportion();
}

QueueTree Board::QueuesNow() const {
  QueueTree tree = queues;
  Tally(tree);
  return tree;
}

std::optional<Message> Board::Obstacle(const std::string& queue, const QueueTree& tree) const {
  const std::optional<size_t> found = tree.Find(queue);
  if (!found) return Message{"why.missing", {{"kind", "Queue"}, {"name", queue}}};
  const Account& account = tree.accounts[*found];
  if (!account.spec.IsOpen()) {
    return Message{"why.volcano-closed",
                   {{"queue", queue}, {"state", NameOf(account.spec.state.value_or(QueueState::kOpen))}}};
  }
  if (!account.children.empty()) return Message{"why.volcano-not-leaf", {{"queue", queue}}};
  if (!config.Runs(Action::kAllocate)) return Message{"why.volcano-no-allocate"};
  return tree.flaw;
}

int Board::Compare(const Gang& a, const Gang& b) const {
  const auto rank = [&](PluginName plugin, const Gang& gang) -> double {
    if (plugin == PluginName::kPriority) return -static_cast<double>(gang.Spec().priority.value_or(0));
    if (plugin == PluginName::kGang) return gang.HasItsMembers() ? 1 : 0;
    return plugin == PluginName::kDrf ? gang.allocated.ShareOf(queues.total) : 0;
  };
  for (const Plugin& plugin : config.plugins) {
    const double difference = rank(plugin.name, a) - rank(plugin.name, b);
    if (difference != 0 && plugin.Answers(Hook::kJobOrder)) return difference < 0 ? -1 : 1;
  }
  return 0;
}

bool Board::GoesBefore(const Gang& a, const Gang& b) const {
  if (const int order = Compare(a, b); order != 0) return order < 0;
  const auto age = [](const Gang& gang) {
    return std::pair(gang.member->created.value_or(Time::max()), gang.id);
  };
  return age(a) < age(b);
}

}  // namespace gpuplan::volcano
