#include "models/checkpoint/quantized_checkpoint.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <initializer_list>
#include <numeric>
#include <string_view>
#include <vector>

#include "absl/strings/strip.h"
#include "models/checkpoint/code_layouts.h"
#include "sdk/base/status.h"
#include "sdk/compiler/quantized_weight.h"
#include "sdk/quant/grid.h"
#include "sdk/tensor/layout.h"

namespace npukit {

namespace {

using Container = StoredFormat::Container;

// transformers' block for a config of the method fp8 that gives none.
constexpr int64_t kUsualFp8Block = 128;

int64_t CeilDiv(int64_t a, int64_t b) { return (a + b - 1) / b; }

std::string ModuleOf(const std::string& tensor) {
  return std::string(absl::StripSuffix(tensor, ".weight"));
}

Tensor Transposed(const Tensor& x) { return Transpose(x, std::array<int64_t, 2>{1, 0}); }

Tensor Scalar(float value) { return Tensor::FromFloats({1}, std::span(&value, 1)); }

Shape Squeezed(Shape shape) {
  while (!shape.empty() && shape.back() == 1) shape.pop_back();
  return shape;
}

// The blocks of a matrix as they are stored. The last of a row or of a column may be short.
struct Blocks {
  Blocks(const StoredFormat& format, const StoredMatrix& matrix)
      : rows(format.block_rows == 0 ? matrix.outputs : std::min(format.block_rows, matrix.outputs)),
        columns(format.block_columns == 0 ? matrix.inputs
                                          : std::min(format.block_columns, matrix.inputs)),
        grid{CeilDiv(matrix.outputs, rows), CeilDiv(matrix.inputs, columns)} {}

  int64_t rows;
  int64_t columns;
  Shape grid;
};

// A QuantizedType has no short block in a row, and integers have scales for each row. Where the
// stored blocks are otherwise, they are cut into smaller ones that repeat the scale.
absl::StatusOr<QuantizedType> TypeOf(const StoredFormat& format, const StoredMatrix& matrix) {
  const Blocks blocks(format, matrix);
  const bool keeps_rows = format.element->floating && blocks.grid != Shape{1, 1};
  const QuantizedType type{format.element, std::gcd(blocks.columns, matrix.inputs),
                           keeps_rows ? blocks.rows : 1, format.scale, format.has_zero_points};
  if (type.block_columns * type.element->bits % 8 == 0) return type;
  return Unsupported(matrix.tensor, " has rows of ", matrix.inputs, " in groups of ",
                     blocks.columns, "; for 4-bit codes both must be even");
}

// Reads one matrix, which may be one expert's part of tensors that hold all.
class MatrixReader {
 public:
  MatrixReader(const Checkpoint& checkpoint, const StoredMatrix& matrix, const StoredFormat& format,
               int64_t expert)
      : checkpoint_(checkpoint), matrix_(matrix), format_(format), expert_(expert) {}

  absl::StatusOr<QuantizedProjection> Read() {
    // These change the inputs or the weights in ways that the config does not tell.
    for (const std::string& name : {module_ + ".pre_quant_scale", module_ + ".bitmask"}) {
      if (checkpoint_.Has(name)) return Unsupported("tensor ", name, " is not implemented");
    }
    if (matrix_.transposed && !IsByColumn() && format_.container != Container::kBlocks)
      return Unsupported("tensor ", tensor_,
                         " is transposed, which is not implemented for this format");
    SettleFormat();
    QuantizedProjection result{.activations = format_.activations};
    QuantizedWeight& weight = result.weight;
    NPUKIT_ASSIGN_OR_RETURN(weight.type, TypeOf(format_, matrix_));
    NPUKIT_ASSIGN_OR_RETURN(weight.codes, Codes(weight.type));
    weight.codes.role = matrix_.role;
    NPUKIT_ASSIGN_OR_RETURN(const Weight scales, Scales());
    weight.scales = Refined(scales, weight.type);
    if (format_.has_zero_points) {
      NPUKIT_ASSIGN_OR_RETURN(const Weight zero_points, ZeroPoints());
      weight.zero_points = Refined(zero_points, weight.type);
    }
    if (HasTensorScale(weight.type)) {
      NPUKIT_ASSIGN_OR_RETURN(weight.tensor_scale,
                              Factor(tensor_ + (IsPacked() ? "_global_scale" : "_scale_2")));
    }
    if (format_.has_activation_scale) {
      NPUKIT_ASSIGN_OR_RETURN(
          result.activation_scale,
          Factor(FirstOf({module_ + ".input_global_scale", module_ + ".activation_scale",
                          tensor_ + "_activation_scale", module_ + ".input_scale"})));
    }
    NPUKIT_RETURN_IF_ERROR(Reorder(weight));
    return result;
  }

