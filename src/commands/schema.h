#pragma once

#include <string_view>

#include "formats/json/json.h"

namespace gpuplan {

// A JSON Schema from an outline such as
//   {name team: string, count: integer?, pods: [{name: string}], note?: string}
// A "?" after a type allows null, and after a name lets it be absent. The other types are number, boolean,
// object and counts, which is an object of integers. Objects stay open, since later releases add fields.
Json SchemaFromOutline(std::string_view outline);

}  // namespace gpuplan
