#include "tools/analysis/measured_workloads.h"

#include <map>
#include <utility>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "sdk/base/status.h"
#include "sdk/ir/builder.h"
#include "tools/analysis/estimate.h"

namespace npukit {
namespace {

class Bf16Builder : public GraphBuilder {
 public:
  using GraphBuilder::GraphBuilder;

  ValueId X(const Shape& shape) { return Input(NextName(), {DType::kBF16, shape}); }
  ValueId W(const Shape& shape) { return Weight(NextName(), {DType::kBF16, shape}); }

  ValueId Apply(Op op, std::vector<ValueId> operands, Attributes attributes = {}) {
    return Add({op, std::move(operands), std::move(attributes), {DType::kBF16}});
  }

  ValueId Norm(ValueId x) {
    return Apply(Op::kLayerNorm, {x, W({type(x).dim(-1)}), W({type(x).dim(-1)})});
  }

  ValueId Linear(ValueId x, int64_t width, ValueId residual = kNoValue,
                 const char* activation = "none") {
    return Apply(Op::kLinear, {x, W({width, type(x).dim(-1)}), W({width}), residual},
                 {{"activation", activation}});
  }

 private:
  std::string NextName() const { return absl::StrCat("p", graph().nodes.size()); }
};

ValueId BertBlock(Bf16Builder& b, int64_t hidden) {
  constexpr int64_t kTokens = 512;
  constexpr int64_t kHeadWidth = 64;
  const ValueId x = b.X({kTokens, hidden});
  const auto heads = [&] {
    return b.Reshape(b.Linear(x, hidden), {1, kTokens, hidden / kHeadWidth, kHeadWidth});
  };
  const ValueId mixed =
      b.Reshape(b.Apply(Op::kAttention, {heads(), heads(), heads()}), {kTokens, hidden});
  const ValueId attended = b.Norm(b.Linear(mixed, hidden, x));
  return b.Norm(b.Linear(b.Linear(attended, 4 * hidden, kNoValue, "gelu"), hidden, attended));
}

Json DecoderConfig(const char* type, int hidden, int feed_forward, int layers, int kv_heads,
                   int vocabulary) {
  return Json::Object({{"model_type", type},
                       {"hidden_size", hidden},
                       {"intermediate_size", feed_forward},
                       {"num_hidden_layers", layers},
                       {"num_attention_heads", 32},
                       {"num_key_value_heads", kv_heads},
                       {"head_dim", 128},
                       {"vocab_size", vocabulary},
                       {"max_position_embeddings", 1 << 15}});
}

Json ResNetConfig(const char* block, const Shape& depths, const Shape& widths) {
  return Json::Object({{"model_type", "resnet"},
                       {"architectures", Json::Array({"ResNetForImageClassification"})},
                       {"num_labels", 1000},
                       {"layer_type", block},
                       {"depths", Json::ArrayOf(depths)},
                       {"hidden_sizes", Json::ArrayOf(widths)}});
}

}  // namespace

Json MeasuredModelConfig(std::string_view name) {
  if (name == "llama2_7b") return DecoderConfig("llama", 4096, 11008, 32, 32, 32000);
  if (name == "llama3_8b") return DecoderConfig("llama", 4096, 14336, 32, 8, 128256);
  if (name == "resnet18") return ResNetConfig("basic", {2, 2, 2, 2}, {64, 128, 256, 512});
  if (name == "resnet50") return ResNetConfig("bottleneck", {3, 4, 6, 3}, {256, 512, 1024, 2048});
  if (name != "qwen3_4b") return {};
  Json config = DecoderConfig("qwen3", 2560, 9728, 36, 8, 151936);
  config.Set("tie_word_embeddings", true);
  return config;
}

absl::StatusOr<Graph> MeasuredGraph(std::string_view name) {
  const std::pair<std::string_view, std::string_view> parts =
      absl::StrSplit(name, absl::MaxSplits('_', 1));
  const std::string_view kind = parts.first;
  Shape sizes;
  for (const std::string_view part : absl::StrSplit(parts.second, 'x')) {
    if (int64_t size = 0; absl::SimpleAtoi(part, &size)) sizes.push_back(size);
  }
  if (kind == "gemm" && sizes.size() == 3) return GemmGraph(sizes[0], sizes[1], sizes[2]);

  const std::map<std::string_view, int64_t> bert_widths = {
      {"bert_base", 768}, {"bert_large", 1024}, {"bert_xlarge", 2048}};
  Bf16Builder b{std::string(name)};
  if (kind == "softmax" && sizes.size() == 2) {
    b.AddOutput("y", b.Apply(Op::kSoftmax, {b.X(sizes)}));
  } else if (kind == "layernorm" && sizes.size() == 2) {
    b.AddOutput("y", b.Norm(b.X(sizes)));
  } else if (kind == "attention" && sizes.size() == 3) {
    const Shape shape = {1, sizes[1], sizes[0], sizes[2]};
    b.AddOutput("y", b.Apply(Op::kAttention, {b.X(shape), b.X(shape), b.X(shape)}));
  } else if (kind == "conv" && sizes.size() == 8) {
    const ValueId x = b.X({sizes[0], sizes[1], sizes[2], sizes[3]});
    b.AddOutput("y", b.Apply(Op::kConv, {x, b.W({sizes[4], sizes[5], sizes[5], sizes[3]})},
                             {{"stride", Shape(2, sizes[6])}, {"padding", Shape(4, sizes[7])}}));
  } else if (bert_widths.contains(name)) {
    b.AddOutput("y", BertBlock(b, bert_widths.at(name)));
  } else {
    return Unsupported("there is no graph for ", name);
  }
  return std::move(b).Finish();
}

}  // namespace npukit
