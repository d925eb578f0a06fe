#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/replay/purchase.h"
#include "commands/command.h"

namespace gpuplan::replay {

struct Purchase {
  PurchaseRequest request;
  std::vector<PurchaseRow> rows;
  std::optional<double> node_cost_per_month;
  std::string currency;

  [[nodiscard]] std::optional<double> CostOf(const PurchaseRow& row) const {
    if (!node_cost_per_month) return std::nullopt;
    return *node_cost_per_month * static_cast<double>(row.nodes);
  }
};

struct ReplayReport {
  size_t jobs = 0;  // Once grown.
  size_t tenants = 0;
  std::optional<Interval> submitted;
  std::optional<Waits> recorded;  // As the trace tells them.
  size_t nodes = 0;
  int64_t gpus = 0;  // That jobs may use.
  int64_t reserve = 0;
  std::optional<double> fill;
  size_t seeds = 1;
  std::vector<PolicyResult> policies;
  std::optional<Purchase> purchase;
};

std::string ReplayOutline();
Json::Object ReplayJson(const ReplayReport& report);
DataTable ReplayTable(const ReplayReport& report);
Document ReplayDocument(const ReplayReport& report, const View& view);

// For plan quotas too.
std::string PoliciesOutline();
Json PoliciesJson(const std::vector<PolicyResult>& policies);
Table PoliciesTable(const std::vector<PolicyResult>& policies);
Span FinePercentCell(std::optional<double> ratio);
Span WaitCell(const std::optional<Waits>& waits, double Waits::* figure);
// None if there is no finding.
std::vector<Section> FindingSections(const std::vector<Finding>& findings, bool brief);

}  // namespace gpuplan::replay
