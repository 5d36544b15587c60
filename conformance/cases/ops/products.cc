// Cases for matrix products and convolution. No image is square, and no attribute is the same along
// both of its axes unless models have it so.
#include <algorithm>
#include <cmath>
#include <utility>

#include "conformance/cases/op_case.h"

namespace npukit::conformance {
namespace {

using enum Op;
using enum DType;

OperandRecipe Filters(const Shape& shape) {
  return Weight(shape, 1 / std::sqrt(NumElements(shape) / shape[0]));
}

// clang-format off
void AddProducts(Recipes& recipes) {
  const auto weight = [](int64_t n, int64_t k) { return Weight({n, k}, 1 / std::sqrt(k)); };
  recipes.insert(recipes.end(), {
      {kLinear, "ragged", {Input({3, 7, 67}), weight(45, 67)}},
      {kLinear, "aligned", {Input({128, 128}), weight(128, 128)}},
      {kLinear, "one_past_a_tile", {Input({129, 257}), weight(257, 257)}},
      {kLinear, "vector", {Input({131}), weight(1031, 131)}},
      {kLinear, "one_by_one", {Input({1, 1}), weight(1, 1)}},
      {kLinear, "deep", {Input({3, 4099}), weight(17, 4099)}},
      {kLinear, "deep_without_cancellation", {Input({3, 2051}, 0.2, 1), Weight({9, 2051}, 0.2, 1)}},
      {kLinear, "bias", {Input({5, 33}), weight(67, 33), Weight({67})}},
      {kLinear, "residual", {Input({5, 33}), weight(67, 33), {}, Input({5, 67})}},
      {kLinear, "computed_weight", {Input({5, 33}), Input({19, 33})}},
      {kLinear, "mixed_types", {Input({5, 67}, 1e5).As(kF32), weight(33, 67), {}, Input({5, 33}, 1e5).As(kF32)}, {}, kF32},
      {kLinear, "wide_result", {Input({5, 67}), weight(301, 67)}, {}, kF32},
      {kLinear, "special_values", {Input({4, 9}).StartingWith({kInf}).Poison(18, 1), weight(5, 9).Poison(44, 1)}},
      {kLinear, "subnormal_operands", {Input({5, 33}, 1e-6), Weight({9, 33}, 1000)}},
      {kMatmul, "ragged", {Input({37, 67}), Input({67, 19})}},
      {kMatmul, "batched", {Input({2, 3, 5, 33}), Input({2, 3, 33, 17})}},
      {kMatmul, "transposed", {Input({3, 9, 17}), Input({3, 17, 17})}, {{"transpose_b", 1}}},
      {kMatmul, "deep", {Input({2, 1, 1031}), Weight({2, 1031, 5})}},
  });
  for (const std::string name : {"relu", "gelu", "gelu_tanh", "quick_gelu", "silu"}) {
    recipes.push_back({kLinear, "fused_" + name, {Input({9, 33}, 2), weight(67, 33), Weight({67}), Input({9, 67}, 0.1)},
                       {{"activation", name}}});
  }
  for (const int64_t bits : {4, 8}) {
    const auto add = [&](const char* variant, int64_t m, int64_t k, int64_t n, int64_t groups) -> OpRecipe& {
      const double scale = 1.0 / (1 << bits);
      return recipes.emplace_back(OpRecipe{
          kQuantizedLinear, "w" + std::to_string(bits) + "_" + variant,
          {Input({m, k}), Codes({n, k * bits / 8}), {}, {}, Weight({n, groups}, scale / 4, scale), {}}, {{"bits", bits}}});
    };
    add("per_channel", 5, 66, 37, 1);
    add("grouped", 1, 384, 131, 3);
    add("small_groups", 33, 30, 9, 5);
    add("zero_points", 5, 96, 37, 3).operands[5] = Codes({37, 3}, 1 << bits);
    add("signed_scales", 5, 96, 37, 3).operands[4] = Weight({37, 3}, 1.0 / (1 << bits));
    OpRecipe& fused = add("fused", 5, 64, 37, 2);
    fused.operands[2] = Weight({37});
    fused.operands[3] = Input({5, 37});
    fused.attributes["activation"] = "silu";
  }
}

// The layouts in which checkpoints are published, and then blocks that no tile lines up with.
void AddFloatCodes(Recipes& recipes) {
  const auto add = [&](const char* variant, int64_t m, int64_t k, int64_t n, const std::string& element,
                       int64_t block_rows, const OperandRecipe& scales) -> OpRecipe& {
    const int64_t bits = element == "e2m1" ? 4 : 8;
    const OperandRecipe codes = bits == 4 ? Codes({n, k / 2}) : Weight({n, k}, 100).As(*DTypeNamed("f8_" + element)).AsBytes();
    return recipes.emplace_back(OpRecipe{kQuantizedLinear, variant, {Input({m, k}), codes, {}, {}, scales},
                                         {{"bits", bits}, {"element", element}, {"block_rows", block_rows}}});
  };
  add("mxfp4", 1, 384, 131, "e2m1", 1, Weight({131, 12}, 0.05).As(kF8E8M0));
  add("nvfp4", 33, 80, 37, "e2m1", 1, Weight({37, 5}, 0.1, 0.5).As(kF8E4M3));
  add("fp8_per_tensor", 5, 67, 45, "e4m3", 45, Weight({1, 1}, 1e-4, 1e-3).As(kF32));
  add("fp8_per_channel", 9, 67, 45, "e5m2", 1, Weight({45, 1}, 2e-4, 1e-3));
  add("fp8_blocks", 1, 384, 576, "e4m3", 128, Weight({5, 3}, 2e-4, 1e-3).As(kF32));
  OpRecipe& fused = add("fp8_ragged_blocks", 9, 90, 1031, "e4m3", 7, Weight({148, 5}, 1e-3).As(kF8E8M0));
  fused.operands[2] = Weight({1031});
  fused.operands[3] = Input({9, 1031});
  fused.attributes["activation"] = "silu";
}

void AddConvolutions(Recipes& recipes) {
  const Shape same = {1, 1, 1, 1};
  const Point whole{.whole = true};
  recipes.insert(recipes.end(), {
      {kConv, "ragged", {Input({2, 9, 7, 5}), Filters({11, 3, 3, 5})}, {{"padding", same}}},
      {kConv, "pointwise", {Input({2, 5, 3, 67}), Filters({33, 1, 1, 67})}},
      {kConv, "pointwise_strided", {Input({1, 7, 10, 33}), Filters({17, 1, 1, 33})}, {{"stride", Shape{2, 2}}}},
      {kConv, "stem", {Input({1, 33, 30, 3}), Filters({17, 7, 7, 3})}, {{"stride", Shape{2, 2}}, {"padding", Shape{3, 3, 3, 3}}}},
      {kConv, "uneven", {Input({2, 11, 14, 3}), Filters({5, 2, 4, 3})}, {{"stride", Shape{2, 3}}, {"padding", Shape{0, 1, 3, 2}}}},
      {kConv, "dilated", {Input({1, 11, 9, 7}), Filters({5, 3, 3, 7})}, {{"dilation", Shape{3, 2}}, {"padding", Shape{2, 2, 1, 1}}}},
      {kConv, "patches", {Input({1, 13, 18, 3}), Filters({19, 4, 4, 3})}, {{"stride", Shape{4, 4}}}},
      {kConv, "only_padding", {Input({1, 1, 2, 5}), Filters({3, 2, 2, 5}), Weight({3})}, {{"padding", Shape{3, 3, 3, 3}}}},
      {kConv, "grouped", {Input({2, 5, 6, 15}), Filters({21, 3, 3, 5}), Weight({21}), Input({2, 3, 4, 21})}, {{"groups", 3}}},
      {kConv, "depthwise", {Input({1, 7, 5, 19}), Filters({19, 3, 3, 1})}, {{"groups", 19}, {"padding", same}}},
      {kConv, "signal", {Input({2, 1, 1031, 1}), Filters({9, 1, 10, 1})}, {{"stride", Shape{1, 5}}}},
      {kConv, "deep", {Input({1, 4, 3, 515}), Filters({9, 3, 3, 515})}, {{"padding", same}}},
      {kConv, "deepest", {whole.Terms(Input({1, 3, 4, 3200})), whole.SparseTerms(Filters({3, 3, 3, 3200}), 9 * 3200)}, {}, kF32},
      {kConv, "large", {Input({1, 33, 35, 17}), Filters({65, 3, 3, 17})}, {{"padding", same}}},
      {kConv, "fused", {Input({1, 5, 6, 9}, 2), Filters({13, 3, 3, 9}), Weight({13}), Input({1, 5, 6, 13}, 0.1)},
       {{"padding", same}, {"activation", "silu"}}},
      {kConv, "mixed_types", {Input({1, 4, 5, 3}, 1e5).As(kF32), Filters({7, 2, 2, 3})}, {}, kF32},
      // The last pixel of a line lies next to the first of the line below, and of the next image.
      {kConv, "nan_stays_under_its_windows", {Input({2, 4, 5, 2}).Poison(38, 2), Filters({3, 3, 3, 2})}, {{"padding", same}}},
  });
}

// The operands of a product after its weights.
void AddEpilogue(const Point& p, const Shape& result, OpRecipe& recipe) {
  recipe.operands.push_back(p.Terms(Weight({result.back()})));
  recipe.operands.push_back(p.Terms(Input(result)));
}

// "depth" is the length of a group, so that a ladder of groups makes a long sum too.
OpSpace QuantizedSpace(const char* variant, int64_t bits, const std::string& element) {
  const bool integer = element == "uint";
  OpSpace space = {kQuantizedLinear,
                   {{"rows", 5, 3, 8192}, {"columns", 45, 3, 262144}, {"depth", 22, 2, 32768, 2}, {"group_count", 3, 1, 2048}}};
  if (!integer) space.factors = {{"rows_of_a_block", {"1", "7"}}};
  space.variant = variant;
  space.make = [=](const Point& p) {
    const int64_t n = p["columns"];
    const int64_t k = p["depth"] * p["group_count"];
    const int64_t block_rows = p.Is("rows_of_a_block", "7") ? 7 : 1;
    const Shape blocks = {(n + block_rows - 1) / block_rows, p["group_count"]};
    const double scale = PowerOfTwoBelow((integer ? 4.0 / (1 << bits) : 1) / std::sqrt(k));
    // In fp16 the scales of a long sum would be subnormal.
    OperandRecipe scales = Weight(blocks, std::max(scale, 0x1p-12) / 4, std::max(scale, 0x1p-12));
    if (p.whole) scales = scales.With([mean = scales.mean](int64_t, double value, Random&) { return value > mean ? 2 * mean : mean; });
    OpRecipe recipe{.operands = {p.SparseTerms(Input({p["rows"], k}), k),
                                 element == "e4m3" ? p.Terms(Weight({n, k})).As(kF8E4M3).AsBytes() : Codes({n, k * bits / 8})},
                    .attributes = {{"bits", bits}, {"element", element}, {"block_rows", block_rows}}};
    AddEpilogue(p, {p["rows"], n}, recipe);
    recipe.operands.push_back(scales);
    // GPTQ stores zero points less one, so one of 4 bits can be 16.
    if (integer) recipe.operands.push_back(Codes(blocks, bits == 4 ? 17 : 256));
    return recipe;
  };
  return space;
}

// A quarter of the choices go to the last expert, and some experts get none.
OpRecipe Experts(const Point& p) {
  const int64_t count = p["experts"];
  const int64_t n = p["columns"];
  const bool floats = !p.levels.contains("codes");
  const int64_t groups = floats ? 1 : p["group_count"];
  const int64_t k = p["depth"] * groups;
  const Shape routes = {p["rows"], p["choices"]};
  OpRecipe recipe{.operands = {
      p.SparseTerms(Input(p.Is("inputs", "shared") ? Shape{routes[0], k} : Shape{routes[0], routes[1], k}), k),
      p.Terms(Weight({count, n, k}, 1 / std::sqrt(k))),
      Indices(routes, {}).With([count](int64_t i, double, Random& random) { return i % 4 == 0 ? count - 1 : random.Below(count); }),
      Indices({routes[0]}, {}).With([](int64_t i, double, Random&) { return i % 7 != 3; })}};
  if (floats) return recipe;
  const bool integer = p.Is("codes", "uint4") || p.Is("codes", "uint8");
  const int64_t bits = p.Is("codes", "uint4") || p.Is("codes", "e2m1") ? 4 : 8;
  const int64_t block_rows = p.Is("codes", "e4m3") ? 7 : 1;
  const Shape blocks = {count, (n + block_rows - 1) / block_rows, groups};
  const double scale = std::max(PowerOfTwoBelow((integer ? 4.0 / (1 << bits) : 1) / std::sqrt(k)), 0x1p-12);
  recipe.operands[1] = p.Is("codes", "e4m3") ? p.Terms(Weight({count, n, k})).As(kF8E4M3).AsBytes() : Codes({count, n, k * bits / 8});
  OperandRecipe scales = Weight(blocks).With([scale](int64_t, double value, Random&) { return value > 0 ? 2 * scale : scale; });
  recipe.operands.push_back(p.Is("codes", "e2m1") ? scales.As(kF8E8M0) : scales);
  if (p.Is("codes", "uint4")) recipe.operands.push_back(Codes(blocks, 16));
  recipe.attributes = {{"bits", bits}, {"element", integer ? "uint" : p.levels.at("codes")}, {"block_rows", block_rows}};
  return recipe;
}

void AddExperts(Recipes& recipes) {
  recipes.insert(recipes.end(), {
      {kExpertLinear, "one_token", {Input({1, 67}), Weight({9, 131, 67}, 0.125), Indices({1, 3}, {8, 0, 4})}},
      {kExpertLinear, "one_busy_expert", {Input({300, 1, 33}), Weight({3, 17, 33}, 0.125), Indices({300, 1}, std::vector<double>(300, 1))}},
      {kExpertLinear, "no_expert", {Input({3, 9}).Poison(9, 9), Weight({2, 5, 9}), Indices({3, 2}, {-1, 1, 0, 1, 2, 2147483647}), Indices({3}, {1, 0, -1})}},
      {kExpertLinear, "unchosen_nan", {Input({2, 9}), Weight({3, 5, 9}).Poison(45, 45), Indices({2, 2}, {0, 2, 2, 2})}},
  });
}

OpRecipe Convolution(const Point& p) {
  const Shape kernel = {p["kernel_height"], p["kernel_width"]};
  const Shape stride = p.Is("strides", "1") ? Shape{1, 1} : p.Is("strides", "2") ? Shape{2, 2} : Shape{2, 5};
  const Shape dilation = p.Is("dilations", "1") ? Shape{1, 1} : Shape{2, 3};
  const Shape reach = {(kernel[0] - 1) * dilation[0], (kernel[1] - 1) * dilation[1]};
  Shape padding = {0, 0, 0, 0};
  if (p.Is("border", "same")) padding = {reach[0] / 2, reach[0] / 2, reach[1] / 2, reach[1] / 2};
  if (p.Is("border", "uneven")) padding = {0, std::min<int64_t>(reach[0], 1), reach[1], 0};
  // The dimensions "height" and "width" are the result's.
  const Shape x = {p["batch"], (p["height"] - 1) * stride[0] + 1 + reach[0] - padding[0] - padding[1],
                   (p["width"] - 1) * stride[1] + 1 + reach[1] - padding[2] - padding[3], p["depth"] * p["group_count"]};
  const Shape filters = {p["filters"] * p["group_count"], kernel[0], kernel[1], p["depth"]};
  OpRecipe recipe{.operands = {p.Terms(Input(x)), p.SparseTerms(Filters(filters), NumElements(filters) / filters[0])},
                  .attributes = {{"stride", stride}, {"dilation", dilation}, {"padding", padding}, {"groups", p["group_count"]}}};
  AddEpilogue(p, {p["batch"], p["height"], p["width"], filters[0]}, recipe);
  return recipe;
}

Spaces FamilySpaces() {
  const std::vector<Dimension> matrices = {{"rows", 5, 3, 131072}, {"columns", 45, 3, 262144}, {"depth", 67, 3, 131072}};
  std::vector<Dimension> batched = matrices;
  batched.insert(batched.begin(), {"batch", 2, 1, 65536});
  const std::vector<Dimension> routed = {{"rows", 9, 3, 8192}, {"choices", 3, 2, 16}, {"experts", 5, 3, 512}, {"columns", 45, 3, 32768}, {"depth", 22, 2, 32768, 2}};
  std::vector<Dimension> grouped = routed;
  grouped.push_back({"group_count", 3, 1, 2048});
  const Factor inputs = {"inputs", {"shared", "each"}};
  return {
      {kExpertLinear, routed, {inputs}, [](const Point& p) {
         OpRecipe recipe = Experts(p);
         recipe.attributes["element"] = "uint";
         return recipe;
       }},
      {kExpertLinear, grouped, {inputs, {"codes", {"e4m3", "e2m1", "uint4", "uint8"}}}, Experts, "quantized"},
      {kLinear, matrices, {{"matrix", {"weight", "input"}}}, [](const Point& p) {
         OperandRecipe weight = Filters({p["columns"], p["depth"]});
         if (p.Is("matrix", "input")) weight.kind = kInput;
         OpRecipe recipe{.operands = {p.Terms(Input({p["rows"], p["depth"]})), p.SparseTerms(weight, p["depth"])}};
         AddEpilogue(p, {p["rows"], p["columns"]}, recipe);
         return recipe;
       }},
      QuantizedSpace("w4", 4, "uint"), QuantizedSpace("w8", 8, "uint"),
      QuantizedSpace("fp4", 4, "e2m1"), QuantizedSpace("fp8", 8, "e4m3"),
      {kMatmul, batched, {{"transpose_b", {"0", "1"}}}, [](const Point& p) {
         Shape b = {p["batch"], p["depth"], p["columns"]};
         if (p.Is("transpose_b", "1")) std::swap(b[1], b[2]);
         return OpRecipe{.operands = {p.SparseTerms(Input({p["batch"], p["rows"], p["depth"]}), p["depth"]),
                                      p.Terms(Input(b, 1 / std::sqrt(p["depth"])))}};
       }},
      {kConv,
       {{"batch", 2, 1, 512}, {"height", 5, 2, 2048}, {"width", 4, 1, 65536}, {"depth", 3, 1, 4096}, {"filters", 3, 3, 4096},
        {"group_count", 2, 1, 8192}, {"kernel_height", 2, 1, 32}, {"kernel_width", 3, 2, 128}},
       {{"strides", {"1", "2", "uneven"}}, {"dilations", {"1", "uneven"}}, {"border", {"none", "same", "uneven"}}}, Convolution},
  };
}
// clang-format on

const OpFamilyCases kCases({AddProducts, AddFloatCodes, AddConvolutions, AddExperts}, FamilySpaces);

}  // namespace
}  // namespace npukit::conformance
