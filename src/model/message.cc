#include "model/message.h"

#include "base/collections.h"

namespace gpuplan {

Arguments Notes::Explain(const Error& error) {
  std::string_view cause = error.message;
  if (cause.ends_with('.')) cause.remove_suffix(1);
  return {{"cause", cause}, {"remedy", error.remedy}};
}

void Notes::Adopt(Notes& other) { Append(notes_, other.Take()); }

void Notes::Add(Note::Kind kind, std::string_view id, Arguments arguments) {
  notes_.push_back({kind, cluster_, {id, std::move(arguments)}, topic_});
}

}  // namespace gpuplan
