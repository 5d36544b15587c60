#include "tools/cli/prompt_flags.h"

#include "sdk/base/file.h"
#include "sdk/base/status.h"

namespace npukit {

void PromptFlags::Declare(Flags& flags) {
  flags.Group("Prompt");
  flags.Add("--prompt,--text", &texts_, "The prompt; repeat it for a batch");
  flags.Add("--prompt-file", &files_, "A file that holds a prompt; repeatable");
  flags.Add("--image", &images_, "A JPEG or PNG file; repeatable");
  flags.Add("--chat", &chat_, "Send the prompt as a user's turn, through the chat template");
  flags.Add("--system", &system_, "With --chat: the system prompt");
  flags.Add("--adapter", &adapters_,
            "The LoRA adapter's name: once, or once for each prompt (\"\" is the base model)");
}

absl::StatusOr<std::vector<Prompt>> PromptFlags::Prompts() const {
  constexpr int64_t kMaxPromptBytes = 64 << 20;
  if (empty()) return InvalidArgument("--prompt, --prompt-file or --audio is required");
  std::vector<std::string> texts = texts_;
  for (const std::string& path : files_) {
    NPUKIT_ASSIGN_OR_RETURN(texts.emplace_back(), ReadTextFile(path, kMaxPromptBytes));
  }
  if (texts.size() > 1 && !images_.empty()) return InvalidArgument("--image takes a single prompt");
  if (adapters_.size() > 1 && adapters_.size() != texts.size()) {
    return InvalidArgument("there are ", adapters_.size(), " of --adapter for ", texts.size(),
                           " prompts");
  }
  std::vector<Prompt> prompts;
  for (size_t i = 0; i < texts.size(); ++i) {
    Prompt& prompt =
        prompts.emplace_back(Prompt{.text = texts[i], .images = images_, .chat = chat_});
    if (!system_.empty())
      prompt.history.push_back(Json::Object({{"role", "system"}, {"content", system_}}));
    if (!adapters_.empty()) prompt.adapter = adapters_[i % adapters_.size()];
  }
  return prompts;
}

absl::StatusOr<std::string> PromptFlags::PlainText(std::string_view other_flag) const {
  if (texts_.size() + files_.size() > 1 || !images_.empty() || chat_ || !system_.empty() ||
      !adapters_.empty()) {
    return InvalidArgument(
        other_flag, " takes one prompt at most, and no --image, --chat, --system or --adapter");
  }
  if (empty()) return "";
  NPUKIT_ASSIGN_OR_RETURN(const std::vector<Prompt> prompts, Prompts());
  return prompts[0].text;
}

}  // namespace npukit
