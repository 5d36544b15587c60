#include "models/tasks/entities.h"

#include <algorithm>
#include <string>

#include "absl/strings/strip.h"
#include "models/tasks/labels.h"

namespace npukit::tasks {

std::vector<Excerpt> FindEntities(std::string_view text, std::span<const PlacedToken> tokens,
                                  const Tensor& logits, const Json& config) {
  std::vector<Excerpt> entities;
  int64_t words = 0;
  for (int64_t t = 0; t < std::ssize(tokens); ++t) {
    const PlacedToken& token = tokens[t];
    if (token.text != 0) continue;
    if (entities.empty() || tokens[t - 1].word != token.word) {
      const Label best = BestLabels(Softmax(logits.Row(t).ToFloats()), 1)[0];
      const std::string name = LabelName(config, best.id);
      std::string_view kind = name;
      const bool begins = absl::ConsumePrefix(&kind, "B-");
      if (!begins) absl::ConsumePrefix(&kind, "I-");
      if (begins || entities.empty() || entities.back().kind != kind) {
        entities.push_back({.begin = token.begin, .kind = std::string(kind)});
        words = 0;
      }
      // An entity's score is the mean of its words' scores, which is updated word by word.
      entities.back().score += (best.score - entities.back().score) / ++words;
    }
    entities.back().end = std::max(entities.back().begin, token.end);
  }
  std::erase_if(entities, [](const Excerpt& entity) { return entity.kind == "O"; });
  for (Excerpt& entity : entities)
    entity.text = text.substr(entity.begin, entity.end - entity.begin);
  return entities;
}

}  // namespace npukit::tasks
