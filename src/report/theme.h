#pragma once

#include <string_view>

namespace gpuplan {

// web/theme.css. cmake/embed.cmake defines it.
std::string_view ThemeCss();

}  // namespace gpuplan
