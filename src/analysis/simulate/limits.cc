#include "analysis/simulate/limits.h"

#include "analysis/simulate/volcano_figures.h"
#include "analysis/simulate/volcano_shares.h"
#include "fleet/layout.h"
#include "fleet/node_match.h"

namespace gpuplan {
namespace {

using LimitKey = std::array<std::string, 4>;

using LimitVisitor = std::function<void(const LimitKey&, QueueLimit::Side)>;

void ForEachVolcanoLimit(const Twin& twin, const std::vector<std::string>& resources,
                         const LimitVisitor& visit) {
  if (!twin.Setup().HasVolcano()) return;
  const VolcanoShares shares(twin);
  for (const std::string& resource : resources) {
    const std::vector<VolcanoShare> all = shares.Of(resource);
    for (const size_t queue : shares.Listed()) {
      const VolcanoShare& share = all[queue];
      visit({kVolcanoQueueKind, shares.tree.accounts[queue].spec.meta.name, "", resource},
            {{share.nominal.value_or(QueueLimit::kUnknown), share.guarantee,
              share.ceiling.value_or(QueueLimit::kUnknown)},
             share.used});
    }
  }
}

void ForEachLimit(const Twin& twin, const std::vector<std::string>& of_volcano, const LimitVisitor& visit) {
  ForEachVolcanoLimit(twin, of_volcano, visit);
  const kueue::Board& board = twin.Kueue().State();
  for (const auto& [name, queue] : board.queues) {
    for (const kueue::Queue::Group& group :
         queue.node != nullptr ? queue.groups : std::vector<kueue::Queue::Group>()) {
      for (const kueue::Queue::Offer& offer : group.offers) {
        for (size_t i = 0; i < offer.slots.size(); ++i) {
          visit({"ClusterQueue", name, board.flavor_names[offer.flavor], board.resources[group.resources[i]]},
                {BoundsOf(queue, offer.slots[i]), queue.node->cells[offer.slots[i]].usage});
        }
      }
    }
  }
  // A ResourceQuota only forbids. It sets nothing aside.
  for (const ResourceQuota& quota : twin.Quotas().Quotas()) {
    for (const auto& [key, hard] : quota.hard) {
      if (EnforcesNothing(key)) continue;
      visit({"ResourceQuota", quota.meta.ns + "/" + quota.meta.name, "", key},
            {{hard, 0, hard}, Amount(quota.used, key)});
    }
  }
}

Arguments LimitArguments(const QueueLimit& limit) {
  const QueueLimit::Bounds before = limit.before.value_or(QueueLimit::Side()).bounds;
  const QueueLimit::Side after = limit.after.value_or(QueueLimit::Side());
  const auto text = [&](int64_t amount) { return limit.Text(amount); };
  const auto step = [&](int64_t QueueLimit::Bounds::* bound) {
    if (!limit.before && bound != &QueueLimit::Bounds::guarantee) return "∞ → " + text(after.bounds.*bound);
    return before.*bound == after.bounds.*bound ? text(before.*bound)
                                                : text(before.*bound) + " → " + text(after.bounds.*bound);
  };
  return {{"queue", limit.queue},
          {"resource",
           limit.flavor.empty() ? limit.resource : fmt::format("{} ({})", limit.resource, limit.flavor)},
          {"nominal", step(&QueueLimit::Bounds::nominal)},
          {"guarantee", step(&QueueLimit::Bounds::guarantee)},
          {"ceiling", step(&QueueLimit::Bounds::ceiling)},
          {"used", text(after.used)},
          {"most", text(after.bounds.ceiling)}};
}

// Where there is no ResourceQuota, there is no limit.
bool IsLowered(const QueueLimit& limit) {
  if (limit.kind == "ResourceQuota" && (!limit.before || !limit.after)) return !limit.before;
  if (!limit.before) return false;
  const QueueLimit::Bounds before = limit.before->bounds;
  const QueueLimit::Bounds after = limit.after.value_or(QueueLimit::Side()).bounds;
  return after.nominal < before.nominal || after.guarantee < before.guarantee ||
         after.ceiling < before.ceiling;
}

std::optional<Message> WhyUnusable(const kueue::LocalQueue& local, const Objects& setup) {
  const Arguments arguments = {{"queue", local.cluster_queue}, {"namespace", local.meta.ns}};
  const kueue::ClusterQueue* queue = FindObject(setup.cluster_queues, "", local.cluster_queue);
  if (queue == nullptr) return Message{"why.no-cluster-queue", arguments};
  if (!SelectsNamespace(queue->namespaces, setup, local.meta.ns)) {
    return Message{"why.namespace-unselected", arguments};
  }
  if (local.stop != kueue::Stop::kNone) return Message{"why.queue-stopped", {{"queue", local.meta.name}}};
  return std::nullopt;
}

Finding BrokenQueue(const std::string& subject, Severity severity, const Message& why) {
  Finding finding{"queue-broken", severity, subject, why.arguments};
  Append(finding.arguments, {{"subject", subject}, {"why", Term{std::string(why.id)}}});
  return finding;
}

// A new queue may be meant to be a parent, and one that is deleted was meant to go.
std::vector<Finding> FindBrokenVolcanoQueues(const Twin& before, const Twin& after) {
  std::vector<Finding> findings;
  const auto obstacle = [](const Twin& twin, const std::string& name) {
    return twin.Volcano().Obstacle(name, twin.Volcano().queues);
  };
  for (const volcano::Queue& queue : after.Setup().volcano_queues) {
    const std::string& name = queue.meta.name;
    const std::optional<Message> why = obstacle(after, name);
    const bool is_new = FindObject(before.Setup().volcano_queues, "", name) == nullptr;
    if (!why || name == volcano::kRootQueue ||
        (is_new ? why->id == "why.volcano-not-leaf" : obstacle(before, name).has_value())) {
      continue;
    }
    findings.push_back(BrokenQueue(name, is_new ? Severity::kRisk : Severity::kCritical, *why));
  }
  for (const volcano::Queue& queue : before.Setup().volcano_queues) {
    const std::optional<Message> why = obstacle(after, queue.meta.name);
    if (why && why->id == "why.missing")
      findings.push_back(BrokenQueue(queue.meta.name, Severity::kWatch, *why));
  }
  return findings;
}

}  // namespace

// What it lends is its own again at once only if it may evict any borrower.
QueueLimit::Bounds BoundsOf(const kueue::Queue& queue, kueue::Slot slot) {
  const kueue::QuotaNode& node = *queue.node;
  const kueue::QuotaNode::Cell& cell = node.cells[slot];
  if (queue.inactive) return {cell.nominal, 0, 0};
  const bool has_rivals = std::ranges::any_of(node.tree->nodes, [&](const kueue::QuotaNode* other) {
    return other != &node && other->queue != nullptr && other->cells[slot].listed &&
           other->cells[slot].borrowing_limit != 0;
  });
  const bool is_safe = !has_rivals || queue.spec.reclaim == kueue::Policy::kAny;
  return {cell.nominal, is_safe ? cell.nominal : cell.kept, node.Ceiling(slot)};
}

bool QueueLimit::IsOfGpus() const {
  std::string_view name = resource;
  ConsumePrefix(name, "requests.");
  return IsGpuResource(name);
}

void LimitTable::ReadBounds(const Twin& before, const Twin& after) {
  for (const Twin* twin : {&before, &after}) {
    if (!twin->Setup().HasVolcano()) continue;
    for (std::string& resource : VolcanoShares(*twin).ResourceNames()) {
      if (!Has(of_volcano_, resource)) of_volcano_.push_back(std::move(resource));
    }
  }
  ReadBounds(before, &QueueLimit::before);
  ReadBounds(after, &QueueLimit::after);
}

void LimitTable::ReadBounds(const Twin& twin, Side side) {
  ForEachLimit(twin, of_volcano_, [&](const LimitKey& key, QueueLimit::Side read) {
    rows_.try_emplace(key, QueueLimit{key[0], key[1], key[2], key[3]}).first->second.*side = read;
  });
}

void LimitTable::ReadUse(const Twin& twin, Side side) {
  ForEachLimit(twin, of_volcano_, [&](const LimitKey& key, QueueLimit::Side read) {
    if (QueueLimit* row = FindOrNull(rows_, key); row != nullptr && row->*side) {
      (row->*side)->used = read.used;
    }
  });
}

std::vector<QueueLimit> LimitTable::Rows() const {
  std::vector<QueueLimit> rows;
  rows.reserve(rows_.size());
  for (const auto& [key, row] : rows_) rows.push_back(row);
  std::ranges::stable_sort(
      rows, {}, [](const QueueLimit& row) { return std::pair(!row.IsChanged(), !row.IsOfGpus()); });
  return rows;
}

void FindLoweredLimits(Simulation& simulation) {
  std::set<std::string> lowered;
  std::set<std::string> overdrawn;
  for (const QueueLimit& limit : simulation.limits) {
    if (IsLowered(limit) && lowered.insert(limit.queue).second) {
      simulation.lasting.push_back({"limit-lowered", Severity::kWatch, limit.queue, LimitArguments(limit)});
    }
    const bool is_overdrawn =
        limit.IsChanged() && limit.after && limit.after->used > limit.after->bounds.ceiling;
    if (is_overdrawn && overdrawn.insert(limit.queue).second) {
      simulation.passing.push_back({"above-new-limit", Severity::kWatch, limit.queue, LimitArguments(limit)});
    }
  }
}

std::vector<Finding> FindBrokenQueues(const Twin& before, const Twin& after) {
  std::vector<Finding> findings = FindBrokenVolcanoQueues(before, after);
  for (const auto& [name, queue] : after.Kueue().Queues()) {
    const kueue::Queue* old = FindOrNull(before.Kueue().Queues(), name);
    if (!queue.inactive || (old != nullptr && old->inactive)) continue;
    const bool is_meant = queue.spec.stop != kueue::Stop::kNone;
    findings.push_back(BrokenQueue(name, is_meant || old == nullptr ? Severity::kRisk : Severity::kCritical,
                                   *queue.inactive));
  }
  for (const kueue::LocalQueue& local : after.Setup().local_queues) {
    const kueue::LocalQueue* old = FindObject(before.Setup().local_queues, local.meta.ns, local.meta.name);
    const std::optional<Message> why = WhyUnusable(local, after.Setup());
    if (!why || (old != nullptr && WhyUnusable(*old, before.Setup()))) continue;
    const bool is_meant = local.stop != kueue::Stop::kNone;
    findings.push_back(BrokenQueue(local.meta.ns + "/" + local.meta.name,
                                   is_meant || old == nullptr ? Severity::kRisk : Severity::kCritical, *why));
  }
  for (const kueue::LocalQueue& local : before.Setup().local_queues) {
    if (FindObject(after.Setup().local_queues, local.meta.ns, local.meta.name) != nullptr) continue;
    findings.push_back(
        BrokenQueue(local.meta.ns + "/" + local.meta.name, Severity::kWatch,
                    {"why.no-local-queue", {{"queue", local.meta.name}, {"namespace", local.meta.ns}}}));
  }
  return findings;
}

}  // namespace gpuplan
