#include "analysis/replay/purchase.h"

#include <set>

#include "base/limits.h"
#include "base/numbers.h"

namespace gpuplan::replay {
namespace {

constexpr int64_t kPurchaseSteps = 8;

class Buyer {
 public:
  Buyer(const Trace& trace, const std::vector<TraceNode>& nodes, const PurchaseRequest& request)
      : trace_(trace), nodes_(nodes), request_(request) {}

  std::vector<PurchaseRow> Table() && {
    const int64_t most = EnoughForAll();
    std::set<int64_t> shown;
    // Waits fall fastest at first, so the steps widen.
    for (int64_t step = 0; step <= kPurchaseSteps; ++step) {
      shown.insert(most <= kPurchaseSteps
                       ? std::min(step, most)
                       : DivideRoundingUp(most * step * step, kPurchaseSteps * kPurchaseSteps));
    }
    if (const auto first =
            std::ranges::find_if(shown, [&](int64_t count) { return RowFor(count).meets_target; });
        first != shown.end() && first != shown.begin()) {
      shown.insert(FewestThatMeet(*std::prev(first), *first));
    }
    std::vector<PurchaseRow> rows;
    for (const int64_t count : shown) {
      if (rows.empty() || !IsAmple(rows.back())) rows.push_back(RowFor(count));
    }
    return rows;
  }

 private:
  static bool IsAmple(const PurchaseRow& row) {
    return row.figures.Unstarted() == 0 && row.figures.waits && row.figures.waits->worst == 0;
  }

  // GPUs for the peak may not be enough, since some are fragmented or of the wrong model.
  int64_t EnoughForAll() {
    const int64_t room = static_cast<int64_t>(limits::kTwinNodes) - std::ssize(nodes_);
    const int64_t peak = RoundUp(RowFor(0).figures.peak_demand_gpus);
    const int64_t limit = std::min(room, DivideRoundingUp(2 * peak, request_.shape.gpus));
    int64_t count = std::clamp<int64_t>(DivideRoundingUp(peak - GpusIn(nodes_), request_.shape.gpus), 0,
                                        std::max<int64_t>(0, limit));
    while (count < limit && !IsAmple(RowFor(count))) count = std::min(limit, count + count / 2 + 1);
    return count;
  }

  int64_t FewestThatMeet(int64_t too_few, int64_t enough) {
    while (enough - too_few > 1) {
      const int64_t count = (too_few + enough) / 2;
      (RowFor(count).meets_target ? enough : too_few) = count;
    }
    return enough;
  }

  const PurchaseRow& RowFor(int64_t count) {
    const auto [known, is_new] = rows_.try_emplace(count);
    PurchaseRow& row = known->second;
    if (!is_new) return row;
    std::vector<TraceNode> nodes = nodes_;
    for (int64_t i = 0; i < count; ++i) nodes.push_back(Named(request_.shape, fmt::format("new#{}", i)));
    row = {count, GpusIn(nodes)};
    // No nodes would mean no limit.
    if (nodes.empty()) nodes.push_back({});
    Notes unused;
    row.figures =
        Compare(Staged(trace_, std::move(nodes), unused), {Regime()}, {request_.policy}).front().all;
    row.meets_target = request_.target_wait && row.figures.Unstarted() == 0 && row.figures.waits &&
                       row.figures.waits->p95 <= ToSeconds(*request_.target_wait);
    return row;
  }

  const Trace& trace_;
  const std::vector<TraceNode>& nodes_;
  const PurchaseRequest& request_;
  std::map<int64_t, PurchaseRow> rows_;
};

}  // namespace

std::vector<PurchaseRow> PurchaseTable(const Trace& trace, const std::vector<TraceNode>& nodes,
                                       const PurchaseRequest& request) {
  return Buyer(trace, nodes, request).Table();
}

}  // namespace gpuplan::replay