 private:
  int bits() const { return format_.element->bits; }
  int64_t WordsFor(int64_t count) const { return CeilDiv(count * bits(), 32); }
  Shape grid() const { return Blocks(format_, matrix_).grid; }
  bool IsPacked() const { return format_.container == Container::kPacked; }

  // Whether the first axis of each tensor runs along the inputs.
  bool IsByColumn() const {
    return format_.container == Container::kAwq || format_.container == Container::kGptq;
  }

  // The first that is stored, or else the last.
  std::string FirstOf(std::initializer_list<std::string> names) const {
    return *std::find_if(names.begin(), names.end() - 1,
                         [&](const std::string& name) { return checkpoint_.Has(name); });
  }

  std::string ScalesName() const {
    if (IsByColumn()) return module_ + ".scales";
    if (format_.container == Container::kBlocks) return tensor_ + "_scales";
    return FirstOf({tensor_ + "_scale_inv", tensor_ + "_scale"});
  }

  // Fills in what the config leaves to the tensors.
  void SettleFormat() {
    const bool floating = format_.element->floating.has_value();
    format_.has_zero_points |= !floating && checkpoint_.Has(tensor_ + "_zero_point");
    const std::optional<TensorType> scales = checkpoint_.TypeOf(ScalesName());
    if (!scales.has_value() || !floating || bits() != 8) return;
    const bool are_exponents = scales->dtype == DType::kU8 || scales->dtype == DType::kF8E8M0;
    format_.scale = are_exponents ? DType::kF8E8M0 : DType::kF32;
    if (!format_.block_is_open) return;
    const int64_t count = scales->elements() / std::max<int64_t>(matrix_.experts, 1);
    const bool is_fused_pair = matrix_.experts > 0 && count == 2 && scales->dim(-1) == 1;
    if (count == 1 || count == matrix_.outputs || is_fused_pair) {
      format_.block_rows = matrix_.outputs / count;
    } else {
      format_.block_rows = format_.block_columns = kUsualFp8Block;
    }
  }

  // A tensor of this type, but for last axes of size 1, which tools add and drop freely.
  absl::StatusOr<Weight> Get(const std::string& name, const TensorType& type) const {
    TensorType whole = type;
    if (matrix_.experts > 0) whole.shape.insert(whole.shape.begin(), matrix_.experts);
    const std::optional<TensorType> found = checkpoint_.TypeOf(name);
    if (found.has_value() && Squeezed(found->shape) == Squeezed(whole.shape))
      whole.shape = found->shape;
    NPUKIT_ASSIGN_OR_RETURN(const Weight stored, checkpoint_.Get(name, whole, {}));
    return stored.Derive(type, [shape = type.shape, expert = expert_](const Tensor& x) {
      const int64_t size = NumElements(shape);
      return x.Reshaped({x.elements() / size, size}).Row(expert).Reshaped(shape);
    });
  }

  // As Get, for a tensor whose bytes `transform` turns into `result`.
  absl::StatusOr<Weight> Convert(const std::string& name, const TensorType& stored,
                                 const TensorType& result,
                                 std::function<Tensor(const Tensor&)> transform) const {
    NPUKIT_ASSIGN_OR_RETURN(const Weight weight, Get(name, stored));
    return weight.Derive(result, std::move(transform));
  }

