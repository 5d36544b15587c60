// What a user asks of a model that generates text, and what it replies. Public API.
#ifndef NPUKIT_MODELS_PIPELINE_PROMPT_H_
#define NPUKIT_MODELS_PIPELINE_PROMPT_H_

#include <cstdint>
#include <stop_token>
#include <string>
#include <vector>

#include "sdk/base/json.h"
#include "sdk/runtime/request.h"

namespace npukit {

struct Prompt {
  // Without `chat`, it holds the model's placeholder, such as <image>, once for each image.
  std::string text;

  // JPEG or PNG files.
  std::vector<std::string> images;

  // Sends the images and the text as a user's turn through the checkpoint's chat template.
  bool chat = false;

  // With `chat`: the turns before that one, oldest first, such as a system prompt. Each is an
  // object with "role" and "content", as ChatTemplate::Render takes them. If they refer to images,
  // those come first in `images`.
  std::vector<Json> history;

  // The name of a LoRA adapter; empty for the base model.
  std::string adapter;

  // A stop requested from any thread cancels the generation after its next token.
  std::stop_token cancel;

  // For Gemma3: shows the model crops of each wide or tall image, beside the whole.
  bool pan_and_scan = false;

  // With `chat`: whether `history` is the whole conversation, so that no turn is added to it.
  bool history_is_whole = false;

  // With `chat`: an object of further variables for the template, such as `tools`.
  Json chat_variables;

  // The contents of image files. They come after those of `images`.
  std::vector<std::string> image_bytes;
};

struct Reply {
  // The new text, without special tokens, and cut before any stop string.
  std::string text;

  // The new tokens, and why they ended.
  Completion completion;

  // The length of the prompt, with the tokens of its images.
  int64_t prompt_tokens = 0;
};

}  // namespace npukit

#endif  // NPUKIT_MODELS_PIPELINE_PROMPT_H_
