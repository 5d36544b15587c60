#include "sdk/compiler/quantization.h"

#include <algorithm>
#include <atomic>
#include <map>
#include <mutex>
#include <numeric>
#include <string>
#include <thread>
#include <utility>

#include "absl/log/check.h"
#include "sdk/base/status.h"
#include "sdk/compiler/quantized_weight.h"
#include "sdk/compiler/rewrite.h"
#include "sdk/quant/error_feedback.h"

namespace npukit {
namespace {

using QuantizedWeights = std::map<std::string, QuantizedWeight>;

absl::StatusOr<QuantizedType> TypeFor(const std::string& name, const Weight& floats,
                                      const QuantizationScheme& scheme) {
  const ElementFormat* element = FindElementFormat(scheme.element, scheme.bits);
  CHECK(element != nullptr) << scheme.element << " of " << scheme.bits << " bits";
  const int64_t width = floats.type.dim(-1);
  const int64_t group = std::gcd(width, scheme.group_size);
  if (group * element->bits % 8 != 0) {
    return InvalidArgument(name, " has rows of ", width, ", which give groups of ", group,
                           "; 4-bit groups must be even");
  }
  return QuantizedType{element, group, scheme.block_rows, scheme.scale, scheme.has_zero_points};
}

// Quantizes the weights that share a Hessian.
absl::StatusOr<QuantizedWeights> Calibrate(const Hessian& hessian, const WeightTable& weights,
                                           const QuantizationScheme& scheme) {
  NPUKIT_ASSIGN_OR_RETURN(const ErrorFeedback feedback,
                          WithContext(ErrorFeedback::Factor(hessian.sum, hessian.tokens),
                                      absl::StrCat("cannot calibrate ", hessian.weights.front())));
  QuantizedWeights done;
  for (const std::string& name : hessian.weights) {
    const Weight& floats = weights.at(name);
    NPUKIT_ASSIGN_OR_RETURN(const QuantizedType type, TypeFor(name, floats, scheme));
    NPUKIT_ASSIGN_OR_RETURN(done[name], Quantize(floats, type, scheme.method, feedback));
  }
  return done;
}

}  // namespace

absl::StatusOr<CalibratedWeights> CalibrateWeights(Calibration calibration,
                                                   const WeightTable& weights,
                                                   const QuantizationScheme& scheme) {
  const int64_t total = std::ssize(calibration.hessians);
  std::vector<absl::StatusOr<QuantizedWeights>> results(total);
  std::atomic<int64_t> next = 0;
  std::mutex mutex;
  int64_t done = 0;
  const auto work = [&] {
    for (int64_t i = next++; i < total; i = next++) {
      results[i] = Calibrate(std::exchange(calibration.hessians[i], {}), weights, scheme);
      const std::scoped_lock lock(mutex);
      if (calibration.progress) calibration.progress(++done, total);
    }
  };
  const int64_t threads =
      calibration.threads > 0 ? calibration.threads : std::thread::hardware_concurrency();
  std::vector<std::jthread> helpers;
  for (int64_t i = 1; i < std::min(threads, total); ++i) helpers.emplace_back(work);
  work();
  helpers.clear();

  CalibratedWeights all;
  for (absl::StatusOr<QuantizedWeights>& result : results) {
    NPUKIT_RETURN_IF_ERROR(result.status());
    all.by_name.merge(*result);
  }
  return all;
}

QuantizationScheme SchemeOf(const ModuleOptions& options) {
  QuantizationScheme scheme{.group_size = options.quantization_group_size,
                            .method = options.quantization_method};
  switch (options.quantization) {
    case Quantization::kNone:
    case Quantization::kW4A16:
      scheme.has_zero_points = scheme.method == QuantizationMethod::kSearch;
      break;
    case Quantization::kW8A8:
      scheme.activations = {"int8", "f32"};
      [[fallthrough]];
    case Quantization::kW8A16:
      scheme.bits = 8;
      break;
    case Quantization::kFp8:
      scheme.bits = 8;
      scheme.element = "e4m3";
      scheme.activations = {"e4m3", "f32"};
      break;
    case Quantization::kMxfp4:
      scheme.element = "e2m1";
      scheme.scale = DType::kF8E8M0;
      break;
    case Quantization::kW4A4:
      scheme.activations = {"e2m1", "e4m3", scheme.group_size};
      [[fallthrough]];
    case Quantization::kNvfp4:
      scheme.element = "e2m1";
      scheme.scale = DType::kF8E4M3;
      break;
  }
  // At fp32 a model gives the results of its dequantized weights, which an oracle can check.
  if (options.precision == Precision::kFp32) scheme.activations.reset();
  return scheme;
}

absl::Status QuantizeWeights(Module& module, const QuantizationScheme& scheme,
                             const CalibratedWeights* calibrated) {
  QuantizedWeights quantized = calibrated != nullptr ? calibrated->by_name : QuantizedWeights();
  const auto quantize = [&](ValueId, Node node, GraphBuilder& builder) {
    if (!IsQuantizable(node, builder.graph(), module.weights)) return builder.Add(std::move(node));
    const std::string name = builder.graph().nodes[node.operands[1]].name;
    if (!quantized.contains(name)) {
      const Weight& floats = module.weights.at(name);
      const absl::StatusOr<QuantizedType> type = TypeFor(name, floats, scheme);
      builder.Fail(type.status());
      if (!type.ok()) return kNoValue;
      quantized[name] = Quantize(floats, *type, scheme.method);
    }
    builder.SetLabel(node.name);
    return AddQuantizedProduct(std::move(node), {quantized[name], scheme.activations}, name,
                               builder, module.weights);
  };
  for (Graph& graph : module.graphs) NPUKIT_RETURN_IF_ERROR(Rewrite(graph, graph.chips, quantize));
  return absl::OkStatus();
}

}  // namespace npukit
