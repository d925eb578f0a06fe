#pragma once

#include <string_view>

#include "formats/json/json.h"

namespace gpuplan {

// A JSON Schema from an outline such as
//   {name team: string, count: integer?, pods: [{name: string}], note?: string}
// A "?" after a type allows null, and after a name lets it be absent. The other types are number, boolean,
// {*: TYPE} for a map by name, counts for a map of integers, and object for a manifest in another program's
// format. Objects stay open, since later releases add fields.
Json SchemaFromOutline(std::string_view outline);

}  // namespace gpuplan
