#pragma once

#include <string>
#include <string_view>

#include "report/document.h"

// The parts of an HTML report. Its charts are inline SVG, or plain elements.
namespace gpuplan {

std::string EscapeHtml(std::string_view text);
const char* ClassOf(Tone tone);

std::string HtmlOf(const Span& span);
std::string HtmlOf(const Paragraph& paragraph);
std::string HtmlOf(const BarChart& chart);
std::string HtmlOf(const LineChart& chart);
std::string HtmlOf(const StackChart& chart);
std::string HtmlOf(const BandChart& chart);

}  // namespace gpuplan
