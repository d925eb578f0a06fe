#include "analysis/simulate/quota_figures.h"

#include "analysis/simulate/volcano_figures.h"
#include "base/quantity.h"
#include "base/text.h"
#include "fleet/layout.h"
#include "sched/quota_ledger.h"

namespace gpuplan {
namespace {

// Calls `visit(figure, amount)` with the amount where it lies.
void ForEachFigure(auto& setup, auto visit) {
  const auto of_holder = [&](const char* kind, auto& holder) {
    for (auto& group : holder.groups) {
      for (auto& offer : group.flavors) {
        for (auto& quota : offer.quotas) {
          visit(QuotaFigure{kind, holder.meta.name, offer.flavor, quota.resource, quota.nominal},
                quota.nominal);
        }
      }
    }
  };
  for (auto& queue : setup.cluster_queues) of_holder("ClusterQueue", queue);
  for (auto& cohort : setup.cohorts) of_holder("Cohort", cohort);
  for (auto& quota : setup.quotas) {
    for (auto& [key, hard] : quota.hard) {
      visit(QuotaFigure{"ResourceQuota", quota.meta.ns + "/" + quota.meta.name, "", key, hard}, hard);
    }
  }
}

bool IsAddressed(const QuotaFigure& figure, const std::vector<std::string_view>& parts) {
  const auto is_resource = [&](std::string_view part) {
    return part == figure.resource || part == ResourceOfKey(figure.resource);
  };
  if (parts.empty() || parts.size() > 3 || parts[0] != figure.name) return false;
  if (parts.size() == 3) return parts[1] == figure.flavor && is_resource(parts[2]);
  if (parts.size() == 2 && is_resource(parts[1])) return true;
  return (parts.size() == 1 || parts[1] == figure.flavor) && IsGpuResource(ResourceOfKey(figure.resource));
}

Result<QuotaFigure> WithAmount(QuotaFigure figure, const std::string& amount) {
  if (figure.resource.empty()) {
    figure.amount = ParseIndex(amount).value_or(0);
    if (figure.amount > 0) return figure;
    return BadInput(fmt::format("\"{}\" is not a weight", Excerpt(amount)), "Write a whole number from 1.");
  }
  figure.amount = ParseQuantity(amount, IsInMillicores(figure.resource) ? 3 : 0).value_or(-1);
  const bool splits_device =
      Contains(figure.resource, "/") && ParseQuantity(amount, 3).value_or(0) % 1000 != 0;
  if (splits_device || figure.amount < 0 || figure.amount > limits::kResourceAmount) {
    return BadInput(fmt::format("\"{}\" is not an amount", Excerpt(amount)), "Write it as 16, 500m or 64Gi.");
  }
  return figure;
}

}  // namespace

std::string_view ResourceOfKey(std::string_view key) {
  ConsumePrefix(key, "requests.");
  return key;
}

std::vector<QuotaFigure> QuotaFiguresOf(const Objects& setup) {
  std::vector<QuotaFigure> figures;
  ForEachFigure(setup, [&](QuotaFigure figure, int64_t /*amount*/) { figures.push_back(std::move(figure)); });
  return figures;
}

Result<QuotaFigure> FindQuotaFigure(const QuotaSetting& setting, const Objects& setup) {
  std::vector<QuotaFigure> meant;
  std::vector<std::string> addresses;
  std::vector<std::string> all;
  for (const QuotaFigure& figure : QuotaFiguresOf(setup)) {
    if (figure.flavor.empty() && EnforcesNothing(figure.resource)) continue;
    all.push_back(figure.Address());
    // A cohort may have the name of a queue, and then the queue is meant.
    if (!IsAddressed(figure, Split(setting.address, ':')) || Has(addresses, all.back())) continue;
    meant.push_back(figure);
    addresses.push_back(all.back());
  }
  for (const volcano::Queue& queue : setup.volcano_queues) all.push_back(queue.meta.name);
  if (meant.empty()) {
    ASSIGN_OR_RETURN(const std::optional<QuotaFigure> of_volcano, VolcanoFigureAt(setting.address, setup));
    if (of_volcano) return WithAmount(*of_volcano, setting.amount);
    return BadInput(fmt::format("there is no quota \"{}\"", Excerpt(setting.address)),
                    all.empty() ? "No queues or ResourceQuotas were read." : Suggest(setting.address, all));
  }
  if (meant.size() > 1) {
    return BadInput(fmt::format("\"{}\" has several quotas", Excerpt(setting.address)),
                    fmt::format("Choose from: {}.", JoinSome(addresses, 6)));
  }
  return WithAmount(meant.front(), setting.amount);
}

void SetQuotaFigure(const QuotaFigure& figure, Objects& setup) {
  if (figure.kind == kVolcanoQueueKind) return SetVolcanoFigure(figure, setup);
  ForEachFigure(setup, [&](const QuotaFigure& each, int64_t& amount) {
    if (each.kind == figure.kind && each.Address() == figure.Address()) amount = figure.amount;
  });
}

}  // namespace gpuplan
