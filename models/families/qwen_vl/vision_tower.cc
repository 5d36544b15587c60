#include "models/families/qwen_vl/vision_tower.h"

#include <algorithm>
#include <cmath>
#include <string_view>

#include "models/blocks/stack_builder.h"
#include "models/blocks/stack_context.h"
#include "models/families/config_fields.h"
#include "sdk/base/status.h"
#include "sdk/runtime/signature.h"

namespace npukit::qwen_vl {
namespace {

// Attention among patches. Unlike a decoder's, its RoPE table comes from two inputs, and its spans
// differ from layer to layer.
struct PatchAttention {
  BlockTraits Traits() const { return {.label = "attention"}; }

  ValueId Build(StackContext& context, ValueId x) const {
    Network& net = context.net();
    const int64_t length = context.options().tokens;
    const int64_t hidden = qkv.inputs;
    const int64_t head_dim = hidden / heads;
    const auto project = [&](int64_t part, std::string_view label) {
      context.Label(label);
      return net.Reshape(net.Project(x, qkv.Part(part * hidden, hidden), WeightRole::kProjection),
                         {1, length, heads, head_dim});
    };
    const ValueId q = net.Add(Op::kRope, {project(0, "attention.q"), rope_table});
    const ValueId k = net.Add(Op::kRope, {project(1, "attention.k"), rope_table});
    const ValueId v = project(2, "attention.v");
    context.Label("attention");
    const ValueId mixed = net.Add(Op::kAttention, {q, k, v, net.Indices(spans, {1, length, 2})},
                                  {{"scale", 1 / std::sqrt(head_dim)}});
    context.Label("attention.o");
    return net.Project(net.Reshape(mixed, {1, length, hidden}), o, WeightRole::kProjection);
  }

  Projection qkv, o;
  int64_t heads = 1;

  // The name of the input that says which patches each one sees.
  std::string_view spans;

