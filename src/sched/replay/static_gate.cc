#include <deque>

#include "sched/replay/gate.h"

namespace gpuplan::replay {
namespace {

class TenantLines : public Gate {
 public:
  TenantLines(const Trace& trace, const StaticQuotas& quotas) : trace_(trace) {
    for (const auto& [name, limit] : quotas.limits) lines_[name].limit = limit;
    for (const Origin& origin : trace.origins.All()) {
      line_of_origin_.push_back(FindOrNull(lines_, quotas.KeyOf(origin)));
    }
  }

  void Submit(size_t job) override {
    Line* line = line_of_origin_[trace_.jobs[job].origin];
    if (line == nullptr) return rulings_.push_back({job, PartsOf(trace_.jobs[job])});
    // One that can never start must not hold up the rest.
    if (GpusOf(job) <= line->limit) line->waiting.push_back(job);
    Advance(*line);
  }

  void Finish(size_t job) override {
    Line* line = line_of_origin_[trace_.jobs[job].origin];
    if (line == nullptr) return;
    line->held -= GpusOf(job);
    Advance(*line);
  }

  std::vector<Ruling> Settle() override { return std::exchange(rulings_, {}); }

 private:
  struct Line {
    int64_t limit = 0;
    int64_t held = 0;
    std::deque<size_t> waiting;
  };

  [[nodiscard]] int64_t GpusOf(size_t job) const { return trace_.GpusOf(trace_.jobs[job]); }

  void Advance(Line& line) {
    for (; !line.waiting.empty() && line.held + GpusOf(line.waiting.front()) <= line.limit;
         line.waiting.pop_front()) {
      line.held += GpusOf(line.waiting.front());
      rulings_.push_back({line.waiting.front(), PartsOf(trace_.jobs[line.waiting.front()])});
    }
  }

  const Trace& trace_;
  NameMap<Line> lines_;
  std::vector<Line*> line_of_origin_;
  std::vector<Ruling> rulings_;
};

}  // namespace

std::vector<Part> PartsOf(const TraceJob& job) {
  std::vector<Part> parts;
  parts.reserve(job.pods.size());
  for (const Pods& pods : job.pods) parts.push_back({pods});
  return parts;
}

std::unique_ptr<Gate> StaticGate(const Trace& trace, const StaticQuotas& quotas) {
  return std::make_unique<TenantLines>(trace, quotas);
}

}  // namespace gpuplan::replay
