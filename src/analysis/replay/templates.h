#pragma once

#include <map>
#include <set>
#include <span>
#include <vector>

#include "model/message.h"
#include "model/trace.h"
#include "sched/placement/hosts.h"

namespace gpuplan::replay {

// A job of a cluster's history, with what else tells how its pods were made.
struct JobRecord {
  const Job& job;
  const Job* owner = nullptr;                   // Of a Workload.
  const kueue::Admission* admission = nullptr;  // The same.
  std::span<const Pod* const> pods;             // Those with GPUs that are still there.
};

// Makes the templates of a history's pods, each once, and counts the jobs whose rules a replay cannot follow.
class TemplateMaker {
 public:
  // Both must outlive it.
  TemplateMaker(const Objects& objects, const std::vector<TraceNode>& nodes, std::string resource);

  // One of the job's pod sets. Returns its place among the templates.
  size_t Add(const JobRecord& record, const PodSet& pods);
  // A pod of which nothing else is known. It may use any node.
  size_t AddPlain(const std::string& ns, int64_t gpus);
  [[nodiscard]] const PodSpec& SpecAt(size_t id) const { return *templates_[id].spec; }

  std::vector<PodTemplate> Take(Notes& notes) &&;

 private:
  size_t Keep(std::string ns, Labels labels, PodSpec spec, const std::vector<Toleration>& lent);
  void NotePeerKeys(const PodSpec& spec);
  [[nodiscard]] Labels LabelsOf(const JobRecord& record, const PodSet& pods) const;
  [[nodiscard]] std::vector<Toleration> LentTo(const JobRecord& record, const PodSet& pods) const;
  [[nodiscard]] std::vector<Toleration> AddedOnCreation(const JobRecord& record) const;
  [[nodiscard]] bool FindsCompany(const PodShape& shape) const;
  void NoteUnfollowed(const JobRecord& record, const PodSet& pods, const PodSpec& spec);

  const Objects& objects_;
  const std::vector<TraceNode>& nodes_;
  const std::string resource_;
  const Objects* vacant_ = nullptr;               // The nodes' cluster, if they have one.
  Hosts landmarks_;                               // Its nodes, and the pods that stay on them.
  std::set<std::string, std::less<>> peer_keys_;  // The labels that some rule tells pods by.
  std::vector<Toleration> of_every_gpu_pod_;
  std::vector<PodTemplate> templates_;
  std::map<std::tuple<std::string, Labels, Resources>, std::vector<size_t>> alike_;
  std::map<std::string_view, std::set<const Job*>> unfollowed_;  // By the message that tells of them.
};

}  // namespace gpuplan::replay
