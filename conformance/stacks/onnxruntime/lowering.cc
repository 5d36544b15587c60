#include "conformance/stacks/onnxruntime/lowering.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <string>

namespace npukit::ort {
namespace {

// A weight that is not fp32 is widened about this many elements at a time, so that a large one is
// never copied whole.
constexpr int64_t kSlabElements = int64_t{1} << 22;

class Lowering {
 public:
  Lowering(const Node& node, const std::vector<Operand>& operands, ModelBuilder& model)
      : node_(node), operands_(operands), model_(model) {}

  Name Result() {
    using Rules = std::map<std::string, Name (Lowering::*)()>;
    static const Rules in_declared_type = {
        {"cast", &Lowering::Cast},           {"concat", &Lowering::Concat},
        {"gather", &Lowering::Gather},       {"pad", &Lowering::Pad},
        {"reshape", &Lowering::Reshape},     {"slice", &Lowering::Slice},
        {"transpose", &Lowering::Transpose}, {"upsample", &Lowering::Upsample},
    };
    static const Rules in_fp32 = {
        {"activation", &Lowering::Activation},
        {"add", &Lowering::Binary},
        {"affine", &Lowering::Affine},
        {"batch_norm", &Lowering::BatchNorm},
        {"conv", &Lowering::Conv},
        {"div", &Lowering::Binary},
        {"gated", &Lowering::Gated},
        {"group_norm", &Lowering::GroupNorm},
        {"layer_norm", &Lowering::LayerNorm},
        {"linear", &Lowering::Linear},
        {"matmul", &Lowering::Matmul},
        {"mean", &Lowering::Mean},
        {"mul", &Lowering::Binary},
        {"pool", &Lowering::Pool},
        {"quantized_linear", &Lowering::Linear},
        {"rms_norm", &Lowering::RmsNorm},
        {"rope", &Lowering::Rope},
        {"rope_table", &Lowering::RopeTable},
        {"softmax", &Lowering::Softmax},
        {"sub", &Lowering::Binary},
        {"unary", &Lowering::Unary},
    };
    if (in_declared_type.contains(node_.op)) return (this->*in_declared_type.at(node_.op))();
    return model_.Cast((this->*in_fp32.at(node_.op))(), NPUKIT_F32, node_.type.dtype);
  }

 private:
  bool Has(int operand) const { return !Stored(operand).empty(); }
  const Name& Stored(int operand) const { return operands_.at(operand).name; }
  const Shape& ShapeOf(int operand) const { return operands_.at(operand).type.shape; }
  int32_t DtypeOf(int operand) const { return operands_.at(operand).type.dtype; }
  Name Wide(int operand) { return model_.Cast(Stored(operand), DtypeOf(operand), NPUKIT_F32); }

  Name Add(const Name& a, const Name& b) { return model_.Op("Add", {a, b}); }
  Name Mul(const Name& a, const Name& b) { return model_.Op("Mul", {a, b}); }
  Name AddIfPresent(const Name& x, int operand) { return Has(operand) ? Add(x, Wide(operand)) : x; }

  [[noreturn]] void RefuseValueOf(const std::string& key) const {
    throw Error(NPUKIT_UNSUPPORTED, node_.op + " has no " + key + " " + node_.strings.at(key));
  }

  // ---- Data movement ----

  Name Reshape() { return model_.Reshape(Stored(0), node_.type.shape); }

  Name Transpose() {
    return ShapeOf(0).empty() ? Stored(0) : model_.Transpose(Stored(0), node_.ints.at("perm"));
  }

  Name Slice() {
    return model_.Slice(Stored(0), node_.Int("axis"), node_.Int("start"), node_.Int("size"));
  }

  Name Concat() {
    std::vector<Name> parts;
    parts.reserve(operands_.size());
    for (const Operand& operand : operands_) parts.push_back(operand.name);
    return model_.Concat(parts, node_.Int("axis"));
  }

  // ONNX Runtime's Pad has no 16-bit kernels, and its Concat has.
  Name Pad() {
    const int64_t axis = node_.Int("axis");
    const auto zeros = [&](int64_t length) {
      Type type = node_.type;
      type.shape.at(axis) = length;
      return model_.Filled(type, 0);
    };
    std::vector<Name> parts = {Stored(0)};
    if (node_.Int("before") > 0) parts.insert(parts.begin(), zeros(node_.Int("before")));
    if (node_.Int("after") > 0) parts.push_back(zeros(node_.Int("after")));
    return model_.Concat(parts, axis);
  }

