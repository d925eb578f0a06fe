// V8's .cpuprofile: a call tree, and the node that each sample fell on.

#include <algorithm>
#include <unordered_map>

#include "base/collections.h"
#include "base/limits.h"
#include "formats/profiles/readers.h"

namespace gpuplan::cpu {
namespace {

class V8Reader {
 public:
  explicit V8Reader(ProfileBuilder& builder) : builder_(builder) {}

  Status Read(JsonView root) {
    const bool is_nested = !root["nodes"].IsArray();
    is_nested ? AddNested(root["head"]) : AddListed(root["nodes"]);
    RETURN_IF_ERROR(MeasureDepths());
    // The old layout has its start and end in seconds.
    const double unit = is_nested ? 1e6 : 1;
    const double start = root["startTime"].Number().value_or(0) * unit;
    const double end = root["endTime"].Number().value_or(0) * unit;
    CountSamples(root, start, end);
    double busy_samples = 0;
    Profile& profile = builder_.Draft();
    for (const TreeNode& node : nodes_) {
      const double added = AddStacks(node);
      (node.is_idle ? profile.timeless_value : busy_samples) += added;
    }
    profile.format = "cpuprofile";
    profile.sample_type = "samples";
    profile.is_on_cpu = false;
    profile.samples = profile.Total();
    // With only hit counts, the samples are taken to be evenly spaced.
    if (span_ == 0 && end > start) busy_ = (end - start) * busy_samples / std::max(profile.Total(), 1.0);
    if (span_ > 0 || end > start) profile.seconds_per_value = busy_ / 1e6 / std::max(busy_samples, 1.0);
    builder_.SetWindow((is_nested && span_ > 0 ? span_ : std::max(end - start, span_)) / 1e6);
    return builder_.TakeTypeFromOptions();
  }

 private:
  struct TreeNode {
    JsonView json;
    FunctionId function = 0;
    int64_t line = 0;
    std::optional<size_t> parent;
    bool is_root = false;
    bool is_idle = false;
    size_t depth = 0;
    double samples = 0;
  };

  // `line_base` is the number of a file's first line.
  void AddNode(JsonView json, JsonView call, int64_t line_base) {
    const std::string_view name = call["functionName"].String();
    const std::string_view url = call["url"].String();
    const int64_t given = std::clamp<int64_t>(call["lineNumber"].Integer().value_or(-1), -1, 1 << 30);
    const int64_t line = std::max<int64_t>(given + 1 - line_base, 0);
    const FunctionId function =
        builder_.Names().Add(name.empty() ? "(anonymous)" : name, url,
                             url.empty() && given < 0 ? kBuiltinModule : "", static_cast<int>(line));
    ids_[json["id"].Integer().value_or(-1)] = nodes_.size();
    nodes_.push_back({json, function, line, std::nullopt, name == "(root)", name == "(idle)"});
  }

  void AddNested(JsonView head) {
    AddNode(head, head, 1);
    for (size_t at = 0; at < nodes_.size(); ++at) {
      for (const JsonView child : nodes_[at].json["children"].Elements()) {
        AddNode(child, child, 1);
        nodes_.back().parent = at;
      }
    }
  }

  [[nodiscard]] const size_t* Find(JsonView id) const {
    const std::optional<int64_t> number = id.Integer();
    return number ? FindOrNull(ids_, *number) : nullptr;
  }

  void AddListed(JsonView list) {
    for (const JsonView node : list.Elements()) AddNode(node, node["callFrame"], 0);
    for (size_t at = 0; at < nodes_.size(); ++at) {
      if (const size_t* parent = Find(nodes_[at].json["parent"])) nodes_[at].parent = *parent;
      for (const JsonView id : nodes_[at].json["children"].Elements()) {
        if (const size_t* child = Find(id)) nodes_[*child].parent = at;
      }
    }
  }

  Status MeasureDepths() {
    std::vector<size_t> path;
    for (size_t first = 0; first < nodes_.size(); ++first) {
      std::optional<size_t> at = first;
      for (path.clear(); at && nodes_[*at].depth == 0; at = nodes_[*at].parent) {
        path.push_back(*at);
        if (path.size() > nodes_.size()) return Damaged("its call tree has a cycle");
      }
      size_t depth = at ? nodes_[*at].depth : 0;
      for (; !path.empty(); path.pop_back()) nodes_[path.back()].depth = ++depth;
    }
    return Ok();
  }

  // A sample lasts until the next. Deltas can be negative, so they are added up first and sorted after.
  void CountSamples(JsonView root, double start, double end) {
    const std::vector<JsonView> samples = root["samples"].Elements();
    for (TreeNode& node : nodes_) {
      node.samples = samples.empty() ? node.json["hitCount"].Number().value_or(0) : 0;
    }
    const JsonView deltas = root["timeDeltas"];
    const JsonView stamps = root["timestamps"];
    std::vector<std::pair<double, bool>> moments;  // And whether the thread was idle.
    double time = start;
    for (size_t i = 0; i < samples.size(); ++i) {
      time = stamps.At(i).Number().value_or(time + deltas.At(i).Number().value_or(0));
      const size_t* at = Find(samples[i]);
      if (at == nullptr) builder_.Skip("a sample refers to a node that is not defined");
      if (at != nullptr) ++nodes_[*at].samples;
      moments.emplace_back(time, at == nullptr || nodes_[*at].is_idle);
    }
    if (moments.empty() || (!deltas && !stamps)) return;
    std::ranges::sort(moments);
    end = std::max(end, moments.back().first);
    for (size_t i = 0; i < moments.size(); ++i) {
      if (!moments[i].second) {
        busy_ += (i + 1 < moments.size() ? moments[i + 1].first : end) - moments[i].first;
      }
    }
    span_ = end - moments.front().first;
  }

  // Returns the samples that were added. positionTicks tell on which of its lines they fell.
  double AddStacks(const TreeNode& node) {
    if (node.samples == 0) return 0;
    if (node.depth > limits::kStackDepth) {
      builder_.SkipTooDeep();
      return 0;
    }
    Symbols& symbols = builder_.Names();
    std::vector<FrameId> stack;
    for (const TreeNode* at = &node; at != nullptr; at = at->parent ? &nodes_[*at->parent] : nullptr) {
      if (!at->is_root) stack.push_back(symbols.At(at->function, at->line));
    }
    std::ranges::reverse(stack);
    std::vector<std::pair<int64_t, double>> lines;
    double ticks = 0;
    for (const JsonView each : node.json["positionTicks"].Elements()) {
      const double count = each["ticks"].Number().value_or(0);
      if (count <= 0 || node.line == 0 || stack.empty()) continue;
      // A line above the function's first is of a function that was inlined into it.
      lines.emplace_back(std::max(each["line"].Integer().value_or(0), node.line), count);
      ticks += count;
    }
    if (lines.empty()) return builder_.Add(stack, node.samples) ? node.samples : 0;
    for (const auto& [line, count] : lines) {
      stack.back() = symbols.At(node.function, line);
      builder_.Add(stack, node.samples * (count / ticks));
    }
    return node.samples;
  }

  ProfileBuilder& builder_;
  std::vector<TreeNode> nodes_;
  std::unordered_map<int64_t, size_t> ids_;
  double busy_ = 0;  // Both in microseconds.
  double span_ = 0;
};

}  // namespace

Status ReadV8(JsonView root, ProfileBuilder& builder) { return V8Reader(builder).Read(root); }

}  // namespace gpuplan::cpu
