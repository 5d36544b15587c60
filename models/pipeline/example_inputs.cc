#include "models/pipeline/example_inputs.h"

#include <algorithm>
#include <random>
#include <vector>

#include "models/families/processor.h"
#include "models/pipeline/forward_runner.h"
#include "sdk/base/status.h"

namespace npukit {
namespace {

// The encoder's input that is not text, if it has one.
const Node* FeatureInput(const Package& package) {
  if (!package.encoder.has_value()) return nullptr;
  // Of a tower's graphs, the last is the largest.
  const std::vector<Node>& nodes = package.encoder->graphs.back().nodes;
  const auto found = std::ranges::find_if(
      nodes, [](const Node& node) { return node.op == Op::kInput && IsFloat(node.type.dtype); });
  return found == nodes.end() ? nullptr : &*found;
}

void FillWithNoise(Tensor& tensor, std::mt19937_64& random) {
  for (float& value : tensor.mutable_values<float>())
    value = static_cast<float>(random() >> 40) * 0x1p-22F - 2;
}

// Integers pick rows of the table that they index. Any others are taken for masks, and are ones.
TensorMap InputsOfGraph(const Graph& graph, std::mt19937_64& random) {
  TensorMap inputs;
  for (const Node& node : graph.nodes) {
    if (node.op == Op::kInput && IsFloat(node.type.dtype)) {
      FillWithNoise(inputs[node.name] = Tensor::Zeros({DType::kF32, node.type.shape}), random);
    } else if (node.op == Op::kInput) {
      inputs[node.name] =
          Tensor::FromInts(node.type.shape, std::vector<int32_t>(node.type.elements(), 1));
    } else if (node.op == Op::kGather && graph.nodes[node.operands[1]].op == Op::kInput) {
      for (int32_t& index : inputs[graph.nodes[node.operands[1]].name].mutable_values<int32_t>())
        index = static_cast<int32_t>(random() % graph.type(node.operands[0]).dim(0));
    }
  }
  return inputs;
}

absl::StatusOr<TensorMap> InputsOfProgram(const Package& package, const ExampleOptions& options,
                                          std::mt19937_64& random) {
  NPUKIT_ASSIGN_OR_RETURN(const std::optional<EncoderInput> input, ReadEncoderInput(package));
  if (!input.has_value()) return InputsOfGraph(package.program->graphs.front(), random);
  auto [name, shape] = MainInput(*input, package.options);
  shape.insert(shape.begin(), options.batch_size);
  TensorMap inputs;
  const auto* text = std::get_if<TextInput>(&*input);
  if (text == nullptr) {
    FillWithNoise(inputs[std::string(name)] = Tensor::Zeros({DType::kF32, shape}), random);
    return inputs;
  }
  NPUKIT_RETURN_IF_ERROR(CheckTextLength(options.tokens, *text, package.options.max_seq_len));
  for (const auto& [key, limit] :
       {std::pair(name, text->vocab_size), std::pair(signature::kTokenTypes, text->token_types)}) {
    if (limit == 0) continue;
    std::vector<int32_t> values(options.batch_size * options.tokens);
    for (int32_t& value : values) value = static_cast<int32_t>(random() % limit);
    inputs.emplace(key, Tensor::FromInts({options.batch_size, options.tokens}, values));
  }
  return inputs;
}

}  // namespace

absl::StatusOr<TensorMap> ExampleInputs(const Package& package, const ExampleOptions& options) {
  std::mt19937_64 random(options.seed);
  if (package.program.has_value()) return InputsOfProgram(package, options, random);
  NPUKIT_ASSIGN_OR_RETURN(const std::unique_ptr<ImageTextProcessor> processor,
                          MakeImageTextProcessor(package.config));
  if (processor == nullptr && options.images > 0)
    return InvalidArgument("this model takes no images");
  const int64_t rows = options.batch_size;
  const int32_t image_token = processor == nullptr ? -1 : processor->image_token();
  const int32_t video_token = processor == nullptr ? -1 : processor->video_token();
  const auto text_token = [&] {
    const auto id = static_cast<int32_t>(random() % package.facts.vocab_size);
    return id != image_token && id != video_token ? id : static_cast<int32_t>(id == 0);
  };
  const auto text = [&](int64_t length, int64_t images, int64_t image_tokens) {
    std::vector<int32_t> ids;
    for (int64_t i = 0; i < rows * length; ++i) {
      for (int64_t image = 0; i % length == 0 && image < images; ++image) {
        ids.push_back(text_token());
        ids.insert(ids.end(), image_tokens, image_token);
      }
      ids.push_back(text_token());
    }
    return Tensor::FromInts({rows, std::ssize(ids) / rows}, ids);
  };

  TensorMap inputs;
  const Node* features = FeatureInput(package);
  if (package.options.enc_max_seq_len > 0)
    inputs["decoder_input_ids"] = text(options.decoder_tokens, 0, 0);
  if (options.images > 0) {
    NPUKIT_ASSIGN_OR_RETURN(ImageTextProcessor::Blank blank,
                            processor->MakeBlank({.count = rows * options.images,
                                                  .tower_input = features->type,
                                                  .image_size = package.options.image_size,
                                                  .folder = package.asset_directory}));
    inputs = std::move(blank.inputs);
    inputs["input_ids"] = text(options.tokens, options.images, blank.tokens);
    if (const std::string_view name = processor->token_types_name(); !name.empty())
      inputs.emplace(name, MarkImageTokens(inputs["input_ids"], image_token));
    FillWithNoise(inputs["pixel_values"], random);
  } else if (features != nullptr && processor == nullptr) {
    TensorType type = features->type;
    type.shape[0] = rows;
    inputs[features->name] = Tensor::Zeros(type);
    FillWithNoise(inputs[features->name], random);
  } else {
    inputs["input_ids"] = text(options.tokens, 0, 0);
  }
  return inputs;
}

}  // namespace npukit