  // A value of the graph that is being built, which all its layers share.
  ValueId rope_table = kNoValue;
};

ValueId BuildAxialTable(Network& net, const Rope& rope, int64_t length) {
  net.SetLabel("rope");
  std::vector<ValueId> halves;
  for (const std::string_view axis : {kRows, kColumns}) {
    halves.push_back(BuildRopeTable(net, rope, {.name = "rope.0"},
                                    [&](int64_t) { return net.Indices(axis, {1, length}); }));
  }
  return net.Pin(net.Add(Op::kConcat, halves, {{"axis", int64_t{3}}}));
}

ValueId Embed(Network& net, const VisionTower& tower, int64_t length) {
  const PatchLayout& layout = tower.layout;
  const int64_t hidden = tower.stack.hidden;
  net.SetLabel("patches");
  ValueId x = net.ProjectWindows(
      net.Input(signature::kPatches, {DType::kF32, {1, length, layout.patch_values()}}),
      tower.patch_embedding,
      {hidden, layout.channels, layout.frames, layout.patch_size, layout.patch_size},
      tower.patch_bias);
  if (tower.learned_positions.name.empty()) return x;
  net.SetLabel("embedding");
  const ValueId table = net.Rows(tower.learned_positions, hidden);
  for (int corner = 0; corner < kCorners; ++corner) {
    const ValueId rows =
        net.Add(Op::kGather, {table, net.Indices(CornerIndices(corner), {1, length})});
    const ValueId weights = net.Input(CornerWeights(corner), {DType::kF32, {1, length, 1}});
    x = net.Sum(x, net.Add(Op::kMul, {rows, weights}));
  }
  return x;
}

ValueId Merge(Network& net, ValueId x, const Merger& merger) {
  net.SetLabel("projector");
  const Shape tokens = {1, net.type(x).elements() / merger.up.inputs, merger.up.inputs};
  x = merger.norm_spans_token ? net.Normalize(net.Reshape(x, tokens), merger.norm)
                              : net.Reshape(net.Normalize(x, merger.norm), tokens);
  return net.Project(net.Activate(net.Project(x, merger.up), Activation::kGelu), merger.down);
}

Rope ReadAxialRope(const Settings& config, int64_t head_dim) {
  config.Require("head_dim", head_dim);
  config.Require("rope_scaling", Json());
  if (head_dim % 4 != 0) config.Reject("num_heads", "a head's width must be a multiple of 4");
  const Settings parameters = config.Child("rope_parameters");
  for (const char* key : {"rope_type", "type"}) {
    if (parameters.json()[key] != "default") parameters.Require(key, "axial");
  }
  const Settings& source = parameters.Has("rope_theta") ? parameters : config;
  const Rope rope{.width = head_dim / 2, .theta = source.Float("rope_theta", 10000)};
  if (rope.theta <= 1) source.Reject("rope_theta", "it must be above 1");
  return rope;
}

// `module` ends in a dot.
FeedForward ReadFeedForward(const Settings& config, Version version, const std::string& module,
                            int64_t hidden) {
  const auto plain = [&](const char* up, const char* down, int64_t inner, const char* activation) {
    return FeedForward{.up = {module + up, hidden, inner, true},
                       .down = {module + down, inner, hidden, true},
                       .activation = ReadActivation(config, "hidden_act", activation)};
  };
  if (version == Version::kV2)
    return plain("fc1", "fc2", hidden * config.Size("mlp_ratio", 4), "quick_gelu");
  if (version == Version::kV3) {
    return plain("linear_fc1", "linear_fc2", config.Size("intermediate_size", 4304),
                 "gelu_pytorch_tanh");
  }
  FeedForward gated = plain("up_proj", "down_proj", config.Size("intermediate_size", 3420), "silu");
  gated.gate = {module + "gate_proj", hidden, gated.up.outputs, true};
  return gated;
}

std::vector<Layer> DefineLayers(const Settings& config, Version version, const std::string& root,
                                int64_t hidden, int64_t heads, const Norm& norm) {
  const std::vector<int64_t> full = config.Ints("fullatt_block_indexes", {7, 15, 23, 31});
  std::vector<Layer> layers(ReadLayerCount(config, "depth", version == Version::kV3 ? 27 : 32));
  for (int64_t i = 0; i < std::ssize(layers); ++i) {
    const auto at = [&](const char* name) { return absl::StrCat(root, "blocks.", i, ".", name); };
    const bool windowed = version == Version::kV25 && std::ranges::count(full, i) == 0;
    layers[i] = {
        .mixer = PatchAttention{.qkv = {at("attn.qkv"), hidden, 3 * hidden, true},
                                .o = {at("attn.proj"), hidden, hidden, true},
                                .heads = heads,
                                .spans = windowed ? kWindowSpans : signature::kEncoderSpans},
        .feed_forward = ReadFeedForward(config, version, at("mlp."), hidden),
        .mixer_norms = {norm.Named(at("norm1"))},
        .feed_forward_norms = {norm.Named(at("norm2"))}};
  }
  return layers;
}

}  // namespace

void VisionTower::Build(Network& net, const LayerStack& layers, int64_t length) const {
  if (!deepstack_layers.empty() && deepstack_layers.back() >= std::ssize(layers.layers)) {
    return net.Fail(InvalidArgument("`deepstack_visual_indexes` names layer ",
                                    deepstack_layers.back(), ", and the tower has ",
                                    layers.layers.size(), " layers"));
  }
  ValueId x = Embed(net, *this, length);
  const ValueId rope_table = BuildAxialTable(net, rope, length);
  LayerStack bound = layers;
  for (Layer& layer : bound.layers) layer.mixer.As<PatchAttention>().rope_table = rope_table;
  StackBuilder builder(net, bound, {.tokens = length});
  std::vector<ValueId> parts;
  for (int64_t i = 0; i < std::ssize(bound.layers) && net.ok(); ++i) {
    x = builder.RunLayer(x, i);
    if (std::ranges::binary_search(deepstack_layers, i))
      parts.push_back(Merge(net, x, deepstack[parts.size()]));
  }
  parts.insert(parts.begin(), Merge(net, x, merger));
  net.AddOutput(signature::kHiddenStates,
                parts.size() == 1 ? parts[0] : net.Add(Op::kConcat, parts, {{"axis", int64_t{2}}}));
}

VisionTower DefineVisionTower(const Settings& config, const Checkpoint& checkpoint, Version version,
                              int64_t outputs) {
  const bool is_third = version == Version::kV3;
  const std::string root = checkpoint.FindPrefix({"patch_embed.proj.weight"}, "visual.");
  // In Qwen2-VL, `hidden_size` is the width of the tower's output.
  const int64_t hidden = version == Version::kV2
                             ? config.Size("embed_dim", 1280)
                             : config.Size("hidden_size", is_third ? 1152 : 3584);
  const char* const output_key = version == Version::kV2 ? "hidden_size" : "out_hidden_size";
  if (config.Size(output_key, 3584) != outputs)
    config.Reject(output_key, absl::StrCat("it must be the decoder's width, ", outputs));
  const int64_t heads = ReadDivisor(
      config, config.Has("num_attention_heads") ? "num_attention_heads" : "num_heads", 16, hidden);
  const Norm norm =
      version == Version::kV25 ? Norm{} : Norm{.kind = Norm::Kind::kLayer, .bias = true};
  VisionTower tower{.layout = ReadPatchLayout(config, version),
                    .stack = {.hidden = hidden,
                              .layers = DefineLayers(config, version, root, hidden, heads, norm)},
                    .patch_embedding = root + "patch_embed.proj",
                    .patch_bias = is_third,
                    .rope = ReadAxialRope(config, hidden / heads)};

  const int64_t joined = hidden * tower.layout.patches_per_token();
  const auto merger = [&](const std::string& module) {
    return Merger{.norm = norm.Named(module + (is_third ? "norm" : "ln_q")),
                  .up = {module + (is_third ? "linear_fc1" : "mlp.0"), joined, joined, true},
                  .down = {module + (is_third ? "linear_fc2" : "mlp.2"), joined, outputs, true}};
  };
  tower.merger = merger(root + "merger.");
  if (!is_third) return tower;
  tower.learned_positions = {root + "pos_embed", config.Size("num_position_embeddings", 2304)};
  tower.deepstack_layers = ReadDeepstackLayers(config);
  for (size_t i = 0; i < tower.deepstack_layers.size(); ++i) {
    tower.deepstack.push_back(merger(absl::StrCat(root, "deepstack_merger_list.", i, ".")));
    tower.deepstack.back().norm_spans_token = true;
  }
  return tower;
}

}  // namespace npukit::qwen_vl
