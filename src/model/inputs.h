#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "model/history.h"
#include "model/label_scheme.h"
#include "model/message.h"
#include "model/objects.h"

namespace gpuplan {

namespace aicr {
struct Snapshot;
}

// A right that the API server was asked to honour.
struct Right {
  std::string group;
  std::string resource;
  std::string verb = "list";
  bool granted = false;
  std::string name;  // Empty for every object of the resource.
};

// How far the cluster's sources could be reached.
struct Access {
  std::vector<Right> rights;
  std::vector<std::string> stores;  // Those that answered.
  std::optional<Error> store_error;
};

// All that was read about one cluster, from whichever source.
struct ClusterInputs {
  std::string name;
  Objects objects;
  std::vector<std::shared_ptr<const aicr::Snapshot>> snapshots;
  Readings latest;
  std::vector<Stretch> past;
  std::vector<FactStretch> facts;
  std::vector<LoadStretch> load;
  std::vector<CpuStretch> cpu;
  bool shares_store = false;  // With clusters whose series no label tells from its own.

  std::optional<Selector> selector;
  std::vector<LabelScheme> schemes;
  Access access;
  std::string usual_namespace = "default";          // That of the kubeconfig's context.
  std::optional<std::vector<std::string>> visible;  // Set if every other namespace is anonymous.

  [[nodiscard]] bool IsAnonymous(std::string_view ns) const { return visible && !Has(*visible, ns); }
};

// Passes on what the stores said about their answers.
void NoteStoreWarnings(History& history, const ClusterInputs& inputs, Notes& notes);

struct UnreadCluster {
  std::string name;
  Error error;
  Access access;
};

struct Inputs {
  std::vector<ClusterInputs> clusters;              // Those that could be read.
  std::vector<std::shared_ptr<History>> histories;  // Theirs, in the same order.
  std::vector<UnreadCluster> unread;
  std::vector<Note> notes;
  std::optional<Time> clock;  // Empty when no input carries a time.
  bool is_demo = false;
};

}  // namespace gpuplan
