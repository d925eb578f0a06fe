#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/waste/period.h"

namespace gpuplan {

// Whose a pod's hours are.
struct Payer {
  std::string team;
  std::string workload;          // Empty if its owners are unknown.
  bool by_todays_label = false;  // Of its namespace.
};

// Owners and labels as they were. Today's objects answer only what cannot have changed since, or where the
// history has no labels at all.
class PastObjects {
 public:
  PastObjects(const Period& period, const Objects& today, std::string_view team_label);

  // The pod that a series names as the holder; null if it names none, or only its exporter.
  [[nodiscard]] const PodName* HolderIn(const Subject& subject) const;

  // Null if the history does not have that object.
  [[nodiscard]] const FactSubject* SubjectOf(Fact fact, const PodName& object, Time time) const {
    return At(fact, {object.ns, object.name}, time);
  }
  [[nodiscard]] Payer PayerOf(const PodName& pod, Time time) const;
  // The last time at which PayerOf is sure to be what it is at `time`.
  [[nodiscard]] Time SamePayerUntil(const PodName& pod, Time time) const;

  // Null or empty if the history does not say.
  [[nodiscard]] const Labels* NodeLabels(std::string_view node, Time time) const;
  [[nodiscard]] std::string_view NodeOf(const PodName& pod) const;
  [[nodiscard]] bool RecordsNodeLabel(std::string_view key) const { return Records(Fact::kNodeLabels, key); }

 private:
  using Key = std::pair<std::string_view, std::string_view>;
  using Versions = std::vector<const FactSeries*>;

  [[nodiscard]] const Versions* VersionsOf(Fact fact, Key key) const;
  [[nodiscard]] const FactSubject* At(Fact fact, Key key, Time time) const;
  [[nodiscard]] bool Records(Fact fact, std::string_view label) const;
  [[nodiscard]] std::string WorkloadOf(const PodName& pod, const Pod* alive, Time time) const;

  const Period& period_;
  const Objects& today_;
  std::string_view team_label_;
  std::map<Fact, std::map<Key, Versions>> index_;
  std::set<std::string_view> exporter_namespaces_;
  bool has_pod_teams_;
  bool has_namespace_teams_;
};

}  // namespace gpuplan
