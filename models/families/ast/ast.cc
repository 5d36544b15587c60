// The Audio Spectrogram Transformer.
#include <algorithm>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "models/blocks/convolution.h"
#include "models/blocks/stack_builder.h"
#include "models/families/ast/filter_bank.h"
#include "models/families/config_fields.h"
#include "sdk/runtime/signature.h"

namespace npukit {
namespace {

// A class token and a distillation token lead the patches.
constexpr int64_t kLeadingTokens = 2;

ValueId Embed(Network& net, const std::string& root, const Convolution& patches,
              const SpectrogramInput& input, int64_t rows) {
  const int64_t hidden = patches.outputs;
  const auto join = [&](ValueId a, ValueId b) {
    return net.Add(Op::kConcat, {a, b}, {{"axis", int64_t{1}}});
  };
  const auto in_every_row = [&](const char* name) {
    return net.Add(Op::kGather,
                   {net.Stored(root + name, {1, 1, hidden}, {}),
                    net.Computed("zeros", Weight::Of(Tensor::Zeros({DType::kI32, {rows}})))});
  };
  net.SetLabel("patches");
  ValueId x = net.Input(signature::kAudio, {DType::kF32, {rows, input.frames, input.bins}});
  x = Convolve(net, net.Reshape(net.Transpose(x, {0, 2, 1}), {rows, input.bins, input.frames, 1}),
               patches);
  const int64_t count = net.type(x).dim(1) * net.type(x).dim(2);
  x = net.Reshape(x, {rows, count, hidden});
  const ValueId first = in_every_row("embeddings.cls_token");
  x = join(join(first, in_every_row("embeddings.distillation_token")), x);
  return net.Sum(x, net.Stored(root + "embeddings.position_embeddings",
                               {1, kLeadingTokens + count, hidden}, {}));
}

// transformers 5 saves the names of version 4, and has others in a state dict.
std::vector<Layer> DefineLayers(const Settings& config, const Checkpoint& checkpoint,
                                const std::string& root, int64_t hidden, const Norm& norm) {
  const bool is_saved = !checkpoint.Has(root + "layers.0.layernorm_before.weight");
  const int64_t inner = config.Size("intermediate_size", 3072);
  const int64_t heads = ReadDivisor(config, "num_attention_heads", 12, hidden);
  config.Require("head_dim", hidden / heads);
  std::vector<Layer> layers(ReadLayerCount(config, "num_hidden_layers", 12));
  for (size_t i = 0; i < layers.size(); ++i) {
    const auto at = [&](const char* name) {
      return absl::StrCat(root, is_saved ? "encoder.layer." : "layers.", i, ".", name);
    };
    Attention attention = is_saved ? BertAttention(at("attention.attention"), "", hidden, heads)
                                   : BiasedAttention(at("attention"), hidden, heads);
    attention.o.name = at(is_saved ? "attention.output.dense" : "attention.o_proj");
    attention.q.bias = attention.k.bias = attention.v.bias = config.Bool("qkv_bias", true);
    layers[i] = {
        .mixer = attention,
        .feed_forward =
            FeedForward{
                .up = {at(is_saved ? "intermediate.dense" : "mlp.fc1"), hidden, inner, true},
                .down = {at(is_saved ? "output.dense" : "mlp.fc2"), inner, hidden, true},
                .activation = ReadActivation(config, "hidden_act", "gelu")},
        .mixer_norms = {norm.Named(at("layernorm_before"))},
        .feed_forward_norms = {norm.Named(at("layernorm_after"))}};
  }
  return layers;
}

EncoderOnlySpec Define(const Settings& config, const Checkpoint& checkpoint, DecoderOutput head) {
  const std::string root =
      checkpoint.FindPrefix({"embeddings.distillation_token"}, "audio_spectrogram_transformer.");
  const int64_t hidden = config.Size("hidden_size", 768);
  const Norm norm = ReadLayerNorm(config, 1e-12);
  const SpectrogramInput input{config.Size("max_length", 1024), config.Size("num_mel_bins", 128)};
  const int64_t side = config.Size("patch_size", 16);
  if (side > std::min(input.frames, input.bins))
    config.Reject("patch_size", "it must not pass `max_length` or `num_mel_bins`");
  const Convolution patches{
      .name = root + "embeddings.patch_embeddings.projection",
      .outputs = hidden,
      .taps = {side, side},
      .stride = {config.Size("frequency_stride", 10), config.Size("time_stride", 10)},
      .bias = true};
  return {.input = input,
          .stack = {.hidden = hidden,
                    .layers = DefineLayers(config, checkpoint, root, hidden, norm),
                    .final_norm = norm.Named(root + "layernorm")},
          .build = [=, labels = ReadLabelCount(config)](Network& net, const LayerStack& stack,
                                                        const CompileOptions& options) {
            ValueId x = Embed(net, root, patches, input, options.batch_size);
            x = StackBuilder(net, stack, {.rows = options.batch_size, .tokens = net.type(x).dim(1)})
                    .Run(x);
            net.SetLabel("pooler");
            const ValueId pooled =
                net.Add(Op::kMean, {net.Slice(x, 1, 0, kLeadingTokens)}, {{"axis", int64_t{1}}});
            if (head == DecoderOutput::kHiddenStates) {
              net.AddOutput(signature::kHiddenStates, x);
              net.AddOutput(signature::kPooled, pooled);
              return;
            }
            net.SetLabel("classifier");
            x = net.Normalize(pooled, norm.Named("classifier.layernorm"));
            net.AddOutput(signature::kLogits,
                          net.Project(x, {"classifier.dense", hidden, labels, true}));
          }};
}

const ArchitectureRegistration kRegistration({
    .model_type = "audio-spectrogram-transformer",
    .kind = ModelKind::kAudio,
    .define_encoder_only = Define,
    .heads = {{"Model", DecoderOutput::kHiddenStates},
              {"ForAudioClassification", DecoderOutput::kLogits}},
    .load_audio_processor = LoadProcessor<AudioProcessor, FilterBank>,
    .example_config = R"({"model_type": "audio-spectrogram-transformer", "hidden_size": 64,
        "intermediate_size": 160, "num_hidden_layers": 2, "num_attention_heads": 4,
        "patch_size": 8, "frequency_stride": 5, "time_stride": 6, "max_length": 60,
        "num_mel_bins": 24, "num_labels": 40})",
});

}  // namespace
}  // namespace npukit
