// What a Predictor is asked, and what it answers. Public API.
#ifndef NPUKIT_MODELS_TASKS_PREDICTION_H_
#define NPUKIT_MODELS_TASKS_PREDICTION_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "sdk/tensor/tensor.h"

namespace npukit {

// What a model takes.
enum class Medium : uint8_t { kText, kImage, kAudio };

// A text model takes `text` and `context`. An image or audio model takes `file`.
struct Query {
  // The text, or the question.
  std::string text;

  // The passage that holds the answer, or the second text of a pair.
  std::optional<std::string> context;

  // The path of an image or of a sound file.
  std::string file;

  // How many labels, answers or tokens to give: by default 5, and 1 answer. 0 gives every label.
  std::optional<int64_t> top_k;

  // Cuts the end off a text that is too long for the model, which is otherwise an error. The
  // context of a question is read whole either way.
  bool truncate = false;
};

// A class, or a token of the vocabulary.
struct Label {
  int32_t id = 0;
  std::string name;
  double score = 0;
};

// A stretch of the text or of its context.
struct Excerpt {
  std::string text;

  // Where it lies in that text, in bytes. The end is exclusive.
  size_t begin = 0;
  size_t end = 0;
  double score = 0;

  // What kind of entity it is. Empty for an answer.
  std::string kind;
};

// The model's head decides which one field has a value, beside `text`. Labels and answers are
// sorted with the best first.
struct Prediction {
  // The best label or answer, the text with its masks filled, or the transcript.
  std::string text;

  std::optional<std::vector<Label>> labels;
  std::optional<std::vector<Excerpt>> answers;
  std::optional<std::vector<Excerpt>> entities;

  // The candidates for each mask.
  std::vector<std::vector<Label>> masks;

  // Without a head: the model's outputs under transformers' names, without the batch axis.
  TensorMap features;
};

}  // namespace npukit

#endif  // NPUKIT_MODELS_TASKS_PREDICTION_H_
