#pragma once

#include <string>

#include "report/document.h"

// The one part of an HTML report that needs a script.
namespace gpuplan {

std::string FlameGraphHtml(const FlameGraph& graph);
// For the end of the body, and the rule of the page's policy that lets this script and no other run.
std::string FlameScriptHtml();
std::string FlameScriptPolicy();

}  // namespace gpuplan
