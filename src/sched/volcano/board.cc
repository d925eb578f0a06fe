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
  for (auto& [id, gang] : gangs) gang.queue = queues.Find(gang.Spec().queue);
  Tally(queues);
}

void Board::Put(size_t id, const TwinJob& job, Hosts& hosts) {
  if (!job.group) return;
  Gang gang(id, job, *job.group, hosts, hosts.ResourceNames());
  const Gang* old = FindOrNull(gangs, id);
  gang.queue = queues.Find(gang.Spec().queue);
  gang.is_enqueued = (old != nullptr ? old->is_enqueued : job.group->was_enqueued) ||
                     (!gang.pods.empty() && gang.HasItsMembers());
  gangs.insert_or_assign(id, std::move(gang));
}

void Board::Tally(QueueTree& tree) const {
  tree.ClearUse();
  for (const auto& entry : gangs) {
    const Gang& gang = entry.second;
    if (!gang.queue) continue;
    const Account& own = tree.accounts[*gang.queue];
    if (gang.member->is_live && !own.children.empty() && !tree.flaw) {
      tree.flaw = {"why.volcano-stalled", {{"queue", own.spec.meta.name}}};
    }
    // What a gang's finished pods have given back is not kept for it.
    const bool has_promise =
        gang.is_enqueued && (!gang.HasItsMembers() || std::ssize(gang.pods) >= gang.member->MinMember());
    tree.ForEachUp(*gang.queue, [&](Account& account) {
      account.has_jobs = true;
      account.allocated.Add(gang.allocated);
      for (const Role& role : gang.roles)
        account.requested.Add(role.each, static_cast<double>(role.placed + role.waiting));
      if (has_promise) account.inqueue.AddExcess(gang.least, gang.allocated);
      account.elastic.AddExcess(gang.allocated, gang.least);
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
