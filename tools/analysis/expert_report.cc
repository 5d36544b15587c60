#include "tools/analysis/expert_report.h"

#include <algorithm>

#include "absl/strings/str_format.h"

namespace npukit {

Json ExpertLoadOf(const Device& device) {
  Json load = Json::Parse(device.Report("experts").value_or("null")).value_or(Json());
  if (const Json stages = load["stages"]; stages.is_array()) {
    Json layers = Json::Array();
    for (const Json& stage : stages.items()) {
      for (const Json& layer : stage["layers"].items()) layers.Append(layer);
      if (stage["layers"].size() > 0) load = stage;
    }
    load.Set("layers", layers);
  }
  return load["layers"].size() > 0 ? load : Json();
}

std::string ExpertSummary(const Json& load) {
  if (load.is_null()) return "";
  double busiest = 0;
  double idlest = 1;
  for (const Json& layer : load["layers"].items()) {
    const std::vector<Json>& tokens = layer["tokens"].items();
    double mean = 0;
    for (const Json& count : tokens) mean += count.as_double() / tokens.size();
    const auto [least, most] = std::ranges::minmax_element(tokens, {}, &Json::as_double);
    busiest = std::max(busiest, most->as_double() / mean);
    idlest = std::min(idlest, least->as_double() / mean);
  }
  const std::string source =
      load["drawn"].as_bool()
          ? absl::StrFormat(", on routes drawn with a skew of %g", load["routing_skew"].as_double())
          : "";
  return absl::StrFormat("experts get from %.2f to %.2f times their layer's mean load%s\n", idlest,
                         busiest, source);
}

}  // namespace npukit
