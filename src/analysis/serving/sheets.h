#pragma once

#include <array>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "analysis/serving/directory.h"

// The series of engines and proxies, added up by service.
namespace gpuplan::serving {

// One measure of one service, over its servers.
class Column {
 public:
  void Add(const LoadSeries& series, const Range& range);

  [[nodiscard]] bool IsEmpty() const { return cells_.empty(); }
  [[nodiscard]] int64_t Servers(size_t step) const { return step < cells_.size() ? cells_[step].servers : 0; }
  [[nodiscard]] std::optional<double> Sum(size_t step) const;
  [[nodiscard]] std::optional<double> PerServer(size_t step) const;

 private:
  struct Cell {
    double sum = 0;
    int32_t servers = 0;
    int32_t last_server = 0;
  };

  std::vector<Cell> cells_;
  std::string last_server_;
  int32_t servers_ = 0;
};

// All that one engine says about one service.
struct Sheet {
  std::array<Column, NamesOf(Measure{}).size()> columns;
  std::set<std::string> models;
  std::string stage;          // The one that counts, where requests pass through several.
  bool names_servers = true;  // Otherwise its figures are totals, and say nothing of one replica.

  Column& operator[](Measure measure) { return columns.at(static_cast<size_t>(measure)); }
  const Column& operator[](Measure measure) const { return columns.at(static_cast<size_t>(measure)); }
};

using Sheets = std::map<Engine, Sheet>;

struct SheetsOfSite {
  std::vector<Sheets> by_service;
  std::set<std::string> strays;  // Engines with series that name no pod, and match no service.
};

// The measures start with the requests. One is held at a time, since a large cluster has millions of steps of
// each.
Result<SheetsOfSite> ReadSheets(History& history, const Directory& directory, const Range& range,
                                size_t services, const std::vector<Measure>& measures);

}  // namespace gpuplan::serving
