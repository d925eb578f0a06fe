#include "analysis/cpu/call_tree.h"

#include <algorithm>
#include <cmath>
#include <queue>

namespace gpuplan::cpu {
namespace {

constexpr double kSmallestCall = 0.001;
constexpr size_t kMostCalls = 4000;
constexpr double kHotPathShare = 0.1;

// Splits the stacks by their next frame, the heaviest call first, so that the work follows what is shown
// and not the whole tree, which can have as many nodes as the profile has frames.
class TreeBuilder {
 public:
  explicit TreeBuilder(const Frames& frames) : frames_(frames), groups_(frames.Names().Functions().size()) {}

  void Add(std::span<const Judged> stacks, double scale, bool is_base) {
    for (const Judged& stack : stacks) {
      if (stack.cause == Cause::kIdle) continue;
      cursors_.push_back({stack.frames.data(), static_cast<uint32_t>(stack.frames.size()), kNoFrame,
                          stack.value * (is_base ? -scale : scale)});
    }
  }

  std::vector<Call> Build() && {
    scratch_.resize(cursors_.size());
    nodes_.push_back({.call = {.function = kNoFrame, .depth = -1, .is_hot = true}, .end = cursors_.size()});
    for (waiting_.emplace(0, 0); !waiting_.empty();) {
      const size_t node = waiting_.top().second;
      waiting_.pop();
      Expand(node);
    }
    std::vector<Call> calls;
    for (std::vector<size_t> pending = {0}; !pending.empty();) {
      const Node& node = nodes_[pending.back()];
      pending.pop_back();
      if (node.call.depth >= 0) calls.push_back(node.call);
      pending.insert(pending.end(), node.children.rbegin(), node.children.rend());
    }
    return calls;
  }

 private:
  struct Cursor {
    const FrameId* next;
    uint32_t left;
    FunctionId function;
    double share;  // Negative for a stack of the baseline.
  };

  struct Node {
    Call call;
    size_t begin = 0;  // Its cursors.
    size_t end = 0;
    std::vector<size_t> children;
  };

  struct Group {
    double total = 0;
    double base = 0;
    size_t count = 0;
    size_t place = 0;
  };

  // Returns the functions that it calls.
  std::vector<FunctionId> Advance(Node& node) {
    std::vector<FunctionId> callees;
    for (Cursor& cursor : std::span(cursors_).subspan(node.begin, node.end - node.begin)) {
      for (cursor.function = kNoFrame; cursor.left > 0 && cursor.function == kNoFrame; --cursor.left) {
        const FunctionId function = frames_.RoleOf(*cursor.next++).shown;
        if (function != node.call.function) cursor.function = function;
      }
      if (cursor.function == kNoFrame) {
        node.call.self += std::max(cursor.share, 0.0);
        continue;
      }
      Group& group = groups_[cursor.function];
      if (group.count++ == 0) callees.push_back(cursor.function);
      (cursor.share < 0 ? group.base : group.total) += std::abs(cursor.share);
    }
    return callees;
  }

  void Expand(size_t index) {
    std::vector<FunctionId> callees = Advance(nodes_[index]);
    std::ranges::sort(callees, {}, [&](FunctionId each) {
      return std::tuple(-groups_[each].total, -groups_[each].base, each);
    });
    const Node parent = nodes_[index];
    size_t place = parent.begin;
    for (const FunctionId function : callees) {
      Group& group = groups_[function];
      group.place = std::exchange(place, place + group.count);
      const double weight = std::max(group.total, group.base);
      if (weight < kSmallestCall || nodes_.size() > kMostCalls) continue;
      const bool is_hot = parent.call.is_hot && function == callees.front() && group.total >= kHotPathShare &&
                          (group.total > parent.call.self || parent.call.depth < 0);
      nodes_[index].children.push_back(nodes_.size());
      waiting_.emplace(weight, nodes_.size());
      nodes_.push_back(
          {{function, parent.call.depth + 1, 0, group.total, group.base, is_hot}, group.place, place});
    }
    for (size_t i = parent.begin; i < parent.end; ++i) {
      if (cursors_[i].function != kNoFrame) scratch_[groups_[cursors_[i].function].place++] = cursors_[i];
    }
    std::copy(scratch_.data() + parent.begin, scratch_.data() + place, cursors_.data() + parent.begin);
    for (const FunctionId function : callees) groups_[function] = {};
  }

  const Frames& frames_;
  std::vector<Cursor> cursors_;
  std::vector<Cursor> scratch_;
  std::vector<Group> groups_;  // By function, for the node that is being expanded.
  std::vector<Node> nodes_;
  std::priority_queue<std::pair<double, size_t>> waiting_;
};

}  // namespace

double BusyValue(std::span<const Judged> stacks) {
  double busy = 0;
  for (const Judged& stack : stacks) busy += stack.cause == Cause::kIdle ? 0 : stack.value;
  return busy;
}

std::vector<Call> CallTree(const Frames& frames, std::span<const Judged> stacks, std::span<const Judged> base,
                           double base_scale) {
  TreeBuilder builder(frames);
  builder.Add(stacks, 1 / BusyValue(stacks), false);
  builder.Add(base, base_scale, true);
  return std::move(builder).Build();
}

std::vector<FunctionShare> RawFunctions(const Symbols& symbols, const std::vector<const Profile*>& profiles) {
  const bool in_seconds =
      std::ranges::all_of(profiles, [](const Profile* each) { return each->seconds_per_value.has_value(); });
  std::vector<FunctionShare> shares(symbols.Functions().size());
  std::vector<const Stack*> last_seen(shares.size());
  double all = 0;
  for (const Profile* profile : profiles) {
    const double scale = in_seconds && profiles.size() > 1 ? profile->seconds_per_value.value_or(1) : 1;
    for (const Stack& stack : profile->stacks) {
      const double value = stack.value * scale;
      all += value;
      FunctionId function = kNoFrame;
      for (const FrameId frame : profile->FramesOf(stack)) {
        function = symbols.Frames()[frame].function;
        if (std::exchange(last_seen[function], &stack) != &stack) shares[function].total += value;
      }
      if (function != kNoFrame) shares[function].self += value;
    }
  }
  for (size_t i = 0; i < shares.size() && all > 0; ++i) {
    shares[i] = {static_cast<FunctionId>(i), shares[i].self / all, shares[i].total / all};
  }
  std::erase_if(shares, [](const FunctionShare& share) { return share.total == 0; });
  // Rounded, so that equal counts tie whatever the order in which they were added up.
  std::ranges::stable_sort(shares, {}, [&](const FunctionShare& share) {
    return std::pair(-std::round(share.self * 1e12),
                     std::string_view(symbols.Functions()[share.function].name));
  });
  return shares;
}

}  // namespace gpuplan::cpu
