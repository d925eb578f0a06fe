#pragma once

#include "analysis/inventory.h"
#include "commands/command.h"

namespace gpuplan {

Json::Object InventoryJson(const Inventory& inventory);
DataTable InventoryTable(const Inventory& inventory);
Document InventoryDocument(const Inventory& inventory, bool filtered, const View& view);

}  // namespace gpuplan
