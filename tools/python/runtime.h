// A model as the Python package drives it: one pass at a time, under transformers' own loops. It
// knows nothing of Python.
#ifndef NPUKIT_TOOLS_PYTHON_RUNTIME_H_
#define NPUKIT_TOOLS_PYTHON_RUNTIME_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "models/pipeline/lazy_model.h"
#include "sdk/runtime/sequences.h"
#include "sdk/runtime/usage.h"

namespace npukit::python {

// The rows of a batch, as transformers' `past_key_values`. It keeps their tokens, so that their
// keys can be computed again if the device has since held another batch, or the model has been
// recompiled.
class Batch {
 public:
  int64_t rows() const { return std::ssize(rows_); }

  // A copy that has no keys on the device yet.
  Batch Detached() const {
    Batch copy;
    copy.rows_ = rows_;
    return copy;
  }

 private:
  friend class Runtime;

  struct Row {
    std::shared_ptr<const Request> start;
    std::vector<int32_t> later;
    SequenceId sequence = 0;
  };

  std::vector<Row> rows_;

  // The runtime's count of batches when this one was last put on the device.
  int64_t residence_ = -1;
};

// It serves one call at a time.
class Runtime {
 public:
  // `options` are compile options in their JSON form.
  static absl::StatusOr<std::unique_ptr<Runtime>> Open(const std::string& name, const Json& options,
                                                       Plugin device);
  Runtime(const ModelSource& source, const PipelineOptions& options) : model_(source, options) {}

  const std::string& folder() const { return model_.source().folder(); }
  const CompileOptions& compiled() const { return model_.compiled(); }

  // With `asset_folder`, its files are the package's assets.
  absl::Status Save(const std::string& path, const std::string& asset_folder) const;

  // For a model that generates nothing.
  absl::StatusOr<TensorMap> Forward(const TensorMap& inputs);

  // The encoder's states, [rows,length,hidden], for an encoder-decoder model.
  absl::StatusOr<Tensor> Encode(const TensorMap& inputs);

  // Fills `batch` from a model's inputs or, with "encoder_states", from those, their
  // "attention_mask" and "decoder_input_ids". This and Extend give the logits of the last position,
  // [rows,1,vocab], or of all.
  absl::StatusOr<Tensor> Begin(Batch& batch, const TensorMap& inputs, bool all_logits);
  absl::StatusOr<Tensor> Extend(Batch& batch, const Tensor& ids, bool all_logits);

  // Row i becomes what row `sources[i]` was.
  absl::Status Reorder(Batch& batch, std::span<const int64_t> sources);

  // Takes tokens off the end of each row.
  absl::Status Crop(Batch& batch, int64_t tokens);

  // For a caller that owns the block tables: appends each of `ids` to its cache, and gives the
  // logits after each one's last token, [rows,vocab].
  absl::StatusOr<Tensor> Step(std::span<CacheView> caches,
                              const std::vector<std::vector<int32_t>>& ids);

  absl::StatusOr<Model*> Reserve(const Sizing& sizing);

  // Since the runtime was opened.
  const Usage& usage() const { return usage_; }

 private:
  absl::Status WantAllLogits(bool all_logits);
  absl::StatusOr<Model*> ReserveDecoder(const Sizing& sizing);
  absl::StatusOr<std::vector<Request>> ReadSeq2Seq(const TensorMap& inputs);
  absl::Status OpenRows(Batch& batch);
  absl::StatusOr<Tensor> Feed(const Batch& batch, const std::vector<Tokens>& tokens,
                              bool all_logits);
  absl::StatusOr<Tensor> FeedRow(SequenceId sequence, const Tokens& tokens, bool all_logits);

  LazyModel model_;
  bool adds_all_logits_ = false;
  std::optional<Sequences> sequences_;
  int64_t residence_ = 0;
  Usage usage_;
};

}  // namespace npukit::python

#endif  // NPUKIT_TOOLS_PYTHON_RUNTIME_H_
