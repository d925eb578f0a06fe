#include "analysis/waste/showback.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <tuple>

namespace gpuplan {
namespace {

// Rounds each amount to a neighbouring whole number so that the sum is the rounded sum: the largest
// remainders go up.
std::vector<int64_t> RoundKeepingSum(const std::vector<double>& amounts) {
  constexpr double kGrain = 1e6;  // Remainders that differ only by rounding errors are equal.
  std::vector<int64_t> rounded;
  std::vector<std::pair<int64_t, size_t>> remainders;
  double left = 0;
  for (const double amount : amounts) {
    const double whole = std::floor(amount + 0.5 / kGrain);
    remainders.emplace_back(-std::llround((amount - whole) * kGrain), rounded.size());
    rounded.push_back(std::llround(whole));
    left += amount - whole;
  }
  std::ranges::sort(remainders);
  for (size_t i = 0; std::cmp_less(i, std::llround(left + 0.5 / kGrain)); ++i) {
    ++rounded[remainders[i].second];
  }
  return rounded;
}

void PriceCharges(std::vector<Charge>& charges) {
  std::vector<double> cents;
  std::vector<double> idle_cents;
  for (Charge& charge : charges) {
    const double price = charge.account.price_per_hour.value_or(0);
    if (!charge.account.price_per_hour) charge.unpriced_hours = charge.hours.Total();
    cents.push_back(100 * price * charge.hours.Total());
    idle_cents.push_back(100 * price * charge.hours[Use::kIdle]);
  }
  const std::vector<int64_t> whole = RoundKeepingSum(cents);
  const std::vector<int64_t> idle = RoundKeepingSum(idle_cents);
  for (size_t i = 0; i < charges.size(); ++i) {
    charges[i].cents = whole[i];
    charges[i].idle_cents = std::min(idle[i], whole[i]);
  }
}

// The rows that were spread keep their hours, and cost nothing.
void SpreadUnheld(std::vector<Charge>& charges) {
  std::map<std::pair<std::string_view, std::string_view>, std::vector<Charge*>> groups;
  for (Charge& charge : charges) groups[{charge.account.cluster, charge.account.model}].push_back(&charge);
  for (const auto& [key, group] : groups) {
    double held = 0;
    for (const Charge* charge : group) held += charge->held_hours;
    if (held == 0) continue;
    int64_t unheld = 0;
    for (Charge* charge : group) {
      unheld += charge->account.party != Bearer::kHolder ? std::exchange(charge->cents, 0) : 0;
    }
    std::vector<double> shares;
    for (const Charge* charge : group) {
      shares.push_back(static_cast<double>(unheld) * charge->held_hours / held);
    }
    const std::vector<int64_t> parts = RoundKeepingSum(shares);
    for (size_t i = 0; i < group.size(); ++i) group[i]->cents += group[i]->spread_cents = parts[i];
  }
}

Account Reduced(const Account& account, Grouping grouping) {
  if (grouping == Grouping::kLine) return account;
  if (grouping == Grouping::kModel) return {.model = account.model};
  Account reduced{.party = account.party};
  if (grouping != Grouping::kNamespace) reduced.team = account.team;
  if (grouping != Grouping::kTeam) {
    reduced.cluster = account.cluster;
    reduced.ns = account.ns;
  }
  if (grouping == Grouping::kWorkload) reduced.workload = account.workload;
  return reduced;
}

}  // namespace

void Charge::Add(const Charge& other) {
  hours += other.hours;
  held_hours += other.held_hours;
  held_busy_hours += other.held_busy_hours;
  unpriced_hours += other.unpriced_hours;
  cents += other.cents;
  spread_cents += other.spread_cents;
  idle_cents += other.idle_cents;
}

std::optional<double> Charge::Cost() const {
  return unpriced_hours > 0 ? std::nullopt : std::optional(static_cast<double>(cents) / 100);
}

std::optional<double> Charge::IdleCost() const {
  return unpriced_hours > 0 ? std::nullopt : std::optional(static_cast<double>(idle_cents) / 100);
}

Showback::Showback(std::vector<Line> lines, const GpuFilter& filter, bool spread) {
  charges_.reserve(lines.size());
  for (Line& line : std::exchange(lines, {})) {
    const bool is_held = line.account.party == Bearer::kHolder;
    charges_.push_back({std::move(line.account), line.hours, is_held ? line.hours.Total() : 0,
                        is_held ? line.hours[Use::kBusy] : 0});
  }
  PriceCharges(charges_);
  if (spread) SpreadUnheld(charges_);
  std::erase_if(charges_, [&](const Charge& charge) {
    return !filter.PassesHolder(charge.account.ns, charge.account.team);
  });
  for (const Charge& charge : charges_) total_.Add(charge);
}

std::vector<Charge> Showback::By(Grouping grouping) const {
  const auto by_account = [](const Account* a, const Account* b) { return *a < *b; };
  std::vector<Charge> rows;
  rows.reserve(charges_.size());  // So that the index can point into it.
  std::map<const Account*, size_t, decltype(by_account)> index;
  for (const Charge& charge : charges_) {
    Account account = Reduced(charge.account, grouping);
    auto known = index.find(&account);
    if (known == index.end()) {
      rows.push_back({std::move(account)});
      known = index.emplace(&rows.back().account, rows.size() - 1).first;
    }
    rows[known->second].Add(charge);
  }
  std::ranges::sort(rows, [](const Charge& a, const Charge& b) {
    const auto rank = [](const Charge& row) {
      return std::tuple(row.account.party, -row.cents, -std::round(row.hours.Total()));
    };
    return rank(a) != rank(b) ? rank(a) < rank(b) : a.account < b.account;
  });
  return rows;
}

}  // namespace gpuplan
