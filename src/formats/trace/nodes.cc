#include <cmath>
#include <set>

#include "base/limits.h"
#include "base/quantity.h"
#include "base/text.h"
#include "formats/trace/read.h"
#include "model/catalogue.h"

namespace gpuplan::replay {
namespace {

// As GPU feature discovery would label it.
void SetModel(std::string_view model, TraceNode& node) {
  node.model = ModelName(model);
  if (!model.empty()) node.labels.Add(kProductLabel, ReplaceAll(model, " ", "-"));
}

class NodeReader {
 public:
  explicit NodeReader(const Sheet& sheet) : sheet_(sheet) {}

  Result<std::vector<TraceNode>> Read(SkippedRecords& skipped) && {
    ASSIGN_OR_RETURN(gpus_,
                     sheet_.Require({"gpus", "gpu", "numgpus", "gpucapacitynum"}, "name,gpus,model,count"));
    RETURN_IF_ERROR(
        sheet_.ForEachRow(skipped, [&](const TextRow& row, size_t /*index*/) { return Add(row); }));
    if (is_past_limit_) {
      return BadInput(fmt::format("it has more than {} nodes", limits::kTwinNodes),
                      "Replay a part of the fleet.");
    }
    return std::move(nodes_);
  }

 private:
  Status Add(const TextRow& row) {
    TraceNode node{.name = std::string(Sheet::Text(row, name_))};
    if (node.name.empty()) node.name = fmt::format("line-{}", row.line);
    ASSIGN_OR_RETURN(node.gpus, sheet_.Whole(row, gpus_, limits::kGpusPerNode));
    ASSIGN_OR_RETURN(const int64_t count, sheet_.Whole(row, count_, limits::kResourceAmount, 1));
    ASSIGN_OR_RETURN(const double cores, sheet_.Number(row, cores_, kMostCores, 0));
    ASSIGN_OR_RETURN(const double cpu, sheet_.Number(row, cpu_milli_, kMostCores * 1000, cores * 1000));
    ASSIGN_OR_RETURN(const double gib, sheet_.Number(row, gib_, kMostMemoryMib / 1024, 0));
    ASSIGN_OR_RETURN(const double mib, sheet_.Number(row, mib_, kMostMemoryMib, gib * 1024));
    node.cpu = std::llround(cpu);
    node.memory_mib = std::llround(mib);
    SetModel(Sheet::Text(row, model_), node);
    if (!Sheet::Text(row, block_).empty()) node.labels.Add(kBlockLabel, Sheet::Text(row, block_));
    if (!Sheet::Text(row, rack_).empty()) node.labels.Add(kRackLabel, Sheet::Text(row, rack_));
    if (!names_.insert(node.name).second) {
      return BadInput(fmt::format("\"{}\" is there twice", Excerpt(node.name)));
    }
    is_past_limit_ |= nodes_.size() + static_cast<size_t>(count) > limits::kTwinNodes;
    for (int64_t i = 1; i <= count && !is_past_limit_; ++i) {
      nodes_.push_back(count == 1 ? Named(node, node.name) : Named(node, fmt::format("{}#{}", node.name, i)));
    }
    return Ok();
  }

  const Sheet& sheet_;
  const Sheet::MaybeColumn name_ = sheet_.Find({"name", "node", "nodename", "sn"});
  const Sheet::MaybeColumn count_ = sheet_.Find({"count", "nodes"});
  const Sheet::MaybeColumn model_ = sheet_.Find({"model", "gpumodel"});
  const Sheet::MaybeColumn cores_ = sheet_.Find({"cpu", "cpus", "cores", "cpunum"});
  const Sheet::MaybeColumn cpu_milli_ = sheet_.Find({"cpumilli"});
  const Sheet::MaybeColumn gib_ = sheet_.Find({"memorygib"});
  const Sheet::MaybeColumn mib_ = sheet_.Find({"memorymib"});
  const Sheet::MaybeColumn block_ = sheet_.Find({"block"});
  const Sheet::MaybeColumn rack_ = sheet_.Find({"rack"});
  Sheet::Column gpus_;
  std::vector<TraceNode> nodes_;
  std::set<std::string> names_;
  bool is_past_limit_ = false;
};

}  // namespace

Result<std::vector<TraceNode>> ReadNodes(const Sheet& sheet, SkippedRecords& skipped) {
  return NodeReader(sheet).Read(skipped);
}

Result<TraceNode> ParseNodeShape(std::string_view text) {
  const Failure bad = BadInput(fmt::format("\"{}\" is neither a node's name nor a shape", Excerpt(text)),
                               "Write 8xH100, or 8xH100,cpu=192,memory=2Ti.");
  const std::vector<std::string_view> parts = Split(text, ',');
  const size_t times = parts.empty() ? std::string_view::npos : parts.front().find('x');
  if (times == std::string_view::npos) return bad;
  TraceNode node{.name = std::string(parts.front()), .gpus = ParseIndex(text.substr(0, times)).value_or(0)};
  SetModel(parts.front().substr(times + 1), node);
  for (std::string_view part : std::span(parts).subspan(1)) {
    const bool is_cpu = ConsumePrefix(part, "cpu=");
    if (!is_cpu && !ConsumePrefix(part, "memory=")) return bad;
    const int64_t amount =
        is_cpu ? ParseQuantity(part, 3).value_or(0) : ParseQuantity(part).value_or(0) >> 20;
    if (amount < 1 || static_cast<double>(amount) > (is_cpu ? kMostCores * 1000 : kMostMemoryMib)) return bad;
    (is_cpu ? node.cpu : node.memory_mib) = amount;
  }
  if (node.gpus < 1 || node.gpus > limits::kGpusPerNode || node.model.empty()) return bad;
  return node;
}

}  // namespace gpuplan::replay
