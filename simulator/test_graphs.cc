#include "simulator/test_graphs.h"

#include <algorithm>
#include <limits>
#include <numeric>
#include <random>
#include <utility>

#include "absl/log/check.h"
#include "absl/strings/str_cat.h"
#include "sdk/ir/builder.h"

namespace npukit::sim {
namespace {

class Maker : public GraphBuilder {
 public:
  Maker(const std::string& name, DType dtype, int chips = 1)
      : GraphBuilder(name, chips), dtype_(dtype) {}

  ValueId Bind(Op op, Tensor tensor, bool sharded = false) {
    Node node{.op = op, .type = tensor.type(), .name = absl::StrCat("p", parameters_.size())};
    if (sharded) {
      node.attributes["sharded"] = int64_t{1};
      node.type.shape.erase(node.type.shape.begin());
    }
    parameters_[node.name] = std::move(tensor);
    return Add(node);
  }

  Tensor Random(const Shape& shape, float scale = 1) {
    Tensor tensor = Tensor::Uninitialized({DType::kF32, shape});
    for (float& value : tensor.mutable_values<float>())
      value = scale * (random_() % 4001 / 1e3 - 2);
    return tensor.As(dtype_);
  }

  ValueId X(const Shape& shape) { return Bind(Op::kInput, Random(shape)); }
  ValueId W(const Shape& shape, float scale = 0.1) {
    return Bind(Op::kWeight, Random(shape, scale));
  }
  ValueId Ints(Shape shape, const std::vector<int32_t>& values) {
    return Bind(Op::kInput, Tensor::FromInts(std::move(shape), values));
  }

  ValueId Bytes(const Shape& shape, int limit) {
    Tensor tensor = Tensor::Uninitialized({DType::kU8, shape});
    for (uint8_t& value : tensor.mutable_values<uint8_t>()) value = random_() % limit;
    return Bind(Op::kWeight, tensor);
  }

  // Adds a node that rounds to the graph's type.
  ValueId Narrow(Op op, std::vector<ValueId> operands, Attributes attributes = {}) {
    return Add({op, std::move(operands), std::move(attributes), {dtype_}, std::string(NameOf(op))});
  }

  void Out(ValueId value) {
    AddOutput(absl::StrCat("y", graph().nodes.size(), "_", outputs_++), value);
  }
  void Out(Op op, std::vector<ValueId> operands, Attributes attributes = {}) {
    Out(Add(op, std::move(operands), std::move(attributes)));
  }

  TestGraph Done() {
    absl::StatusOr<Graph> finished = std::move(*this).Finish();
    CHECK_OK(finished.status());
    return {*std::move(finished), parameters_};
  }

