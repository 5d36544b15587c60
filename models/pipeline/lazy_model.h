// A model that is compiled when it is first needed, and again when a request outgrows it. Session,
// Pipeline, Predictor and Transcriber each hold one.
#ifndef NPUKIT_MODELS_PIPELINE_LAZY_MODEL_H_
#define NPUKIT_MODELS_PIPELINE_LAZY_MODEL_H_

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "models/compile/sizing.h"
#include "models/pipeline/model.h"
#include "models/pipeline/source.h"
#include "sdk/base/settings.h"
#include "sdk/compiler/options.h"

namespace npukit {

class LazyModel {
 public:
  // Finds or downloads the model called `name`, and reports progress as the options ask.
  static absl::StatusOr<ModelSource> OpenSource(const std::string& name,
                                                const PipelineOptions& options);

  LazyModel(ModelSource source, PipelineOptions options);

  const ModelSource& source() const { return source_; }
  const PipelineOptions& options() const { return options_; }

  // The model's config.json, in the form whose errors name that file.
  Settings config() const;

  // The model, compiled for at least `sizing` and for every sizing that it has served before. A
  // size that the options fix does not grow, nor does any size of a package: the model then refuses
  // an input that is too large. The pointer is valid until a later call needs a larger model.
  absl::StatusOr<Model*> Get(const Sizing& sizing);

  // The most tokens that a prompt can have, however large a model Get were asked for.
  absl::StatusOr<int64_t> LongestPrompt() const;

  // The model that Get last gave, or null if there is none.
  Model* loaded() const { return model_.get(); }

  // The options that that model was compiled with, with every size filled in.
  const CompileOptions& compiled() const { return compiled_; }

 private:
  bool IsOutgrownBy(const Sizing& sizing) const;

  ModelSource source_;
  PipelineOptions options_;
  Sizing served_;
  CompileOptions compiled_;
  std::unique_ptr<Model> model_;
};

// The id of the LoRA adapter with this name. The empty name is the base model's.
absl::StatusOr<int32_t> AdapterId(const CompileOptions& compiled, const std::string& name);

// The larger of each size.
Sizing Larger(const Sizing& a, const Sizing& b);

}  // namespace npukit

#endif  // NPUKIT_MODELS_PIPELINE_LAZY_MODEL_H_
