#include "models/pipeline/lazy_model.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_join.h"
#include "sdk/base/file.h"
#include "sdk/base/status.h"

namespace npukit {

absl::StatusOr<ModelSource> LazyModel::OpenSource(const std::string& name,
                                                  const PipelineOptions& options) {
  return ModelSource::Open(name, {.progress = options.progress});
}

LazyModel::LazyModel(ModelSource source, PipelineOptions options)
    : source_(std::move(source)), options_(std::move(options)) {
  // Generation needs logits, even from a checkpoint whose config names the class without a head.
  if (source_.generates() && options_.compile.output == DecoderOutput::kAuto)
    options_.compile.output = DecoderOutput::kLogits;
}

Settings LazyModel::config() const {
  return {source_.config(), JoinPath(source_.folder(), "config.json")};
}

bool LazyModel::IsOutgrownBy(const Sizing& sizing) const {
  if (source_.is_package()) return false;
  // A compiled size of 0 means that the model has no such axis.
  const auto exceeds = [](int64_t wanted, int64_t size) { return size > 0 && wanted > size; };
  // A model without a decoder runs any number of rows, a batch at a time, so only length counts.
  if (model_->is_one_pass())
    return exceeds(std::max(sizing.enc_seq_len, sizing.samples), compiled_.max_seq_len);
  return exceeds(sizing.batch_size, compiled_.batch_size) ||
         exceeds(sizing.seq_len, compiled_.max_seq_len) ||
         exceeds(sizing.enc_seq_len, compiled_.enc_max_seq_len);
}

absl::StatusOr<Model*> LazyModel::Get(const Sizing& sizing) {
  if (model_ != nullptr && !IsOutgrownBy(sizing)) return model_.get();
  const Sizing wanted = Larger(served_, sizing);
  NPUKIT_ASSIGN_OR_RETURN(const Package package,
                          source_.Compile(options_.compile, wanted, options_.device));
  if (model_ == nullptr || package.options != compiled_) {
    // The old model is freed first, so that the two are never in memory together.
    model_.reset();
    NPUKIT_ASSIGN_OR_RETURN(Model model,
                            Model::Load(package, options_.device, options_.encoder_device));
    model_ = std::make_unique<Model>(std::move(model));
    compiled_ = package.options;
  }
  // Recorded only on success, so that a request that is too large does not fail those after it.
  served_ = wanted;
  return model_.get();
}

absl::StatusOr<int64_t> LazyModel::LongestPrompt() const {
  NPUKIT_ASSIGN_OR_RETURN(
      const Package package,
      source_.Compile(options_.compile,
                      {.seq_len = Settings::kMaxSize, .enc_seq_len = Settings::kMaxSize},
                      options_.device));
  const CompileOptions& largest = package.options;
  return largest.enc_max_seq_len > 0 ? largest.enc_max_seq_len : largest.max_seq_len;
}

absl::StatusOr<int32_t> AdapterId(const CompileOptions& compiled, const std::string& name) {
  if (name.empty()) return 0;
  std::vector<std::string> names;
  for (const LoraAdapter& adapter : compiled.lora_adapters) {
    names.push_back(adapter.name);
    if (adapter.name == name) return static_cast<int32_t>(names.size());
  }
  return InvalidArgument("there is no adapter \"", name, "\"; the model has [",
                         absl::StrJoin(names, ", "), "]");
}

Sizing Larger(const Sizing& a, const Sizing& b) {
  Sizing larger;
  for (const auto size :
       {&Sizing::batch_size, &Sizing::seq_len, &Sizing::enc_seq_len, &Sizing::memory_bytes,
        &Sizing::samples, &Sizing::image_height, &Sizing::image_width}) {
    larger.*size = std::max(a.*size, b.*size);
  }
  return larger;
}

}  // namespace npukit
