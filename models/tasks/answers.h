// Extractive question answering, as in the pipeline of transformers 4.
#ifndef NPUKIT_MODELS_TASKS_ANSWERS_H_
#define NPUKIT_MODELS_TASKS_ANSWERS_H_

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "models/tasks/prediction.h"
#include "models/text/tokenizer.h"

namespace npukit::tasks {

// One input of the model: the question and a stretch of the context, with their special tokens.
using Window = std::vector<PlacedToken>;

// Windows that overlap and cover the context, each of at most `max_length` tokens.
absl::StatusOr<std::vector<Window>> SplitIntoWindows(const Tokenizer& tokenizer,
                                                     std::string_view question,
                                                     std::string_view context, int64_t max_length);

// The `count` best answers. `outputs` has "start_logits" and "end_logits" for each window. A span
// of tokens is widened to whole words, and spans that then have the same text, ignoring case, are
// one answer, whose score is the sum of theirs.
std::vector<Excerpt> FindAnswers(std::string_view context, std::span<const Window> windows,
                                 std::span<const TensorMap> outputs, int64_t count);

}  // namespace npukit::tasks

#endif  // NPUKIT_MODELS_TASKS_ANSWERS_H_