  absl::StatusOr<Weight> Codes(const QuantizedType& type) const {
    const int64_t n = matrix_.outputs;
    const int64_t k = matrix_.inputs;
    const int bits = this->bits();
    const TensorType codes = type.CodesType({n, k});
    const auto as_codes = [codes](const Tensor& x) { return Reinterpret(x, codes); };
    // Words are little-endian and fill from their low bits, so their bytes are already the codes.
    const auto of_words = [codes](const Tensor& words) {
      const Tensor bytes = Reinterpret(words, {DType::kU8, {words.dim(0), words.dim(1) * 4}});
      return bytes.type() == codes ? bytes : Slice(bytes, 1, 0, codes.dim(1));
    };
    switch (format_.container) {
      case Container::kBlocks:
        return Convert(tensor_ + "_blocks",
                       {DType::kU8, {n, k / type.block_columns, type.block_columns / 2}}, codes,
                       as_codes);
      case Container::kAwq:
        return Convert(
            module_ + ".qweight", {DType::kI32, {k, WordsFor(n)}}, codes, [=](const Tensor& x) {
              return PackCodes(Transposed(UnpackFields(x, bits, n, FieldOrder::kAwq)), bits);
            });
      case Container::kGptq:
        return Convert(module_ + ".qweight", {DType::kI32, {WordsFor(k), n}}, codes,
                       [=](const Tensor& x) { return of_words(Transposed(x)); });
      case Container::kPacked:
        if (format_.element->floating) return Get(tensor_ + "_packed", codes);
        return Convert(tensor_ + "_packed", {DType::kI32, {n, WordsFor(k)}}, codes, of_words);
      case Container::kPlain:
        break;
    }
    if (format_.element->floating)
      return Convert(tensor_, {bits == 8 ? DType::kF8E4M3 : DType::kU8, codes.shape}, codes,
                     as_codes);
    return Convert(tensor_, {DType::kI8, {n, k}}, codes,
                   [bits](const Tensor& x) { return PackCodes(OffsetSigned(x, bits), bits); });
  }

  absl::StatusOr<Weight> Scales() const {
    const std::string name = ScalesName();
    const TensorType scales{format_.scale, grid()};
    if (IsByColumn())
      return Convert(name, {DType::kF32, {scales.dim(1), scales.dim(0)}}, scales, Transposed);
    const std::optional<TensorType> found = checkpoint_.TypeOf(name);
    if (format_.scale != DType::kF8E8M0 || !found.has_value() || found->dtype != DType::kU8)
      return Get(name, scales);
    return Convert(name, {DType::kU8, scales.shape}, scales,
                   [scales](const Tensor& x) { return Reinterpret(x, scales); });
  }

  absl::StatusOr<Weight> ZeroPoints() const {
    const TensorType zeros{DType::kU8, grid()};
    const int64_t rows = zeros.dim(0);
    const int bits = this->bits();
    if (IsByColumn()) {
      const FieldOrder order =
          format_.container == Container::kAwq ? FieldOrder::kAwq : FieldOrder::kPlain;
      return Convert(module_ + ".qzeros", {DType::kI32, {zeros.dim(1), WordsFor(rows)}}, zeros,
                     [=, offset = format_.zero_point_offset](const Tensor& x) {
                       return Transposed(UnpackFields(x, bits, rows, order, offset));
                     });
    }
    // Newer releases of compressed-tensors pack them down the rows, and older ones do not.
    const std::string name = tensor_ + "_zero_point";
    const std::optional<TensorType> found = checkpoint_.TypeOf(name);
    if (found.has_value() && found->dtype == DType::kI8) {
      return Convert(name, {DType::kI8, zeros.shape}, zeros,
                     [bits](const Tensor& x) { return OffsetSigned(x, bits); });
    }
    return Convert(
        name, {DType::kI32, {WordsFor(rows), zeros.dim(1)}}, zeros,
        [=](const Tensor& x) { return Transposed(UnpackFields(Transposed(x), bits, rows)); });
  }

  // One number that multiplies. compressed-tensors stores its reciprocal, as a "global scale".
  absl::StatusOr<Weight> Factor(const std::string& name) const {
    const TensorType one{DType::kF32, {1}};
    return Convert(name, one, one, [divides = name.ends_with("_global_scale")](const Tensor& x) {
      const float value = x.ToFloats()[0];
      return Scalar(divides ? 1 / value : value);
    });
  }

  // From an entry for each stored block to one for each block of `type`.
  Weight Refined(const Weight& stored, const QuantizedType& type) const {
    const Shape shape = type.ScalesType({matrix_.outputs, matrix_.inputs}).shape;
    if (shape == stored.type.shape) return stored;
    return stored.Derive({stored.type.dtype, shape},
                         [=, blocks = Blocks(format_, matrix_)](const Tensor& x) {
                           std::vector<int64_t> rows(shape[0]);
                           std::vector<int64_t> columns(shape[1]);
                           for (int64_t i = 0; i < shape[0]; ++i)
                             rows[i] = i * type.block_rows / blocks.rows;
                           for (int64_t i = 0; i < shape[1]; ++i)
                             columns[i] = i * type.block_columns / blocks.columns;
                           return Take(Take(x, 1, columns), 0, rows);
                         });
  }

