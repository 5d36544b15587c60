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

  ValueId Project(ValueId x, int64_t width) {
    return Apply(Op::kLinear, {x, W({width, type(x).dim(-1)})});
  }

  absl::StatusOr<Graph> Return(ValueId y) {
    AddOutput("y", y);
    return std::move(*this).Finish();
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
  if (name == "llama2_13b") {
    Json config = DecoderConfig("llama", 5120, 13824, 40, 40, 32000);
    config.Set("num_attention_heads", 40);
    return config;
  }
  if (name == "mixtral_8x7b") return DecoderConfig("mixtral", 4096, 14336, 32, 8, 32000);
  // These have the default sizes of their families.
  if (name == "bert_base") return Json::Object({{"model_type", "bert"}});
  if (name == "roberta_base") return Json::Object({{"model_type", "roberta"}});
  if (name == "gemma_7b") return Json::Object({{"model_type", "gemma"}, {"num_hidden_layers", 28}});
  if (name == "gemma2_2b") {
    return Json::Object({{"model_type", "gemma2"}, {"num_hidden_layers", 26}});
  }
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
  if (kind == "softmax" && sizes.size() == 2) return VectorGraph(Op::kSoftmax, sizes);
  if (kind == "layernorm" && sizes.size() == 2) return VectorGraph(Op::kLayerNorm, sizes);
  if (kind == "attention" && sizes.size() == 3) {
    TensorMap none;
    return AttentionGraph({1, sizes[0], sizes[0], sizes[1], sizes[1], sizes[2]}, none);
  }
  if (kind == "conv" && sizes.size() == 8) {
    const ValueId x = b.X({sizes[0], sizes[1], sizes[2], sizes[3]});
    return b.Return(b.Apply(Op::kConv, {x, b.W({sizes[4], sizes[5], sizes[5], sizes[3]})},
                            {{"stride", Shape(2, sizes[6])}, {"padding", Shape(4, sizes[7])}}));
  }
  if (bert_widths.contains(name)) return b.Return(BertBlock(b, bert_widths.at(name)));
  return Unsupported("there is no graph for ", name);
}

absl::StatusOr<Graph> FeedForwardGraph(FeedForwardShape kind, int64_t tokens, int64_t hidden,
                                       int64_t inner) {
  Bf16Builder b("feed_forward");
  const ValueId x = b.X({tokens, hidden});
  if (kind == FeedForwardShape::kGelu)
    return b.Return(b.Linear(b.Linear(x, inner, kNoValue, "gelu"), hidden));
  const ValueId gated =
      b.Apply(Op::kGated, {b.Project(x, inner), b.Project(x, inner)}, {{"activation", "silu"}});
  return b.Return(b.Project(gated, hidden));
}

absl::StatusOr<Graph> VectorGraph(Op op, const Shape& shape) {
  Bf16Builder b{std::string(NameOf(op))};
  const ValueId x = b.X(shape);
  if (op == Op::kLayerNorm) return b.Return(b.Norm(x));
  return b.Return(op == Op::kAdd ? b.Apply(op, {x, b.X(shape)}) : b.Apply(op, {x}));
}

absl::StatusOr<Graph> AttentionGraph(const AttentionShape& shape, TensorMap& indices) {
  constexpr int64_t kPage = 32;
  constexpr int64_t kMostQueries = 1 << 24;
  const auto [batch, heads, kv_heads, queries, keys, width, causal] = shape;
  Bf16Builder b("attention");
  const ValueId q = b.X({batch, queries, heads, width});
  if (!causal) {
    const Shape dense = {batch, keys, kv_heads, width};
    return b.Return(b.Apply(Op::kAttention, {q, b.X(dense), b.X(dense)}));
  }
  if (queries > keys || batch * queries > kMostQueries) {
    return InvalidArgument("causal attention takes no more queries than keys, and at most ",
                           kMostQueries, " in a batch");
  }
  std::vector<int32_t> spans;
  for (int64_t i = 0; i < batch * queries; ++i)
    spans.insert(spans.end(), {0, static_cast<int32_t>(keys - queries + i % queries + 1)});
  indices["spans"] = Tensor::FromInts({batch, queries, 2}, spans);
  const int64_t pages = (keys + kPage - 1) / kPage;
  const TensorType pool{DType::kBF16, {batch * pages, kv_heads, kPage, width}};
  return b.Return(b.Apply(Op::kPagedAttention, {q, b.State("k", pool), b.State("v", pool),
                                                b.Input("spans", indices["spans"].type()), kNoValue,
                                                b.Input("table", {DType::kI32, {batch, pages}})}));
}

}  // namespace npukit
