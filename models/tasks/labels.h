// From logits to named scores.
#ifndef NPUKIT_MODELS_TASKS_LABELS_H_
#define NPUKIT_MODELS_TASKS_LABELS_H_

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "models/tasks/prediction.h"
#include "sdk/base/json.h"

namespace npukit::tasks {

inline constexpr int64_t kDefaultLabels = 5;

std::vector<double> Softmax(std::span<const float> logits);

// The `count` labels with the highest scores, or all of them if it is 0. Their names are left
// empty. Of two with equal scores, the lower id comes first.
std::vector<Label> BestLabels(std::span<const double> scores, int64_t count);

// The name in config.json's `id2label`, or transformers' default, such as "LABEL_3".
std::string LabelName(const Json& config, int32_t id);

// The scores are those of transformers' pipeline for the medium: a softmax, or where config.json's
// `problem_type` calls for it, sigmoids or the logits themselves.
Prediction Classify(const Tensor& logits, const Json& config, Medium medium,
                    std::optional<int64_t> top_k);

}  // namespace npukit::tasks

#endif  // NPUKIT_MODELS_TASKS_LABELS_H_
