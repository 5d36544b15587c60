#include <string>
#include <vector>

#include "models/blocks/stack_builder.h"
#include "models/families/bart/bart_like.h"
#include "models/families/config_fields.h"
#include "sdk/runtime/signature.h"

namespace npukit {
namespace {

// A convolution of width 3 along the frames of x [1,frames,channels], with a GELU.
ValueId Convolve(Network& net, ValueId x, const std::string& module, int64_t outputs,
                 int64_t stride) {
  const int64_t frames = net.type(x).dim(1);
  const int64_t channels = net.type(x).dim(2);
  const int64_t length = frames / stride;
  const ValueId padded =
      net.Add(Op::kPad, {x}, {{"axis", int64_t{1}}, {"before", int64_t{1}}, {"after", int64_t{1}}});
  std::vector<ValueId> taps;
  for (int64_t tap = 0; tap < 3; ++tap) {
    const ValueId strided =
        net.Reshape(net.Slice(padded, 1, tap, frames), {length, stride, channels});
    taps.push_back(stride == 1 ? strided : net.Slice(strided, 1, 0, 1));
  }
  const ValueId windows =
      net.Reshape(net.Add(Op::kConcat, taps, {{"axis", int64_t{1}}}), {1, length, 3 * channels});
  return net.Activate(
      net.ProjectWindows(windows, module, {outputs, channels, 3}, /*bias=*/true, {0, 2, 1}),
      Activation::kGelu);
}

// `scale_embedding` is not read: transformers does not apply it to Whisper.
ModelSpec Define(const Settings& config, const Checkpoint& checkpoint) {
  const std::string root = checkpoint.FindPrefix({"encoder.conv1.weight"}, "model.");
  const auto define_side = [&](const std::string& side, int64_t positions) {
    LayerStack stack = DefineBartLike(
        config, {side, root, 384, 4, 6, 1536, &SublayerNorms::before, /*key_bias=*/false});
    stack.positions = {root + side + ".embed_positions", positions};
    stack.final_norm = BartNorm(root + side + ".layer_norm");
    return stack;
  };
  const auto build = [root, bins = config.Size("num_mel_bins", 80)](
                         Network& net, const LayerStack& stack, int64_t length) {
    net.SetLabel("conv1");
    ValueId x =
        net.Transpose(net.Input("input_features", {DType::kF32, {1, bins, 2 * length}}), {0, 2, 1});
    x = Convolve(net, x, root + "encoder.conv1", stack.hidden, 1);
    net.SetLabel("conv2");
    x = Convolve(net, x, root + "encoder.conv2", stack.hidden, 2);
    net.AddOutput(signature::kHiddenStates, StackBuilder(net, stack, {.tokens = length}).Run(x));
  };
  const int64_t frames = config.Size("max_source_positions", 1500);
  const int64_t positions = config.Size("max_target_positions", 448);
  ModelSpec spec{
      .decoder = define_side("decoder", positions),
      .max_positions = positions,
      .encoder = EncoderSpec{define_side("encoder", frames), build, frames, frames, frames}};
  spec.decoder.tokens = {root + "decoder.embed_tokens", config.Size("vocab_size", 51865)};
  NameHead(checkpoint, config.Bool("tie_word_embeddings", true), spec, "proj_out");
  return spec;
}

const ArchitectureRegistration kRegistration({
    .model_type = "whisper",
    .kind = ModelKind::kSpeech,
    .define = Define,
    .example_config = R"({"model_type": "whisper", "vocab_size": 320, "d_model": 64,
        "num_mel_bins": 20, "encoder_layers": 2, "encoder_attention_heads": 4,
        "encoder_ffn_dim": 160, "decoder_layers": 1, "decoder_attention_heads": 4,
        "decoder_ffn_dim": 160, "max_source_positions": 50, "max_target_positions": 64,
        "tie_word_embeddings": false, "decoder_start_token_id": 1})",
});

}  // namespace
}  // namespace npukit
