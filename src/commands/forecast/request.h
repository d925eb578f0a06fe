#pragma once

#include <vector>

#include "analysis/serving/request.h"
#include "commands/command.h"

namespace gpuplan {

struct ForecastQuestion {
  serving::Request request;
  bool is_linear = false;
  std::vector<Note> notes;
};

// All but --growth, --take and --history-of, which a follow-up question does not repeat.
std::vector<Parameter> ScenarioParameters();
std::vector<Parameter> ForecastParameters();

Result<ForecastQuestion> ForecastQuestionFrom(const Request& request);
// Its result is a serving::Report.
Result<Answer> AnswerForecast(const Request& request, ForecastQuestion question);

}  // namespace gpuplan
