#include "sched/kueue/admitter.h"

#include "fleet/node_match.h"
#include "sched/kueue/flavor_search.h"
#include "sched/kueue/victims.h"

namespace gpuplan::kueue {
namespace {

// A head that keeps searching its flavors comes round again well within this many cycles.
constexpr int kMostQuietCycles = 24;
// Evictions go in circles once they have led to the same holders this often, or have gone on this long.
constexpr int kMostReturns = 4;
constexpr size_t kSpareRounds = 100;

uint64_t Fingerprint(const Entry& entry) {
  const uint64_t mixed = (entry.id + 1) * 0x9E3779B97F4A7C15;
  return (mixed ^ mixed >> 29) * 0xBF58476D1CE4E5B9;
}

void ChargeAnew(Entry& entry) {
  entry.holding.usage.clear();
  if (entry.queue->node == nullptr) return;
  for (const SetHolding& set : entry.holding.sets) {
    for (const SetHolding::Use& use : set.uses) {
      AddCharge(entry.holding.usage,
                {entry.queue->node->tree->SlotOf({use.flavor, use.resource}), use.amount});
    }
  }
}

std::vector<size_t> EvictedAgainAndAgain(const std::vector<Decision>& decisions) {
  std::map<size_t, int> evictions;
  for (const Decision& decision : decisions) evictions[decision.workload] += decision.eviction ? 1 : 0;
  std::erase_if(evictions, [](const auto& entry) { return entry.second < 2; });
  return Keys(evictions);
}

}  // namespace

Admitter::Admitter(const Objects& objects, const ForeignUse& foreign) : objects_(&objects) {
  board_.Lay(objects, foreign);
}

void Admitter::Reconfigure(const Objects& objects, const ForeignUse& foreign,
                           const std::vector<std::string>& changed) {
  // The trees are about to be replaced, so those to wake are remembered by their queues.
  const auto wake_changed = [&] {
    for (const auto& [name, queue] : board_.queues) {
      if (changed.empty() || Has(changed, name)) WakeSoon(queue);
    }
  };
  wake_changed();
  std::vector<const Queue*> to_wake;
  for (const auto& [name, queue] : board_.queues) {
    if (queue.node != nullptr && to_wake_.contains(queue.node->tree)) to_wake.push_back(&queue);
  }
  to_wake_.clear();
  objects_ = &objects;
  board_.Lay(objects, foreign);
  shapes_.Recharge(board_.config);
  wake_changed();
  for (const Queue* queue : to_wake) WakeSoon(*queue);
  for (auto& [name, queue] : board_.queues) {
    if (queue.node != nullptr && to_wake_.contains(queue.node->tree)) ++queue.generation;
    if (queue.spec.strategy == Strategy::kStrictFifo) queue.line.KeepAtHead(nullptr);
  }
  for (Entry& entry : entries_) {
    if (entry.state == Entry::State::kWaiting) Route(entry);
    if (!entry.HoldsQuota()) continue;
    ChargeAnew(entry);
    if (entry.queue->node != nullptr) entry.queue->node->Add(entry.holding.usage);
    EvictIfStopped(entry);
  }
}

tl::expected<std::string, Message> Admitter::RouteOf(const Entry& entry) const {
  const auto barred = [&](const char* id, const std::string& queue) {
    return tl::unexpected(Message{id, {{"queue", queue}, {"namespace", entry.ns}}});
  };
  if (!entry.active) return barred("why.deactivated", "");
  const LocalQueue* local = FindObject(objects_->local_queues, entry.ns, entry.local_queue);
  if (local == nullptr) return barred("why.no-local-queue", entry.local_queue);
  if (local->stop != Stop::kNone) return barred("why.queue-stopped", entry.local_queue);
  const ClusterQueue* queue = FindObject(objects_->cluster_queues, "", local->cluster_queue);
  if (queue == nullptr) return barred("why.no-cluster-queue", local->cluster_queue);
  if (!SelectsNamespace(queue->namespaces, *objects_, entry.ns)) {
    return barred("why.namespace-unselected", local->cluster_queue);
  }
  return local->cluster_queue;
}

void Admitter::Route(Entry& entry) {
  const auto route = RouteOf(entry);
  Queue* queue = route ? FindOrNull(board_.queues, *route) : nullptr;
  if (queue == entry.queue) return;
  if (entry.queue != nullptr) entry.queue->line.Leave(entry);
  entry.queue = queue;
  entry.scan = {};
  if (queue != nullptr) queue->line.Join(entry);
}

size_t Admitter::Add(const Workload& workload) {
  const auto tick = [&](const std::optional<Time>& time) {
    const int64_t at = time ? time->time_since_epoch() / std::chrono::seconds(1) : clock_ + 1;
    clock_ = std::max(clock_, at);
    return at;
  };
  // Pods that have finished are not asked for again.
  std::vector<PodSet> pod_sets = workload.pod_sets;
  for (size_t i = 0; i < std::min(pod_sets.size(), workload.finished_pods.size()); ++i) {
    PodSet& pods = pod_sets[i];
    pods.count = std::max<int64_t>(0, pods.count - workload.finished_pods[i]);
    if (pods.min_count > pods.count) pods.min_count = pods.count;
  }
  Entry& entry = entries_.emplace_back(
      Entry{.id = entries_.size(),
            .ns = workload.meta.ns,
            .name = workload.meta.name,
            .uid = workload.uid,
            .local_queue = workload.queue,
            .shape = &shapes_.ShapeOf(workload.priority.value_or(0), pod_sets, board_.config),
            .active = workload.active,
            .queued_at = tick(FirstOf(workload.requeued, workload.created))});
  if (workload.admission) {
    entry.reserved_at = tick(workload.reserved);
    Adopt(entry, workload);
  } else {
    Route(entry);
    if (entry.queue != nullptr) NoteStatusChange(*entry.queue);
  }
  return entry.id;
}

void Admitter::Adopt(Entry& entry, const Workload& workload) {
  const auto& [name, assignments] = *workload.admission;
  const auto [found, is_missing] = board_.queues.try_emplace(name);
  entry.queue = &found->second;
  if (is_missing) {
    entry.queue->spec.meta.name = name;
    entry.queue->inactive = {"why.no-cluster-queue", {{"queue", name}}};
  }
  for (const SetShape& shape : entry.shape->sets) {
    SetHolding& set = entry.holding.sets.emplace_back();
    const auto given = std::ranges::find(assignments, shape.pods.name, &PodSetAssignment::name);
    if (given == assignments.end()) continue;
    set.count = std::min(given->count, shape.pods.count);
    for (const auto& [resource, flavor, amount] : given->uses) {
      const Id id = board_.flavor_names.IdOf(flavor);
      set.uses.push_back({board_.resources.IdOf(resource), id,
                          set.count < given->count ? amount / given->count * set.count : amount});
      if (id < board_.flavors.size() && board_.flavors[id].fabric) set.placed_in = id;
    }
    const std::string flavor = set.placed_in ? board_.flavor_names[*set.placed_in] : "";
    for (const Domain& domain : given->domains) {
      if (domain.values.size() != given->levels.size()) continue;
      set.seats.push_back({board_.sites.SiteOf(flavor, {given->levels, domain.values}), domain.count});
    }
  }
  ChargeAnew(entry);
  Hold(entry);
  if (workload.evicted) MarkEvicted(entry);
  EvictIfStopped(entry);
}

void Admitter::Hold(Entry& entry) {
  entry.state = Entry::State::kAdmitted;
  RankAmongHolders(entry);
  board_.Count(entry, entry.holding, 1);
  fingerprint_ ^= Fingerprint(entry);
}

void Admitter::Unhold(Entry& entry) {
  board_.Count(entry, entry.holding, -1);
  fingerprint_ ^= Fingerprint(entry);
  std::erase(entry.queue->holders, &entry);
  ++entry.queue->generation;
  WakeSoon(*entry.queue);
  entry.holding = {};
  entry.queue = nullptr;
}

void Admitter::MarkEvicted(Entry& entry) {
  std::erase(entry.queue->holders, &entry);
  entry.state = Entry::State::kEvicted;
  RankAmongHolders(entry);
  evicted_.push_back(&entry);
}

void Admitter::Evict(Entry& entry, EvictionCause cause, std::optional<size_t> by) {
  if (entry.state != Entry::State::kAdmitted) return;
  MarkEvicted(entry);
  decisions_.push_back({entry.id, cause, by});
}

void Admitter::EvictIfStopped(Entry& entry) {
  const LocalQueue* local = FindObject(objects_->local_queues, entry.ns, entry.local_queue);
  if (!entry.active) Evict(entry, EvictionCause::kDeactivated, std::nullopt);
  if (entry.queue->spec.stop == Stop::kHoldAndDrain ||
      (local != nullptr && local->stop == Stop::kHoldAndDrain)) {
    Evict(entry, EvictionCause::kQueueStopped, std::nullopt);
  }
}

void Admitter::Finish(size_t workload) {
  Entry& entry = entries_[workload];
  if (entry.HoldsQuota()) Unhold(entry);
  if (entry.queue != nullptr) {
    entry.queue->line.Leave(entry);
    WakeSoon(*entry.queue);
  }
  entry.queue = nullptr;
  entry.state = Entry::State::kFinished;
}

void Admitter::Requeue(size_t workload) {
  Entry& entry = entries_[workload];
  if (!entry.HoldsQuota()) return;
  Unhold(entry);
  entry.state = Entry::State::kWaiting;
  Route(entry);
}

void Admitter::WakeSoon(const Queue& queue) {
  if (queue.node != nullptr) to_wake_.insert(queue.node->tree);
}

// Kueue's cohort controller reacts to it, but only where the queue's cohort has a parent.
void Admitter::NoteStatusChange(const Queue& queue) {
  const QuotaNode* cohort = queue.node->parent;
  if (cohort != nullptr && cohort->parent != nullptr) WakeSoon(queue);
}

Admitter::Progress Admitter::Carry(Verdict& verdict) {
  Entry& entry = *verdict.entry;
  Queue& queue = *entry.queue;
  Assignment& assignment = verdict.assignment;
  const bool goes_ahead =
      verdict.kind == Verdict::Kind::kAdmitted || verdict.kind == Verdict::Kind::kPreempts;
  if (goes_ahead) assignment.stops.clear();
  const bool has_scanned = entry.scan.stops != assignment.stops;
  entry.scan = {std::move(assignment.stops), cycle_, queue.generation};
  const bool is_strict = queue.spec.strategy == Strategy::kStrictFifo;
  const size_t decided = decisions_.size();

  if (verdict.kind == Verdict::Kind::kAdmitted) {
    queue.line.Leave(entry);
    entry.holding = std::move(assignment.holding);
    entry.reserved_at = ++clock_;
    Hold(entry);
    NoteStatusChange(queue);
    decisions_.push_back({.workload = entry.id, .borrow_level = assignment.level});
  } else if (verdict.kind == Verdict::Kind::kPreempts) {
    if (!is_strict) queue.line.KeepAtHead(&entry);
    for (const Victim& victim : assignment.victims) Evict(*victim.entry, victim.cause, entry.id);
  } else if (verdict.kind == Verdict::Kind::kRefused && !is_strict && entry.scan.stops.empty()) {
    queue.line.Park(entry);
    return Progress::kDecided;
  }
  if (decisions_.size() > decided) return Progress::kDecided;
  return has_scanned ? Progress::kScanned : Progress::kNone;
}

// With a backlog, nearly every head that is woken is only parked again. Where that is sure and bears on no
// other head, it is parked without a search. It still takes its queue's turn in this cycle, since the cycle
// in which a workload is tried decides who gets freed quota. Returns whether it parked any.
bool Admitter::FindHeads() {
  heads_.clear();
  hopeless_.clear();
  // A head that is refused may reserve quota, or stand for its cohort under fair sharing.
  bool refusals_count = board_.config.fair_sharing;
  for (Queue* queue : board_.active) {
    Entry* head = queue->line.Head();
    if (head == nullptr) continue;
    refusals_count |= queue->spec.reclaim != Policy::kAny;
    const bool is_hopeless = queue->spec.strategy != Strategy::kStrictFifo && IsHopeless(*head, board_);
    (is_hopeless ? hopeless_ : heads_).push_back(head);
  }
  if (refusals_count && !heads_.empty()) {
    Append(heads_, hopeless_);
    std::ranges::sort(heads_, {},
                      [](const Entry* head) { return std::string_view(head->queue->spec.meta.name); });
    return false;
  }
  for (Entry* head : hopeless_) {
    head->scan.stops.clear();
    head->queue->line.Park(*head);
  }
  return !hopeless_.empty();
}

void Admitter::RunCycles() {
  for (int quiet = 0; quiet < kMostQuietCycles;) {
    Progress progress = FindHeads() ? Progress::kDecided : Progress::kNone;
    for (Verdict& verdict : RunCycle(++cycle_, heads_, board_)) progress = std::max(progress, Carry(verdict));
    if (progress == Progress::kNone) return;
    quiet = progress == Progress::kDecided ? 0 : quiet + 1;
  }
}

// Kueue wakes the parked a second after the cause, and pods take longer than that to stop. So heads that are
// awake get freed quota first, then the parked, and victims give theirs back last.
Settled Admitter::Settle() {
  Settled settled;
  std::map<uint64_t, int> returns;
  for (size_t rounds = 0;;) {
    RunCycles();
    if (!to_wake_.empty()) {
      for (const QuotaTree* tree : std::exchange(to_wake_, {})) {
        for (const QuotaNode* node : tree->nodes) {
          if (node->queue != nullptr) node->queue->line.WakeAll();
        }
      }
      continue;
    }
    if (evicted_.empty()) break;
    for (const Entry* entry : std::exchange(evicted_, {})) {
      if (entry->state == Entry::State::kEvicted) Requeue(entry->id);
    }
    if (++returns[fingerprint_] > kMostReturns || ++rounds > kSpareRounds + entries_.size()) {
      board_.preempts = false;
      settled.circling = EvictedAgainAndAgain(decisions_);
    }
  }
  board_.preempts = true;
  settled.decisions = std::exchange(decisions_, {});
  return settled;
}

Admission Admitter::AdmissionOf(size_t workload) const {
  const Entry& entry = entries_[workload];
  Admission admission{entry.queue->spec.meta.name};
  for (size_t i = 0; i < entry.holding.sets.size(); ++i) {
    const SetHolding& set = entry.holding.sets[i];
    PodSetAssignment& named =
        admission.pod_sets.emplace_back(PodSetAssignment{entry.shape->sets[i].pods.name, set.count});
    for (const auto& [resource, flavor, amount] : set.uses) {
      named.uses.push_back({board_.resources[resource], board_.flavor_names[flavor], amount});
    }
    for (const Seat& seat : set.seats) {
      const Sites::Address& address = board_.sites.AddressOf(seat.site);
      named.levels = address.levels;
      named.domains.push_back({address.values, seat.count});
    }
    std::ranges::sort(named.uses, {}, &FlavorUse::resource);
    std::ranges::sort(named.domains, {}, &Domain::values);
  }
  return admission;
}

// Kueue's own message dates from its last attempt. This one is of the present.
Reasons Admitter::WhyWaiting(size_t workload) {
  const Entry& entry = entries_[workload];
  if (const auto route = RouteOf(entry); !route) return {{Blocker::kConfiguration, route.error()}};
  const Queue& queue = *entry.queue;
  if (queue.inactive) return {{Blocker::kConfiguration, *queue.inactive}};
  Assignment assignment = Assign(entry, {}, board_);
  Reasons reasons =
      assignment.CanGoAhead() ? Reasons() : Explain(std::move(assignment.obstacles), entry, board_);
  const Entry* head = queue.line.Head();
  if (head != nullptr && head != &entry) {
    reasons.push_back(
        {Blocker::kQueueOrder,
         {"why.behind", {{"name", head->ns + "/" + head->name}, {"queue", queue.spec.meta.name}}}});
  }
  if (reasons.empty()) {
    reasons.push_back({Blocker::kQueueOrder, {head == &entry ? "why.held-back" : "why.parked"}});
  }
  return reasons;
}

}  // namespace gpuplan::kueue
