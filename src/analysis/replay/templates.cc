#include "analysis/replay/templates.h"

#include "analysis/replay/cluster.h"
#include "sched/placement/neighbours.h"

namespace gpuplan::replay {
namespace {

bool IsSoft(const PodAffinity& term) { return term.weight.has_value(); }
bool IsForCompany(const PodAffinity& term) { return !term.anti; }

// What the filters look at, less DRA's claims.
PodSpec HardRulesOf(const PodSpec& spec) {
  PodSpec rules{.containers = spec.containers,
                .whole = spec.whole,
                .overhead = spec.overhead,
                .nodes = spec.nodes,
                .affinities = spec.affinities,
                .spread = spec.spread,
                .ports = spec.ports,
                .volume_claims = spec.volume_claims,
                .node_name = spec.node_name,
                .has_volume_claims = spec.has_volume_claims};
  std::erase_if(rules.affinities, IsSoft);
  std::erase_if(rules.spread, [](const SpreadConstraint& rule) { return !rule.required; });
  return rules;
}

bool HasRulesOfPlace(const PodSpec& spec) {
  return spec.nodes != NodeConstraints() || !spec.affinities.empty() || !spec.spread.empty() ||
         !spec.ports.empty() || !spec.node_name.empty() || spec.has_volume_claims;
}

bool IsHeldToOneDomain(const Job& job, const PodSet& pods) {
  return pods.topology.mode == TopologyMode::kRequired ||
         (job.group && job.group->nearness && job.group->nearness->is_hard);
}

std::vector<Toleration> CommonTolerations(std::span<const Pod* const> pods) {
  std::optional<std::vector<Toleration>> common;
  for (const Pod* pod : pods) {
    if (!pod->spec) continue;
    const std::vector<Toleration>& own = pod->spec->nodes.tolerations;
    if (!common) common = own;
    std::erase_if(*common, [&](const Toleration& each) { return !Has(own, each); });
  }
  return common.value_or(std::vector<Toleration>());
}

}  // namespace

TemplateMaker::TemplateMaker(const Objects& objects, const std::vector<TraceNode>& nodes,
                             std::string resource)
    : objects_(objects), nodes_(nodes), resource_(std::move(resource)) {
  for (const Job& job : objects.job_runs) {
    for (const PodSet& pods : job.pod_sets) NotePeerKeys(*pods.spec);
  }
  for (const Job& job : objects.kueue_workloads) {
    for (const PodSet& pods : job.pod_sets) NotePeerKeys(*pods.spec);
  }
  std::vector<const Pod*> with_gpus;
  for (const Pod& pod : objects.pods) {
    if (Amount(pod.requests, resource_) > 0) with_gpus.push_back(&pod);
  }
  of_every_gpu_pod_ = CommonTolerations(with_gpus);
  std::erase_if(of_every_gpu_pod_, [&](const Toleration& each) { return each.key != resource_; });

  const auto known =
      std::ranges::find_if(nodes, [](const TraceNode& node) { return node.cluster != nullptr; });
  if (known == nodes.end()) return;
  vacant_ = known->cluster.get();
  for (const Node& node : vacant_->nodes) landmarks_.Put(node);
  for (const Pod& pod : vacant_->pods) {
    NotePeerKeys(*pod.spec);
    if (const HostId* host = landmarks_.Find(pod.node)) {
      landmarks_.Adopt({ShapeOfPod(pod.meta.ns, pod.meta.labels, pod.spec, *vacant_), *host});
    }
  }
}

void TemplateMaker::NotePeerKeys(const PodSpec& spec) {
  const auto note = [&](const PeerSelector& peers) {
    const LabelSelector selector = peers.labels.value_or(LabelSelector());
    for (const Requirement& each : selector.requirements) peer_keys_.insert(each.key);
    peer_keys_.insert(peers.same_keys.begin(), peers.same_keys.end());
    peer_keys_.insert(peers.other_keys.begin(), peers.other_keys.end());
  };
  for (const PodAffinity& term : spec.affinities) {
    if (!IsSoft(term)) note(term.peers);
  }
  for (const SpreadConstraint& rule : spec.spread) {
    if (rule.required) note(rule.peers);
  }
}

// Only those that matter, so that like jobs share a template. A Workload lacks the labels that its job's
// controller adds.
Labels TemplateMaker::LabelsOf(const JobRecord& record, const PodSet& pods) const {
  const PodSet* made = &pods;
  if (record.owner != nullptr) {
    const std::vector<PodSet>& sets = record.owner->pod_sets;
    const auto same = sets.size() == 1 ? sets.begin() : std::ranges::find(sets, pods.name, &PodSet::name);
    if (same != sets.end()) made = &*same;
  }
  Labels labels;
  for (const std::string& key : peer_keys_) {
    if (const auto value = FirstOf(pods.labels.Find(key), made->labels.Find(key))) labels.Add(key, *value);
  }
  return labels;
}

std::vector<Toleration> TemplateMaker::LentTo(const JobRecord& record, const PodSet& pods) const {
  std::vector<Toleration> lent;
  if (record.admission == nullptr) return lent;
  const auto given = std::ranges::find(record.admission->pod_sets, pods.name, &kueue::PodSetAssignment::name);
  if (given == record.admission->pod_sets.end()) return lent;
  for (const kueue::FlavorUse& use : given->uses) {
    const kueue::Flavor* flavor = FindObject(objects_.flavors, "", use.flavor);
    if (flavor == nullptr) continue;
    std::ranges::copy_if(flavor->tolerations, std::back_inserter(lent),
                         [&](const Toleration& each) { return !Has(lent, each); });
  }
  return lent;
}

// Admission plugins and webhooks add tolerations to pods, and not to their templates. The commonest is that
// of the taint which is named after the GPUs.
std::vector<Toleration> TemplateMaker::AddedOnCreation(const JobRecord& record) const {
  std::vector<Toleration> added = record.pods.empty() ? of_every_gpu_pod_ : CommonTolerations(record.pods);
  std::erase_if(added, [](const Toleration& each) { return each.key.starts_with("node.kubernetes.io/"); });
  return added;
}

// Among pods of its own kind, or those that stay.
bool TemplateMaker::FindsCompany(const PodShape& shape) const {
  if (std::ranges::none_of(shape.spec->affinities, IsForCompany)) return true;
  const Neighbours neighbours(shape, landmarks_, *vacant_);
  return std::ranges::any_of(vacant_->nodes, [&](const Node& node) { return neighbours.HasCompany(node); });
}

void TemplateMaker::NoteUnfollowed(const JobRecord& record, const PodSet& pods, const PodSpec& spec) {
  const auto note = [&](bool holds, const char* id) {
    if (holds) unfollowed_[id].insert(&record.job);
  };
  note(!spec.preferences.empty() || std::ranges::any_of(spec.affinities, IsSoft) ||
           !std::ranges::all_of(spec.spread, &SpreadConstraint::required),
       "replay.preferences");
  note(IsHeldToOneDomain(record.job, pods), "replay.own-topology");
  note(!spec.claims.empty(), "replay.device-claims");
  note(vacant_ == nullptr && HasRulesOfPlace(spec), "replay.plain-nodes");
}

size_t TemplateMaker::Add(const JobRecord& record, const PodSet& pods) {
  const std::string& ns = record.job.meta.ns;
  const SharedSpec given = WithDefaults(pods.spec, ns, objects_, Defaulting::kApiServer);
  NoteUnfollowed(record, pods, *given);
  PodSpec spec = HardRulesOf(*given);
  const std::vector<Toleration> lent = LentTo(record, pods);
  for (const Toleration& each : AddedOnCreation(record)) {
    if (!Has(lent, each) && !Has(spec.nodes.tolerations, each)) spec.nodes.tolerations.push_back(each);
  }
  Labels labels = LabelsOf(record, pods);
  if (vacant_ != nullptr) {
    const SharedShape shape = ShapeOfPod(ns, labels, std::make_shared<const PodSpec>(spec), *vacant_);
    if (shape->has_unchecked_volumes) unfollowed_["replay.unknown-volumes"].insert(&record.job);
    if (!FindsCompany(*shape)) {
      unfollowed_["replay.no-company"].insert(&record.job);
      std::erase_if(spec.affinities, IsForCompany);
    }
  }
  return Keep(ns, std::move(labels), std::move(spec), lent);
}

size_t TemplateMaker::AddPlain(const std::string& ns, int64_t gpus) {
  return Keep(
      ns, {},
      {.containers = {{.requests = {{resource_, gpus}}}}, .nodes = {.tolerations = {{.any_value = true}}}},
      {});
}

size_t TemplateMaker::Keep(std::string ns, Labels labels, PodSpec spec, const std::vector<Toleration>& lent) {
  const auto before_kueue = std::make_shared<const PodSpec>(spec);
  Append(spec.nodes.tolerations, lent);
  std::vector<size_t>& alike = alike_[{ns, labels, spec.Requests()}];
  for (const size_t id : alike) {
    if (*templates_[id].spec == spec && *templates_[id].before_kueue == *before_kueue) return id;
  }
  templates_.push_back({std::move(ns), std::move(labels),
                        lent.empty() ? before_kueue : std::make_shared<const PodSpec>(std::move(spec)),
                        before_kueue});
  return alike.emplace_back(templates_.size() - 1);
}

std::vector<PodTemplate> TemplateMaker::Take(Notes& notes) && {
  for (const auto& [id, jobs] : unfollowed_) notes.Assume(id, {{"count", jobs.size()}});
  const int64_t resting = std::ranges::count_if(nodes_, [&](const TraceNode& node) {
    const Node* object = FindObject(objects_.nodes, "", node.original);
    return object != nullptr && IsOutOfService(*object);
  });
  if (resting > 0) notes.Assume("replay.nodes-in-service", {{"count", resting}});
  return std::move(templates_);
}

}  // namespace gpuplan::replay
