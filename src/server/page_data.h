#pragma once

#include "analysis/inventory.h"
#include "commands/service/service.h"

// What only the web page asks for. It is no part of the API, and changes with the page.
namespace gpuplan {

// Every GPU of an inventory, with just what a tree or a tile needs.
Json MapJson(const Inventory& inventory);

// How fresh the data is, and what there is to filter by.
Result<Json> MetaJson(Service& service, const Viewer& viewer);

}  // namespace gpuplan
