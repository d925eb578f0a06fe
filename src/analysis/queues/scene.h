#pragma once

#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "analysis/queues/holder_use.h"
#include "analysis/queues/party.h"
#include "sched/twin.h"

namespace gpuplan {

// One cluster at this moment: its jobs, what they do with their GPUs, and twins to try things on. A job or a
// pod has the same number in each of its twins.
class Scene {
 public:
  // The jobs among the manifests are submitted in every twin.
  Scene(const ClusterView& cluster, const Settings& given, std::optional<Time> now, Manifests manifests,
        Notes& notes);

  // Nothing has happened in it yet.
  [[nodiscard]] std::unique_ptr<Twin> NewTwin(Objects with_setup) const;
  // With every node in order, and no job there.
  [[nodiscard]] std::unique_ptr<Twin> EmptyTwin() const;
  [[nodiscard]] Twin& AsItIs() const { return *as_it_is_; }

  // Whether all that decides on admission was read.
  [[nodiscard]] bool SeesKueue() const;
  [[nodiscard]] std::vector<Caveat> Caveats(const std::vector<size_t>& waiting) const;

  [[nodiscard]] const Party& PartyOf(size_t job) const { return parties[party_of_job_[job]]; }
  [[nodiscard]] const PodUse* UseOf(const Pod& pod) const {
    return FindOrNull(uses_.pods, PodName{pod.meta.ns, pod.meta.name});
  }
  [[nodiscard]] bool KnowsIdle() const { return uses_.knows_idle; }
  // Its team and contact are its first holder's. It is kept if any is.
  [[nodiscard]] PodUse UseOfJob(size_t job) const;
  [[nodiscard]] std::vector<const Event*> EventsOf(const std::string& ns, const OwnerRef& object) const;
  // In whole seconds, as Kubernetes keeps times.
  [[nodiscard]] std::optional<Duration> Since(std::optional<Time> time) const;

  const ClusterView& view;
  const Objects& live;
  const Settings& settings;
  const std::optional<Time> clock;
  const std::vector<Submission> submissions;
  Objects setup;               // Without nodes if what runs on them could not be read.
  std::vector<Party> parties;  // The last is that of the manifests, if there are any.

 private:
  void FindInTwin(size_t first_of_manifests);
  size_t SubmitMissing(Twin& twin) const;

  Objects whole_setup_;
  std::unique_ptr<Twin> as_it_is_;
  std::vector<size_t> party_of_job_;
  HolderUses uses_;
  std::map<std::pair<std::string, std::string>, std::vector<const Event*>> events_;
};

// What a job asks for or holds, by resource.
Resources RequestsOf(const TwinJob& job, const Twin& twin);
// The GPU resource that it has most of. Empty if it has none.
std::string GpuResourceIn(const Resources& requests);

}  // namespace gpuplan
