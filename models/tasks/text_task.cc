#include <algorithm>
#include <tuple>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "models/pipeline/feeds.h"
#include "models/tasks/answers.h"
#include "models/tasks/entities.h"
#include "models/tasks/labels.h"
#include "models/tasks/sentence_embedding.h"
#include "models/tasks/task.h"
#include "models/text/tokenizer.h"
#include "sdk/base/status.h"
#include "sdk/runtime/signature.h"

namespace npukit::tasks {
namespace {

using Outputs = std::span<const TensorMap>;

const Tensor& LogitsOf(Outputs outputs) { return outputs[0].find(signature::kLogits)->second; }

// Cuts a pair of texts down to `room` tokens, as transformers' strategy "longest_first" does:
// tokens come off the longer text until the two are equally long, and then off both.
void Truncate(int64_t room, Window& first, Window& second) {
  const auto [shorter, longer] =
      first.size() > second.size() ? std::tie(second, first) : std::tie(first, second);
  const auto fitting = static_cast<size_t>(std::max<int64_t>(room, 0));
  shorter.resize(std::min(shorter.size(), fitting / 2));
  longer.resize(std::min(longer.size(), fitting - shorter.size()));
}

class TextTask {
 public:
  TextTask(TaskModel model, Tokenizer tokenizer, std::optional<SentenceEmbedder> embedder)
      : model_(std::move(model)),
        tokenizer_(std::move(tokenizer)),
        embedder_(std::move(embedder)) {}

  absl::StatusOr<Preprocessed> operator()(const Query& query) const {
    const DecoderOutput head = model_.options.output;
    if (head == DecoderOutput::kQuestionAnswering) return Answer(query);
    NPUKIT_ASSIGN_OR_RETURN(const Window tokens, Tokenize(query, max_length()));
    Preprocessed prepared{.inputs = {InputsFor(tokens)}, .postprocess = ExtractFeatures};
    if (embedder_.has_value() && !query.context.has_value()) {
      NPUKIT_RETURN_IF_ERROR(AddEmbedding(query, tokens, prepared));
    } else if (head == DecoderOutput::kMaskedLm) {
      NPUKIT_ASSIGN_OR_RETURN(prepared.postprocess,
                              FillMasks(query, Column(tokens, &PlacedToken::id)));
    } else if (head == DecoderOutput::kSequenceClassification) {
      prepared.postprocess = [config = model_.config, top_k = query.top_k](Outputs outputs) {
        return Classify(LogitsOf(outputs), config.json(), Medium::kText, top_k);
      };
    } else if (head == DecoderOutput::kTokenClassification) {
      if (query.context.has_value())
        return InvalidArgument("this model takes one text, and no context");
      prepared.postprocess = [config = model_.config, text = query.text, tokens](Outputs outputs) {
        return Prediction{.entities = FindEntities(text, tokens, LogitsOf(outputs), config.json())};
      };
    }
    return prepared;
  }

 private:
  const TextInput& input() const { return std::get<TextInput>(model_.input); }

  int64_t max_length() const {
    return model_.options.max_seq_len > 0 ? model_.options.max_seq_len : input().max_length();
  }

  absl::StatusOr<Window> Tokenize(const Query& query, int64_t most) const {
    for (const std::string& text : {query.text, query.context.value_or("")}) {
      if (query.truncate || text.size() <= kLongTextBytes) continue;
      NPUKIT_RETURN_IF_ERROR(tokenizer_.Encode(text, {.max_tokens = most}).status());
    }
    NPUKIT_ASSIGN_OR_RETURN(Window first, tokenizer_.Place(RespellMasks(query.text)));
    NPUKIT_ASSIGN_OR_RETURN(Window second, tokenizer_.Place(query.context.value_or("")));
    const auto frame = [&]() -> absl::StatusOr<Window> {
      return query.context.has_value() ? tokenizer_.Frame(first, second) : tokenizer_.Frame(first);
    };
    NPUKIT_ASSIGN_OR_RETURN(Window whole, frame());
    const int64_t excess = std::ssize(whole) - most;
    if (excess <= 0) return whole;
    if (!query.truncate) {
      return absl::OutOfRangeError(
          absl::StrCat(CheckTextLength(std::ssize(whole), input(), most).message(),
                       ", or cut its end off with --truncate"));
    }
    Truncate(std::ssize(first) + std::ssize(second) - excess, first, second);
    return frame();
  }

