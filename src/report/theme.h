#pragma once

#include <string_view>

namespace gpuplan {

// web/theme.css, and the bundle of web/src/cpu/flame. cmake/embed.cmake defines them.
std::string_view ThemeCss();
std::string_view FlameJs();
std::string_view FlameCss();

}  // namespace gpuplan
