#include "models/pipeline/teacher_forcing.h"

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include "sdk/base/status.h"
#include "sdk/runtime/sequences.h"
#include "sdk/runtime/signature.h"
#include "sdk/tensor/layout.h"

namespace npukit {
namespace {

// One request's outputs so far, by name. The first axis of each piece counts positions.
using Pieces = std::map<std::string, std::vector<Tensor>>;

void Keep(const std::string& name, const Tensor& tensor, Pieces& pieces) {
  pieces[name].push_back(name == signature::kHiddenStates ? tensor : Stack({&tensor, 1}));
}

// How many tokens of left padding to skip. They change nothing that follows, so they need not run,
// but the last prefilled token always runs, even if it is padding, since its output is wanted.
int64_t SkippedPadding(const Tokens& tokens, int64_t prefilled) {
  return std::min(tokens.LeftPadding(), prefilled - 1);
}

absl::Status Prefill(Sequences& sequences, SequenceId id, const Tokens& tokens, int64_t length,
                     Pieces& pieces) {
  if (std::ranges::any_of(tokens.bidirectional,
                          [&](const TokenRange& range) { return range.end > length; })) {
    return InvalidArgument(
        "an image whose tokens attend both ways must lie within the prefilled tokens");
  }
  const int64_t padding = SkippedPadding(tokens, length);
  NPUKIT_ASSIGN_OR_RETURN(const TensorMap outputs,
                          sequences.Prefill(id, tokens.Sub(padding, length)));
  for (const auto& [name, tensor] : outputs) {
    const bool has_all_logits = name == signature::kLogits && tensor.rank() == 2;
    Keep(name,
         name == signature::kHiddenStates ? Pad(tensor, 0, padding, 0)
         : has_all_logits                 ? tensor.Row(tensor.dim(0) - 1)
                                          : tensor,
         pieces);
  }
  return absl::OkStatus();
}

absl::Status RunGroup(Decoder& decoder, std::span<const Request> requests, int64_t decoded,
                      std::span<Pieces> pieces) {
  Sequences sequences(decoder);
  std::vector<SequenceId> ids;
  for (size_t row = 0; row < requests.size(); ++row) {
    const Tokens& tokens = requests[row].prompt;
    NPUKIT_ASSIGN_OR_RETURN(ids.emplace_back(), sequences.Open(requests[row].sequence));
    NPUKIT_RETURN_IF_ERROR(
        Prefill(sequences, ids.back(), tokens, tokens.size() - decoded, pieces[row]));
  }
  for (int64_t left = decoded; left > 0; --left) {
    std::vector<Tokens> step;
    for (const Request& request : requests) {
      step.push_back(
          request.prompt.Sub(request.prompt.size() - left, request.prompt.size() - left + 1));
    }
    NPUKIT_ASSIGN_OR_RETURN(const TensorMap outputs, sequences.Decode(ids, step));
    for (const auto& [name, tensor] : outputs) {
      for (int64_t row = 0; row < std::ssize(ids); ++row) Keep(name, tensor.Row(row), pieces[row]);
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<TensorMap> TeacherForce(Decoder& decoder, std::span<const Request> requests,
                                       int64_t decoded) {
  for (const Request& request : requests) {
    const Tokens& tokens = request.prompt;
    const int64_t padding = SkippedPadding(tokens, tokens.size() - decoded);
    NPUKIT_RETURN_IF_ERROR(decoder.CheckTokens({.adapter = request.sequence.adapter},
                                               tokens.Sub(padding, tokens.size())));
  }
  std::vector<Pieces> pieces(requests.size());
  const size_t slots = decoder.geometry().slots;
  for (size_t first = 0; first < requests.size(); first += slots) {
    const size_t count = std::min(slots, requests.size() - first);
    NPUKIT_RETURN_IF_ERROR(RunGroup(decoder, requests.subspan(first, count), decoded,
                                    std::span(pieces).subspan(first, count)));
  }
  TensorMap outputs;
  for (const auto& [name, unused] : pieces[0]) {
    std::vector<Tensor> rows;
    for (const Pieces& row : pieces) {
      rows.push_back(Concat(row.at(name), 0));
      if (rows.back().type() != rows[0].type())
        return InvalidArgument("the rows differ in length once their images are expanded");
    }
    outputs[name] = Stack(rows);
  }
  return outputs;
}

}  // namespace npukit
