#pragma once

#include <string>
#include <string_view>

#include "base/result.h"

namespace gpuplan {

// A reader that has gone away, such as `head`, is no error.
Status WriteToStdout(std::string_view text);

// The file ends up whole, or stays as it was.
Status WriteWholeFile(const std::string& path, std::string_view text);

}  // namespace gpuplan
