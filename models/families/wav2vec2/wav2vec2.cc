#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "models/blocks/convolution.h"
#include "models/blocks/stack_builder.h"
#include "models/families/config_fields.h"
#include "models/families/wav2vec2/waveform.h"
#include "sdk/runtime/signature.h"

namespace npukit {
namespace {

// Of the samples under a frame, or between two. Published models have 400 and 320.
constexpr int64_t kMaxFrameLength = 1 << 16;

struct Wav2Vec2 {
  ValueId ExtractFeatures(Network& net, const Shape& shape) const {
    ValueId x =
        net.Reshape(net.Input(signature::kAudio, {DType::kF32, shape}), {shape[0], shape[1], 1});
    for (size_t i = 0; i < widths.size(); ++i) {
      net.SetLabel(absl::StrCat("features.", i));
      const std::string module = absl::StrCat(root, "feature_extractor.conv_layers.", i);
      x = Convolve(net, x,
                   {.name = module + ".conv",
                    .outputs = widths[i],
                    .taps = {input.steps[i].taps},
                    .stride = {input.steps[i].stride},
                    .bias = biased});
      if (!norms_over_time) {
        x = net.Normalize(x, {Norm::Kind::kLayer, 1e-5, 0, true, module + ".layer_norm"});
      } else if (i == 0) {
        const ValueId weights =
            net.Input(signature::kTimeWeights, {DType::kF32, {shape[0], 1, net.type(x).dim(1)}});
        x = NormalizeOverTime(net, x, weights, module + ".layer_norm");
      }
      x = net.Activate(x, activation);
    }
    net.SetLabel("feature_projection");
    return net.Normalize(x, norm.Named(root + "feature_projection.layer_norm"));
  }

  void operator()(Network& net, const LayerStack& stack, const CompileOptions& options) const {
    const int64_t rows = options.batch_size;
    const ValueId features = ExtractFeatures(net, {rows, options.max_seq_len});
    const int64_t frames = net.type(features).dim(1);
    ValueId x = net.Project(
        features, {root + "feature_projection.projection", widths.back(), stack.hidden, true});
    x = net.Add(Op::kMul, {x, net.Input(signature::kFrameMask, {DType::kF32, {rows, frames, 1}})});
    net.SetLabel("positions");
    x = net.Sum(x, net.Activate(Convolve(net, x, positions), activation));
    x = StackBuilder(net, stack, {.rows = rows, .tokens = frames, .padded = true}).Run(x);
    if (vocab_size > 0) {
      net.SetLabel("ctc");
      net.AddOutput(signature::kLogits,
                    net.Project(x, {"lm_head", stack.hidden, vocab_size, true}, WeightRole::kHead));
      return;
    }
    net.AddOutput(signature::kHiddenStates, x);
    net.AddOutput("extract_features", features);
  }

  std::string root;
  WaveformInput input;
  std::vector<int64_t> widths;
  bool biased;
  bool norms_over_time;
  Activation activation;
  Norm norm;
  Convolution positions;

