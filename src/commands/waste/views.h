#pragma once

#include <optional>
#include <string>

#include "analysis/waste/waste.h"
#include "commands/command.h"

namespace gpuplan {

// What the user asked to see of it.
struct WasteView {
  Duration window{};
  std::string month;  // Empty for a window that ends now.
  std::string time_zone;
  std::optional<Grouping> by;

  [[nodiscard]] bool IsShowback() const { return by || !month.empty(); }
};

// "(unheld)" and "(unattributed)" for rows that are no one's; no team or namespace can have these names.
std::string NameOr(const Account& account, const std::string& name);

Json::Object WasteJson(const Waste& waste, const WasteView& asked);
std::string WasteOutline();
DataTable WasteTable(const Waste& waste, const WasteView& asked);
StackChart LedgerChart(const Waste& waste);
Document WasteDocument(const Waste& waste, const WasteView& asked, const View& view);

}  // namespace gpuplan
