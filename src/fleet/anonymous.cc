#include "fleet/anonymous.h"

#include "base/text.h"
#include "fleet/layout.h"
#include "fleet/owners.h"
#include "fleet/stacks/fractions.h"

namespace gpuplan {
namespace {

Labels OnlyKeep(const Metadata& meta) {
  const std::string_view until = meta.annotations[kKeepAnnotation];
  return ParseTime(until) ? Labels{{kKeepAnnotation, until}} : Labels();
}

}  // namespace

Anonymizer::Anonymizer(const ClusterInputs& inputs, std::vector<std::string> visible,
                       std::function<std::string(const std::string&)> digest)
    : inputs_(inputs), nodes_(inputs.objects), visible_(std::move(visible)), digest_(std::move(digest)) {}

std::string Anonymizer::NamespaceAlias(const std::string& ns) const {
  constexpr size_t kDigits = 8;
  return ns.empty() || IsVisible(ns) || IsReservationNamespace(ns)
             ? ns
             : "other-" + digest_(ns).substr(0, kDigits);
}

std::string Anonymizer::Alias(const std::string& ns, const std::string& name) const {
  constexpr size_t kDigits = 12;
  return IsVisible(ns) || name.empty() ? name : digest_(ns + "/" + name).substr(0, kDigits);
}

PodName Anonymizer::Hidden(const PodName& pod) const {
  return {NamespaceAlias(pod.ns), Alias(pod.ns, pod.name)};
}

Metadata Anonymizer::Hidden(const Metadata& meta) const {
  if (IsVisible(meta.ns)) return meta;
  Metadata hidden{
      .ns = NamespaceAlias(meta.ns), .name = Alias(meta.ns, meta.name), .annotations = OnlyKeep(meta)};
  for (const char* key : kScaleToZeroLabels) {
    if (meta.labels.Find(key)) hidden.labels.Add(key, "");
  }
  for (const std::string_view key : {volcano::kTaskLabel, volcano::kPartitionLabel}) {
    if (const auto value = meta.labels.Find(key)) hidden.labels.Add(key, Alias(meta.ns, std::string(*value)));
  }
  for (const char* key : kMaxScaleAnnotations) {
    if (ParseIndex(meta.annotations[key])) hidden.annotations.Add(key, meta.annotations[key]);
  }
  if (meta.owner) hidden.owner = OwnerRef{.kind = meta.owner->kind, .name = Alias(meta.ns, meta.owner->name)};
  return hidden;
}

void Anonymizer::Hide(Subject& subject) const {
  // The exporter's pod may be all that leads to the node.
  const std::string node(nodes_.ByName(subject));
  const PodName exporter = Hidden(subject.exporter);
  std::ranges::replace(subject.hosts, subject.exporter.name, exporter.name);
  if (!node.empty()) subject.hosts = {node};
  subject.exporter = exporter;
  subject.pod = Hidden(subject.pod);
}

// A model is aliased even if its namespace is not known.
void Anonymizer::Hide(LoadSubject& subject) const {
  for (std::string* name : {&subject.pod, &subject.workload, &subject.model}) {
    *name = Alias(subject.ns, *name);
  }
  if (!IsWellKnownStage(subject.stage)) subject.stage = Alias(subject.ns, subject.stage);
  subject.ns = NamespaceAlias(subject.ns);
}

bool Anonymizer::Hide(Fact fact, FactSubject& subject) const {
  if (fact == Fact::kNamespaceLabels) return IsVisible(subject.name);
  if (IsAboutNodes(fact) || IsVisible(subject.ns)) return true;
  if (subject.owner) subject.owner->name = Alias(subject.ns, subject.owner->name);
  subject.name = Alias(subject.ns, subject.name);
  subject.ns = NamespaceAlias(subject.ns);
  subject.labels.Clear();
  return true;
}

Objects Anonymizer::HiddenObjects() const {
  const Objects& all = inputs_.objects;
  Objects objects{.nodes = all.nodes,
                  .slices = all.slices,
                  .listed = all.listed,
                  .withheld = all.withheld,
                  .newest = all.newest};
  const auto copy = [&](const auto& object, auto& list) -> auto& {
    list.push_back(object);
    list.back().meta = Hidden(object.meta);
    return list.back();
  };
  int32_t order = 0;  // Aliases sort differently, and a guess must be the same for every viewer.
  for (const Pod& pod : all.pods) {
    Pod& hidden = copy(pod, objects.pods);
    hidden.fill_order = order++;
    hidden.served_model = Alias(pod.meta.ns, pod.served_model);
  }
  for (const Workload& workload : all.workloads) copy(workload, objects.workloads);
  for (const Workload& workload : ImpliedWorkloads(all)) copy(workload, objects.workloads);
  for (const ResourceQuota& quota : all.quotas) copy(quota, objects.quotas);
  for (const auto list : {&Objects::autoscalers, &Objects::scaled_objects}) {
    for (const Autoscaler& autoscaler : all.*list) {
      Autoscaler& hidden = copy(autoscaler, objects.*list);
      hidden.target.name = Alias(autoscaler.meta.ns, autoscaler.target.name);
      for (ScalingMetric& metric : hidden.metrics) metric.name = Alias(autoscaler.meta.ns, metric.name);
    }
  }
  for (const ResourceClaim& claim : all.claims) {
    for (std::string& pod : copy(claim, objects.claims).pods) pod = Alias(claim.meta.ns, pod);
  }
  for (const Namespace& ns : all.namespaces) {
    objects.namespaces.push_back(IsVisible(ns.meta.name) ? ns
                                                         : Namespace{{.name = NamespaceAlias(ns.meta.name),
                                                                      .annotations = OnlyKeep(ns.meta)}});
  }
  AddHiddenScheduling(objects);
  objects.Normalize();
  return objects;
}

ClusterInputs Anonymizer::HiddenInputs() const {
  ClusterInputs inputs{.name = inputs_.name,
                       .objects = HiddenObjects(),
                       .latest = inputs_.latest,
                       .past = inputs_.past,
                       .shares_store = inputs_.shares_store,
                       .selector = inputs_.selector,
                       .schemes = inputs_.schemes,
                       .access = HiddenAccess(inputs_.access),
                       .usual_namespace = visible_.empty() ? "default" : visible_.front(),
                       .visible = visible_};
  for (auto& [signal, samples] : inputs.latest) {
    for (Sample& sample : samples) {
      Hide(sample.subject);
      if (signal == Signal::kRequestsPerSecond) {
        sample.subject.metric = "hidden";  // It may be the user's query.
      }
    }
  }
  for (Stretch& stretch : inputs.past) {
    for (Series& series : stretch.series) Hide(series.subject);
  }
  return inputs;
}

Error HiddenError(const Error& error) {
  return {error.kind, "a source cannot be read", "Whoever runs this server can see why."};
}

std::vector<Note> HiddenNotes(std::vector<Note> notes) {
  const auto quotes = [](const Note& note) {
    return std::ranges::any_of(note.message.arguments, [](const Argument& each) {
      return std::holds_alternative<std::string>(each.value) || std::holds_alternative<Message>(each.value);
    });
  };
  std::erase_if(notes, [&](const Note& note) { return quotes(note) && note.kind != Note::Kind::kGap; });
  for (Note& note : notes) {
    if (quotes(note)) note.message = {"note.hidden"};
  }
  return notes;
}

Access HiddenAccess(const Access& access) {
  Access hidden{.rights = access.rights};
  if (!access.stores.empty()) hidden.stores = {"Prometheus"};
  if (access.store_error) hidden.store_error = HiddenError(*access.store_error);
  return hidden;
}

}  // namespace gpuplan
