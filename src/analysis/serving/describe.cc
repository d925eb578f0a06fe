#include "analysis/serving/describe.h"

#include <set>

#include "base/numbers.h"
#include "base/text.h"

namespace gpuplan::serving {
namespace {

constexpr size_t kMostNamed = 4;

// "a, b and so on", each as `name` words it.
template <typename Item>
Arguments Listing(const std::vector<Item>& items, auto name) {
  std::vector<std::string> names;
  names.reserve(items.size());
  for (const Item& item : items) names.push_back(name(item));
  return {{"count", items.size()}, {"names", JoinSome(names, kMostNamed)}};
}

std::vector<const Gpu*> GpusOfModelNode(const Move& move, const World& world) {
  std::vector<const Gpu*> gpus;
  for (const Gpu& gpu : world.sites[move.site].view->cluster.gpus) {
    if (gpu.node == move.like) gpus.push_back(&gpu);
  }
  return gpus;
}

Message DescribeNodes(const Move& move, const World& world) {
  const std::optional<double> cost = MonthlyCostOf(move, world);
  return {move.kind == Move::Kind::kAddNodes ? "move.add-nodes" : "move.pool-limit",
          {{"count", move.count},
           {"like", move.like},
           {"nodePool", move.node_pool},
           {"gpus", Times(std::ssize(GpusOfModelNode(move, world)), move.count)},
           {"cost",
            cost ? Message{"move.cost", {{"cost", Money{std::round(*cost), world.settings.prices.currency}}}}
                 : Message{"move.cost-unknown"}}}};
}

Message DescribeRoute(const Move& move, const World& world) {
  const Service& source = world.services[move.from];
  return {"move.route",
          {{"share", Ratio{static_cast<double>(move.count) / 100}},
           {"name", source.model.empty() ? source.ShortText() : source.model},
           {"target", world.sites[world.services[move.to].site].Name()}}};
}

Message DescribeRecuts(const Move& move) {
  std::set<std::string> nodes;
  for (const Move::Recut& recut : move.recuts) nodes.insert(recut.gpu->node);
  const Move::Recut& first = move.recuts.front();
  return {first.resource.ends_with("/gpu") ? "move.mig-off" : "move.mig-layout",
          {{"count", move.recuts.size()},
           {"names", JoinSome({nodes.begin(), nodes.end()}, kMostNamed)},
           {"each", first.devices},
           {"profile", move.pool.substr(move.pool.rfind('/') + 1)}}};
}

// "A to this, B to that", and how many more.
Message DescribeCaps(std::span<const Move::Cap> caps, size_t most, const World& world) {
  if (caps.empty()) return {"word.nothing"};
  if (most == 0) return {"move.more-caps", {{"count", caps.size()}}};
  const Service& service = world.services[caps.front().service];
  const Sizing& sizing = service.Sized();
  return {sizing.capacity ? "move.cap-rate" : "move.cap-share",
          {{"name", service.ShortText()},
           {"rate", caps.front().load * sizing.capacity.value_or(0)},
           {"share", Ratio{ShareOf(caps.front().load, sizing.load).value_or(0)}},
           {"and", Term{caps.size() > 1 ? "move.and" : "word.nothing"}},
           {"more", DescribeCaps(caps.subspan(1), most - 1, world)}}};
}

std::vector<Move::Resize> LargestFirst(std::vector<Move::Resize> resizes, const World& world) {
  std::ranges::stable_sort(resizes, std::greater(), [&](const Move::Resize& each) {
    return world.services[each.service].UnitsPerPod();
  });
  return resizes;
}

Message DescribeKind(const Move& move, const World& world) {
  const auto resize = [&](const Move::Resize& each) {
    return fmt::format("{} ({} → {})", world.services[each.service].ShortText(), each.from, each.to);
  };
  switch (move.kind) {
    case Move::Kind::kMaxReplicas:
      return {"move.max-replicas", Listing(move.resizes, resize)};
    case Move::Kind::kMinReplicas:
      return {"move.min-replicas", Listing(LargestFirst(move.resizes, world), resize)};
    case Move::Kind::kReplicas:
      return {"move.replicas", Listing(move.resizes, resize)};
    case Move::Kind::kQuota:
      return {"move.quota", Listing(move.quotas, [](const Move::QuotaRise& each) {
                const QuotaFigure& figure = each.figure;
                return fmt::format("{} {} ({} {} → {})", figure.kind, figure.name, figure.resource,
                                   AmountText(figure.resource, each.from),
                                   AmountText(figure.resource, figure.amount));
              })};
    case Move::Kind::kFreeIdle:
      return {"move.free-idle", Listing(move.idlers, [&](const Move::Idler& each) {
                return fmt::format("{} ({})", world.services[each.service].Text(),
                                   FormatDuration(each.idle_for));
              })};
    case Move::Kind::kRoute:
      return DescribeRoute(move, world);
    case Move::Kind::kMigLayout:
      return DescribeRecuts(move);
    case Move::Kind::kPoolLimit:
    case Move::Kind::kAddNodes:
      return DescribeNodes(move, world);
    case Move::Kind::kThrottle:
      break;
  }
  return {"move.throttle", {{"caps", DescribeCaps(move.caps, kMostNamed, world)}}};
}

}  // namespace

Message Describe(const Move& move, double shed, const World& world) {
  Message message = DescribeKind(move, world);
  Append(message.arguments, {{"cluster", world.sites[move.site].Name()}, {"shed", Ratio{shed}}});
  return message;
}

std::optional<double> UnitsAddedBy(const Move& move, const World& world) {
  double units = 0;
  for (const Move::Idler& idler : move.idlers) units += idler.units;
  for (const Move::Recut& recut : move.recuts) units += static_cast<double>(recut.devices);
  for (const Gpu* gpu : move.AddsNodes() ? GpusOfModelNode(move, world) : std::vector<const Gpu*>()) {
    for (const Device* device : gpu->Devices()) {
      if (device->pool == move.pool) {
        units += static_cast<double>(Times(device->replicas.value_or(1), move.count));
      }
    }
  }
  return units > 0 ? std::optional(units) : std::nullopt;
}

std::optional<double> MonthlyCostOf(const Move& move, const World& world) {
  if (!move.AddsNodes()) return 0;
  double cost = 0;
  for (const Gpu* gpu : GpusOfModelNode(move, world)) {
    const std::optional<double> price =
        MonthlyPrice(*gpu, *world.sites[move.site].view, world.settings.prices);
    if (!price) return std::nullopt;
    cost += *price;
  }
  return cost * static_cast<double>(move.count);
}

}  // namespace gpuplan::serving
