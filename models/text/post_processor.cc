#include "models/text/post_processor.h"

#include <algorithm>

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

using Piece = PostProcessor::Piece;

// Few tokenizers are ever given a pair, so a fault in this template is reported only when one is.
std::vector<Piece> ReadPair(const Json& step) {
  std::vector<Piece> pieces;
  for (const Json& item : step["pair"].items()) {
    const Json& fields = item.at(0);
    const std::string& name = fields["id"].as_string();
    const auto type = static_cast<int32_t>(fields["type_id"].as_int());
    if (item.contains("Sequence")) {
      pieces.push_back({name == "A" ? Piece::kFirstText : Piece::kSecondText, type});
      continue;
    }
    std::vector<int32_t> ids;
    for (const Json& id : step["special_tokens"][name]["ids"].items()) {
      if (!AppendId(id, ids)) return {};
    }
    if (ids.empty() || pieces.size() > kMaxIds) return {};
    for (const int32_t id : ids) pieces.push_back({id, type});
  }
  const bool has_both = std::ranges::count(pieces, Piece::kFirstText, &Piece::id) == 1 &&
                        std::ranges::count(pieces, Piece::kSecondText, &Piece::id) == 1;
  return has_both ? pieces : std::vector<Piece>();
}

void AppendPieces(const std::vector<int32_t>& ids, int32_t type, std::vector<Piece>& pieces) {
  for (const int32_t id : ids) pieces.push_back({id, type});
}

PostProcessor ReadTemplate(const Settings& step) {
  PostProcessor result{.pair = ReadPair(step.json())};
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
    type == "BertProcessing" ? result.PairAsBert() : result.PairAsRoberta();
  } else if (type != "ByteLevel") {  // That one only moves offsets.
    step.Reject("type",
                "the supported ones are BertProcessing, ByteLevel, RobertaProcessing, Sequence "
                "and TemplateProcessing");
  }
  return result;
}

}  // namespace

void PostProcessor::PairAsBert() {
  pair.clear();
  AppendPieces(before, 0, pair);
  pair.push_back({Piece::kFirstText, 0});
  AppendPieces(after, 0, pair);
  pair.push_back({Piece::kSecondText, 1});
  AppendPieces(after, 1, pair);
}

void PostProcessor::PairAsRoberta() {
  pair.clear();
  for (const auto& ids : {before, {Piece::kFirstText}, after, after, {Piece::kSecondText}, after})
    AppendPieces(ids, 0, pair);
}

absl::StatusOr<PostProcessor> PostProcessor::Read(const Json& stage, std::string_view source) {
  NPUKIT_ASSIGN_OR_RETURN(const auto steps, ReadSteps(stage, "processors", source));
  PostProcessor result;
  for (const Settings& step : steps) {
    const PostProcessor outer = ReadStep(step);
    NPUKIT_RETURN_IF_ERROR(step.status());
    if (step.String("type") != "ByteLevel") {
      const bool is_only = result.before.empty() && result.after.empty();
      result.pair = is_only ? outer.pair : std::vector<Piece>();
    }
    result.before.insert(result.before.begin(), outer.before.begin(), outer.before.end());
    result.after.insert(result.after.end(), outer.after.begin(), outer.after.end());
  }
  return result;
}

}  // namespace npukit::text
