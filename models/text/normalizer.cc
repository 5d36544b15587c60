#include "models/text/normalizer.h"

#include <algorithm>
#include <array>
#include <utility>

#include "absl/strings/escaping.h"
#include "models/text/charsmap.h"
#include "models/text/pattern.h"
#include "models/text/steps.h"
#include "models/text/unicode.h"
#include "sdk/base/status.h"
#include "utf8proc.h"

namespace npukit::text {
namespace {

utf8proc_category_t Category(char32_t code) {
  return utf8proc_category(static_cast<int32_t>(code));
}

// Drops the characters of the categories from Mn to `last`.
std::string DropMarks(std::string_view text, utf8proc_category_t last) {
  std::string result;
  ForEachCharacter(text, [&](char32_t code, std::string_view bytes) {
    if (Category(code) < UTF8PROC_CATEGORY_MN || Category(code) > last) result += bytes;
  });
  return result;
}

bool IsBertIdeograph(char32_t code) {
  static constexpr std::array<std::pair<char32_t, char32_t>, 7> kRanges = {{
      {0x3400, 0x4DBF},
      {0x4E00, 0x9FFF},
      {0xF900, 0xFAFF},
      {0x20000, 0x2A6DF},
      {0x2A700, 0x2B81F},
      {0x2B920, 0x2CEAF},
      {0x2F800, 0x2FA1F},
  }};
  return std::ranges::any_of(
      kRanges, [&](const auto& range) { return code >= range.first && code <= range.second; });
}

bool IsBertNoise(char32_t code) {
  if (code == '\t' || code == '\n' || code == '\r') return false;
  const utf8proc_category_t category = Category(code);
  return code == 0xFFFD || category == UTF8PROC_CATEGORY_CC || category == UTF8PROC_CATEGORY_CF ||
         category == UTF8PROC_CATEGORY_CO;
}

// Makes a step from a rule that treats each character, or each grapheme, on its own.
Normalizer::Step Local(std::function<std::string(std::string_view)> rewrite) {
  return [rewrite = std::move(rewrite)](const AlignedText& text) { return text.Map(rewrite); };
}

Normalizer::Step ReadBert(const Settings& step) {
  const bool clean = step.Bool("clean_text", true);
  const bool pad_ideographs = step.Bool("handle_chinese_chars", true);
  const bool lowercase = step.Bool("lowercase", true);
  const bool strip_accents = step.Bool("strip_accents", lowercase);
  return Local([=](std::string_view text) {
    std::string result;
    ForEachCharacter(text, [&](char32_t code, std::string_view bytes) {
      if (clean && IsBertNoise(code)) return;
      if (pad_ideographs && IsBertIdeograph(code)) {
        absl::StrAppend(&result, " ", bytes, " ");
      } else {
        result += clean && IsWhitespace(code) ? " " : bytes;
      }
    });
    if (strip_accents) result = DropMarks(ToNormalForm(result, {}), UTF8PROC_CATEGORY_MN);
    return lowercase ? ToLowercase(result) : result;
  });
}

absl::StatusOr<Normalizer::Step> ReadReplace(const Settings& step) {
  NPUKIT_ASSIGN_OR_RETURN(const Pattern pattern, Pattern::Read(step));
  return [pattern, content = step.String("content")](
             const AlignedText& source) -> absl::StatusOr<AlignedText> {
    const std::string& text = source.text();
    NPUKIT_ASSIGN_OR_RETURN(const std::vector<Pattern::Match> matches, pattern.FindAll(text));
    NPUKIT_RETURN_IF_ERROR(CheckGrowth("normalizer", text.size(), matches.size() * content.size()));
    AlignedText result;
    size_t done = 0;
    for (const auto [begin, end] : matches) {
      result.Append(source.Sub(done, begin));
      // As in `tokenizers`, the replacement is aligned with the last character of the match.
      result.AppendFor(content, source, begin < end ? end - 1 : end, end);
      done = end;
    }
    result.Append(source.Sub(done, text.size()));
    return result;
  };
}

absl::StatusOr<Normalizer::Step> ReadPrecompiled(const Settings& step, std::string_view source) {
  std::string blob;
  if (!absl::Base64Unescape(step.String("precompiled_charsmap", ""), &blob)) {
    return InvalidArgument(source, ": `precompiled_charsmap` is not base64");
  }
  if (blob.empty()) return [](const AlignedText& text) { return text; };
  NPUKIT_ASSIGN_OR_RETURN(Charsmap map, WithContext(Charsmap::Parse(blob), source));
  return Local([map = std::move(map)](std::string_view text) { return map.Apply(text); });
}

absl::StatusOr<Normalizer::Step> ReadStep(const Settings& step, std::string_view source) {
  const std::string type = step.String("type");
  if (type == "BertNormalizer") return ReadBert(step);
  if (type == "Replace") return ReadReplace(step);
  if (type == "Precompiled") return ReadPrecompiled(step, source);
  if (type == "Lowercase") return Local(ToLowercase);
  if (type == "StripAccents") {
    return Local([](std::string_view text) { return DropMarks(text, UTF8PROC_CATEGORY_ME); });
  }
  if (type == "NFC" || type == "NFD" || type == "NFKC" || type == "NFKD") {
    const NormalForm form = {.compose = type.back() == 'C', .compatibility = type[2] == 'K'};
    return Local([form](std::string_view text) { return ToNormalForm(text, form); });
  }
  if (type == "Prepend") {
    return [prefix = step.String("prepend")](const AlignedText& text) {
      return text.Prefixed(prefix);
    };
  }
  if (type == "Strip") {
    return [left = step.Bool("strip_left"),
            right = step.Bool("strip_right")](const AlignedText& source) {
      std::string_view text = source.text();
      if (left) text = StripLeadingWhitespace(text);
      return source.Sub(right ? StripTrailingWhitespace(text) : text);
    };
  }
  step.Reject("type",
              "the supported ones are BertNormalizer, Lowercase, NFC, NFD, NFKC, NFKD, "
              "Precompiled, Prepend, Replace, Sequence, Strip and StripAccents");
  return step.status();
}

}  // namespace

absl::StatusOr<Normalizer> Normalizer::Read(const Json& stage, std::string_view source) {
  NPUKIT_ASSIGN_OR_RETURN(const auto steps, ReadSteps(stage, "normalizers", source));
  Normalizer normalizer;
  for (const Settings& step : steps) {
    NPUKIT_ASSIGN_OR_RETURN(normalizer.steps_.emplace_back(), ReadStep(step, source));
    NPUKIT_RETURN_IF_ERROR(step.status());
  }
  return normalizer;
}

absl::StatusOr<AlignedText> Normalizer::Apply(AlignedText text) const {
  const size_t given = text.text().size();
  for (const Step& step : steps_) {
    NPUKIT_ASSIGN_OR_RETURN(text, step(text));
    NPUKIT_RETURN_IF_ERROR(CheckGrowth("normalizer", given, text.text().size()));
  }
  return text;
}

}  // namespace npukit::text
