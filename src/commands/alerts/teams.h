#pragma once

#include <string>
#include <vector>

#include "commands/alerts/rules.h"

namespace gpuplan {

// A regular expression for these pods of one workload. If they are all of it, it covers its future pods too.
std::string PodPattern(const std::vector<const Holding*>& pods);

// A template that gives the team of an alert's pod, or the platform's if it has none. It asks
// kube-state-metrics where that has the label, and otherwise has today's teams written in.
std::string TeamTemplate(const AlertBrief& brief, const LabelScheme& scheme);

// A regular expression for the pods of exporters, which a free GPU's series may name.
std::string ExporterPattern();

// Text that a template leaves as it is.
std::string TemplateLiteral(const std::string& text);

}  // namespace gpuplan
