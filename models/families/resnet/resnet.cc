#include <algorithm>
#include <numeric>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "models/blocks/convolution.h"
#include "models/families/config_fields.h"
#include "models/families/resnet/processor.h"
#include "sdk/runtime/signature.h"

namespace npukit {
namespace {

// By how much a bottleneck narrows.
constexpr int64_t kReduction = 4;

struct ResNet {
  // A square convolution that keeps the size at a stride of 1, and its batch norm.
  ValueId Filter(Network& net, ValueId x, const std::string& module, int64_t outputs, int64_t taps,
                 int64_t stride) const {
    net.SetLabel(module);
    x = Convolve(net, x,
                 {.name = root + module + ".convolution",
                  .outputs = outputs,
                  .taps = {taps, taps},
                  .stride = {stride, stride},
                  .padding = std::vector<int64_t>(4, taps / 2)});
    return BatchNorm(net, x, root + module + ".normalization");
  }

  // Inside a block transformers uses ReLU, whatever `hidden_act` is.
  ValueId Block(Network& net, ValueId x, const std::string& module, int64_t outputs,
                int64_t stride) const {
    const auto at = [&](int index) { return absl::StrCat(module, ".layer.", index); };
    const auto relu = [&](ValueId y) { return net.Activate(y, Activation::kRelu); };
    const bool reshapes = stride != 1 || net.type(x).dim(-1) != outputs;
    const ValueId shortcut =
        reshapes ? Filter(net, x, module + ".shortcut", outputs, 1, stride) : x;
    if (bottleneck) {
      x = relu(Filter(net, x, at(0), outputs / kReduction, 1, strides_first ? stride : 1));
      x = relu(Filter(net, x, at(1), outputs / kReduction, 3, strides_first ? 1 : stride));
      x = Filter(net, x, at(2), outputs, 1, 1);
    } else {
      x = Filter(net, relu(Filter(net, x, at(0), outputs, 3, stride)), at(1), outputs, 3, 1);
    }
    return net.Activate(net.Sum(x, shortcut), activation);
  }

  void operator()(Network& net, const LayerStack& /*stack*/, const CompileOptions& options) const {
    const int64_t rows = options.batch_size;
    net.SetLabel("embedder");
    ValueId x = net.Transpose(
        net.Input(signature::kPixels,
                  {DType::kF32, {rows, channels, options.image_size[0], options.image_size[1]}}),
        {0, 2, 3, 1});
    x = net.Activate(Filter(net, x, "embedder.embedder", stem, 7, 2), activation);
    net.SetLabel("embedder.pooler");
    x = net.Add(Op::kPool, {x},
                {{"window", Shape{3, 3}}, {"stride", Shape{2, 2}}, {"padding", Shape{1, 1, 1, 1}}});
    for (size_t stage = 0; stage < widths.size(); ++stage) {
      for (int64_t block = 0; block < depths[stage] && net.ok(); ++block) {
        const bool halves = block == 0 && (stage > 0 || first_stage_halves);
        x = Block(net, x, absl::StrCat("encoder.stages.", stage, ".layers.", block), widths[stage],
                  halves ? 2 : 1);
      }
    }
    net.SetLabel("pooler");
    const int64_t width = widths.back();
    const int64_t pixels = net.type(x).dim(1) * net.type(x).dim(2);
    const ValueId pooled =
        net.Add(Op::kMean, {net.Reshape(x, {rows, pixels, width})}, {{"axis", int64_t{1}}});
    if (labels > 0) {
      net.SetLabel("classifier");
      net.AddOutput(signature::kLogits, net.Project(pooled, {"classifier.1", width, labels, true}));
      return;
    }
    net.AddOutput(signature::kHiddenStates, net.Transpose(x, {0, 3, 1, 2}));
    net.AddOutput(signature::kPooled, net.Reshape(pooled, {rows, width, 1, 1}));
  }

  std::string root;
  int64_t channels;
  int64_t stem;
  std::vector<int64_t> widths;
  std::vector<int64_t> depths;
  bool bottleneck;
  bool strides_first;
  bool first_stage_halves;
  Activation activation;

  // 0 without the head.
  int64_t labels;
};

EncoderOnlySpec Define(const Settings& config, const Checkpoint& checkpoint, DecoderOutput head) {
  const std::string kind = config.String("layer_type", "bottleneck");
  if (kind != "basic" && kind != "bottleneck")
    config.Reject("layer_type", "it must be basic or bottleneck");
  const ResNet model{
      .root = checkpoint.FindPrefix({"embedder.embedder.convolution.weight"}, "resnet."),
      .channels = config.Size("num_channels", 3),
      .stem = config.Size("embedding_size", 64),
      .widths = ReadSizes(config, "hidden_sizes", {256, 512, 1024, 2048}, Settings::kMaxSize),
      .depths = ReadSizes(config, "depths", {3, 4, 6, 3}, kMaxLayers),
      .bottleneck = kind == "bottleneck",
      .strides_first = config.Bool("downsample_in_bottleneck", false),
      .first_stage_halves = config.Bool("downsample_in_first_stage", false),
      .activation = ReadActivation(config, "hidden_act", "relu"),
      .labels = head == DecoderOutput::kLogits ? ReadLabelCount(config) : 0};
  if (model.depths.size() != model.widths.size())
    config.Reject("depths", "it must have an entry for each of `hidden_sizes`");
  if (std::reduce(model.depths.begin(), model.depths.end()) > kMaxLayers)
    config.Reject("depths", absl::StrCat("the limit is ", kMaxLayers, " layers in all"));
  if (model.bottleneck && std::ranges::min(model.widths) < kReduction)
    config.Reject("hidden_sizes", absl::StrCat("a bottleneck needs ", kReduction, " or more"));
  return {.input = ImageInput{model.channels}, .build = model};
}

const ArchitectureRegistration kRegistration({
    .model_type = "resnet",
    .kind = ModelKind::kVision,
    .define_encoder_only = Define,
    .heads = {{"Model", DecoderOutput::kHiddenStates},
              {"ForImageClassification", DecoderOutput::kLogits}},
    .load_image_processor = LoadProcessor<ImageProcessor, ConvNextImageProcessor>,
    .example_config = R"({"model_type": "resnet", "embedding_size": 16, "hidden_sizes": [32, 72],
        "depths": [2, 1], "num_labels": 40})",
});

}  // namespace
}  // namespace npukit
