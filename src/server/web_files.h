#pragma once

#include <string_view>

// The files that web/ builds to. cmake/embed.cmake defines these.
namespace gpuplan {

std::string_view IndexHtml();
std::string_view AppJs();
std::string_view AppCss();
std::string_view IconSvg();

}  // namespace gpuplan
