#include "models/pipeline/calibration.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "models/compile/compile.h"
#include "models/pipeline/text_windows.h"
#include "sdk/base/status.h"
#include "sdk/compiler/hessians.h"
#include "sdk/runtime/decoder.h"
#include "sdk/runtime/loaded_module.h"
#include "sdk/runtime/sequences.h"
#include "sdk/runtime/signature.h"

namespace npukit {

namespace {

using Progress = std::function<void(std::string_view)>;
using Windows = std::vector<std::vector<int32_t>>;

constexpr int64_t kWindowLength = 512;
constexpr int64_t kMaxWindows = 128;

// Windows of one length, since padding would count as text. A long text gives an even sample.
absl::StatusOr<Windows> ChooseWindows(const TokenizedText& text, int64_t positions) {
  const int64_t opening = std::ssize(text.opening);
  const int64_t room = std::min(kWindowLength, positions) - opening;
  if (room < 1) return InvalidArgument("the model has too few positions to be calibrated");
  const int64_t count = (std::ssize(text.ids) + room - 1) / room;
  const Windows all = text.Windows(opening + std::ssize(text.ids) / count);
  const int64_t kept = std::min(count, kMaxWindows);
  Windows windows(kept);
  for (int64_t i = 0; i < kept; ++i) windows[i] = all[i * count / kept];
  return windows;
}

// Adds the outputs that it needs to the package's prefill graph.
absl::StatusOr<std::vector<Hessian>> Observe(Package& package, const Windows& windows,
                                             const Plugin& plugin, const Progress& progress) {
  package.encoder.reset();
  Module& module = package.decoder;
  Graph& prefill = *std::ranges::find(module.graphs, signature::kPrefill, &Graph::name);
  NPUKIT_ASSIGN_OR_RETURN(std::vector<Hessian> hessians,
                          AddHessianOutputs(prefill, module.weights));
  NPUKIT_ASSIGN_OR_RETURN(const Device device, OpenDevice(plugin, package.options.decoder));
  NPUKIT_ASSIGN_OR_RETURN(Decoder decoder, Decoder::Load(package, device));
  Sequences sequences(decoder);
  for (size_t i = 0; i < windows.size(); ++i) {
    progress(absl::StrCat("calibrating: window ", i + 1, " of ", windows.size(), ", of ",
                          windows[i].size(), " tokens"));
    NPUKIT_ASSIGN_OR_RETURN(const SequenceId id, sequences.Open());
    NPUKIT_ASSIGN_OR_RETURN(const TensorMap outputs, sequences.Prefill(id, {.ids = windows[i]}));
    sequences.Close(id);
    Accumulate(outputs, std::ssize(windows[i]), hessians);
  }
  return hessians;
}

absl::StatusOr<CalibratedWeights> Run(const Checkpoint& checkpoint, const CompileOptions& options,
                                      const Plugin& device, const Progress& progress) {
  NPUKIT_ASSIGN_OR_RETURN(const TokenizedText text,
                          TokenizedText::Read(options.calibration_text, checkpoint.folder()));
  // The result must not depend on the sizes that the model is compiled for, so these are its own.
  CompileOptions floats{.decoder = {.precision = options.decoder.precision,
                                    .device_map = {options.decoder.device_map.front()},
                                    .num_hidden_layers = options.decoder.num_hidden_layers}};
  floats.output = DecoderOutput::kHiddenStates;
  NPUKIT_ASSIGN_OR_RETURN(Package package, CompileModel(checkpoint, floats, {.seq_len = 1}));
  NPUKIT_ASSIGN_OR_RETURN(const Windows windows, ChooseWindows(text, package.options.max_seq_len));
  floats.max_seq_len = floats.prefill_chunk_size = std::ssize(windows.front());
  NPUKIT_ASSIGN_OR_RETURN(package, CompileModel(checkpoint, floats));
  Calibration calibration{.threads = device.options.host_threads};
  NPUKIT_ASSIGN_OR_RETURN(calibration.hessians, Observe(package, windows, device, progress));
  calibration.progress = [&](int64_t done, int64_t total) {
    constexpr int64_t kReports = 10;
    if (done * kReports / total > (done - 1) * kReports / total)
      progress(absl::StrCat("calibrating: ", done * 100 / total, "% of the matrices are rounded"));
  };
  return CalibrateWeights(std::move(calibration), package.decoder.weights,
                          SchemeOf(options.decoder));
}

}  // namespace

absl::StatusOr<std::shared_ptr<const CalibratedWeights>> Calibrator::Calibrate(
    const Checkpoint& checkpoint, const CompileOptions& options, const Plugin& device,
    const Progress& progress) {
  const std::scoped_lock lock(mutex_);
  if (weights_ != nullptr && text_ == options.calibration_text && options_ == options.decoder)
    return weights_;
  const Progress report = progress ? progress : [](std::string_view) {};
  NPUKIT_ASSIGN_OR_RETURN(CalibratedWeights weights,
                          WithContext(Run(checkpoint, options, device, report), "calibration"));
  text_ = options.calibration_text;
  options_ = options.decoder;
  return weights_ = std::make_shared<const CalibratedWeights>(std::move(weights));
}

}  // namespace npukit
