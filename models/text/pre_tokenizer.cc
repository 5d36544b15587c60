#include "models/text/pre_tokenizer.h"

#include <optional>
#include <utility>

#include "absl/strings/str_replace.h"
#include "models/text/byte_alphabet.h"
#include "models/text/pattern.h"
#include "models/text/steps.h"
#include "sdk/base/status.h"

namespace npukit::text {
namespace {

using Steps = std::vector<PreTokenizer::Step>;

constexpr std::string_view kGpt2Words =
    R"('s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+)";
constexpr std::string_view kPunctuation = R"([\p{P}!-/:-@\[-`{-~])";
constexpr std::string_view kWordsAndSymbols =
    R"([\p{Alphabetic}\p{M}\p{Nd}\p{Pc}\p{Join_Control}]+|)"
    R"([^\p{Alphabetic}\p{M}\p{Nd}\p{Pc}\p{Join_Control}\s]+)";

// What becomes of a delimiter.
enum class Behavior : uint8_t {
  kRemoved,
  kIsolated,
  kMergedWithPrevious,
  kMergedWithNext,
  kContiguous
};

struct SplitRule {
  Behavior behavior = Behavior::kIsolated;
  bool invert = false;  // The delimiters are what lies between the matches.
};

struct Span {
  size_t begin;
  size_t end;
  bool is_delimiter;
};

Behavior ReadBehavior(const Settings& step) {
  const std::string name = step.String("behavior", "Isolated");
  if (name == "Removed") return Behavior::kRemoved;
  if (name == "MergedWithPrevious") return Behavior::kMergedWithPrevious;
  if (name == "MergedWithNext") return Behavior::kMergedWithNext;
  if (name == "Contiguous") return Behavior::kContiguous;
  if (name != "Isolated") {
    step.Reject("behavior",
                "use Removed, Isolated, MergedWithPrevious, MergedWithNext or Contiguous");
  }
  return Behavior::kIsolated;
}

bool Joins(const Span& left, const Span& right, Behavior behavior) {
  if (left.is_delimiter == right.is_delimiter) return behavior == Behavior::kContiguous;
  return behavior ==
         (left.is_delimiter ? Behavior::kMergedWithNext : Behavior::kMergedWithPrevious);
}

PreTokenizer::Step SplitStep(const Pattern& pattern, SplitRule rule) {
  return [=](const Word& word, PreTokenizer::OnWord on_part) -> absl::Status {
    // The part that is not yet passed on starts at `begin`, and ends with the span `last`.
    size_t begin = 0;
    std::optional<Span> last;
    const auto flush = [&] {
      if (!last || last->end == begin ||
          (last->is_delimiter && rule.behavior == Behavior::kRemoved))
        return absl::OkStatus();
      return on_part({.aligned = word.aligned.Sub(begin, last->end),
                      .starts_input = word.starts_input && begin == 0});
    };
    const auto add = [&](const Span& span) {
      if (!last || !Joins(*last, span, rule.behavior)) {
        NPUKIT_RETURN_IF_ERROR(flush());
        begin = span.begin;
      }
      last = span;
      return absl::OkStatus();
    };
    const auto add_gap = [&](size_t end) {
      const size_t done = last ? last->end : 0;
      return end > done ? add({done, end, rule.invert}) : absl::OkStatus();
    };
    NPUKIT_RETURN_IF_ERROR(pattern.ForEach(word.text(), [&](Pattern::Match match) {
      NPUKIT_RETURN_IF_ERROR(add_gap(match.begin));
      return add({match.begin, match.end, !rule.invert});
    }));
    NPUKIT_RETURN_IF_ERROR(add_gap(word.text().size()));
    return flush();
  };
}

absl::Status AddSplit(std::string_view regex, SplitRule rule, Steps& steps) {
  NPUKIT_ASSIGN_OR_RETURN(const Pattern pattern, Pattern::Regex(regex));
  steps.push_back(SplitStep(pattern, rule));
  return absl::OkStatus();
}

void AddRewrite(const std::function<void(Word&)>& rewrite, Steps& steps) {
  steps.emplace_back([rewrite](Word word, PreTokenizer::OnWord on_part) {
    rewrite(word);
    return on_part(std::move(word));
  });
}

absl::Status AddByteLevel(const Settings& step, Steps& steps) {
  if (step.Bool("add_prefix_space", true)) {
    AddRewrite(
        [](Word& word) {
          if (!word.text().starts_with(' ')) word.aligned = word.aligned.Prefixed(" ");
        },
        steps);
  }
  if (step.Bool("use_regex", true)) NPUKIT_RETURN_IF_ERROR(AddSplit(kGpt2Words, {}, steps));
  AddRewrite([](Word& word) { word.aligned = word.aligned.Map(ToByteAlphabet); }, steps);
  return absl::OkStatus();
}

void AddMetaspace(const Settings& step, Steps& steps) {
  const Metaspace space = Metaspace::Read(step);
  AddRewrite(
      [space](Word& word) {
        word.aligned = word.aligned.Map([&](std::string_view text) {
          return absl::StrReplaceAll(text, {{" ", space.replacement}});
        });
        const bool prepend = space.prepend == Metaspace::Prepend::kAlways ||
                             (space.prepend == Metaspace::Prepend::kFirst && word.starts_input);
        if (prepend && !word.text().starts_with(space.replacement)) {
          word.aligned = word.aligned.Prefixed(space.replacement);
        }
      },
      steps);
  if (step.Bool("split", true)) {
    steps.push_back(
        SplitStep(Pattern::Literal(space.replacement), {.behavior = Behavior::kMergedWithNext}));
  }
}

absl::Status AddStep(const Settings& step, Steps& steps) {
  const std::string type = step.String("type");
  if (type == "ByteLevel") return AddByteLevel(step, steps);
  if (type == "Punctuation") return AddSplit(kPunctuation, {.behavior = ReadBehavior(step)}, steps);
  if (type == "Digits") {
    return AddSplit(step.Bool("individual_digits", false) ? R"(\p{N})" : R"(\p{N}+)", {}, steps);
  }
  if (type == "Whitespace") {
    return AddSplit(kWordsAndSymbols, {.behavior = Behavior::kRemoved, .invert = true}, steps);
  }
  if (type == "WhitespaceSplit" || type == "BertPreTokenizer") {
    NPUKIT_RETURN_IF_ERROR(AddSplit(R"(\s+)", {.behavior = Behavior::kRemoved}, steps));
    if (type == "BertPreTokenizer") return AddSplit(kPunctuation, {}, steps);
  } else if (type == "Metaspace") {
    AddMetaspace(step, steps);
  } else if (type == "Split") {
    NPUKIT_ASSIGN_OR_RETURN(const Pattern pattern, Pattern::Read(step));
    steps.push_back(
        SplitStep(pattern, {.behavior = ReadBehavior(step), .invert = step.Bool("invert", false)}));
  } else {
    step.Reject("type",
                "the supported ones are BertPreTokenizer, ByteLevel, Digits, Metaspace, "
                "Punctuation, Sequence, Split, Whitespace and WhitespaceSplit");
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<PreTokenizer> PreTokenizer::Read(const Json& stage, std::string_view source) {
  NPUKIT_ASSIGN_OR_RETURN(const auto steps, ReadSteps(stage, "pretokenizers", source));
  PreTokenizer result;
  int byte_level_steps = 0;
  for (const Settings& step : steps) {
    NPUKIT_RETURN_IF_ERROR(AddStep(step, result.steps_));
    // Each such step can double the text.
    if (step.String("type") == "ByteLevel" && ++byte_level_steps > 1) {
      step.Reject("type", "only one such step is supported");
    }
    NPUKIT_RETURN_IF_ERROR(step.status());
  }
  return result;
}

absl::Status PreTokenizer::Split(Word text, OnWord on_word) const {
  const size_t before = text.text().size();
  if (before == 0) return absl::OkStatus();
  // The bytes that each step has given so far.
  std::vector<size_t> sizes(steps_.size());
  const auto apply = [&](const auto& self, size_t index, Word word) -> absl::Status {
    if (index == steps_.size()) return on_word(std::move(word));
    return steps_[index](std::move(word), [&](Word part) {
      NPUKIT_RETURN_IF_ERROR(
          CheckGrowth("pre_tokenizer", before, sizes[index] += part.text().size()));
      return self(self, index + 1, std::move(part));
    });
  };
  return apply(apply, 0, std::move(text));
}

}  // namespace npukit::text