  // ONNX counts a negative index from the end and fails on one outside the table. So this gathers
  // with clipped indices, appends a row of zeros, and gathers again to put it where they differ.
  Name Gather() {
    const int64_t count = CountElements(ShapeOf(1));
    const Name indices = model_.CastToInt64(model_.Reshape(Stored(1), {count}));
    const Name clipped =
        model_.Op("Clip", {indices, model_.Int(0), model_.Int(ShapeOf(0).at(0) - 1)});
    Type row = operands_[0].type;
    row.shape[0] = 1;
    const Name rows =
        model_.Concat({model_.Op("Gather", {Stored(0), clipped}), model_.Filled(row, 0)}, 0);
    Shape places(count);
    std::iota(places.begin(), places.end(), 0);
    const Name chosen = model_.Op(
        "Where", {model_.Op("Equal", {indices, clipped}), model_.Ints(places), model_.Int(count)});
    return model_.Reshape(model_.Op("Gather", {rows, chosen}), node_.type.shape);
  }

  // Resize finds its pixels in floating point, and the specification in integers.
  Name Upsample() {
    Name x = Stored(0);
    for (const int64_t axis : {1, 2}) {
      Shape sources(node_.type.shape.at(axis));
      for (int64_t i = 0; i < std::ssize(sources); ++i) {
        sources[i] = i * ShapeOf(0).at(axis) / std::ssize(sources);
      }
      x = model_.Op("Gather", {x, model_.Ints(sources)}, {{"axis", axis}});
    }
    return x;
  }

  // ---- Elementwise ----

  Name Cast() { return model_.Cast(Stored(0), DtypeOf(0), node_.type.dtype); }

  Name Binary() {
    static const std::map<std::string, std::string> ops = {
        {"add", "Add"}, {"sub", "Sub"}, {"mul", "Mul"}, {"div", "Div"}};
    return model_.Op(ops.at(node_.op), {Wide(0), Wide(1)});
  }

  Name Affine() {
    return Add(Mul(Wide(0), model_.Float(node_.Float("scale"))),
               model_.Float(node_.Float("shift")));
  }

  Name Activate(const Name& x) {
    const std::string& function = node_.strings.at("activation");
    if (function == "none") return x;
    if (function == "relu") return model_.Op("Relu", {x});
    if (function == "gelu") return model_.Op("Gelu", {x});
    if (function == "gelu_tanh") return model_.Op("Gelu", {x}, {{"approximate", "tanh"}});
    if (function == "quick_gelu") {
      return Mul(x, model_.Op("Sigmoid", {Mul(x, model_.Float(1.702F))}));
    }
    if (function == "silu") return Mul(x, model_.Op("Sigmoid", {x}));
    if (function == "tanh") return model_.Op("Tanh", {x});
    if (function == "sigmoid") return model_.Op("Sigmoid", {x});
    RefuseValueOf("activation");
  }

  Name Activation() { return Activate(Wide(0)); }
  Name Gated() { return Mul(Activate(Wide(0)), Wide(1)); }

  Name Unary() {
    static const std::map<std::string, std::string> ops = {
        {"sin", "Sin"}, {"cos", "Cos"}, {"exp", "Exp"}, {"log", "Log"}, {"sqrt", "Sqrt"}};
    const auto op = ops.find(node_.strings.at("function"));
    if (op == ops.end()) RefuseValueOf("function");
    return model_.Op(op->second, {Wide(0)});
  }

  // ---- Reductions and norms ----

  Attributes Epsilon() const { return {{"epsilon", node_.Float("epsilon")}}; }

  Name Mean() {
    return model_.Op("ReduceMean", {Wide(0), model_.Ints({node_.Int("axis")})},
                     {{"keepdims", int64_t{0}}});
  }

  Name Softmax() { return model_.Op("Softmax", {Wide(0)}); }
  Name RmsNorm() { return model_.Op("RMSNormalization", {Wide(0), Wide(1)}, Epsilon()); }

