// An input is one file, in the form that FromEditableSafetensors takes.
#include "absl/log/check.h"
#include "absl/strings/str_cat.h"
#include "sdk/base/file.h"
#include "sdk/base/status.h"
#include "sdk/tensor/safetensors.h"
#include "tools/dev/fuzzing/folder.h"
#include "tools/dev/fuzzing/fuzzer.h"

namespace npukit::fuzzing {

Corpus MakeCorpus() {
  Corpus corpus{.source_folders = {"sdk/tensor"}};
  const std::string data = "\n0123456789abcdef\xFF\xFF\xFF\x7F\x80\x80\x80\xFFghijklmnopqrstuv";
  for (const std::string_view tensor :
       {R"("F32","shape":[2,2])", R"("BF16","shape":[8])", R"("F16","shape":[2,2,2])",
        R"("I32","shape":[4,1])", R"("U8","shape":[16])", R"("F64","shape":[2])",
        R"("I64","shape":[1,2])", R"("I16","shape":[8])", R"("I8","shape":[4,4])",
        R"("BOOL","shape":[16])"}) {
    corpus.seeds.push_back(absl::StrCat(
        R"({"__metadata__":{"format":"pt"},"a":{"dtype":)", tensor, R"(,"data_offsets":[8,24]},)",
        R"("b\u00e9":{"dtype":"F64","shape":[],"data_offsets":[0,8]},)",
        R"("c":{"dtype":"F32","shape":[0,3],"data_offsets":[24,24]}})", data));
  }
  corpus.seeds.push_back(FromEditableSafetensors(corpus.seeds[0]));
  return corpus;
}

absl::Status Exercise(std::string_view input) {
  const std::string contents = FromEditableSafetensors(input);
  NPUKIT_ASSIGN_OR_RETURN(const TensorMap tensors,
                          LoadSafetensors(JoinPath(WriteFolder({{"t", contents}}), "t")));
  for (const auto& [name, tensor] : tensors) {
    // AddressSanitizer does not guard a mapped file.
    const std::string_view bytes(reinterpret_cast<const char*>(tensor.bytes().data()),
                                 tensor.bytes().size());
    CHECK_NE(contents.find(bytes), std::string::npos) << name << " lies outside the file";
    CHECK_EQ(tensor.ToFloats().size(), tensor.ToInts().size());
    CHECK_EQ(tensor.As(DType::kF16).elements(), tensor.As(DType::kBF16).elements());
  }
  return absl::OkStatus();
}

}  // namespace npukit::fuzzing
