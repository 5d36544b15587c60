// Public API. Turns a conversation into a prompt with the checkpoint's own Jinja template.
//
//   NPUKIT_ASSIGN_OR_RETURN(const ChatTemplate chat, ChatTemplate::Load(folder));
//   const Json question = Json::Object({{"role", "user"}, {"content", "Hello"}});
//   NPUKIT_ASSIGN_OR_RETURN(const std::string prompt, chat.Render(Json::Array({question})));
//   NPUKIT_ASSIGN_OR_RETURN(auto ids, tokenizer.Encode(prompt, {.add_special_tokens = false}));
#ifndef NPUKIT_MODELS_TEXT_CHAT_TEMPLATE_H_
#define NPUKIT_MODELS_TEXT_CHAT_TEMPLATE_H_

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "sdk/base/json.h"

namespace npukit {

struct ChatOptions {
  // Ends the prompt with the opening of the assistant's turn.
  bool add_generation_prompt = true;

  // An object of further variables for the template, such as `enable_thinking` or `tools`.
  Json variables;
};

// Immutable and thread-safe. Copies share one template.
class ChatTemplate {
 public:
  // The error is NotFound if the checkpoint has no template.
  static absl::StatusOr<ChatTemplate> Load(const std::string& folder);

  // `messages` is a list of objects with `role` and `content`. Content is a string, or a list of
  // parts: {"type": "text", "text": ...} and {"type": "image"}. A template that knows only one of
  // the two forms is given that one.
  absl::StatusOr<std::string> Render(const Json& messages, const ChatOptions& options = {}) const;

 private:
  struct Impl;

  explicit ChatTemplate(std::shared_ptr<const Impl> impl);

  std::shared_ptr<const Impl> impl_;
};

}  // namespace npukit

#endif  // NPUKIT_MODELS_TEXT_CHAT_TEMPLATE_H_
