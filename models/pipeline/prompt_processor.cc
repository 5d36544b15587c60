#include "models/pipeline/prompt_processor.h"

#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "models/image/decode.h"
#include "models/text/chat_template.h"
#include "sdk/base/status.h"

namespace npukit {

absl::StatusOr<PromptProcessor> PromptProcessor::Load(const std::string& folder,
                                                      const Json& config) {
  NPUKIT_ASSIGN_OR_RETURN(Tokenizer tokenizer, Tokenizer::Load(folder));
  NPUKIT_ASSIGN_OR_RETURN(std::shared_ptr<const ImageTextProcessor> images,
                          MakeImageTextProcessor(config));
  return PromptProcessor(folder, std::move(tokenizer), std::move(images));
}

absl::StatusOr<std::string> PromptProcessor::RenderChat(const Prompt& prompt,
                                                        const std::string& placeholder) const {
  NPUKIT_ASSIGN_OR_RETURN(const ChatTemplate chat, ChatTemplate::Load(folder_));
  Json content = prompt.text;
  if (images_ != nullptr) {
    // Text that has placeholders of its own says where the images go.
    const size_t leading = absl::StrContains(prompt.text, placeholder) ? 0 : prompt.images.size();
    content = Json::Array(std::vector(leading, Json::Object({{"type", "image"}})));
    content.Append(Json::Object({{"type", "text"}, {"text", prompt.text}}));
  }
  Json messages = Json::Array(prompt.history);
  messages.Append(Json::Object({{"role", "user"}, {"content", content}}));
  return chat.Render(messages);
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

absl::StatusOr<TensorMap> PromptProcessor::Process(const Prompt& prompt) const {
  if (images_ == nullptr && !prompt.images.empty())
    return InvalidArgument("this model takes no images");
  if (!prompt.chat && !prompt.history.empty())
    return InvalidArgument("earlier turns or a system prompt need `chat`");
  const std::string placeholder =
      images_ == nullptr ? "" : tokenizer_.Token(images_->placeholder()).value_or("");
  if (images_ != nullptr && placeholder.empty()) {
    return InvalidArgument("the tokenizer lacks token id ", images_->placeholder(),
                           ", which config.json says marks an image");
  }
  std::string text = prompt.text;
  if (prompt.chat) {
    NPUKIT_ASSIGN_OR_RETURN(text, RenderChat(prompt, placeholder));
  }
  TensorMap inputs;
  if (images_ != nullptr) {
    const int count = absl::StrReplaceAll({{placeholder, images_->Expand(tokenizer_)}}, &text);
    // More placeholders than images may be image tokens already expanded, which the model checks.
    const bool may_be_expanded =
        images_->placeholder() == images_->image_token() && !prompt.images.empty();
    if (count < std::ssize(prompt.images) ||
        (count > std::ssize(prompt.images) && !may_be_expanded)) {
      return InvalidArgument("there are ", prompt.images.size(), " images, but the prompt has ",
                             count, " placeholders; write ", placeholder,
                             " once for each image, or use chat");
    }
    std::vector<Image> images;
    for (const std::string& path : prompt.images) {
      NPUKIT_ASSIGN_OR_RETURN(images.emplace_back(), LoadImage(path));
    }
    if (!images.empty()) {
      NPUKIT_ASSIGN_OR_RETURN(inputs, images_->Process(folder_, images));
    }
  }
  NPUKIT_ASSIGN_OR_RETURN(const std::vector<int32_t> ids, Encode(text, prompt));
  inputs["input_ids"] = Tensor::FromInts({1, std::ssize(ids)}, ids);
  if (images_ != nullptr && images_->bidirectional()) {
    inputs["token_type_ids"] = MarkImageTokens(inputs["input_ids"], images_->image_token());
  }
  return inputs;
}

}  // namespace npukit
