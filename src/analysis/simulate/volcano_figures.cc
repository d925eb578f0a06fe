#include "analysis/simulate/volcano_figures.h"

#include <set>

#include "base/text.h"
#include "fleet/layout.h"

namespace gpuplan {
namespace {

// Those that the queue names. If it names none, those of the nodes.
std::vector<std::string> GpuResourcesFor(const volcano::Queue& queue, const Objects& setup) {
  std::set<std::string> names;
  const auto add = [&](const Resources& amounts, int64_t least) {
    for (const auto& [name, amount] : amounts) {
      if (amount >= least && IsGpuResource(name)) names.insert(name);
    }
  };
  for (const Resources* stated : {&queue.guarantee, &queue.deserved, &queue.capability}) add(*stated, 0);
  if (!names.empty()) return {names.begin(), names.end()};
  for (const Node& node : setup.nodes) add(node.allocatable, 1);
  return {names.begin(), names.end()};
}

bool IsKnownResource(const std::string& name, const Objects& setup) {
  const auto states_it = [&](const volcano::Queue& queue) {
    return queue.deserved.contains(name) || queue.capability.contains(name);
  };
  return name == "cpu" || name == "memory" || IsGpuResource(name) ||
         std::ranges::any_of(setup.volcano_queues, states_it) ||
         std::ranges::any_of(setup.nodes, [&](const Node& node) { return node.allocatable.contains(name); });
}

std::optional<std::string> WebhookRefusal(const volcano::Queue& queue,
                                          const std::vector<volcano::Queue>& all) {
  const std::optional<volcano::Disorder> own = volcano::DisorderIn(queue);
  const std::optional<volcano::Disorder> found = own ? own : volcano::DisorderBelow(queue, all);
  if (!found) return std::nullopt;
  return fmt::format("Queue/{}: {} {} of {}, {}, is above its {}, {}", queue.meta.name,
                     own ? "its" : "its children's", found->lower_field, found->resource,
                     AmountText(found->resource, found->lower), found->upper_field,
                     AmountText(found->resource, found->upper));
}

}  // namespace

Result<std::optional<QuotaFigure>> VolcanoFigureAt(std::string_view address, const Objects& setup) {
  const std::vector<std::string_view> parts = Split(address, ':');
  const volcano::Queue* queue = parts.empty() ? nullptr : FindObject(setup.volcano_queues, "", parts[0]);
  if (queue == nullptr) return std::nullopt;
  const auto has_capacity = [](const volcano::Config& each) {
    return each.Uses(volcano::PluginName::kCapacity);
  };
  QuotaFigure figure{kVolcanoQueueKind, queue->meta.name,
                     std::ranges::any_of(setup.volcano_configs, has_capacity) ? "deserved" : "capability"};
  size_t next = 1;
  if (next < parts.size() && Has(std::array{"deserved", "capability", "guarantee", "weight"}, parts[next])) {
    figure.flavor = parts[next++];
  }
  const bool is_weight = figure.flavor == "weight";
  if (next < parts.size() && !is_weight && IsKnownResource(std::string(parts[next]), setup)) {
    figure.resource = parts[next++];
  }
  if (next < parts.size()) {
    return BadInput(fmt::format("there is no quota \"{}\"", Excerpt(address)),
                    "Write QUEUE:weight, or QUEUE:FIELD:RESOURCE with deserved, capability or guarantee.");
  }
  if (is_weight || !figure.resource.empty()) return figure;
  const std::vector<std::string> resources = GpuResourcesFor(*queue, setup);
  if (resources.size() != 1) {
    return BadInput(fmt::format("\"{}\" does not say of which resource", Excerpt(address)),
                    fmt::format("Write {}:RESOURCE.", figure.Address()));
  }
  figure.resource = resources.front();
  return figure;
}

void SetVolcanoFigure(const QuotaFigure& figure, Objects& setup) {
  for (volcano::Queue& queue : setup.volcano_queues) {
    if (queue.meta.name != figure.name) continue;
    if (figure.flavor == "weight") queue.weight = figure.amount;
    if (figure.flavor == "deserved") queue.deserved[figure.resource] = figure.amount;
    if (figure.flavor == "capability") queue.capability[figure.resource] = figure.amount;
    if (figure.flavor == "guarantee") queue.guarantee[figure.resource] = figure.amount;
  }
}

Status CheckVolcanoQueues(const std::vector<volcano::Queue>& before,
                          const std::vector<volcano::Queue>& after) {
  for (const volcano::Queue& queue : after) {
    const std::optional<std::string> refusal = WebhookRefusal(queue, after);
    const volcano::Queue* old = refusal ? FindObject(before, "", queue.meta.name) : nullptr;
    if (refusal && (old == nullptr || !WebhookRefusal(*old, before))) {
      return BadInput(*refusal, "Volcano would refuse this. Change both figures.");
    }
  }
  return Ok();
}

}  // namespace gpuplan
