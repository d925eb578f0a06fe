#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "formats/profiles/read.h"
#include "sources/http/endpoint.h"
#include "sources/options.h"

namespace gpuplan::cpu {

using OriginPart = std::string CpuOrigin::*;

// Passes the samples whose origin has, for each part, one of the values. One without values passes all.
struct Condition {
  OriginPart part;
  std::string_view flag;  // That asked for it. Without one, it is left out where the server lacks the label.
  std::vector<std::string> values;
};

// A continuous profiler's server.
class Profiler {
 public:
  // Null if the options name none.
  static Result<std::unique_ptr<Profiler>> Open(const ProfilerOptions& options, Duration timeout);

  explicit Profiler(Endpoint endpoint, std::string_view product)
      : endpoint_(std::move(endpoint)), product_(product) {}
  Profiler(const Profiler&) = delete;
  Profiler& operator=(const Profiler&) = delete;
  virtual ~Profiler() = default;

  [[nodiscard]] std::string Name() const { return fmt::format("{} at {}", product_, endpoint_.Url()); }

  // The mean cores of each origin.
  Result<std::vector<CpuUse>> Rank(const std::vector<Condition>& conditions, const Interval& window);
  // All the samples as one profile. Call Rank first, which learns the labels.
  Result<Profile> Fetch(const std::vector<Condition>& conditions, const Interval& window, Symbols& symbols,
                        Notes& notes);

 protected:
  struct Total {
    Labels labels;
    double nanoseconds = 0;
  };

  virtual Result<std::vector<std::string>> LabelNames(const Interval& window) = 0;
  virtual Result<std::vector<Total>> Totals(const std::string& selector, const std::vector<std::string>& by,
                                            const Interval& window) = 0;
  // A pprof whose values are nanoseconds, or nothing.
  virtual Result<std::string> Merged(const std::string& selector, const Interval& window) = 0;

  Result<HttpReply> Send(const HttpRequest& request) { return endpoint_.Send(request); }
  [[nodiscard]] Status CheckReply(const HttpReply& reply) const;
  [[nodiscard]] Result<JsonDocument> Parse(const HttpReply& reply) const;
  static Labels LabelsIn(JsonView pairs);

 private:
  [[nodiscard]] Result<std::string> SelectorFor(const std::vector<Condition>& conditions) const;

  Endpoint endpoint_;
  std::string_view product_;
  std::vector<std::pair<OriginPart, std::string>> labels_;
};

std::unique_ptr<Profiler> OpenPyroscope(Endpoint endpoint);
std::unique_ptr<Profiler> OpenParca(Endpoint endpoint);

// The bytes that a program's /debug/pprof gives. It profiles itself for `duration` first.
Result<std::string> FetchPprof(const std::string& url, Duration duration, const ProfilerOptions& options,
                               Duration timeout);

}  // namespace gpuplan::cpu
