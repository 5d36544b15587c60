#include "simulator/spec/text_format.h"

#include <algorithm>
#include <memory>
#include <optional>
#include <vector>

#include "absl/log/check.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "google/protobuf/descriptor.pb.h"
#include "google/protobuf/dynamic_message.h"
#include "google/protobuf/io/tokenizer.h"
#include "google/protobuf/io/zero_copy_stream_impl_lite.h"
#include "google/protobuf/text_format.h"
#include "sdk/base/status.h"
#include "sdk/base/suggestion.h"
#include "sdk/device/numerics.h"
#include "sdk/device/size_limits.h"

namespace npukit::sim {
namespace {

namespace pb = google::protobuf;

// A field of the parsed message.
struct ParsedField {
  pb::Message* message;
  const pb::FieldDescriptor* descriptor;
  int line;  // From 1; 0 if the text does not have the field.

  const pb::Reflection& read() const { return *message->GetReflection(); }
  bool is_set() const { return read().HasField(*message, descriptor); }

  void CopyTo(int64_t& value) const { value = read().GetInt64(*message, descriptor); }
  void CopyTo(double& value) const { value = read().GetDouble(*message, descriptor); }
  void CopyTo(bool& value) const { value = read().GetBool(*message, descriptor); }
  void CopyTo(std::string& value) const { value = read().GetString(*message, descriptor); }
  template <typename Enum>
  void CopyTo(Enum& value) const {
    value = static_cast<Enum>(read().GetEnumValue(*message, descriptor));
  }

  // Nothing for a field of another type.
  std::optional<double> Number() const {
    if (descriptor->type() == pb::FieldDescriptor::TYPE_INT64) {
      return read().GetInt64(*message, descriptor);
    }
    if (descriptor->type() != pb::FieldDescriptor::TYPE_DOUBLE) return std::nullopt;
    return read().GetDouble(*message, descriptor);
  }
};

// What spec.proto says of a field that holds a value, and the way to its member of Spec.
struct SpecField {
  std::string_view path;
  double min;
  double max;
  bool needed;
  void (*copy)(const ParsedField& from, Spec& to);
};

// Defines kDescriptor, which is spec.proto as a serialized FileDescriptorProto, and kFields.
#include "simulator/spec/spec_schema.inc"

static_assert(kFields[0].path == "format_version");
constexpr auto kNewestFormat = static_cast<int64_t>(kFields[0].max);

class FirstError : public pb::io::ErrorCollector {
 public:
  void RecordError(int line, pb::io::ColumnNumber column, absl::string_view message) override {
    if (line_ >= 0) return;
    line_ = std::max(line, 0);
    // A spec's author knows a block as "Vector", and never sees the schema's package.
    message_ = absl::StrReplaceAll(message, {{"npukit.sim.Spec.", ""}, {"npukit.sim.", ""}});
  }

  // Protobuf's message often lacks the field, which the line itself then shows.
  absl::Status Describe(std::string_view text) const {
    const std::vector<std::string_view> lines = absl::StrSplit(text, '\n');
    const std::string_view line = line_ < std::ssize(lines) ? lines[line_] : "";
    const std::string_view shown = absl::StripAsciiWhitespace(line.substr(0, line.find('#')));
    return InvalidArgument("line ", line_ + 1, ": ", message_,
                           shown.empty() ? "" : absl::StrCat(" (at `", shown.substr(0, 100), "`)"));
  }

