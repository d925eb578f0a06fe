#pragma once

#include <cmath>
#include <limits>
#include <string>
#include <vector>

#include "base/result.h"
#include "sched/names.h"

namespace gpuplan::volcano {

constexpr double kUnlimited = std::numeric_limits<double>::infinity();

// Volcano counts in floats, so a queue may deserve 7.5 GPUs. This allows for their rounding.
inline bool IsAtMost(double amount, double limit) { return amount <= limit + 1e-4 + 1e-12 * limit; }

// As AmountText, but 7.5 devices stay 7.5.
inline std::string FigureText(std::string_view resource, double amount) {
  const bool is_whole =
      std::abs(amount - std::round(amount)) < 0.005 || resource.find('/') == std::string_view::npos;
  return is_whole ? AmountText(resource, std::llround(amount))
                  : fmt::format("{}", std::round(amount * 100) / 100);
}

// By numbered resource.
class Amounts {
 public:
  Amounts() = default;
  // `rest` is the amount of every resource that is not set.
  explicit Amounts(double rest) : rest_(rest) {}
  Amounts(const Resources& resources, NameTable& names, double rest = 0) : rest_(rest) {
    for (const auto& [name, amount] : resources) At(names.IdOf(name)) = static_cast<double>(amount);
  }

  double operator[](Id resource) const { return resource < values_.size() ? values_[resource] : rest_; }
  double& At(Id resource) {
    if (resource >= values_.size()) values_.resize(resource + 1, rest_);
    return values_[resource];
  }
  [[nodiscard]] size_t Size() const { return values_.size(); }
  [[nodiscard]] bool IsZero() const {
    return std::ranges::all_of(values_, [](double amount) { return amount <= 0; });
  }

  void Add(const Amounts& more, double times = 1) {
    for (Id id = 0; id < more.Size(); ++id) At(id) += more[id] * times;
  }
  // Adds what `amounts` has beyond `level`.
  void AddExcess(const Amounts& amounts, const Amounts& level, double times = 1) {
    for (Id id = 0; id < amounts.Size(); ++id) At(id) += std::max(0.0, amounts[id] - level[id]) * times;
  }
  [[nodiscard]] bool IsWithin(const Amounts& limit) const {
    for (Id id = 0; id < Size(); ++id) {
      if (!IsAtMost(values_[id], limit[id])) return false;
    }
    return true;
  }
  // The largest part that it is of any resource of `whole`.
  [[nodiscard]] double ShareOf(const Amounts& whole) const {
    double share = 0;
    for (Id id = 0; id < Size(); ++id) {
      if (whole[id] > 0) share = std::max(share, values_[id] / whole[id]);
    }
    return share;
  }

  bool operator==(const Amounts&) const = default;

 private:
  std::vector<double> values_;
  double rest_ = 0;
};

}  // namespace gpuplan::volcano
