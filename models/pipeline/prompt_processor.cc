#include "models/pipeline/prompt_processor.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "models/image/decode.h"
#include "models/text/chat_template.h"
#include "sdk/base/status.h"

namespace npukit {
namespace {

// How many images the messages refer to, by a part of that type or by a placeholder in their text.
// A placeholder that the model happened to write in a reply refers to none.
size_t CountImages(const std::vector<Json>& messages, const std::string& placeholder) {
  size_t count = 0;
  for (const Json& message : messages) {
    std::string text = message["content"].as_string();
    for (const Json& part : message["content"].items()) {
      if (part["type"] == "image") ++count;
      text += part["text"].as_string();
    }
    if (message["role"] != "assistant") count += absl::StrReplaceAll({{placeholder, ""}}, &text);
  }
  return count;
}

size_t ImagesOf(const Prompt& prompt) { return prompt.images.size() + prompt.image_bytes.size(); }

// Some chat templates would drop such a part without a word.
bool HasVideo(const std::vector<Json>& messages) {
  return std::ranges::any_of(messages, [](const Json& message) {
    return std::ranges::any_of(message["content"].items(),
                               [](const Json& part) { return part["type"] == "video"; });
  });
}

}  // namespace

absl::StatusOr<PromptProcessor> PromptProcessor::Load(const std::string& folder,
                                                      const Json& config) {
  NPUKIT_ASSIGN_OR_RETURN(Tokenizer tokenizer, Tokenizer::Load(folder));
  NPUKIT_ASSIGN_OR_RETURN(std::shared_ptr<const ImageTextProcessor> images,
                          MakeImageTextProcessor(config));
  return PromptProcessor(folder, std::move(tokenizer), std::move(images));
}

std::string PromptProcessor::Placeholder() const {
  return takes_images() ? tokenizer_.Token(images_->placeholder()).value_or("") : "";
}

Json PromptProcessor::ChatMessage(std::string_view role, const std::string& text,
                                  size_t images) const {
  Json content = text;
  if (takes_images()) {
    const size_t leading = absl::StrContains(text, Placeholder()) ? 0 : images;
    content = Json::Array(std::vector(leading, Json::Object({{"type", "image"}})));
    content.Append(Json::Object({{"type", "text"}, {"text", text}}));
  }
  return Json::Object({{"role", role}, {"content", content}});
}

absl::StatusOr<std::string> PromptProcessor::RenderChat(const Prompt& prompt) const {
  NPUKIT_ASSIGN_OR_RETURN(const ChatTemplate chat, ChatTemplate::Load(folder_));
  const size_t earlier = takes_images() ? CountImages(prompt.history, Placeholder()) : 0;
  const size_t own = ImagesOf(prompt) - std::min(earlier, ImagesOf(prompt));
  Json messages = Json::Array(prompt.history);
  if (!prompt.history_is_whole) messages.Append(ChatMessage("user", prompt.text, own));
  NPUKIT_ASSIGN_OR_RETURN(std::string text,
                          chat.Render(messages, {.variables = prompt.chat_variables}));
  if (prompt.chat_variables["tools"].size() == 0) return text;
  Json without = prompt.chat_variables;
  without.Set("tools", Json());
  if (chat.Render(messages, {.variables = without}).value_or("") == text)
    return Unsupported("`tools` cannot be used: this model's chat template would leave them out");
  return text;
}

absl::StatusOr<std::vector<int32_t>> PromptProcessor::Encode(const std::string& text,
                                                             const Prompt& prompt) const {
  if (!prompt.chat) return tokenizer_.Encode(text);
  NPUKIT_ASSIGN_OR_RETURN(std::vector<int32_t> bare,
                          tokenizer_.Encode(text, {.add_special_tokens = false}));
  if (images_ == nullptr || bare.empty()) return bare;
  // A processor, unlike a tokenizer, adds the BOS token that a template leaves out.
  NPUKIT_ASSIGN_OR_RETURN(const std::vector<int32_t> framed, tokenizer_.Encode(text));
  return framed[0] == bare[0] ? bare : framed;
}

absl::StatusOr<TensorMap> PromptProcessor::ProcessImages(const Prompt& prompt,
                                                         std::string& text) const {
  const std::string placeholder = Placeholder();
  const std::vector<std::string> pieces = absl::StrSplit(text, placeholder);
  const size_t count = pieces.size() - 1;
  // More placeholders than images may be image tokens already expanded, which the model checks.
  const bool may_be_expanded =
      images_->placeholder() == images_->image_token() && ImagesOf(prompt) > 0;
  if (count < ImagesOf(prompt) || (count > ImagesOf(prompt) && !may_be_expanded)) {
    return InvalidArgument("there are ", ImagesOf(prompt), " images, but the prompt has ", count,
                           " placeholders; write ", placeholder,
                           " once for each image, or use chat");
  }
  if (ImagesOf(prompt) == 0) return TensorMap();
  std::vector<Image> images;
  for (const std::string& path : prompt.images) {
    NPUKIT_ASSIGN_OR_RETURN(images.emplace_back(), LoadImage(path));
  }
  for (const std::string& bytes : prompt.image_bytes) {
    NPUKIT_ASSIGN_OR_RETURN(images.emplace_back(), DecodeImage(bytes));
  }
  NPUKIT_ASSIGN_OR_RETURN(
      ImageTextProcessor::Processed processed,
      images_->Process(images, tokenizer_,
                       {.folder = folder_, .pan_and_scan = prompt.pan_and_scan}));
  if (count == images.size()) {
    text = pieces[0];
    for (size_t i = 0; i < count; ++i) absl::StrAppend(&text, processed.texts[i], pieces[i + 1]);
  }
  return std::move(processed.inputs);
}

absl::StatusOr<TensorMap> PromptProcessor::Process(const Prompt& prompt) const {
  if (images_ == nullptr && ImagesOf(prompt) > 0)
    return InvalidArgument("this model takes no images");
  if (!prompt.chat && !prompt.history.empty())
    return InvalidArgument("earlier turns or a system prompt need `chat`");
  if (prompt.pan_and_scan && (images_ == nullptr || !images_->can_pan_and_scan()))
    return InvalidArgument("this model has no `pan_and_scan`, which is Gemma3's");
  if (HasVideo(prompt.history))
    return Unsupported("a message has a video; videos are not implemented");
  if (images_ != nullptr && Placeholder().empty()) {
    return InvalidArgument("the tokenizer lacks token id ", images_->placeholder(),
                           ", which config.json says marks an image");
  }
  std::string text = prompt.text;
  if (prompt.chat) {
    NPUKIT_ASSIGN_OR_RETURN(text, RenderChat(prompt));
  }
  TensorMap inputs;
  if (images_ != nullptr) {
    NPUKIT_ASSIGN_OR_RETURN(inputs, ProcessImages(prompt, text));
  }
  NPUKIT_ASSIGN_OR_RETURN(const std::vector<int32_t> ids, Encode(text, prompt));
  inputs["input_ids"] = Tensor::FromInts({1, std::ssize(ids)}, ids);
  if (images_ != nullptr && !images_->token_types_name().empty()) {
    inputs.emplace(images_->token_types_name(),
                   MarkImageTokens(inputs["input_ids"], images_->image_token()));
  }
  return inputs;
}

}  // namespace npukit
