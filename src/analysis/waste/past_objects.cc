#include "analysis/waste/past_objects.h"

#include <algorithm>
#include <tuple>

#include "fleet/owners.h"

namespace gpuplan {

PastObjects::PastObjects(const Period& period, const Objects& today, std::string_view team_label)
    : period_(period),
      today_(today),
      team_label_(team_label),
      has_pod_teams_(Records(Fact::kPodLabels, team_label)),
      has_namespace_teams_(Records(Fact::kNamespaceLabels, team_label)) {
  for (const auto& [fact, all] : period.facts) {
    if (Has(kStepFacts, fact) && fact != Fact::kPodRequests) continue;
    for (const FactSeries& series : all) {
      index_[fact][{series.subject.ns, series.subject.name}].push_back(&series);
    }
  }
  for (const Signal signal : kActivitySignals) {
    for (const Series& series : period.Of(signal)) {
      const Subject& subject = series.subject;
      if (!subject.pod.name.empty() && !subject.exporter.ns.empty()) {
        exporter_namespaces_.insert(subject.exporter.ns);
      }
    }
  }
}

const PodName* PastObjects::HolderIn(const Subject& subject) const {
  const bool names_exporter = subject.exporter.name.empty() && exporter_namespaces_.contains(subject.pod.ns);
  return subject.pod.name.empty() || names_exporter ? nullptr : &subject.pod;
}

bool PastObjects::Records(Fact fact, std::string_view label) const {
  return std::ranges::any_of(period_.Of(fact), [&](const FactSeries& series) {
    return !LabelOf(series.subject.labels, label).empty();
  });
}

const PastObjects::Versions* PastObjects::VersionsOf(Fact fact, Key key) const {
  const auto* objects = FindOrNull(index_, fact);
  return objects != nullptr ? FindOrNull(*objects, key) : nullptr;
}

// In the hour of a change both versions are there, and the one that ends first counts.
const FactSubject* PastObjects::At(Fact fact, Key key, Time time) const {
  const Versions* versions = VersionsOf(fact, key);
  if (versions == nullptr) return nullptr;
  const auto distance = [&](const FactSeries* series) {
    const auto next = std::ranges::lower_bound(series->steps, time, {}, &Step::end);
    const Time last = series->steps.back().end;
    return std::tuple(last < time, last < time ? time - last : next->end - time, last);
  };
  return &(*std::ranges::min_element(*versions, {}, distance))->subject;
}

Time PastObjects::SamePayerUntil(const PodName& pod, Time time) const {
  const auto varies = [&](Fact fact, Key key) {
    const Versions* versions = VersionsOf(fact, key);
    return versions != nullptr && std::ranges::any_of(*versions, [&](const FactSeries* series) {
             const FactSubject& first = versions->front()->subject;
             return series->subject.labels != first.labels ||
                    series->subject.owner.value_or(OwnerRef()).name != first.owner.value_or(OwnerRef()).name;
           });
  };
  const Key key(pod.ns, pod.name);
  const bool changes = varies(Fact::kPodLabels, key) || varies(Fact::kPodOwner, key) ||
                       varies(Fact::kNamespaceLabels, {"", pod.ns});
  const Time until = changes ? CeilTo(time, std::chrono::hours(1)) : Time::max();
  const Pod* later = FindObject(today_.pods, pod.ns, pod.name);
  return later != nullptr && later->started >= time ? std::min(until, later->started.value_or(until)) : until;
}

std::string PastObjects::WorkloadOf(const PodName& pod, const Pod* alive, Time time) const {
  constexpr int kLongestChain = 8;
  if (alive != nullptr) return DescribeHolder(today_, pod, team_label_).Workload();
  const FactSubject* info = At(Fact::kPodInfo, {pod.ns, pod.name}, time);
  const FactSubject* owned = At(Fact::kPodOwner, {pod.ns, pod.name}, time);
  if (info == nullptr && owned == nullptr) return "";
  // Of several owners, kube_pod_info names the controller.
  std::optional<OwnerRef> next =
      FirstOf(info != nullptr ? info->owner : std::nullopt, owned != nullptr ? owned->owner : std::nullopt);
  std::string top = "Pod/" + pod.name;
  for (int links = 0; next && links < kLongestChain; ++links) {
    const OwnerRef owner = *next;
    top = owner.KindAndName();
    const FactSubject* past = nullptr;
    if (owner.kind == "ReplicaSet") past = At(Fact::kReplicaSetOwner, {pod.ns, owner.name}, time);
    if (owner.kind == "Job") past = At(Fact::kJobOwner, {pod.ns, owner.name}, time);
    const Metadata* present = FindOwner(today_, pod.ns, owner);
    next = present != nullptr ? present->owner : std::nullopt;
    if (past != nullptr) next = past->owner;
  }
  return top;
}

Payer PastObjects::PayerOf(const PodName& pod, Time time) const {
  // A pod of the same name that started later is another pod.
  const Pod* alive = FindObject(today_.pods, pod.ns, pod.name);
  if (alive != nullptr && alive->started >= time) alive = nullptr;
  Payer payer{.workload = WorkloadOf(pod, alive, time)};

  // The hour in which it started may have its namesake's labels too.
  const Time own = alive != nullptr && alive->started
                       ? std::max(time, CeilTo(*alive->started, std::chrono::hours(1)) + Duration(1))
                       : time;
  const FactSubject* past_pod = has_pod_teams_ ? At(Fact::kPodLabels, {pod.ns, pod.name}, own) : nullptr;
  if (past_pod != nullptr) payer.team = LabelOf(past_pod->labels, team_label_);
  if (past_pod == nullptr && alive != nullptr) payer.team = alive->meta.labels[team_label_];
  if (!payer.team.empty()) return payer;

  const FactSubject* past_ns =
      has_namespace_teams_ ? At(Fact::kNamespaceLabels, {"", pod.ns}, time) : nullptr;
  if (past_ns != nullptr) payer.team = LabelOf(past_ns->labels, team_label_);
  if (const Namespace* ns = FindObject(today_.namespaces, "", pod.ns);
      !has_namespace_teams_ && ns != nullptr) {
    payer.team = ns->meta.labels[team_label_];
    payer.by_todays_label = !payer.team.empty();
  }
  if (payer.team.empty()) payer.team = pod.ns;
  return payer;
}

const Labels* PastObjects::NodeLabels(std::string_view node, Time time) const {
  const FactSubject* subject = At(Fact::kNodeLabels, {"", node}, time);
  return subject != nullptr ? &subject->labels : nullptr;
}

std::string_view PastObjects::NodeOf(const PodName& pod) const {
  for (const Fact fact : {Fact::kPodRequests, Fact::kPodInfo}) {
    const Versions* versions = VersionsOf(fact, {pod.ns, pod.name});
    for (const FactSeries* series : versions != nullptr ? *versions : Versions()) {
      if (!series->subject.node.empty()) return series->subject.node;
    }
  }
  return "";
}

}  // namespace gpuplan
