#include "tools/cli/prompt_flags.h"

#include <algorithm>
#include <array>

#include "models/pipeline/conversation.h"
#include "sdk/base/file.h"
#include "sdk/base/status.h"

namespace npukit {
namespace {

absl::StatusOr<std::vector<std::string>> WithFiles(std::vector<std::string> texts,
                                                   const std::vector<std::string>& files) {
  constexpr int64_t kMaxPromptBytes = 64 << 20;
  for (const std::string& path : files) {
    NPUKIT_ASSIGN_OR_RETURN(texts.emplace_back(), ReadTextFile(path, kMaxPromptBytes));
  }
  return texts;
}

absl::Status OnlyForEncoders() {
  return InvalidArgument("--context and --truncate are for text encoders such as BERT");
}

}  // namespace

void PromptFlags::Declare(Flags& flags) {
  flags.Group("Prompt");
  flags.Add("--prompt,--text,--question", &texts_, "The prompt; repeat it for a batch");
  flags.Add("--prompt-file", &files_, "A file that holds a prompt; repeatable");
  flags.Add("--context,--text-pair", &contexts_,
            "The passage that holds the answer, or the second text of a pair: once, or once for "
            "each prompt");
  flags.Add("--context-file", &context_files_, "A file that holds a context");
  flags.Add("--truncate", &truncate_, "Cut the end off a text that is too long for an encoder");
  flags.Add("--image", &images_, "A JPEG, PNG, WebP, GIF or BMP file; repeatable");
  flags.Add("--pan-and-scan", &pan_and_scan_, "Gemma3: also show crops of a wide or tall image");
  flags.Add("--chat", &chat_, "Send the prompt as a user's turn, through the chat template");
  flags.Add("--system", &system_, "With --chat: the system prompt");
  flags.Add("--messages", &messages_,
            "A JSON file of a conversation, and perhaps tools, as OpenAI's API has them");
  flags.Add("--adapter", &adapters_,
            "The LoRA adapter's name: once, or once for each prompt (\"\" is the base model)");
}

absl::StatusOr<std::vector<Prompt>> PromptFlags::Prompts() const {
  if (empty()) return InvalidArgument("this model takes text: give it --prompt or --prompt-file");
  if (has_context() || truncate_) return OnlyForEncoders();
  NPUKIT_ASSIGN_OR_RETURN(const std::vector<std::string> texts, WithFiles(texts_, files_));
  if (!messages_.empty()) {
    if (!texts.empty() || !images_.empty() || !system_.empty() || adapters_.size() > 1)
      return InvalidArgument(
          "--messages is the whole prompt, so it takes no --prompt, --image or --system");
    NPUKIT_ASSIGN_OR_RETURN(Prompt prompt, LoadConversation(messages_));
    prompt.pan_and_scan = pan_and_scan_;
    if (!adapters_.empty()) prompt.adapter = adapters_[0];
    return std::vector{prompt};
  }
  if (texts.size() > 1 && !images_.empty()) return InvalidArgument("--image takes a single prompt");
  if (pan_and_scan_ && images_.empty()) return InvalidArgument("--pan-and-scan needs --image");
  if (adapters_.size() > 1 && adapters_.size() != texts.size()) {
    return InvalidArgument("there are ", adapters_.size(), " of --adapter for ", texts.size(),
                           " prompts");
  }
  std::vector<Prompt> prompts;
  for (size_t i = 0; i < texts.size(); ++i) {
    Prompt& prompt = prompts.emplace_back(
        Prompt{.text = texts[i], .images = images_, .chat = chat_, .pan_and_scan = pan_and_scan_});
    if (!system_.empty())
      prompt.history.push_back(Json::Object({{"role", "system"}, {"content", system_}}));
    if (!adapters_.empty()) prompt.adapter = adapters_[i % adapters_.size()];
  }
  return prompts;
}

absl::StatusOr<Prompt> PromptFlags::PlainPrompt(std::string_view other_flag) const {
  if (texts_.size() + files_.size() > 1 || !images_.empty() || pan_and_scan_ || chat_ ||
      !system_.empty() || !messages_.empty() || adapters_.size() > 1) {
    return InvalidArgument(other_flag,
                           " takes one prompt at most, one --adapter at most, and no --image, "
                           "--chat, --messages or --system");
  }
  if (has_context() || truncate_) return OnlyForEncoders();
  if (empty()) return Prompt{.adapter = adapters_.empty() ? "" : adapters_[0]};
  NPUKIT_ASSIGN_OR_RETURN(const std::vector<Prompt> prompts, Prompts());
  return prompts[0];
}

absl::StatusOr<std::vector<Query>> PromptFlags::Queries(Medium medium,
                                                        const std::string& audio) const {
  if (chat_ || !system_.empty() || !adapters_.empty() || !messages_.empty())
    return InvalidArgument(
        "--messages, --chat, --system and --adapter are for models that generate");
  if (pan_and_scan_) return InvalidArgument("--pan-and-scan is for Gemma3");
  // In the order of Medium.
  const std::array<const char*, 3> wanted = {
      "text: give it --prompt TEXT", "images: give it --image FILE", "audio: give it --audio FILE"};
  const std::array<bool, 3> given = {!empty(), !images_.empty(), !audio.empty()};
  const auto own = static_cast<size_t>(medium);
  if (!given[own] || std::ranges::count(given, true) > 1)
    return InvalidArgument("this model takes only ", wanted[own]);
  if (medium != Medium::kText && (has_context() || truncate_)) return OnlyForEncoders();

  std::vector<Query> queries;
  if (medium == Medium::kAudio) queries.push_back({.file = audio});
  for (const std::string& image : images_) queries.push_back({.file = image});
  NPUKIT_ASSIGN_OR_RETURN(const std::vector<std::string> texts, WithFiles(texts_, files_));
  NPUKIT_ASSIGN_OR_RETURN(const std::vector<std::string> contexts,
                          WithFiles(contexts_, context_files_));
  // One text may meet many contexts, as in reranking, and one context many questions.
  const size_t count = std::max(texts.size(), contexts.size());
  if (texts.size() > 1 && contexts.size() > 1 && texts.size() != contexts.size())
    return InvalidArgument("there are ", contexts.size(), " of --context for ", texts.size(),
                           " prompts");
  for (size_t i = 0; i < count; ++i) {
    Query& query =
        queries.emplace_back(Query{.text = texts[i % texts.size()], .truncate = truncate_});
    if (!contexts.empty()) query.context = contexts[i % contexts.size()];
  }
  return queries;
}

}  // namespace npukit
