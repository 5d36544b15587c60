#include "models/families/architecture.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "sdk/base/status.h"
#include "sdk/base/suggestion.h"

namespace npukit {
namespace {

std::vector<Architecture>& Registry() {
  static auto* const registry = new std::vector<Architecture>();
  return *registry;
}

}  // namespace

ArchitectureRegistration::ArchitectureRegistration(const Architecture& architecture) {
  Registry().insert(
      std::ranges::upper_bound(Registry(), architecture.model_type, {}, &Architecture::model_type),
      architecture);
}

const std::vector<Architecture>& Architectures() { return Registry(); }

absl::StatusOr<const Architecture*> FindArchitecture(const Settings& config) {
  const std::string& type = config.json()["model_type"].as_string();
  const Json& classes = config.json()["architectures"];
  for (const Architecture& architecture : Registry()) {
    if (!type.empty() && type == architecture.saved_type &&
        classes.at(0).as_string() == architecture.saved_class)
      return &architecture;
  }
  std::vector<std::string_view> known;
  for (const Architecture& architecture : Registry()) {
    if (type == architecture.model_type) return &architecture;
    known.push_back(architecture.model_type);
  }
  config.Reject("model_type",
                absl::StrCat("the supported architectures are ", absl::StrJoin(known, ", "),
                             " (any other PyTorch model can come in through torch.export)",
                             DidYouMean(type, known)));
  return config.status();
}

absl::StatusOr<DecoderOutput> ChooseHead(const Architecture& architecture, const Settings& config,
                                         DecoderOutput wanted) {
  std::vector<std::string_view> names;
  for (const auto& [ending, head] : architecture.heads) {
    if (head == wanted) return wanted;
    if (std::ranges::count(names, NameOf(head)) == 0) names.push_back(NameOf(head));
  }
  // Where several heads give logits, that name stands for the class's own.
  if (wanted == DecoderOutput::kLogits) {
    const absl::StatusOr<DecoderOutput> own =
        ChooseHead(architecture, config, DecoderOutput::kAuto);
    if (own.ok() && *own != DecoderOutput::kHiddenStates && *own != DecoderOutput::kProjection)
      return *own;
  }
  const std::string choices = absl::StrJoin(names, ", ");
  if (wanted != DecoderOutput::kAuto) {
    return InvalidArgument("`output` is ", NameOf(wanted), "; for ", architecture.model_type,
                           " it must be one of ", choices);
  }
  const std::vector<std::string> classes = config.Strings("architectures");
  NPUKIT_RETURN_IF_ERROR(config.status());
  if (classes.empty()) return DecoderOutput::kHiddenStates;
  for (const auto& [ending, head] : architecture.heads) {
    if (classes[0].ends_with(ending)) return head;
  }
  config.Reject("architectures",
                absl::StrCat("this head is not implemented; set `output` to one of ", choices));
  return config.status();
}

}  // namespace npukit
