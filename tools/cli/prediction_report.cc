#include "tools/cli/prediction_report.h"

#include <algorithm>
#include <span>

#include "absl/strings/str_format.h"
#include "models/tasks/sentence_embedding.h"
#include "models/text/unicode.h"

namespace npukit {
namespace {

Json NestedJson(const Tensor& tensor) {
  if (tensor.rank() <= 1) {
    const std::vector<float> values = tensor.ToFloats();
    return Json::ArrayOf(std::vector<double>(values.begin(), values.end()));
  }
  Json rows = Json::Array();
  for (int64_t row = 0; row < tensor.dim(0); ++row) rows.Append(NestedJson(tensor.Row(row)));
  return rows;
}

Json LabelsJson(std::span<const Label> labels, std::string_view id_key, std::string_view name_key) {
  Json list = Json::Array();
  for (const Label& label : labels)
    list.Append(Json::Object({{name_key, label.name}, {id_key, label.id}, {"score", label.score}}));
  return list;
}

Json ExcerptsJson(std::span<const Excerpt> excerpts, std::string_view source,
                  std::string_view text_key) {
  Json list = Json::Array();
  for (const Excerpt& excerpt : excerpts) {
    Json json = Json::Object({{text_key, excerpt.text},
                              {"score", excerpt.score},
                              {"start", text::CountCharacters(source.substr(0, excerpt.begin))},
                              {"end", text::CountCharacters(source.substr(0, excerpt.end))}});
    if (!excerpt.kind.empty()) json.Set("entity_group", excerpt.kind);
    list.Append(json);
  }
  return list;
}

std::string Line(double score, std::string_view text) {
  return absl::StrFormat("%.4f  %s\n", score, text);
}

std::string FeatureLine(const std::string& name, const Tensor& tensor) {
  constexpr size_t kShown = 6;
  const std::vector<float> values = tensor.ToFloats();
  std::string line = absl::StrFormat("%s %s:", name, ToString(tensor.shape()));
  for (size_t i = 0; i < std::min(kShown, values.size()); ++i)
    absl::StrAppendFormat(&line, " %.4f", values[i]);
  return line + (values.size() > kShown ? " ...\n" : "\n");
}

}  // namespace

Json PredictionJson(const Query& query, const Prediction& prediction) {
  Json json = Json::Object({{"text", prediction.text}});
  if (prediction.labels.has_value())
    json.Set("labels", LabelsJson(*prediction.labels, "id", "label"));
  if (prediction.answers.has_value()) {
    const Json answers = ExcerptsJson(*prediction.answers, query.context.value_or(""), "answer");
    for (const std::string& key : answers.at(0).keys()) json.Set(key, answers.at(0)[key]);
    json.Set("answers", answers);
  }
  if (prediction.entities.has_value())
    json.Set("entities", ExcerptsJson(*prediction.entities, query.text, "word"));
  Json masks;
  for (const std::vector<Label>& labels : prediction.masks)
    masks.Append(LabelsJson(labels, "token", "token_str"));
  if (!masks.is_null()) json.Set("masks", masks);
  for (const auto& [name, tensor] : prediction.features) json.Set(name, NestedJson(tensor));
  return json;
}

std::string PredictionText(const Prediction& prediction) {
  std::string text;
  if (prediction.labels.has_value()) {
    for (const Label& label : *prediction.labels) text += Line(label.score, label.name);
  } else if (prediction.entities.has_value()) {
    for (const Excerpt& entity : *prediction.entities)
      text += Line(entity.score, entity.kind + "  " + entity.text);
    if (text.empty()) text = "no entities\n";
  } else if (const auto embedding = prediction.features.find(tasks::kSentenceEmbedding);
             embedding != prediction.features.end()) {
    text = FeatureLine(embedding->first, embedding->second);
  } else if (!prediction.features.empty()) {
    for (const auto& [name, tensor] : prediction.features) text += FeatureLine(name, tensor);
  } else {
    text = prediction.text + "\n";
  }
  if (prediction.answers.has_value()) {
    text += "\n";
    for (const Excerpt& answer : *prediction.answers) text += Line(answer.score, answer.text);
  }
  for (const std::vector<Label>& labels : prediction.masks) {
    text += "\n";
    for (const Label& label : labels) text += Line(label.score, label.name);
  }
  return text;
}

}  // namespace npukit
