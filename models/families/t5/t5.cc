#include <cmath>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "models/families/config_fields.h"
#include "models/families/text_encoder.h"
#include "sdk/runtime/signature.h"

namespace npukit {
namespace {

// T5 has no limit of its own. It was trained on this many tokens.
constexpr int64_t kUsualLength = 512;
// The relative bias grows with the square of the length.
constexpr int64_t kMaxEncoderLength = 1 << 14;

LayerStack DefineStack(const Settings& config, const Checkpoint& checkpoint,
                       const std::string& side, int64_t layers) {
  const std::string root = checkpoint.FindPrefix({"encoder.final_layer_norm.weight"}, "");
  const int64_t hidden = config.Size("d_model", 512);
  const int64_t inner = config.Size("d_ff", 2048);
  const int64_t heads = config.Size("num_heads", 8);
  const int64_t head_dim = config.Size("d_kv", 64);
  const Norm norm{.epsilon = ReadEpsilon(config, "layer_norm_epsilon", 1e-6)};
  const std::string kind = config.String("feed_forward_proj", "relu");
  std::string_view function = kind;
  const bool gated = config.Bool("is_gated_act", absl::ConsumePrefix(&function, "gated-"));
  const Activation activation =
      ParseActivation(config, "feed_forward_proj",
                      config.String("dense_act_fn", kind == "gated-gelu" ? "gelu_new" : function));
  const int64_t buckets = config.Size("relative_attention_num_buckets", 32);
  const int64_t max_distance = config.Size("relative_attention_max_distance", 128);
  if (buckets < 4 || max_distance <= buckets / 2) {
    config.Reject("relative_attention_num_buckets",
                  "it must be at least 4, and under twice the largest distance");
  }

  LayerStack stack{
      .hidden = hidden,
      .tokens = {FirstStored(checkpoint,
                             {root + "shared", root + side + ".embed_tokens",
                              root + "encoder.embed_tokens", root + "decoder.embed_tokens"}),
                 config.Size("vocab_size", 32128)},
      .relative_bias = {{root + side + ".block.0.layer.0.SelfAttention.relative_attention_bias",
                         buckets},
                        max_distance},
      .final_norm = norm.Named(root + side + ".final_layer_norm"),
      .overflows_fp16 = true};
  for (int64_t i = 0; i < layers; ++i) {
    const auto at = [&](int sublayer, const auto&... parts) {
      return absl::StrCat(root, side, ".block.", i, ".layer.", sublayer, ".", parts...);
    };
    const auto attention = [&](int sublayer, const char* name) {
      const auto from_hidden = [&](const char* part) {
        return Projection{at(sublayer, name, part), hidden, heads * head_dim};
      };
      return Attention{from_hidden(".q"),
                       from_hidden(".k"),
                       from_hidden(".v"),
                       {at(sublayer, name, ".o"), heads * head_dim, hidden},
                       heads,
                       heads,
                       head_dim};
    };
    Layer& layer = stack.layers.emplace_back();
    layer.mixer = attention(0, "SelfAttention");
    layer.mixer_norms.before = norm.Named(at(0, "layer_norm"));
    const int last = side == "decoder" ? 2 : 1;
    if (last == 2) {
      layer.cross_attention = CrossAttention{attention(1, "EncDecAttention")};
      layer.cross_attention_norms.before = norm.Named(at(1, "layer_norm"));
    }
    layer.feed_forward =
        FeedForward{.gate = {gated ? at(last, "DenseReluDense.wi_0") : "", hidden, inner},
                    .up = {at(last, "DenseReluDense.", gated ? "wi_1" : "wi"), hidden, inner},
                    .down = {at(last, "DenseReluDense.wo"), inner, hidden},
                    .activation = activation};
    layer.feed_forward_norms.before = norm.Named(at(last, "layer_norm"));
  }
  return stack;
}

ModelSpec Define(const Settings& config, const Checkpoint& checkpoint) {
  const int64_t layers = ReadLayerCount(config, "num_layers", 6);
  const int64_t length = config.Size("n_positions", kUsualLength);
  ModelSpec spec{.decoder = DefineStack(config, checkpoint, "decoder",
                                        ReadLayerCount(config, "num_decoder_layers", layers)),
                 .max_positions = length,
                 .encoder = EncoderSpec{DefineStack(config, checkpoint, "encoder", layers),
                                        BuildTextEncoder, length}};
  // transformers 5 saves every T5 as tied, and says apart whether to scale.
  const bool tied = config.Bool("tie_word_embeddings", true);
  NameHead(checkpoint, tied, spec);
  if (config.Bool("scale_decoder_outputs", tied))
    spec.head.scale = 1 / std::sqrt(spec.decoder.hidden);
  return spec;
}

EncoderOnlySpec DefineEncoder(const Settings& config, const Checkpoint& checkpoint, DecoderOutput) {
  LayerStack encoder =
      DefineStack(config, checkpoint, "encoder", ReadLayerCount(config, "num_layers", 6));
  const TextInput input{.vocab_size = encoder.tokens.rows,
                        .positions = kMaxEncoderLength,
                        .relative_length = config.Size("n_positions", kUsualLength)};
  return {.input = input,
          .stack = std::move(encoder),
          .build = [](Network& net, const LayerStack& stack, const CompileOptions& options) {
            net.AddOutput(signature::kHiddenStates,
                          EncodeText(net, stack, {}, {options.batch_size, options.max_seq_len}));
          }};
}

const ArchitectureRegistration kEncoderAlone({
    .model_type = "t5_encoder",
    .kind = ModelKind::kTextEncoder,
    .define_encoder_only = DefineEncoder,
    .heads = {{"EncoderModel", DecoderOutput::kHiddenStates}},
    .example_config = R"({"model_type": "t5_encoder", "vocab_size": 320, "d_model": 64, "d_ff": 160,
        "d_kv": 8, "num_heads": 4, "num_layers": 2, "n_positions": 64,
        "relative_attention_num_buckets": 8, "relative_attention_max_distance": 20})",
    .saved_type = "t5",
    .saved_class = "T5EncoderModel",
});

const ArchitectureRegistration kRegistration({
    .model_type = "t5",
    .kind = ModelKind::kSeq2Seq,
    .define = Define,
    .example_config = R"({"model_type": "t5", "vocab_size": 320, "d_model": 64, "d_ff": 160,
        "d_kv": 8, "num_heads": 4, "num_layers": 2, "num_decoder_layers": 1, "n_positions": 64,
        "feed_forward_proj": "gated-gelu", "relative_attention_num_buckets": 8,
        "relative_attention_max_distance": 20, "decoder_start_token_id": 0})",
});

}  // namespace
}  // namespace npukit
