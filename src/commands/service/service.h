#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "commands/service/call.h"
#include "commands/service/histories.h"

namespace gpuplan {

// Who is asking.
struct Viewer {
  std::optional<std::vector<std::string>> namespaces;  // Sorted. If set, all others are anonymous.

  [[nodiscard]] std::string Key() const { return namespaces ? "only " + Join(*namespaces, ",") : "all"; }
};

struct ServiceOptions {
  SourceOptions sources;
  Settings settings;
  std::string source_flags;  // For commands to paste.
  Duration refresh = std::chrono::minutes(1);
  size_t cache_bytes = size_t{256} << 20;
  bool repeats_questions = false;  // With each refresh, those that were asked lately.
};

struct ServiceStatus {
  uint64_t generation = 0;  // The refreshes so far.
  uint64_t failures = 0;
  bool has_data = false;
  std::optional<Time> oldest_read;
  Duration last_refresh_took{};
  NameMap<bool> clusters_up;
  std::optional<Error> trouble;  // The first, in the last refresh.
  size_t cache_bytes = 0;
};

// Keeps the clusters in memory, and answers any number of viewers from one reading of them. For any thread.
class Service {
 public:
  explicit Service(ServiceOptions options);

  // Reads every source again. A cluster that cannot be read as fully as before stays as it was, marked stale.
  void Refresh();
  void RefreshIfDue();

  // `flags` have been checked against the command's parameters.
  Result<std::shared_ptr<const Outcome>> Ask(const Command& command, const Given& flags,
                                             const Viewer& viewer);
  Result<std::shared_ptr<const Fleet>> FleetFor(const Viewer& viewer,
                                                const std::vector<std::string>& clusters, const Needs& needs);

  [[nodiscard]] ServiceStatus LastStatus() const;
  [[nodiscard]] const ServiceOptions& Options() const { return options_; }

 private:
  struct Generation;
  struct Question {
    const Command* command = nullptr;
    Given flags;
    Viewer viewer;
    std::string key;
    Time asked;
  };

  Result<std::shared_ptr<const Outcome>> AskIn(Generation& generation, const Question& question) const;
  void Remember(Question question);
  bool RepeatQuestions(Generation& generation);

  [[nodiscard]] std::shared_ptr<Generation> Current() const;
  Result<std::shared_ptr<const Fleet>> FleetIn(Generation& generation, const Viewer& viewer,
                                               const std::vector<std::string>& clusters,
                                               const Needs& needs) const;

  const ServiceOptions options_;
  HistoryCache history_;
  std::mutex refreshing_;
  NameMap<Time> read_at_;
  mutable std::mutex mutex_;
  std::shared_ptr<Generation> current_;
  ServiceStatus status_;
  Time refreshed_at_;
  std::map<const Command*, std::vector<Question>> questions_;  // The latest last.
};

}  // namespace gpuplan
