// Turns protoc's descriptor set of spec.proto into C++, during the build:
//
//   spec_generator DESCRIPTOR_SET MEMBERS SCHEMA
//
// MEMBERS is the body of the struct Spec. SCHEMA has the descriptor's bytes and the table of fields
// for text_format.cc. protoc's own C++ will not do: it registers its descriptor with the process,
// which aborts when a program that links the simulator also loads it as a plug-in.
#include <fstream>
#include <memory>
#include <string>
#include <string_view>

#include "absl/log/check.h"
#include "absl/log/log.h"
#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "google/protobuf/descriptor.pb.h"
#include "google/protobuf/dynamic_message.h"

namespace npukit::sim {
namespace {

namespace pb = google::protobuf;

// "kWeightStationary" from WEIGHT_STATIONARY.
std::string EnumeratorOf(const pb::EnumValueDescriptor& value) {
  std::string name = "k";
  for (const std::string_view word : absl::StrSplit(value.name(), '_', absl::SkipEmpty())) {
    absl::StrAppend(&name, word.substr(0, 1), absl::AsciiStrToLower(word.substr(1)));
  }
  return name;
}

std::string Declaration(const pb::FieldDescriptor& field) {
  QCHECK(!field.is_repeated()) << field.full_name() << ": a spec has no repeated fields";
  switch (field.type()) {
    case pb::FieldDescriptor::TYPE_INT64:
      return absl::StrFormat("int64_t %s = %d", field.name(), field.default_value_int64());
    case pb::FieldDescriptor::TYPE_DOUBLE:
      return absl::StrFormat("double %s = %.17g", field.name(), field.default_value_double());
    case pb::FieldDescriptor::TYPE_BOOL:
      return absl::StrFormat("bool %s = %v", field.name(), field.default_value_bool());
    case pb::FieldDescriptor::TYPE_STRING:
      return absl::StrFormat("std::string %s = \"%s\"", field.name(),
                             absl::CEscape(field.default_value_string()));
    case pb::FieldDescriptor::TYPE_ENUM:
      return absl::StrFormat("%1$s %2$s = %1$s::%3$s", field.enum_type()->name(), field.name(),
                             EnumeratorOf(*field.default_value_enum()));
    case pb::FieldDescriptor::TYPE_MESSAGE:
      return absl::StrCat(field.message_type()->name(), " ", field.name());
    default:
      LOG(QFATAL) << field.full_name() << ": a spec has no fields of type " << field.type_name();
  }
}

std::string Members(const pb::Descriptor& message) {
  std::string code;
  for (int i = 0; i < message.enum_type_count(); ++i) {
    const pb::EnumDescriptor& type = *message.enum_type(i);
    absl::StrAppend(&code, "enum class ", type.name(), " : uint8_t {\n");
    for (int j = 0; j < type.value_count(); ++j) {
      absl::StrAppend(&code, EnumeratorOf(*type.value(j)), " = ", type.value(j)->number(), ",\n");
    }
    code += "};\n";
  }
  for (int i = 0; i < message.nested_type_count(); ++i) {
    const pb::Descriptor& type = *message.nested_type(i);
    absl::StrAppend(&code, "struct ", type.name(), " {\n", Members(type), "};\n");
  }
  for (int i = 0; i < message.field_count(); ++i) {
    absl::StrAppend(&code, Declaration(*message.field(i)), ";\n");
  }
  return code;
}

// The field's options `min`, `max` and `needed`, as the arguments of a SpecField.
std::string Limits(const pb::FieldDescriptor& field) {
  // The options are extensions that only the field's own pool knows, so they are parsed there.
  const pb::FileDescriptor& file = *field.file();
  const pb::FieldDescriptor* min = file.FindExtensionByName("min");
  const pb::FieldDescriptor* max = file.FindExtensionByName("max");
  pb::DynamicMessageFactory factory;
  const std::unique_ptr<pb::Message> options(factory.GetPrototype(min->containing_type())->New());
  QCHECK(options->ParseFromString(field.options().SerializeAsString()));
  const pb::Reflection& read = *options->GetReflection();
  const bool is_number = field.type() == pb::FieldDescriptor::TYPE_INT64 ||
                         field.type() == pb::FieldDescriptor::TYPE_DOUBLE;
  QCHECK(read.HasField(*options, min) == is_number && read.HasField(*options, max) == is_number)
      << field.full_name() << ": a number needs (min) and (max), and no other field has them";
  return absl::StrFormat("%.17g, %.17g, %v", read.GetDouble(*options, min),
                         read.GetDouble(*options, max),
                         read.GetBool(*options, file.FindExtensionByName("needed")));
}

// A row for each field that is no block. Its path is also the way to its member in C++.
std::string FieldRows(const pb::Descriptor& message, const std::string& prefix) {
  std::string code;
  for (int i = 0; i < message.field_count(); ++i) {
    const pb::FieldDescriptor& field = *message.field(i);
    const std::string path = absl::StrCat(prefix, field.name());
    if (field.message_type() != nullptr) {
      code += FieldRows(*field.message_type(), path + ".");
    } else {
      absl::StrAppend(&code, "{\"", path, "\", ", Limits(field),
                      ", [](const ParsedField& from, Spec& to) { from.CopyTo(to.", path,
                      "); }},\n");
    }
  }
  return code;
}

// Without the declarations of the options, the file needs no import at run time.
std::string DescriptorBytes(pb::FileDescriptorProto file) {
  file.clear_extension();
  file.clear_dependency();
  file.DiscardUnknownFields();
  return file.SerializeAsString();
}

void Write(const char* path, const std::string& code) {
  std::ofstream file(path);
  file << "// Generated from spec.proto.\n" << code << std::flush;
  QCHECK(file.good()) << "cannot write " << path;
}

void Generate(const char* descriptor_set, const char* members, const char* schema) {
  std::ifstream input(descriptor_set, std::ios::binary);
  pb::FileDescriptorSet files;
  QCHECK(files.ParseFromIstream(&input)) << "cannot read " << descriptor_set;
  pb::DescriptorPool pool;
  for (const pb::FileDescriptorProto& file : files.file()) QCHECK(pool.BuildFile(file) != nullptr);
  const pb::Descriptor* spec = pool.FindMessageTypeByName("npukit.sim.Spec");
  QCHECK(spec != nullptr);

  Write(members, Members(*spec));
  // protoc lists a file after its imports.
  const std::string bytes = DescriptorBytes(*files.file().rbegin());
  Write(schema, absl::StrCat("constexpr std::string_view kDescriptor(\"", absl::CEscape(bytes),
                             "\", ", bytes.size(), ");\nconstexpr SpecField kFields[] = {\n",
                             FieldRows(*spec, ""), "};\n"));
}

}  // namespace
}  // namespace npukit::sim

int main(int argc, char** argv) {
  QCHECK_EQ(argc, 4) << "usage: spec_generator DESCRIPTOR_SET MEMBERS SCHEMA";
  npukit::sim::Generate(argv[1], argv[2], argv[3]);
  return 0;
}
