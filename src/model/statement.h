#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "base/time.h"
#include "model/metadata.h"

namespace gpuplan {

// The kinds of thing that keep a job from starting.
enum class Blocker {
  kQuota,
  kQueueOrder,
  kAdmissionCheck,
  kCapacity,
  kFragmentation,
  kTopology,
  kAffinity,
  kVolume,
  kStartup,
  kConfiguration,
  kUnknown,
};
constexpr auto NamesOf(Blocker) {
  return std::array{"quota",         "queue-order",   "admission-check", "capacity",
                    "fragmentation", "topology",      "affinity",        "volume",
                    "startup",       "configuration", "unknown"};
}

// Something that the cluster itself says of an object: a condition, a container's state or an Event.
struct Statement {
  enum class Topic {
    kBackoff,  // Kueue keeps it out of the queue until `at`.
    kPreempting,
    kUnadmitted,
    kCheck,
    kUncreated,  // A controller could not make its pods.
    kUnscheduled,
    kRejected,  // By the kubelet.
    kMount,
    kImage,
    kContainer,
    kCreating,  // Its containers are being set up, with no fault so far.
    kNodeComing,
    kLaunchFailed,
    kPreempted,
    kEvicted,
    kOther,
  };

  Topic topic = Topic::kOther;
  std::string reason;
  std::string text;               // It may quote any name, so it is dropped where names are hidden.
  std::string about;              // The admission check's name, or the preemptor's UID.
  std::vector<Blocker> blockers;  // Those that the text names, from the nearest to being overcome.
  std::optional<Time> at;
};
constexpr auto NamesOf(Statement::Topic) {
  return std::array{"backoff",       "preempting", "unadmitted", "check",     "uncreated", "unscheduled",
                    "rejected",      "mount",      "image",      "container", "creating",  "node-coming",
                    "launch-failed", "preempted",  "evicted",    "other"};
}
using Statements = std::vector<Statement>;

struct Event {
  Metadata meta;
  OwnerRef regarding;
  Statement statement;
  std::vector<std::string>
      makers;  // What may have made the object, going by its name. It may be deleted by now.
};

}  // namespace gpuplan
