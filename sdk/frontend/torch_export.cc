#include "sdk/frontend/torch_export.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "sdk/base/file.h"
#include "sdk/base/status.h"
#include "sdk/compiler/compiler.h"
#include "sdk/compiler/dead_code.h"
#include "sdk/compiler/rewrite.h"
#include "sdk/frontend/archive.h"
#include "sdk/frontend/emit.h"
#include "sdk/frontend/guards.h"

namespace npukit {
namespace {

using frontend::Archive;

absl::Status Expect(const Archive& archive, std::string_view entry, std::string_view wanted,
                    std::string_view problem) {
  NPUKIT_ASSIGN_OR_RETURN(const std::string text, archive.ReadText(entry));
  if (absl::StripAsciiWhitespace(text) == wanted) return absl::OkStatus();
  return Unsupported(problem, ": `", entry, "` is ", Json(text.substr(0, 32)).Dump(),
                     "; npukit reads \"", wanted, "\"");
}

// The name of the archive's program.
absl::StatusOr<std::string> FindProgram(const Archive& archive) {
  if (archive.Find("serialized_exported_program.json").ok()) {
    return Unsupported(
        "this archive is from PyTorch 2.7 or earlier, and holds its weights as a ",
        "pickle, which npukit never loads; export it again with PyTorch 2.9 or later");
  }
  if (!archive.Find("archive_format").ok()) {
    return InvalidArgument("this zip file has no entry archive_format, so torch.export.save did ",
                           "not write it; torch.save and torch.jit.save write other formats");
  }
  NPUKIT_RETURN_IF_ERROR(Expect(archive, "archive_format", "pt2", "unknown archive format"));
  NPUKIT_RETURN_IF_ERROR(Expect(archive, "archive_version", "0", "unknown archive version"));
  if (archive.Find("byteorder").ok())
    NPUKIT_RETURN_IF_ERROR(Expect(archive, "byteorder", "little", "another byte order"));
  std::vector<std::string> names;
  for (const auto& [path, entry] : archive.entries()) {
    std::string_view name = path;
    if (!absl::ConsumePrefix(&name, "models/") || !absl::ConsumeSuffix(&name, ".json")) continue;
    if (name == "model") return "model";
    names.emplace_back(name);
  }
  if (names.size() == 1) return names[0];
  if (names.empty()) {
    return InvalidArgument(
        "the archive holds no exported program; an AOTInductor package has only ",
        "compiled code, so save the program with torch.export.save");
  }
  return InvalidArgument("the archive holds ", names.size(),
                         " programs, and none is named `model`; ",
                         "save the one to compile with torch.export.save");
}

absl::Status CheckOptions(CompileOptions options, const Graph& graph) {
  const Node& first = graph.nodes.front();
  if (first.op == Op::kInput && first.type.rank() > 0 && first.type.dim(0) == options.batch_size)
    options.batch_size = 0;
  const CompileOptions plain{.decoder = {.precision = options.decoder.precision,
                                         .tensor_parallel_size = std::min<int64_t>(
                                             options.decoder.tensor_parallel_size, 1),
                                         .device_map = options.decoder.device_map}};
  const Json given = options.ToJson();
  const Json allowed = plain.ToJson();
  for (size_t i = 0; i < given.size(); ++i) {
    if (given.at(i) == allowed[given.keys()[i]]) continue;
    return InvalidArgument("`", given.keys()[i], "` is ", given.at(i).Dump(), ", but an exported ",
                           "program has the shapes and layers of its export; leave the option out");
  }
  return absl::OkStatus();
}

// Dead-code elimination drops the inputs that nothing reads, which callers still pass.
absl::Status RestoreInputs(const Graph& original, Graph& graph) {
  return Rewrite(graph, graph.chips, [&](ValueId id, Node node, GraphBuilder& builder) {
    for (size_t i = 0; id == 0 && i < original.nodes.size(); ++i) {
      const Node& input = original.nodes[i];
      if (input.op != Op::kInput) continue;
      const auto kept = std::ranges::find_if(graph.nodes, [&](const Node& each) {
        return each.op == Op::kInput && each.name == input.name;
      });
      builder.Add(kept == graph.nodes.end() ? input : *kept);
    }
    return builder.Add(std::move(node));
  });
}

}  // namespace

bool ExportedProgram::IsArchive(const std::string& path) {
  if (IsDirectory(path)) return false;
  if (absl::EndsWithIgnoreCase(path, ".pt2")) return true;
  if (!IsFile(path)) return false;
  const auto file = MappedFile::Open(path);
  return file.ok() && std::string_view(reinterpret_cast<const char*>((*file)->bytes().data()),
                                       (*file)->bytes().size())
                          .starts_with("PK\3\4");
}

absl::StatusOr<ExportedProgram> ExportedProgram::Open(const std::string& path) {
  NPUKIT_ASSIGN_OR_RETURN(const auto file, MappedFile::Open(path));
  return WithContext(Read(file->bytes(), file, path), path);
}

absl::StatusOr<ExportedProgram> ExportedProgram::Parse(std::string bytes, const std::string& name) {
  const auto owned = std::make_shared<const std::string>(std::move(bytes));
  return WithContext(Read(std::as_bytes(std::span(*owned)), owned, name), name);
}

absl::StatusOr<ExportedProgram> ExportedProgram::Read(std::span<const std::byte> bytes,
                                                      std::shared_ptr<const void> owner,
                                                      const std::string& name) {
  NPUKIT_ASSIGN_OR_RETURN(const auto archive, Archive::Open(bytes, std::move(owner)));
  NPUKIT_ASSIGN_OR_RETURN(const std::string model, FindProgram(*archive));
  NPUKIT_ASSIGN_OR_RETURN(const Json json,
                          archive->ReadJson(absl::StrCat("models/", model, ".json")));
  NPUKIT_ASSIGN_OR_RETURN(const auto graph, frontend::AtenGraph::Parse(json));
  NPUKIT_ASSIGN_OR_RETURN(auto stored, frontend::StoredTensors::Open(archive, model));
  NPUKIT_ASSIGN_OR_RETURN(auto translation, frontend::Translate(graph, stored));
  frontend::AddGuards(graph, translation);
  ExportedProgram program;
  program.name_ = name;
  NPUKIT_ASSIGN_OR_RETURN(program.module_,
                          frontend::Emit(translation, graph, std::string(kProgramGraph)));
  return program;
}

absl::StatusOr<Package> ExportedProgram::Compile(const CompileOptions& options) const {
  NPUKIT_RETURN_IF_ERROR(WithContext(CheckOptions(options, module_.graphs[0]), name_));
  Module module = module_;
  NPUKIT_RETURN_IF_ERROR(EliminateDeadCode(module));
  NPUKIT_RETURN_IF_ERROR(WithContext(Optimize(module, options.decoder), name_));
  NPUKIT_RETURN_IF_ERROR(RestoreInputs(module_.graphs[0], module.graphs[0]));
  return Package{.model_type = "torch_export", .options = options, .program = std::move(module)};
}

void ExportedProgram::KeepShapesOnly() {
  // Spans and indices decide what an execution costs.
  for (auto& [name, weight] : module_.weights) {
    if (IsFloat(weight.type.dtype)) weight.load = nullptr;
  }
}

}  // namespace npukit