  // `g_idx` gives each column its group. Sorting the columns by it makes the groups contiguous, and
  // the product then takes its inputs in that order.
  absl::Status Reorder(QuantizedWeight& weight) const {
    const std::string name = IsByColumn() ? module_ + ".g_idx" : tensor_ + "_g_idx";
    if (!format_.is_reordered && !checkpoint_.Has(name)) return absl::OkStatus();
    const int64_t k = matrix_.inputs;
    NPUKIT_ASSIGN_OR_RETURN(const Weight stored, Get(name, {DType::kI32, {k}}));
    NPUKIT_ASSIGN_OR_RETURN(const Tensor tensor, stored.Materialize());
    const std::span<const int32_t> groups = tensor.values<int32_t>();
    std::vector<int64_t> order(k);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](int64_t column) { return groups[column]; });
    const int64_t size = Blocks(format_, matrix_).columns;
    for (int64_t i = 0; i < k; ++i) {
      if (groups[order[i]] == i / size) continue;
      return InvalidArgument("tensor ", name, " does not deal ", k, " columns into groups of ",
                             size, ", as config.json implies");
    }
    if (std::ranges::is_sorted(groups)) return absl::OkStatus();
    weight.column_order =
        Weight::Of(Tensor::FromInts({k}, std::vector<int32_t>(order.begin(), order.end())));
    weight.codes = weight.codes.Derive(
        weight.codes.type, [columns = *weight.column_order, bits = bits(), k](const Tensor& x) {
          Tensor sorted = Tensor::Zeros(x.type());
          const std::vector<int32_t> sources = columns.Materialize()->ToInts();
          const uint8_t* const in = x.values<uint8_t>().data();
          uint8_t* const out = sorted.mutable_values<uint8_t>().data();
          for (int64_t first = 0; first < x.dim(0) * k; first += k) {
            for (int64_t i = 0; i < k; ++i)
              PutCode(out, first + i, bits, CodeAt(in, first + sources[i], bits));
          }
          return sorted;
        });
    return absl::OkStatus();
  }

  const Checkpoint& checkpoint_;
  const StoredMatrix& matrix_;
  const std::string& tensor_ = matrix_.tensor;
  const std::string module_ = ModuleOf(tensor_);
  StoredFormat format_;
  int64_t expert_;
};

// For a checkpoint of shapes or of seeded weights: what it would hold in this format.
absl::StatusOr<QuantizedProjection> Imitate(const Checkpoint& checkpoint,
                                            const StoredMatrix& matrix,
                                            const StoredFormat& format) {
  NPUKIT_ASSIGN_OR_RETURN(const QuantizedType type, TypeOf(format, matrix));
  Shape shape = {matrix.outputs, matrix.inputs};
  if (matrix.experts > 0) shape.insert(shape.begin(), matrix.experts);
  NPUKIT_ASSIGN_OR_RETURN(Weight floats,
                          checkpoint.Get(matrix.tensor, {DType::kF32, shape},
                                         {0, 1 / std::sqrt(static_cast<double>(matrix.inputs))}));
  floats.role = matrix.role;
  QuantizedProjection result{Quantize(floats, type, QuantizationMethod::kAbsmax),
                             format.activations};
  if (format.has_activation_scale) result.activation_scale = Weight::Of(Scalar(1));
  if (!format.is_reordered) return result;
  shape.erase(shape.end() - 2);
  Weight& order = result.weight.column_order.emplace(Weight{{DType::kI32, shape}});
  if (!floats.load) return result;
  order.load = [shape] {
    std::vector<int32_t> columns(NumElements(shape));
    for (size_t i = 0; i < columns.size(); ++i) columns[i] = i % shape.back();
    return Tensor::FromInts(shape, columns);
  };
  return result;
}

}  // namespace

absl::StatusOr<QuantizedCheckpoint> QuantizedCheckpoint::Open(const Checkpoint& checkpoint,
                                                              const ModuleOptions& options) {
  NPUKIT_ASSIGN_OR_RETURN(QuantizationConfig config,
                          QuantizationConfig::Read(checkpoint, options.precision));
  return QuantizedCheckpoint(checkpoint, std::move(config),
                             std::max<int64_t>(options.tensor_parallel_size, 1));
}