 private:
  int line_ = -1;
  std::string message_;
};

// `lines` is null for a block that the text does not have.
ParsedField Locate(pb::Message& message, const pb::TextFormat::ParseInfoTree* lines,
                   std::string_view path) {
  const size_t dot = path.find('.');
  const pb::FieldDescriptor* field = message.GetDescriptor()->FindFieldByName(path.substr(0, dot));
  if (dot == std::string_view::npos) {
    return {&message, field, lines == nullptr ? 0 : lines->GetLocation(field, -1).line + 1};
  }
  return Locate(*message.GetReflection()->MutableMessage(&message, field),
                lines == nullptr ? nullptr : lines->GetTreeForNested(field, -1),
                path.substr(dot + 1));
}

absl::Status CheckDeclaration(const ParsedField& parsed, std::string_view path) {
  if (path != "numerics" && path != "limits") return absl::OkStatus();
  std::string words;
  parsed.CopyTo(words);
  const absl::Status status =
      path == "numerics" ? Numerics::Parse(words).status() : Limits::Parse(words).status();
  return parsed.line > 0 ? WithContext(status, absl::StrCat("line ", parsed.line)) : status;
}

absl::Status CheckValue(const ParsedField& parsed, const SpecField& field) {
  if (!parsed.is_set()) {
    return field.needed ? InvalidArgument("`", field.path, "` is missing") : absl::OkStatus();
  }
  const std::optional<double> number = parsed.Number();
  if (!number || (*number >= field.min && *number <= field.max)) return absl::OkStatus();
  return InvalidArgument(parsed.line > 0 ? absl::StrCat("line ", parsed.line, ": ") : "", "`",
                         field.path, "` is ", *number, "; it must be ",
                         field.min == field.max
                             ? absl::StrCat(field.min)
                             : absl::StrFormat("from %g to %g", field.min, field.max));
}

absl::Status CheckPaths(const SpecOverrides& overrides) {
  const std::vector<std::string_view> paths = SpecFieldPaths();
  for (const auto& [path, value] : overrides) {
    if (std::ranges::count(paths, path) > 0) continue;
    return InvalidArgument("a spec has no field `", path, "`", DidYouMean(path, paths), "; it has ",
                           absl::StrJoin(paths, ", "));
  }
  return absl::OkStatus();
}

// Two checks that must come before protobuf's parser. It would read 010 as eight. And in a spec of
// a newer format it would complain of the new fields, when the version is the real cause.
absl::Status CheckTokens(std::string_view text) {
  pb::io::ArrayInputStream input(text.data(), text.size());
  FirstError ignored;
  pb::io::Tokenizer tokenizer(&input, &ignored);
  tokenizer.set_comment_style(pb::io::Tokenizer::SH_COMMENT_STYLE);
  std::string field;
  while (tokenizer.Next()) {
    const pb::io::Tokenizer::Token& token = tokenizer.current();
    if (token.type == pb::io::Tokenizer::TYPE_IDENTIFIER) field = token.text;
    if (token.text.size() > 1 && token.text[0] == '0' && absl::ascii_isdigit(token.text[1])) {
      return InvalidArgument("line ", token.line + 1, ": `", field,
                             "` starts with a 0, which would make ", token.text,
                             " octal; leave the 0 out");
    }
    if (int64_t version = 0; field == "format_version" && absl::SimpleAtoi(token.text, &version) &&
                             version > kNewestFormat) {
      return Unsupported("line ", token.line + 1, ": `format_version` is ", version,
                         "; it must be ", kNewestFormat, ", the newest that this npukit reads");
    }
  }
  return absl::OkStatus();
}

// The scratchpad must hold two operands and a result, each an f32 square of the array's longer
// side.
absl::Status CheckScratchpad(const Spec& spec) {
  const int64_t side = std::max(spec.matrix.rows, spec.matrix.columns);
  const int64_t needed = 3 * 4 * side * side + 4096;
  if (spec.scratchpad.bytes >= needed) return absl::OkStatus();
  return InvalidArgument("`scratchpad.bytes` is ", spec.scratchpad.bytes, "; one tile of a ",
                         spec.matrix.rows, " x ", spec.matrix.columns, " array needs ", needed);
}

}  // namespace

std::vector<std::string_view> SpecFieldPaths() {
  std::vector<std::string_view> paths;
  for (const SpecField& field : kFields) paths.push_back(field.path);
  return paths;
}

absl::StatusOr<LoadedSpec> ParseSpec(std::string_view text, const SpecOverrides& overrides) {
  LoadedSpec loaded{.text = absl::StrReplaceAll(text, {{"\r\n", "\n"}, {"\r", "\n"}})};
  text = loaded.text;
  NPUKIT_RETURN_IF_ERROR(CheckTokens(text));
  NPUKIT_RETURN_IF_ERROR(CheckPaths(overrides));

  // A private pool, so that the simulator can be in a process twice: linked, and as a plug-in.
  pb::DescriptorPool pool;
  pb::FileDescriptorProto schema;
  CHECK(schema.ParseFromString(kDescriptor));
  const pb::FileDescriptor* file = pool.BuildFile(schema);
  CHECK(file != nullptr);
  pb::DynamicMessageFactory factory;
  const std::unique_ptr<pb::Message> root(
      factory.GetPrototype(file->FindMessageTypeByName("Spec"))->New());

  FirstError error;
  pb::TextFormat::ParseInfoTree lines;
  pb::TextFormat::Parser parser;
  parser.RecordErrorsTo(&error);
  parser.WriteLocationsTo(&lines);
  if (!parser.ParseFromString(text, root.get())) return error.Describe(text);
  parser.WriteLocationsTo(nullptr);

  for (const SpecField& field : kFields) {
    ParsedField parsed = Locate(*root, &lines, field.path);
    if (const auto given = overrides.find(std::string(field.path)); given != overrides.end()) {
      parsed.line = 0;
      // A shell has taken the quotes off a string, unless they were quoted in turn.
      if (parsed.descriptor->type() == pb::FieldDescriptor::TYPE_STRING &&
          !given->second.starts_with('"') && !given->second.starts_with('\'')) {
        parsed.read().SetString(parsed.message, parsed.descriptor, given->second);
      } else if (!CheckTokens(given->second).ok() ||
                 !parser.ParseFieldValueFromString(given->second, parsed.descriptor,
                                                   parsed.message)) {
        return InvalidArgument("`", field.path, "` cannot be \"", given->second, "\"; it takes ",
                               parsed.descriptor->type_name(), " values");
      }
    }
    NPUKIT_RETURN_IF_ERROR(CheckValue(parsed, field));
    NPUKIT_RETURN_IF_ERROR(CheckDeclaration(parsed, field.path));
    field.copy(parsed, loaded.spec);
  }
  NPUKIT_RETURN_IF_ERROR(CheckScratchpad(loaded.spec));
  if (!overrides.empty()) CHECK(pb::TextFormat::PrintToString(*root, &loaded.text));
  return loaded;
}

}  // namespace npukit::sim
