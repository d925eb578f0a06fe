#pragma once

#include <any>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <typeindex>
#include <vector>

#include "model/cluster_view.h"
#include "sources/options.h"

namespace gpuplan {

// A cluster as it was read once, and joined. It never changes, so any number of requests can share it.
struct LoadedCluster {
  ClusterInputs inputs;
  std::vector<Note> read_notes;
  Cluster cluster;
  std::vector<Note> join_notes;
  std::optional<Time> clock;
};

std::shared_ptr<const LoadedCluster> JoinLoaded(ClusterInputs inputs, std::vector<Note> read_notes,
                                                const Settings& settings, std::optional<Time> clock);

// Every cluster, as last read.
struct Snapshot {
  struct Part {
    std::shared_ptr<const LoadedCluster> loaded;
    std::shared_ptr<History> history;
    std::optional<Error> stale;  // Why it could not be read again.
  };

  std::vector<Part> parts;
  std::vector<UnreadCluster> unread;
  std::vector<Note> notes;  // Of the unread clusters.
  bool is_demo = false;
};

Result<Snapshot> LoadSnapshot(const SourceOptions& options, const Settings& settings, Needs needs);

// The part of a snapshot that one command asked for.
class Fleet {
 public:
  // `only` are the clusters to keep; empty keeps all.
  static Result<std::shared_ptr<const Fleet>> Of(Snapshot snapshot, const std::vector<std::string>& only,
                                                 const Needs& needs, const Progress& progress);

  // The same reading, for a command that needs no more than was read.
  [[nodiscard]] Result<std::shared_ptr<const Fleet>> For(const Needs& needs, const Progress& progress) const {
    return Of(snapshot_, {}, needs, progress);
  }

  // A T made from the clusters, once, for all the requests that share this fleet.
  template <typename T>
  const T& Derived() const {
    const std::scoped_lock lock(mutex_);
    std::any& slot = derived_[typeid(T)];
    if (!slot.has_value()) slot.emplace<T>(clusters, clock);
    return *std::any_cast<T>(&slot);
  }

  std::vector<ClusterView> clusters;
  std::vector<UnreadCluster> unread;
  std::vector<Note> notes;
  std::optional<Time> clock;  // Empty when no input carries a time.
  bool is_demo = false;
  bool is_stale = false;

 private:
  Snapshot snapshot_;
  mutable std::mutex mutex_;
  mutable std::map<std::type_index, std::any> derived_;
};

// What any command may need. `window` is how far back it may look.
Needs EveryNeed(Duration window);

// For a command that runs once.
Result<std::shared_ptr<const Fleet>> LoadFleet(const SourceOptions& options, const Settings& settings,
                                               const Needs& needs);

}  // namespace gpuplan
