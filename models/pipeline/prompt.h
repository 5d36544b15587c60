// What a user asks of a model. Public API.
#ifndef NPUKIT_MODELS_PIPELINE_PROMPT_H_
#define NPUKIT_MODELS_PIPELINE_PROMPT_H_

#include <stop_token>
#include <string>
#include <vector>

#include "sdk/base/json.h"

namespace npukit {

struct Prompt {
  // Without `chat`, it holds the model's placeholder, such as <image>, once for each image.
  std::string text;

  // JPEG or PNG files.
  std::vector<std::string> images;

  // Sends the images and the text as a user's turn through the checkpoint's chat template.
  bool chat = false;

  // With `chat`: the turns before that one, each an object with "role" and "content".
  std::vector<Json> history;

  // The name of a LoRA adapter; empty for the base model.
  std::string adapter;

  // A stop requested from any thread cancels the generation after its next token.
  std::stop_token cancel;
};

}  // namespace npukit

#endif  // NPUKIT_MODELS_PIPELINE_PROMPT_H_