  // 0 without the head.
  int64_t vocab_size;
};

WaveformInput ReadSteps(const Settings& config, size_t count) {
  const auto taps = ReadSizes(config, "conv_kernel", {10, 3, 3, 3, 3, 2, 2}, kMaxFrameLength);
  const auto strides = ReadSizes(config, "conv_stride", {5, 2, 2, 2, 2, 2, 2}, kMaxFrameLength);
  WaveformInput input;
  if (taps.size() != count || strides.size() != count) {
    config.Reject(taps.size() != count ? "conv_kernel" : "conv_stride",
                  "it must have an entry for each of `conv_dim`");
    return input;
  }
  for (size_t i = 0; i < count; ++i) {
    input.steps.push_back({taps[i], strides[i]});
    input.frame_length += (taps[i] - 1) * input.hop_length;
    input.hop_length *= strides[i];
    if (input.frame_length <= kMaxFrameLength && input.hop_length <= kMaxFrameLength) continue;
    config.Reject("conv_stride", absl::StrCat("a frame may span ", kMaxFrameLength, " samples"));
    break;
  }
  return input;
}

LayerStack DefineStack(const Settings& config, const std::string& root, const Norm& norm) {
  const int64_t hidden = config.Size("hidden_size", 768);
  const int64_t inner = config.Size("intermediate_size", 3072);
  const int64_t heads = ReadDivisor(config, "num_attention_heads", 12, hidden);
  const bool norms_first = config.Bool("do_stable_layer_norm", false);
  const auto place = norms_first ? &SublayerNorms::before : &SublayerNorms::after_sum;
  LayerStack stack{.hidden = hidden};
  (norms_first ? stack.final_norm : stack.embedding_norm) = norm.Named(root + "encoder.layer_norm");
  stack.layers.resize(ReadLayerCount(config, "num_hidden_layers", 12));
  for (size_t i = 0; i < stack.layers.size(); ++i) {
    const auto at = [&](const char* name) {
      return absl::StrCat(root, "encoder.layers.", i, ".", name);
    };
    Layer& layer = stack.layers[i];
    layer.mixer = BiasedAttention(at("attention"), hidden, heads);
    layer.mixer_norms.*place = norm.Named(at("layer_norm"));
    layer.feed_forward =
        FeedForward{.up = {at("feed_forward.intermediate_dense"), hidden, inner, true},
                    .down = {at("feed_forward.output_dense"), inner, hidden, true},
                    .activation = ReadActivation(config, "hidden_act", "gelu")};
    layer.feed_forward_norms.*place = norm.Named(at("final_layer_norm"));
  }
  return stack;
}

EncoderOnlySpec Define(const Settings& config, const Checkpoint& checkpoint, DecoderOutput head) {
  config.Require("add_adapter", false);
  config.Require("adapter_attn_dim", Json());
  const std::string kind = config.String("feat_extract_norm", "group");
  if (kind != "group" && kind != "layer")
    config.Reject("feat_extract_norm", "it must be group or layer");
  const std::string root =
      checkpoint.FindPrefix({"feature_projection.projection.weight"}, "wav2vec2.");
  const Norm norm = ReadLayerNorm(config, 1e-5);
  const LayerStack stack = DefineStack(config, root, norm);
  const std::vector<int64_t> widths =
      ReadSizes(config, "conv_dim", std::vector<int64_t>(7, 512), Settings::kMaxSize);
  const int64_t taps = config.Size("num_conv_pos_embeddings", 128);
  const Wav2Vec2 model{
      .root = root,
      .input = ReadSteps(config, widths.size()),
      .widths = widths,
      .biased = config.Bool("conv_bias", false),
      .norms_over_time = kind == "group",
      .activation = ReadActivation(config, "feat_extract_activation", "gelu"),
      .norm = norm,
      .positions = {.name = root + "encoder.pos_conv_embed.conv",
                    .outputs = stack.hidden,
                    .taps = {taps},
                    .stride = {1},
                    .padding = {taps / 2, (taps - 1) / 2},
                    .groups =
                        ReadDivisor(config, "num_conv_pos_embedding_groups", 16, stack.hidden),
                    .bias = true,
                    .weight_norm = true},
      .vocab_size = head == DecoderOutput::kLogits ? config.Size("vocab_size", 32) : 0};
  return {.input = model.input, .stack = stack, .build = model};
}

const ArchitectureRegistration kRegistration({
    .model_type = "wav2vec2",
    .kind = ModelKind::kAudio,
    .define_encoder_only = Define,
    .heads = {{"Model", DecoderOutput::kHiddenStates},
              {"ForPreTraining", DecoderOutput::kHiddenStates},
              {"ForCTC", DecoderOutput::kLogits}},
    .load_audio_processor = LoadProcessor<AudioProcessor, Waveform>,
    .example_config = R"({"model_type": "wav2vec2", "vocab_size": 40, "hidden_size": 64,
        "intermediate_size": 160, "num_hidden_layers": 2, "num_attention_heads": 4,
        "conv_dim": [24, 32, 32], "conv_kernel": [10, 3, 2], "conv_stride": [5, 2, 2],
        "num_conv_pos_embeddings": 8, "num_conv_pos_embedding_groups": 4})",
});

}  // namespace
}  // namespace npukit
