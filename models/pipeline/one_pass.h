#ifndef NPUKIT_MODELS_PIPELINE_ONE_PASS_H_
#define NPUKIT_MODELS_PIPELINE_ONE_PASS_H_

#include <optional>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "models/pipeline/feeds.h"
#include "sdk/base/settings.h"
#include "sdk/device/device.h"
#include "sdk/package/package.h"
#include "sdk/runtime/program.h"
#include "sdk/tensor/tensor.h"

namespace npukit {

// What the architecture of `config`, which runs in one pass, takes.
absl::StatusOr<EncoderInput> ReadPassInput(const Settings& config);

// The same for a package, checked against its graph. Nothing for an exported program.
absl::StatusOr<std::optional<EncoderInput>> ReadPassInput(const Package& package);

// A package that runs in one pass, behind the inputs and outputs that its source has.
class OnePass {
 public:
  static absl::StatusOr<OnePass> Load(const Package& package, const Plugin& device);

  // An exported program takes exactly its graph's inputs. Any other takes any number of rows.
  absl::StatusOr<TensorMap> Forward(const TensorMap& inputs) const;

  // The outputs of each row of each of `inputs`, without the batch axis. The rows share batches,
  // whatever their lengths. Not for an exported program.
  absl::StatusOr<std::vector<TensorMap>> ForwardRows(std::span<const TensorMap> inputs) const;

  const Device& device() const { return program_.device(); }
  const CompileOptions& options() const { return options_; }

 private:
  OnePass(Program program, std::optional<EncoderInput> input, CompileOptions options)
      : program_(std::move(program)), input_(std::move(input)), options_(std::move(options)) {}

  // The graph's inputs for up to a batch of feeds.
  TensorMap Gather(std::span<const Feed> feeds) const;

  Program program_;
  std::optional<EncoderInput> input_;
  CompileOptions options_;
};

}  // namespace npukit

#endif  // NPUKIT_MODELS_PIPELINE_ONE_PASS_H_