  // The embedding takes a row of its own if it is of other tokens than the hidden states are.
  absl::Status AddEmbedding(const Query& query, const Window& tokens,
                            Preprocessed& prepared) const {
    NPUKIT_ASSIGN_OR_RETURN(const Window own,
                            Tokenize({.text = embedder_->Prepare(query.text), .truncate = true},
                                     std::min(embedder_->max_tokens(), max_length())));
    if (Column(own, &PlacedToken::id) != Column(tokens, &PlacedToken::id))
      prepared.inputs.push_back(InputsFor(own));
    prepared.postprocess = [embedder = *embedder_](Outputs outputs) {
      Prediction prediction = ExtractFeatures(outputs);
      prediction.features.emplace(kSentenceEmbedding,
                                  embedder.Embed(outputs.back().at("last_hidden_state")));
      return prediction;
    };
    return absl::OkStatus();
  }

  // Rewrites BERT's "[MASK]" and RoBERTa's "<mask>" as the model's own mask token, so that either
  // works with any model. A text that already has the model's own is left alone.
  std::string RespellMasks(const std::string& text) const {
    const std::optional<int32_t> mask = tokenizer_.SpecialId("mask_token");
    if (model_.options.output != DecoderOutput::kMaskedLm || !mask.has_value()) return text;
    const std::string own = tokenizer_.Token(*mask).value_or("");
    if (absl::StrContains(text, own)) return text;
    return absl::StrReplaceAll(text, {{"[MASK]", own}, {"<mask>", own}});
  }

  TensorMap InputsFor(const Window& tokens) const {
    const Shape shape = {1, std::ssize(tokens)};
    TensorMap inputs;
    inputs.emplace(signature::kIds, Tensor::FromInts(shape, Column(tokens, &PlacedToken::id)));
    if (input().token_types > 1) {
      inputs.emplace(signature::kTokenTypes,
                     Tensor::FromInts(shape, Column(tokens, &PlacedToken::type)));
    }
    return inputs;
  }

  absl::StatusOr<Preprocessed> Answer(const Query& query) const {
    if (!query.context.has_value()) {
      return InvalidArgument(
          "this model finds the answer to a question in a passage; give that as the context "
          "(--context)");
    }
    if (query.top_k == 0) return InvalidArgument("`top_k` is 0; for answers it must be positive");
    NPUKIT_ASSIGN_OR_RETURN(const std::vector<Window> windows,
                            SplitIntoWindows(tokenizer_, query.text, *query.context, max_length()));
    Preprocessed prepared{.postprocess = [=](Outputs outputs) {
      const auto answers = FindAnswers(*query.context, windows, outputs, query.top_k.value_or(1));
      return Prediction{.text = answers[0].text, .answers = answers};
    }};
    for (const Window& window : windows) prepared.inputs.push_back(InputsFor(window));
    return prepared;
  }

  absl::StatusOr<decltype(Preprocessed::postprocess)> FillMasks(
      const Query& query, const std::vector<int32_t>& ids) const {
    const std::optional<int32_t> mask = tokenizer_.SpecialId("mask_token");
    if (!mask.has_value())
      return InvalidArgument(model_.folder, ": tokenizer_config.json names no `mask_token`");
    if (std::ranges::count(ids, *mask) == 0) {
      return InvalidArgument("this model fills in masks, and the text has none; write ",
                             tokenizer_.Token(*mask).value_or(""),
                             " for the missing word, or set `output` to hidden_states (--head)");
    }
    return [tokenizer = tokenizer_, ids, mask = *mask, top_k = query.top_k](Outputs outputs) {
      Prediction prediction;
      std::vector<int32_t> filled = ids;
      for (int64_t t = 0; t < std::ssize(ids); ++t) {
        if (ids[t] != mask) continue;
        std::vector<Label>& labels = prediction.masks.emplace_back(BestLabels(
            Softmax(LogitsOf(outputs).Row(t).ToFloats()), top_k.value_or(kDefaultLabels)));
        for (Label& label : labels)
          label.name = tokenizer.Decode({&label.id, 1}, {.skip_special_tokens = false});
        filled[t] = labels[0].id;
      }
      prediction.text = tokenizer.Decode(filled);
      return prediction;
    };
  }

  TaskModel model_;
  Tokenizer tokenizer_;
  std::optional<SentenceEmbedder> embedder_;
};

}  // namespace

absl::StatusOr<Preprocessor> LoadTextTask(const TaskModel& model) {
  NPUKIT_ASSIGN_OR_RETURN(Tokenizer tokenizer, Tokenizer::Load(model.folder));
  std::optional<SentenceEmbedder> embedder;
  if (model.options.output == DecoderOutput::kHiddenStates) {
    const Json& config = model.config.json();
    const int64_t width = config[config.contains("dim")       ? "dim"
                                 : config.contains("d_model") ? "d_model"
                                                              : "hidden_size"]
                              .as_int();
    NPUKIT_ASSIGN_OR_RETURN(embedder, SentenceEmbedder::Load(model.folder, width));
  }
  return TextTask(model, std::move(tokenizer), std::move(embedder));
}

}  // namespace npukit::tasks