bool QuantizedCheckpoint::HasCodes(const std::string& tensor) const {
  const std::optional<TensorType> own = checkpoint_->TypeOf(tensor);
  if (own.has_value() && SizeOf(own->dtype) == 1) return true;
  // Floats with scales beside them are not the model's weights yet, unless the scales are strays.
  if (own.has_value() && config_.rules.empty()) return false;
  return checkpoint_->Has(ModuleOf(tensor) + ".qweight") ||
         std::ranges::any_of(std::array{"_packed", "_blocks", "_scale", "_scale_inv"},
                             [&](const char* suffix) { return checkpoint_->Has(tensor + suffix); });
}

absl::StatusOr<std::optional<QuantizedProjection>> QuantizedCheckpoint::Read(
    const StoredMatrix& matrix) const {
  const std::string module = ModuleOf(matrix.tensor);
  const StoredFormat* format = config_.FormatOf(module);
  if (!checkpoint_->is_stored()) {
    if (format == nullptr || config_.Ignores(module)) return std::nullopt;
    const bool applies =
        matrix.role == WeightRole::kExpert ||
        (matrix.role == WeightRole::kProjection && format->container != Container::kBlocks);
    if (!applies) return std::nullopt;
    return Imitate(*checkpoint_, matrix, *format);
  }
  if (!HasCodes(matrix.tensor)) return std::nullopt;
  // A config may name the modules as transformers does after loading, which is not as they are
  // stored. With one format there is no doubt all the same.
  const auto& rules = config_.rules;
  if (format == nullptr && !rules.empty() &&
      std::ranges::count(rules, rules[0].format, &QuantizationConfig::Rule::format) ==
          std::ssize(rules))
    format = &rules[0].format;
  if (format == nullptr) {
    return InvalidArgument(checkpoint_->folder(), ": tensor ", matrix.tensor,
                           " is quantized, but no `quantization_config` in config.json covers it");
  }
  if (matrix.experts == 0) return MatrixReader(*checkpoint_, matrix, *format, 0).Read();
  std::vector<QuantizedProjection> experts;
  for (int64_t expert = 0; expert < matrix.experts; ++expert) {
    NPUKIT_ASSIGN_OR_RETURN(experts.emplace_back(),
                            MatrixReader(*checkpoint_, matrix, *format, expert).Read());
  }
  return StackExperts(experts);
}

void QuantizedCheckpoint::LetChipsSplitRows(QuantizedWeight& weight) const {
  const int64_t rows = weight.codes.type.dim(-2);
  const int64_t old_height = weight.type.block_rows;
  if (chips_ == 1 || rows % chips_ != 0 || rows / chips_ % old_height == 0) return;
  const int64_t height = weight.type.block_rows = std::gcd(old_height, rows / chips_);
  TensorType type = weight.scales.type;
  const int64_t axis = type.rank() - 2;
  std::vector<int64_t> bands(type.shape[axis] = rows / height);
  for (int64_t i = 0; i < std::ssize(bands); ++i) bands[i] = i * height / old_height;
  weight.scales = weight.scales.Derive(type, [=](const Tensor& x) { return Take(x, axis, bands); });
}

void QuantizedCheckpoint::LetChipsSplitInputs(QuantizedProjection& projection,
                                              int64_t inputs) const {
  std::optional<ActivationFormat>& rounding = projection.activations;
  if (chips_ > 1 && inputs % chips_ == 0 && rounding.has_value() && rounding->group_size > 0)
    rounding->group_size = std::gcd(rounding->group_size, inputs / chips_);
}

bool AreAlike(const QuantizedProjection& a, const QuantizedProjection& b) {
  return a.weight.type == b.weight.type && a.activations == b.activations;
}

QuantizedProjection StackExperts(std::span<const QuantizedProjection> experts) {
  std::vector<QuantizedWeight> matrices;
  std::vector<Weight> scales;
  for (const QuantizedProjection& expert : experts) {
    matrices.push_back(expert.weight);
    if (expert.activation_scale.has_value()) scales.push_back(*expert.activation_scale);
  }
  QuantizedProjection stack{StackMatrices(matrices), experts.front().activations};
  if (scales.empty()) return stack;
  stack.activation_scale =
      StackWeights(std::move(scales)).Derive({DType::kF32, {1}}, [](const Tensor& all) {
        return Scalar(std::ranges::max(all.ToFloats()));
      });
  return stack;
}

}  // namespace npukit
