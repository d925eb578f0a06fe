#include "analysis/queues/testimony.h"

#include <set>

#include "base/text.h"
#include "fleet/owners.h"
#include "sched/placement/node_kinds.h"

namespace gpuplan {
namespace {

using SaidTopic = Statement::Topic;
using namespace std::chrono_literals;

// Autoscalers give up on a node, and controllers try again, well within this.
constexpr Duration kEventHoldsFor = 20min;

std::optional<JobName> JobWithUid(const std::string& uid, const Scene& scene) {
  for (const Party& party : scene.parties) {
    if (std::ranges::count(party.workloads, uid, &kueue::Workload::uid) > 0 ||
        std::ranges::count(party.pods, uid, &Pod::uid) > 0) {
      return party.name;
    }
  }
  return std::nullopt;
}

class Witness {
 public:
  Witness(const Party& party, const Scene& scene) : party_(party), scene_(scene) {}

  void HearObjects() {
    for (const kueue::Workload* workload : party_.workloads) {
      for (const Statement& each : workload->statements) {
        const bool has_passed = each.topic == SaidTopic::kBackoff && each.at <= scene_.clock;
        Add("Workload/" + workload->meta.name, each, !workload->finished && !has_passed);
      }
    }
    // A pod that its node refused is of the past once another has taken its place.
    const bool all_failed = !party_.is_at_rest && std::ranges::all_of(party_.pods, &Pod::failed);
    for (const Pod* pod : party_.pods) {
      for (const Statement& each : pod->statements) {
        Add("Pod/" + pod->meta.name, each, !pod->finished || all_failed);
      }
    }
  }

  void HearEvents() {
    for (const OwnerRef& name : party_.Names(scene_.live)) {
      for (const Event* event : scene_.EventsOf(party_.name.ns, name)) {
        const Pod* pod =
            name.kind == "Pod" ? FindObject(scene_.live.pods, party_.name.ns, name.name) : nullptr;
        const Statement& said = event->statement;
        const bool is_of_namesake = pod != nullptr && said.at && said.at < pod->created;
        if (is_of_namesake && said.topic != SaidTopic::kPreempted) continue;
        Add(name.KindAndName(), said, pod != nullptr ? StillHolds(said, *pod) : StillLacksPods(said));
      }
    }
    HearOfEvictedPods();
  }

  void HearOfLaunches(const std::string& pool) {
    for (const NodeClaim& claim : scene_.live.node_claims) {
      if (claim.meta.labels[kNodePoolLabel] != pool) continue;
      for (const Statement& each : claim.statements) Add("NodeClaim/" + claim.meta.name, each, true);
    }
    // Karpenter deletes a claim that the cloud has no stock for, and only the Event remains.
    for (const Event& event : scene_.live.events) {
      if (event.regarding.kind == "NodeClaim" && event.statement.topic == SaidTopic::kLaunchFailed &&
          Has(event.makers, pool)) {
        Add(event.regarding.KindAndName(), event.statement, IsRecent(event.statement));
      }
    }
  }

  std::vector<Said> Take() && {
    std::ranges::stable_sort(said_, std::greater(), [](const Said& each) { return each.statement.at; });
    std::ranges::stable_sort(said_, {},
                             [](const Said& each) { return std::pair(!each.holds, each.statement.topic); });
    return std::move(said_);
  }

 private:
  [[nodiscard]] bool IsRecent(const Statement& said) const {
    return scene_.Since(said.at).value_or(Duration()) <= kEventHoldsFor;
  }

  [[nodiscard]] bool StillHolds(const Statement& said, const Pod& pod) const {
    const auto is_in = [&](SaidTopic topic) {
      return std::ranges::count(pod.statements, topic, &Statement::topic) > 0;
    };
    if (said.topic == SaidTopic::kUnscheduled) {
      return pod.IsPending() && !is_in(SaidTopic::kUnscheduled) && !is_in(SaidTopic::kPreempting);
    }
    if (said.topic == SaidTopic::kMount || said.topic == SaidTopic::kContainer) {
      return is_in(SaidTopic::kCreating) && IsRecent(said);
    }
    return pod.IsPending() && IsRecent(said);
  }

  // Where its controller was not read, a pod that is newer than the failure shows that it has passed.
  [[nodiscard]] bool StillLacksPods(const Statement& said) const {
    if (said.topic != SaidTopic::kUncreated) return false;
    const auto is_newer = [&](const Pod* pod) { return pod->created > said.at; };
    return IsRecent(said) && std::ranges::none_of(party_.pods, is_newer) &&
           (!party_.controllers.empty() || std::ranges::all_of(party_.pods, &Pod::finished));
  }

  // A preempted pod is deleted, so only its name tells whose it was.
  void HearOfEvictedPods() {
    for (const Event& event : scene_.live.events) {
      if (event.statement.topic != SaidTopic::kPreempted || event.regarding.kind != "Pod" ||
          event.meta.ns != party_.name.ns ||
          FindObject(scene_.live.pods, event.meta.ns, event.regarding.name) != nullptr) {
        continue;
      }
      const auto is_sibling = [&](const Pod* pod) {
        return pod->meta.owner && Has(event.makers, pod->meta.owner->name);
      };
      if (std::ranges::any_of(party_.pods, is_sibling)) {
        Add(event.regarding.KindAndName(), event.statement, false);
      }
    }
  }

  void Add(std::string object, Statement statement, bool holds) {
    const auto same = std::ranges::find_if(said_, [&](const Said& each) {
      const Statement& other = each.statement;
      return other.topic == statement.topic && other.about == statement.about &&
             (other.topic == SaidTopic::kPreempted || other.topic == SaidTopic::kUncreated ||
              (other.blockers == statement.blockers &&
               (other.reason == statement.reason || other.text == statement.text)));
    });
    holds &= !statement.blockers.empty() || statement.topic == SaidTopic::kCreating;
    if (same != said_.end()) {
      std::set<std::string>& objects = objects_[static_cast<size_t>(same - said_.begin())];
      objects.insert(object);
      same->count = std::ssize(objects);
      const bool is_later_event =
          statement.topic == SaidTopic::kUncreated && statement.at > same->statement.at;
      if (holds != same->holds ? holds : is_later_event) {
        *same = {std::move(object), std::move(statement), same->count, holds};
      }
      return;
    }
    objects_.push_back({object});
    Said& added = said_.emplace_back(Said{std::move(object), std::move(statement), 1, holds});
    if (added.statement.topic == SaidTopic::kPreempted && !added.statement.about.empty()) {
      added.preemptor = JobWithUid(added.statement.about, scene_);
    }
  }

  const Party& party_;
  const Scene& scene_;
  std::vector<Said> said_;
  std::vector<std::set<std::string>> objects_;  // Those that say each.
};

}  // namespace

std::vector<Said> TestimonyOn(const Party& party, const Scene& scene, const std::vector<std::string>& pools) {
  Witness witness(party, scene);
  if (!party.is_manifest) {
    witness.HearObjects();
    witness.HearEvents();
  }
  for (const std::string& pool : pools) witness.HearOfLaunches(pool);
  return std::move(witness).Take();
}

}  // namespace gpuplan
