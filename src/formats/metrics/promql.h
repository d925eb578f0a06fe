#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/label_scheme.h"

// Names become parts of a query only through these.
namespace gpuplan::promql {

std::string Quote(std::string_view text);

// A regular expression that matches just this text.
std::string Literal(std::string_view text);

// LABEL=~"A|B", for regular expressions.
std::string AnyOf(std::string_view label, const std::vector<std::string>& patterns);

// METRIC{MATCHERS}, within the cluster. Empty matchers are left out.
std::string Select(std::string_view metric, const std::optional<Selector>& cluster,
                   std::vector<std::string> matchers = {});

std::string LabelList(std::span<const std::string_view> labels);

}  // namespace gpuplan::promql
