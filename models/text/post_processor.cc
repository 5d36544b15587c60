#include "models/text/post_processor.h"

#include "models/text/steps.h"
#include "models/text/vocabulary.h"
#include "sdk/base/status.h"

namespace npukit::text {
namespace {

constexpr size_t kMaxIds = 1024;

bool AppendId(const Json& id, std::vector<int32_t>& ids) {
  if (!id.is_int() || id.as_int() < 0 || id.as_int() > kMaxTokenId || ids.size() == kMaxIds) {
    return false;
  }
  ids.push_back(static_cast<int32_t>(id.as_int()));
  return true;
}

PostProcessor ReadTemplate(const Settings& step) {
  PostProcessor result;
  int texts = 0;
  bool valid = true;
  for (const Json& item : step.json()["single"].items()) {
    if (item.contains("Sequence")) {
      ++texts;
      continue;
    }
    const Json& ids = step.json()["special_tokens"][item["SpecialToken"]["id"].as_string()]["ids"];
    valid = valid && ids.is_array();
    for (const Json& id : ids.items()) {
      valid = valid && AppendId(id, texts == 0 ? result.before : result.after);
    }
  }
  if (!valid || texts != 1) {
    step.Reject("single", "it needs one Sequence, and tokens that have ids in `special_tokens`");
  }
  return result;
}

PostProcessor ReadStep(const Settings& step) {
  const std::string type = step.String("type");
  if (type == "TemplateProcessing") return ReadTemplate(step);
  PostProcessor result;
  if (type == "BertProcessing" || type == "RobertaProcessing") {
    if (!AppendId(step.json()["cls"].at(1), result.before)) step.Reject("cls", "give [token, id]");
    if (!AppendId(step.json()["sep"].at(1), result.after)) step.Reject("sep", "give [token, id]");
  } else if (type != "ByteLevel") {  // That one only moves offsets.
    step.Reject("type",
                "the supported ones are BertProcessing, ByteLevel, RobertaProcessing, Sequence "
                "and TemplateProcessing");
  }
  return result;
}

}  // namespace

absl::StatusOr<PostProcessor> PostProcessor::Read(const Json& stage, std::string_view source) {
  NPUKIT_ASSIGN_OR_RETURN(const auto steps, ReadSteps(stage, "processors", source));
  PostProcessor result;
  for (const Settings& step : steps) {
    const PostProcessor outer = ReadStep(step);
    NPUKIT_RETURN_IF_ERROR(step.status());
    result.before.insert(result.before.begin(), outer.before.begin(), outer.before.end());
    result.after.insert(result.after.end(), outer.after.begin(), outer.after.end());
  }
  return result;
}

}  // namespace npukit::text