  // ONNX Runtime's LayerNormalization takes the variance as mean(x^2) - mean(x)^2, which cancels
  // in a row whose mean is far larger than its spread.
  Name LayerNorm() {
    const Name x = Wide(0);
    if (!model_.options().workarounds) {
      return AddIfPresent(model_.Op("LayerNormalization", {x, Wide(1)}, Epsilon()), 2);
    }
    const Name centered = model_.Op("Sub", {x, model_.Op("ReduceMean", {x, model_.Ints({-1})})});
    return AddIfPresent(model_.Op("RMSNormalization", {centered, Wide(1)}, Epsilon()), 2);
  }

  // Each group becomes one channel of an InstanceNormalization.
  Name GroupNorm() {
    const Shape& shape = ShapeOf(0);
    const int64_t groups = node_.Int("groups");
    const Name x = model_.Transpose(
        model_.Reshape(Wide(0), {shape.at(0), -1, groups, shape.back() / groups}), {0, 2, 1, 3});
    const Name zeros = model_.Filled({NPUKIT_F32, {groups}}, 0);
    const Name normal =
        model_.Op("InstanceNormalization", {x, Add(zeros, model_.Float(1)), zeros}, Epsilon());
    return Add(Mul(model_.Reshape(model_.Transpose(normal, {0, 2, 1, 3}), shape), Wide(1)),
               Wide(2));
  }

  Name BatchNorm() {
    const Name rows = model_.Reshape(Wide(0), {-1, ShapeOf(0).at(ShapeOf(0).size() - 1)});
    return model_.Reshape(
        model_.Op("BatchNormalization", {rows, Wide(1), Wide(2), Wide(3), Wide(4)}, Epsilon()),
        node_.type.shape);
  }

  // ---- Matrix products ----

  struct Rows {
    int64_t start;
    int64_t size;
  };

  Name StoredRows(int operand, Rows rows) {
    if (rows.size == ShapeOf(operand).at(0)) return Stored(operand);
    return model_.Slice(Stored(operand), 0, rows.start, rows.size);
  }

  Name WideRows(int operand, Rows rows) {
    return model_.Cast(StoredRows(operand, rows), DtypeOf(operand), NPUKIT_F32);
  }

  // At 4 bits, each group has its even columns first and then its odd ones, since interleaving
  // them would copy one byte at a time.
  Name DequantizedRows(Rows rows, int64_t depth) {
    const int64_t bits = node_.Int("bits");
    if (bits != 4 && bits != 8) {
      throw Error(NPUKIT_UNSUPPORTED, "quantized_linear has no bits " + std::to_string(bits));
    }
    const int64_t groups = ShapeOf(4).at(1);
    Name codes = StoredRows(1, rows);
    if (bits == 4) {
      const Name bytes = model_.Reshape(codes, {rows.size, groups, -1});
      const Name low = model_.Op("BitwiseAnd", {bytes, model_.Filled({NPUKIT_U8, {}}, 15)});
      const Name high = model_.Op("BitShift", {bytes, model_.Filled({NPUKIT_U8, {}}, 4)},
                                  {{"direction", "RIGHT"}});
      codes = model_.Reshape(model_.Concat({low, high}, 2), {rows.size, depth});
    }
    const Name zero_points = Has(5)
                                 ? StoredRows(5, rows)
                                 : model_.Filled({NPUKIT_U8, {rows.size, groups}}, 1 << (bits - 1));
    return model_.Op("DequantizeLinear", {codes, WideRows(4, rows), zero_points},
                     {{"axis", int64_t{1}}, {"block_size", depth / groups}});
  }

