#include "models/tasks/answers.h"

#include <algorithm>
#include <functional>
#include <limits>
#include <map>
#include <string>

#include "models/tasks/labels.h"
#include "models/text/unicode.h"
#include "sdk/base/status.h"

namespace npukit::tasks {
namespace {

constexpr int64_t kMaxWindow = 384;
constexpr int64_t kMaxOverlap = 128;
constexpr size_t kMaxAnswerTokens = 15;

struct Span {
  size_t first;
  size_t last;
  double score;
};

bool IsContext(const PlacedToken& token) { return token.text == 1; }

// A softmax over the tokens of the context and the class token, which stands for "no answer". The
// question and the separators get a probability of 0.
std::vector<double> Probabilities(const Window& window, const Tensor& logits) {
  std::vector<float> values = logits.ToFloats();
  for (size_t t = 0; t < window.size(); ++t) {
    const bool is_class = t == 0 && window[t].text < 0;
    if (!IsContext(window[t]) && !is_class) values[t] = -std::numeric_limits<float>::infinity();
  }
  return Softmax(values);
}

std::vector<Span> BestSpans(const Window& window, const TensorMap& outputs, size_t count) {
  const std::vector<double> starts = Probabilities(window, outputs.at("start_logits"));
  const std::vector<double> ends = Probabilities(window, outputs.at("end_logits"));
  std::vector<Span> spans;
  for (size_t first = 0; first < window.size(); ++first) {
    const size_t limit = std::min(first + kMaxAnswerTokens, window.size());
    for (size_t last = first; last < limit && IsContext(window[last]); ++last)
      spans.push_back({first, last, starts[first] * ends[last]});
  }
  std::ranges::stable_sort(spans, std::greater(), &Span::score);
  spans.resize(std::min(count, spans.size()));
  return spans;
}

Excerpt WholeWords(std::string_view context, const Window& window, Span span) {
  const auto joins = [&](size_t t) {
    return t > 0 && t < window.size() && IsContext(window[t - 1]) && IsContext(window[t]) &&
           window[t - 1].word == window[t].word;
  };
  while (joins(span.first)) --span.first;
  while (joins(span.last + 1)) ++span.last;
  const size_t begin = window[span.first].begin;
  const size_t end = std::max(begin, window[span.last].end);
  return {.text = std::string(context.substr(begin, end - begin)), .begin = begin, .end = end};
}

}  // namespace

absl::StatusOr<std::vector<Window>> SplitIntoWindows(const Tokenizer& tokenizer,
                                                     std::string_view question,
                                                     std::string_view context, int64_t max_length) {
  NPUKIT_ASSIGN_OR_RETURN(const Window asked, tokenizer.Place(question));
  NPUKIT_ASSIGN_OR_RETURN(const Window passage, tokenizer.Place(context));
  if (asked.empty() || passage.empty())
    return InvalidArgument("the ", asked.empty() ? "question" : "context", " is empty");
  NPUKIT_ASSIGN_OR_RETURN(const Window frame, tokenizer.Frame(asked, {}));
  const int64_t length = std::min(max_length, kMaxWindow);
  const int64_t room = length - std::ssize(frame);
  if (room < 1) {
    return absl::OutOfRangeError(
        absl::StrCat("the question is too long: its ", asked.size(),
                     " tokens leave no room for the context in a window of ", length));
  }
  int64_t overlap = std::min(length / 2, kMaxOverlap);
  if (overlap >= room) overlap = room / 2;
  std::vector<Window> windows;
  for (int64_t start = 0;; start += room - overlap) {
    const int64_t left = std::ssize(passage) - start;
    NPUKIT_ASSIGN_OR_RETURN(
        windows.emplace_back(),
        tokenizer.Frame(asked, std::span(passage).subspan(start, std::min(room, left))));
    if (left <= room) return windows;
  }
}

std::vector<Excerpt> FindAnswers(std::string_view context, std::span<const Window> windows,
                                 std::span<const TensorMap> outputs, int64_t count) {
  std::vector<Excerpt> answers;
  std::map<std::string, size_t> known;
  for (size_t i = 0; i < windows.size(); ++i) {
    // More spans than answers, since several may widen to the same words.
    for (const Span& span : BestSpans(windows[i], outputs[i], 2 * count + 10)) {
      const Excerpt answer = WholeWords(context, windows[i], span);
      const auto [entry, is_new] =
          known.try_emplace(text::ToLowercase(answer.text), answers.size());
      if (is_new) answers.push_back(answer);
      answers[entry->second].score += span.score;
    }
  }
  std::ranges::stable_sort(answers, std::greater(), &Excerpt::score);
  answers.resize(std::min<size_t>(count, answers.size()));
  return answers;
}

}  // namespace npukit::tasks
