#pragma once

#include <string>
#include <string_view>
#include <utility>

#include <fmt/core.h>
#include <tl/expected.hpp>

namespace gpuplan {

struct Error {
  enum class Kind {
    kBadInput,     // A flag or a file is wrong: exit code 2.
    kUnavailable,  // A source or a required figure is missing: exit code 3.
  };

  Kind kind = Kind::kBadInput;
  std::string message;
  std::string remedy;  // What to try, as a sentence.

  // Each layer adds what it was doing: `cluster "a": listing nodes: 403 Forbidden`.
  [[nodiscard]] Error In(std::string_view context) const {
    return {kind, fmt::format("{}: {}", context, message), remedy};
  }
};

template <typename T>
using Result = tl::expected<T, Error>;
using Status = Result<void>;
using Failure = tl::unexpected<Error>;

inline Status Ok() { return {}; }

inline Failure BadInput(std::string message, std::string remedy = "") {
  return Failure(Error{Error::Kind::kBadInput, std::move(message), std::move(remedy)});
}

inline Failure Unavailable(std::string message, std::string remedy = "") {
  return Failure(Error{Error::Kind::kUnavailable, std::move(message), std::move(remedy)});
}

template <typename T>
Result<T> InContext(std::string_view context, Result<T> result) {
  if (!result) return Failure(result.error().In(context));
  return result;
}

}  // namespace gpuplan

#define RETURN_IF_ERROR(expression) \
  if (auto checked = (expression); !checked) return ::gpuplan::Failure(std::move(checked).error())

#define GPUPLAN_PASTE(a, b) a##b
#define GPUPLAN_RESULT_AT(line) GPUPLAN_PASTE(result_at_, line)
#define GPUPLAN_ASSIGN_OR_RETURN(result, target, expression)         \
  auto result = (expression);                                        \
  if (!result) return ::gpuplan::Failure(std::move(result).error()); \
  target = *std::move(result)
#define ASSIGN_OR_RETURN(target, expression) \
  GPUPLAN_ASSIGN_OR_RETURN(GPUPLAN_RESULT_AT(__LINE__), target, expression)