  Name Linear() {
    const int64_t width = ShapeOf(1).at(0);
    const int64_t depth = ShapeOf(0).at(ShapeOf(0).size() - 1);
    const int64_t slab =
        DtypeOf(1) == NPUKIT_F32 ? width : std::max<int64_t>(kSlabElements / depth, 1);
    Name x = Wide(0);
    if (node_.op == "quantized_linear" && node_.Int("bits") == 4) {
      // The columns take the order that DequantizedRows gives them.
      x = model_.Transpose(model_.Reshape(x, {-1, depth / ShapeOf(4).at(1) / 2, 2}), {0, 2, 1});
    }
    x = model_.Reshape(x, {-1, depth});
    std::vector<Name> parts;
    for (int64_t start = 0; start < width; start += slab) {
      const Rows rows = {start, std::min(slab, width - start)};
      std::vector<Name> operands = {
          x, node_.op == "linear" ? WideRows(1, rows) : DequantizedRows(rows, depth)};
      if (Has(2)) operands.push_back(WideRows(2, rows));
      parts.push_back(model_.Op("Gemm", operands, {{"transB", int64_t{1}}}));
    }
    const Name sums = parts.size() == 1 ? parts[0] : model_.Concat(parts, 1);
    return AddIfPresent(model_.Reshape(Activate(sums), node_.type.shape), 3);
  }

  Name Matmul() {
    Name b = Wide(1);
    if (node_.Int("transpose_b") != 0) {
      Shape perm(ShapeOf(1).size());
      std::iota(perm.begin(), perm.end(), 0);
      std::swap(perm.at(perm.size() - 2), perm.back());
      b = model_.Transpose(b, perm);
    }
    return model_.Op("MatMul", {Wide(0), b});
  }

  // ---- Images ----

  Name ChannelsFirst(int operand) { return model_.Transpose(Wide(operand), {0, 3, 1, 2}); }
  Name ChannelsLast(const Name& x) { return model_.Transpose(x, {0, 2, 3, 1}); }

  // ONNX lists the padding as top, left, bottom, right.
  Attributes StridesAndPads() const {
    const Shape& padding = node_.ints.at("padding");
    return {{"strides", node_.ints.at("stride")},
            {"pads", Shape{padding.at(0), padding.at(2), padding.at(1), padding.at(3)}}};
  }

  Name Conv() {
    Attributes attributes = StridesAndPads();
    attributes.emplace_back("dilations", node_.ints.at("dilation"));
    attributes.emplace_back("group", node_.Int("groups"));
    std::vector<Name> operands = {ChannelsFirst(0), ChannelsFirst(1)};
    if (Has(2)) operands.push_back(Wide(2));
    return AddIfPresent(ChannelsLast(Activate(model_.Op("Conv", operands, attributes))), 3);
  }

  Name Pool() {
    const std::string& reduction = node_.strings.at("reduction");
    if (reduction != "max" && reduction != "mean") RefuseValueOf("reduction");
    Attributes attributes = StridesAndPads();
    attributes.emplace_back("kernel_shape", node_.ints.at("window"));
    if (reduction == "mean") attributes.emplace_back("count_include_pad", int64_t{1});
    return ChannelsLast(
        model_.Op(reduction == "max" ? "MaxPool" : "AveragePool", {ChannelsFirst(0)}, attributes));
  }

  // ---- Rotary embeddings ----

  Name RopeTable() {
    const Name angles = Mul(model_.Reshape(Wide(0), {ShapeOf(0).at(0), ShapeOf(0).at(1), 1, 1}),
                            model_.Reshape(Wide(1), {ShapeOf(1).at(0), 1, 1, ShapeOf(1).at(1)}));
    return Mul(model_.Concat({model_.Op("Cos", {angles}), model_.Op("Sin", {angles})}, 2),
               model_.Float(node_.Float("scale")));
  }

  Name Rope() {
    const Shape& shape = ShapeOf(0);
    const int64_t pairs = ShapeOf(1).at(3);
    const Name table = Wide(1);
    const auto half = [&](int64_t index) {
      return model_.Reshape(model_.Slice(table, 2, index, 1), {shape.at(0), shape.at(1), pairs});
    };
    const Name x = model_.Reshape(Wide(0), {shape.at(0), shape.at(1), -1});
    return model_.Reshape(
        model_.Op("RotaryEmbedding", {x, half(0), half(1)},
                  {{"num_heads", shape.at(2)}, {"rotary_embedding_dim", 2 * pairs}}),
        shape);
  }

  const Node& node_;
  const std::vector<Operand>& operands_;
  ModelBuilder& model_;
};

}  // namespace

Name Lower(const Node& node, const std::vector<Operand>& operands, ModelBuilder& model) {
  return Lowering(node, operands, model).Result();
}

}  // namespace npukit::ort
