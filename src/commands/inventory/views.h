#pragma once

#include "analysis/inventory.h"
#include "commands/command.h"

namespace gpuplan {

Json::Object SummaryJson(const InventorySummary& summary);
Json::Object InventoryJson(const Inventory& inventory);
std::string InventoryOutline();
DataTable InventoryTable(const Inventory& inventory);
Document InventoryDocument(const Inventory& inventory, bool filtered, const View& view);

}  // namespace gpuplan