 private:
  DType dtype_;
  TensorMap parameters_;
  int outputs_ = 0;
  std::minstd_rand random_;
};

Attributes Axis(int64_t axis) { return {{"axis", axis}}; }

TestGraph Movement(DType dtype) {
  Maker m("movement", dtype);
  const ValueId x = m.X({3, 37, 5, 19});
  m.Out(m.Transpose(x, {0, 2, 1, 3}));
  m.Out(m.Transpose(x, {3, 1, 0, 2}));
  m.Out(m.Transpose(m.X({2, 130, 70}), {0, 2, 1}));
  m.Out(m.Slice(x, 1, 4, 30));
  m.Out(m.Slice(x, 3, 18, 1));
  m.Out(Op::kConcat, {x, m.X({3, 37, 5, 1}), x}, Axis(3));
  m.Out(Op::kPad, {x}, {{"axis", int64_t{2}}, {"before", int64_t{1}}, {"after", int64_t{3}}});
  const ValueId indices = m.Ints({2, 3}, {2, -1, 0, 3, 1, 2});
  m.Out(Op::kGather, {x, m.Transpose(indices, {1, 0})});
  m.Out(Op::kPad, {m.Bytes({5, 3}, 256)}, {{"axis", int64_t{1}}, {"after", int64_t{1}}});
  const ValueId twice = m.Reshape(m.Cast(x, DType::kF16), {3, 37, 95});
  for (const ValueId value : {twice, twice, indices}) m.Out(value);
  return m.Done();
}

TestGraph Vectors(DType dtype) {
  Maker m("vectors", dtype);
  const ValueId x = m.X({3, 41, 203});
  m.Out(Op::kAdd, {x, m.W({203})});
  m.Out(Op::kSub, {m.X({41, 1}), x});
  m.Out(Op::kMul, {m.X({3, 1, 7}), m.X({5, 1})});
  m.Out(Op::kDiv, {x, m.X({})});
  const ValueId wide = m.Affine(x, 6, 0.25);
  for (int i = 0; i <= static_cast<int>(Activation::kSigmoid); ++i) {
    m.Out(Op::kActivation, {wide},
          {{"activation", std::string(NameOf(static_cast<Activation>(i)))}});
  }
  m.Out(Op::kGated, {x, wide}, {{"activation", "silu"}});
  for (int axis = 0; axis < 3; ++axis) m.Out(Op::kMean, {x}, Axis(axis));
  m.Out(Op::kSoftmax, {wide});
  m.Out(Op::kRmsNorm, {x, m.W({203})}, {{"epsilon", 0.1}});
  m.Out(Op::kLayerNorm, {wide, m.W({203}), m.W({203})}, {{"epsilon", 1e-5}});
  const ValueId table = m.Add(
      Op::kRopeTable, {m.Ints({2, 3}, {0, 1, 2, 900, 901, 70000}), m.W({2, 9})}, {{"scale", 1.5}});
  m.Out(Op::kRope, {m.X({2, 3, 17, 22}), table});
  return m.Done();
}

TestGraph Images(DType dtype) {
  Maker m("images", dtype);
  const ValueId x = m.X({2, 13, 11, 18});
  m.Out(Op::kConv, {x, m.W({21, 3, 3, 18}), m.W({21}), m.X({2, 13, 11, 21})},
        {{"padding", Shape{1, 1, 1, 1}}, {"activation", "relu"}});
  m.Out(Op::kConv, {x, m.W({33, 2, 3, 6}), m.W({33})},
        {{"groups", 3}, {"stride", Shape{2, 3}}, {"dilation", Shape{3, 2}}});
  m.Out(Op::kConv, {x, m.W({7, 1, 1, 18})});
  for (const char* reduction : {"max", "mean"}) {
    m.Out(Op::kPool, {x},
          {{"reduction", reduction}, {"window", Shape{3, 2}}, {"padding", Shape{2, 1, 0, 1}}});
  }
  m.Out(Op::kUpsample, {x}, {{"size", Shape{26, 17}}});
  m.Out(Op::kGroupNorm, {x, m.W({18}), m.W({18})}, {{"groups", 3}, {"epsilon", 1e-5}});
  m.Out(Op::kBatchNorm, {x, m.W({18}), m.W({18}), m.W({18}), m.W({18})}, {{"epsilon", 0.5}});
  m.Out(Op::kUnary, {m.Cast(m.Ints({3}, {0, -7, 999}), DType::kF32)}, {{"function", "cos"}});
  return m.Done();
}

TestGraph Products(DType dtype) {
  Maker m("products", dtype);
  for (const int64_t rows : {1, 5, 71}) {
    const ValueId x = m.X({rows, 330});
    m.Out(Op::kLinear, {x, m.W({139, 330}), m.W({139}), m.X({rows, 139})},
          {{"activation", "gelu"}});
    m.Out(Op::kQuantizedLinear,
          {x, m.Bytes({37, 165}, 256), kNoValue, kNoValue, m.W({37, 5}), m.Bytes({37, 5}, 16)});
    m.Out(Op::kQuantizedLinear, {x, m.Bytes({37, 330}, 256), m.W({37}), kNoValue, m.W({37, 1})},
          {{"bits", int64_t{8}}});
    m.Out(Op::kQuantizedLinear,
          {m.X({rows, 384}), m.Bytes({18, 192}, 256), kNoValue, kNoValue, m.W({18, 3})});
    m.Out(Op::kQuantizedLinear,
          {m.X({rows, 1280}), m.Bytes({18, 1280}, 256), kNoValue, kNoValue, m.W({18, 2}),
           m.Bytes({18, 2}, 256)},
          {{"bits", int64_t{8}}});
    m.Out(Op::kGated, {m.X({rows, 70}), m.Add(Op::kLinear, {x, m.W({70, 330}), m.W({70})})},
          {{"activation", "silu"}});
    m.Out(Op::kMatmul, {m.X({3, rows, 45}), m.X({3, 45, 83})});
    m.Out(Op::kMatmul, {m.X({3, rows, 45}), m.X({3, 9, 45})}, {{"transpose_b", int64_t{1}}});
  }
  return m.Done();
}

TestGraph Attention(DType dtype) {
  Maker m("attention", dtype);
  const Attributes scaled = {{"scale", 0.2}};
  m.Out(Op::kAttention, {m.X({2, 37, 4, 24}), m.X({2, 300, 4, 24}), m.X({2, 300, 4, 24})}, scaled);

  // Only the last query sees the last key, whose value is a NaN.
  std::vector<int32_t> spans = {5, 5, -4, 3, 280, 290, 9, 2, 0, 299, 100, 400};
  Tensor values = m.Random({1, 300, 2, 24}).As(DType::kF32);
  values.mutable_values<float>().back() = std::numeric_limits<float>::quiet_NaN();
  m.Out(Op::kAttention,
        {m.X({1, 6, 6, 24}), m.X({1, 300, 2, 24}), m.Bind(Op::kInput, values.As(dtype)),
         m.Ints({1, 6, 2}, spans), m.X({1, 6, 6, 300})},
        {{"scale", 0.5}, {"softcap", 3.0}});

  // The second row's table is a ring that its spans have wrapped around.
  const ValueId slots = m.Ints({2, 2}, {13, -1, 0, 48});
  const auto pool = [&] {
    return m.Add(Op::kKvWrite, {m.Bind(Op::kState, m.Random({7, 2, 7, 24})),
                                m.Affine(m.X({2, 2, 2, 24}), 1), slots});
  };
  for (const int64_t partition : {0, 4}) {
    m.Out(Op::kPagedAttention,
          {m.X({2, 2, 4, 24}), pool(), pool(), m.Ints({2, 2, 2}, {0, 14, 0, 0, 1000, 1021, 3, 9}),
           kNoValue, m.Ints({2, 3}, {4, 1, -1, 6, 0, 2})},
          {{"scale", 0.2}, {"partition", partition}});
  }
  return m.Done();
}

TestGraph Collectives(DType dtype) {
  Maker m("collectives", dtype, 3);
  const ValueId part =
      m.Add(Op::kLinear, {m.X({9, 20}), m.Bind(Op::kWeight, m.Random({3, 150, 20}), true)});
  m.Out(Op::kAllReduce, {part});
  m.Out(Op::kAllGather, {part}, {{"chips", int64_t{3}}});
  return m.Done();
}

}  // namespace

std::vector<TestGraph> TestGraphs(DType dtype) {
  return {Movement(dtype), Vectors(dtype),   Images(dtype),
          Products(dtype), Attention(dtype), Collectives(dtype)};
}

TestGraph SharedWork() {
  Maker m("shared", DType::kF32);
  const ValueId x = m.X({3, 4096});
  m.Out(Op::kLinear, {x, m.W({13, 4096}), m.W({13}), m.X({3, 13})}, {{"activation", "relu"}});
  m.Out(Op::kGated, {m.X({3, 9}), m.Add(Op::kLinear, {x, m.W({9, 4096})})},
        {{"activation", "silu"}});
  m.Out(Op::kQuantizedLinear,
        {x, m.Bytes({11, 2048}, 256), kNoValue, kNoValue, m.W({11, 32}), m.Bytes({11, 32}, 16)});
  m.Out(Op::kMatmul, {x, m.X({4096, 7})});
  m.Out(Op::kLinear, {m.X({190, 200}), m.W({203, 200}), m.W({203})});
  m.Out(Op::kLayerNorm, {m.X({50, 70}), m.W({70}), m.W({70})}, {{"epsilon", 1e-5}});
  m.Out(Op::kRmsNorm, {m.Add(Op::kLinear, {m.X({1, 20}), m.W({30, 20})}), m.W({30})});
  std::vector<int32_t> experts;
  for (int32_t token = 0; token < 23; ++token) experts.insert(experts.end(), {token % 3, 4});
  m.Out(Op::kExpertLinear, {m.X({23, 40}), m.W({5, 17, 40}), m.Ints({23, 2}, experts)});

  // The spans are long, far apart, empty and shorter than a tile. No query sees the NaN.
  const Attributes scaled = {{"scale", 0.3}};
  Tensor values = m.Random({2, 5000, 1, 8});
  values.mutable_values<float>()[(5000 + 2000) * 8] = std::numeric_limits<float>::quiet_NaN();
  m.Out(Op::kAttention,
        {m.X({2, 2, 3, 8}), m.X({2, 5000, 1, 8}), m.Bind(Op::kInput, values),
         m.Ints({2, 2, 2}, {7, 4990, 0, 0, 3, 9, 4700, 5000}), m.X({1, 3, 2, 5000})},
        scaled);
  m.Out(Op::kAttention, {m.X({1, 1, 2, 8}), m.X({1, 3001, 1, 8}), m.X({1, 3001, 1, 8})}, scaled);
  const auto pool = [&] { return m.Bind(Op::kState, m.Random({4, 1, 300, 8})); };
  m.Out(Op::kPagedAttention,
        {m.X({3, 1, 2, 8}), pool(), pool(), m.Ints({3, 1, 2}, {70000, 70900, 5, 5, 0, 1}), kNoValue,
         m.Ints({3, 3}, {2, 0, 3, -1, -1, -1, 1, -1, -1})},
        scaled);
  std::vector<int32_t> window;
  for (int32_t token = 0; token < 90; ++token) window.insert(window.end(), {token - 37, token + 1});
  const Shape shape = {1, 90, 2, 8};
  m.Out(Op::kAttention, {m.X(shape), m.X(shape), m.X(shape), m.Ints({1, 90, 2}, window)}, scaled);
  return m.Done();
}

TestGraph DecoderLayer(int64_t tokens, int64_t context, int64_t capacity) {
  constexpr int64_t kHidden = 256;
  constexpr int64_t kBlock = 16;
  Maker m("layer", DType::kBF16);
  std::vector<int32_t> positions(tokens);
  std::vector<int32_t> spans;
  std::vector<int32_t> blocks(capacity / kBlock);
  std::iota(positions.begin(), positions.end(), context - tokens);
  std::iota(blocks.begin(), blocks.end(), 0);
  for (const int32_t position : positions) spans.insert(spans.end(), {0, position + 1});
  const ValueId slots = m.Ints({1, tokens}, positions);
  const ValueId x = m.X({1, tokens, kHidden});
  const ValueId normed = m.Narrow(Op::kRmsNorm, {x, m.W({kHidden}, 1)});
  const auto heads = [&](int64_t count) {
    return m.Reshape(m.Narrow(Op::kLinear, {normed, m.W({count * 64, kHidden})}),
                     {1, tokens, count, 64});
  };
  const auto pool = [&] {
    const ValueId state = m.State(absl::StrCat("pool", m.graph().nodes.size()),
                                  {DType::kBF16, {capacity / kBlock, 2, kBlock, 64}});
    return m.Add(Op::kKvWrite, {state, heads(2), slots});
  };
  const ValueId mixed = m.Narrow(Op::kPagedAttention,
                                 {heads(4), pool(), pool(), m.Ints({1, tokens, 2}, spans), kNoValue,
                                  m.Ints({1, capacity / kBlock}, blocks)},
                                 {{"scale", 0.125}});
  const ValueId up =
      m.Narrow(Op::kLinear, {m.Reshape(mixed, {1, tokens, kHidden}), m.W({1000, kHidden})},
               {{"activation", "silu"}});
  m.Out(Op::kLinear, {up, m.W({kHidden, 1000}), kNoValue, x});
  return m.Done();
}

Graph GemmGraph(int64_t m, int64_t k, int64_t n) {
  Maker maker("gemm", DType::kBF16);
  maker.Out(maker.Narrow(Op::kLinear, {maker.Input("x", {DType::kBF16, {m, k}}),
                                       maker.Weight("w", {DType::kBF16, {n, k}})}));
  return maker.Done().graph;
}

}  // namespace npukit::sim
