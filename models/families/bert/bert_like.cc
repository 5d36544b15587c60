#include "models/families/bert/bert_like.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "models/families/config_fields.h"
#include "models/families/text_encoder.h"
#include "sdk/runtime/signature.h"

namespace npukit {
namespace {

using HeadBuilder = std::function<void(Network& net, ValueId states)>;

ValueId Apply(Network& net, ValueId x, const Dense& dense) {
  const int64_t hidden = net.type(x).dim(-1);
  return net.Activate(net.Project(x, {dense.name, hidden, hidden, true}), dense.activation);
}

ValueId Classify(Network& net, ValueId x, const std::string& module, int64_t classes) {
  net.SetLabel("classifier");
  return net.Project(x, {module, net.type(x).dim(-1), classes, true});
}

// It may rename the token table, which a tied checkpoint can hold under the decoder's name alone.
HeadBuilder DefineMaskedLm(const Settings& config, const Checkpoint& checkpoint, BertLike& model) {
  Table& tokens = model.stack.tokens;
  ModelSpec names{.decoder = {.tokens = tokens}};
  NameHead(checkpoint, config.Bool("tie_word_embeddings", true), names, model.decoder);
  tokens = names.decoder.tokens;
  const Projection decoder{.name = names.head.name,
                           .inputs = model.stack.hidden,
                           .outputs = tokens.rows,
                           .tied_to = names.head.tied ? tokens.name : ""};
  const std::string bias =
      (checkpoint.Has(decoder.name + ".bias") ? decoder.name : model.bias_owner) + ".bias";
  return [=, transform = model.transform,
          norm = model.stack.embedding_norm.Named(model.transform_norm)](Network& net,
                                                                         ValueId states) {
    net.SetLabel("transform");
    const ValueId x = net.Normalize(Apply(net, states, transform), norm);
    net.SetLabel("head");
    const ValueId scores = net.Project(x, decoder, WeightRole::kHead);
    net.AddOutput(signature::kLogits,
                  net.Sum(scores, net.Stored(bias, {decoder.outputs}, kBiasInit)));
  };
}

HeadBuilder DefineHead(const Settings& config, const Checkpoint& checkpoint, BertLike& model,
                       DecoderOutput head) {
  switch (head) {
    case DecoderOutput::kMaskedLm:
      return DefineMaskedLm(config, checkpoint, model);
    case DecoderOutput::kSequenceClassification:
      return [summary = model.summary, module = model.classifier, labels = ReadLabelCount(config)](
                 Network& net, ValueId states) {
        const ValueId x = Apply(net, PickPooledToken(net, states), summary);
        net.AddOutput(signature::kLogits, Classify(net, x, module, labels));
      };
    case DecoderOutput::kTokenClassification:
      return [labels = ReadLabelCount(config)](Network& net, ValueId states) {
        net.AddOutput(signature::kLogits, Classify(net, states, "classifier", labels));
      };
    case DecoderOutput::kQuestionAnswering:
      return [](Network& net, ValueId states) {
        const ValueId both = Classify(net, states, "qa_outputs", 2);
        const Shape shape = {net.type(both).dim(0), net.type(both).dim(1)};
        net.AddOutput("start_logits", net.Reshape(net.Slice(both, 2, 0, 1), shape));
        net.AddOutput("end_logits", net.Reshape(net.Slice(both, 2, 1, 1), shape));
      };
    default:
      break;
  }
  const bool pools = !model.pooler.name.empty() &&
                     (!checkpoint.is_stored() || checkpoint.Has(model.pooler.name + ".bias"));
  return [pools, pooler = model.pooler](Network& net, ValueId states) {
    net.AddOutput(signature::kHiddenStates, states);
    if (pools) net.AddOutput(signature::kPooled, Apply(net, PickPooledToken(net, states), pooler));
  };
}

}  // namespace

std::vector<HeadClass> BertHeads() {
  using enum DecoderOutput;
  return {{"Model", kHiddenStates},
          {"ForMaskedLM", kMaskedLm},
          {"ForPreTraining", kMaskedLm},
          {"ForSequenceClassification", kSequenceClassification},
          {"ForTokenClassification", kTokenClassification},
          {"ForQuestionAnswering", kQuestionAnswering}};
}

std::string FindBertRoot(const Checkpoint& checkpoint, std::string_view usual) {
  return checkpoint.FindPrefix({"embeddings.position_embeddings.weight"}, usual);
}

LayerStack DefineBertEmbeddings(const Settings& config, const std::string& root, int64_t hidden,
                                int64_t vocab_size, const Norm& norm) {
  return {.hidden = hidden,
          .tokens = {root + "embeddings.word_embeddings", config.Size("vocab_size", vocab_size)},
          .positions = {root + "embeddings.position_embeddings",
                        config.Size("max_position_embeddings", 512)},
          .embedding_norm = norm.Named(root + "embeddings.LayerNorm")};
}

BertLike DefineBertBase(const Settings& config, const std::string& root, int64_t vocab_size) {
  config.Require("position_embedding_type", "absolute");
  config.Require("is_decoder", false);
  config.Require("add_cross_attention", false);
  const int64_t hidden = config.Size("hidden_size", 768);
  const int64_t inner = config.Size("intermediate_size", 3072);
  const int64_t heads = ReadDivisor(config, "num_attention_heads", 12, hidden);
  const Norm norm = ReadLayerNorm(config, 1e-12);
  BertLike model{
      .stack = DefineBertEmbeddings(config, root, hidden, vocab_size, norm),
      .token_types = {root + "embeddings.token_type_embeddings", config.Size("type_vocab_size", 2)},
      .pooler = {root + "pooler.dense", Activation::kTanh}};
  model.stack.layers.resize(ReadLayerCount(config, "num_hidden_layers", 12));
  for (size_t i = 0; i < model.stack.layers.size(); ++i) {
    const auto at = [&](const char* name) {
      return absl::StrCat(root, "encoder.layer.", i, ".", name);
    };
    model.stack.layers[i] = {
        .mixer = BertAttention(at("attention.self"), at("attention.output.dense"), hidden, heads),
        .feed_forward = FeedForward{.up = {at("intermediate.dense"), hidden, inner, true},
                                    .down = {at("output.dense"), inner, hidden, true},
                                    .activation = ReadActivation(config, "hidden_act", "gelu")},
        .mixer_norms = {.after_sum = norm.Named(at("attention.output.LayerNorm"))},
        .feed_forward_norms = {.after_sum = norm.Named(at("output.LayerNorm"))}};
  }
  return model;
}

EncoderOnlySpec AddBertHead(const Settings& config, const Checkpoint& checkpoint, BertLike model,
                            DecoderOutput head) {
  const HeadBuilder finish = DefineHead(config, checkpoint, model, head);
  return {.input = TextInput{.vocab_size = model.stack.tokens.rows,
                             .positions = model.stack.positions.rows,
                             .token_types = model.token_types.rows,
                             .padding_id = model.padding_id},
          .stack = std::move(model.stack),
          .build = [finish, types = model.token_types](Network& net, const LayerStack& stack,
                                                       const CompileOptions& options) {
            finish(net, EncodeText(net, stack, types, {options.batch_size, options.max_seq_len}));
          }};
}

}  // namespace npukit
