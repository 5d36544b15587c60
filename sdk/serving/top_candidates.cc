#include "sdk/serving/top_candidates.h"

#include <array>

#include "sdk/base/status.h"
#include "sdk/ir/builder.h"

namespace npukit::serving {

absl::StatusOr<TopCandidates::Picker> TopCandidates::Compile(int64_t rows, int64_t count) const {
  GraphBuilder builder(absl::StrCat("top_", count, "_of_", rows), device_.chips());
  const ValueId scores = builder.Add(
      Op::kTopK, {builder.Input("logits", {DType::kF32, {rows, vocab_size_}})}, {{"k", count}});
  builder.AddOutput("scores", scores);
  builder.AddOutput("ids", builder.Result(scores, 1));
  NPUKIT_ASSIGN_OR_RETURN(const Graph graph, std::move(builder).Finish());
  const BufferOptions output{.size = TensorType{DType::kF32, {rows, count}}.bytes()};
  Picker picker;
  NPUKIT_ASSIGN_OR_RETURN(picker.executable, device_.Compile(graph));
  NPUKIT_ASSIGN_OR_RETURN(picker.scores, device_.CreateBuffer(output));
  NPUKIT_ASSIGN_OR_RETURN(picker.ids, device_.CreateBuffer(output));
  return picker;
}

absl::StatusOr<std::optional<TopCandidates::Result>> TopCandidates::Pick(const Buffer& logits,
                                                                         int64_t rows,
                                                                         int64_t count) {
  auto found = pickers_.find({rows, count});
  if (found == pickers_.end())
    found = pickers_.emplace(std::pair(rows, count), Compile(rows, count)).first;
  if (!found->second.ok()) return std::nullopt;
  const Picker& picker = *found->second;
  NPUKIT_RETURN_IF_ERROR(
      picker.executable.Execute({&logits, 1}, std::array{picker.scores, picker.ids}));
  Result result;
  NPUKIT_ASSIGN_OR_RETURN(result.scores, picker.scores.ReadTensor({DType::kF32, {rows, count}}));
  NPUKIT_ASSIGN_OR_RETURN(result.ids, picker.ids.ReadTensor({DType::kI32, {rows, count}}));
  return result;
}

}  // namespace npukit::serving
