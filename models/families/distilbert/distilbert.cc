#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "models/families/bert/bert_like.h"
#include "models/families/config_fields.h"

namespace npukit {
namespace {

// `sinusoidal_pos_embds` is not read: the checkpoint holds the table either way.
EncoderOnlySpec Define(const Settings& config, const Checkpoint& checkpoint, DecoderOutput head) {
  // transformers takes BERT's keys too, and they win.
  const auto key = [&](const char* bert, const char* own) { return config.Has(bert) ? bert : own; };
  const std::string root = FindBertRoot(checkpoint, "distilbert.");
  const int64_t hidden = config.Size(key("hidden_size", "dim"), 768);
  const int64_t inner = config.Size("hidden_dim", 3072);
  const int64_t heads = ReadDivisor(config, key("num_attention_heads", "n_heads"), 12, hidden);
  const Activation activation = ReadActivation(config, "activation", "gelu");
  const Norm norm{.kind = Norm::Kind::kLayer, .epsilon = 1e-12, .bias = true};
  BertLike model{.stack = DefineBertEmbeddings(config, root, hidden, 30522, norm),
                 .summary = {"pre_classifier", Activation::kRelu},
                 .transform = {"vocab_transform", activation},
                 .transform_norm = "vocab_layer_norm",
                 .decoder = "vocab_projector",
                 .bias_owner = "vocab_projector"};
  model.stack.layers.resize(ReadLayerCount(config, key("num_hidden_layers", "n_layers"), 6));
  for (size_t i = 0; i < model.stack.layers.size(); ++i) {
    const auto at = [&](const char* name) {
      return absl::StrCat(root, "transformer.layer.", i, ".", name);
    };
    Attention attention = BiasedAttention("", hidden, heads);
    attention.q.name = at("attention.q_lin");
    attention.k.name = at("attention.k_lin");
    attention.v.name = at("attention.v_lin");
    attention.o.name = at("attention.out_lin");
    model.stack.layers[i] = {
        .mixer = attention,
        .feed_forward = FeedForward{.up = {at("ffn.lin1"), hidden, inner, true},
                                    .down = {at("ffn.lin2"), inner, hidden, true},
                                    .activation = activation},
        .mixer_norms = {.after_sum = norm.Named(at("sa_layer_norm"))},
        .feed_forward_norms = {.after_sum = norm.Named(at("output_layer_norm"))}};
  }
  return AddBertHead(config, checkpoint, std::move(model), head);
}

const ArchitectureRegistration kRegistration({
    .model_type = "distilbert",
    .kind = ModelKind::kTextEncoder,
    .define_encoder_only = Define,
    .heads = BertHeads(),
    .example_config = R"({"model_type": "distilbert", "vocab_size": 320, "dim": 64,
        "hidden_dim": 160, "n_layers": 2, "n_heads": 4, "max_position_embeddings": 64,
        "num_labels": 40})",
});

}  // namespace
}  // namespace npukit
