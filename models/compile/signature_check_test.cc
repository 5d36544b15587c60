// Packages as the compiler makes them, and then with one part that contradicts the others.
#include "sdk/runtime/signature_check.h"

#include "models/compile/compile.h"
#include "models/families/architecture.h"
#include "sdk/base/testing.h"

namespace npukit {
namespace {

Package Example(std::string_view model_type, const CompileOptions& options = {}) {
  const auto found = std::ranges::find(Architectures(), model_type, &Architecture::model_type);
  return CompileModel(Checkpoint::Shapes(Json::Parse(found->example_config).value()), options)
      .value();
}

TensorType& TypeNamed(Graph& graph, std::string_view name) {
  return std::ranges::find(graph.nodes, name, &Node::name)->type;
}

TEST(SignatureCheckTest, AcceptsEveryArchitecture) {
  for (const Architecture& architecture : Architectures()) {
    EXPECT_OK(CheckSignatures(Example(architecture.model_type))) << architecture.model_type;
  }
}

TEST(SignatureCheckTest, NamesWhatDisagrees) {
  const auto expect = [](Package package, void (*damage)(Package&), std::string_view error) {
    damage(package);
    EXPECT_ERROR(CheckSignatures(package), error);
  };
  const Package llama = Example("llama", {.batch_size = 2, .use_inputs_embeds = true});
  expect(llama, [](Package& p) { p.facts.vocab_size = 0; }, "one of its sizes is 0");
  expect(llama, [](Package& p) { ++p.facts.vocab_size; }, "`logits` is f32[2,320], not f32[2,321]");
  expect(llama, [](Package& p) { p.options.batch_size = 3; }, "must rise to `batch_size`");
  expect(llama, [](Package& p) { p.options.kvcache_num_blocks = 1 << 30; }, "1073741824 blocks");
  expect(llama, [](Package& p) { p.options.max_seq_len *= 2; }, "`full.block_table` is");
  expect(llama, [](Package& p) { p.decoder.graphs.pop_back(); }, "graph decode_2 is missing");
  expect(llama, [](Package& p) { p.decoder.graphs[0].outputs.clear(); }, "`logits` is missing");
  expect(
      llama, [](Package& p) { TypeNamed(p.decoder.graphs[0], "inputs_embeds").shape[2] = 1; },
      "prefill: `inputs_embeds` is f32[1,128,1]");
  expect(
      llama, [](Package& p) { p.decoder.weights["host.token_table"].type.shape[0] = 9; },
      "host.token_table is bf16[9,64]");

  const Package t5 = Example("t5");
  expect(t5, [](Package& p) { p.options.enc_max_seq_len = 0; }, "`enc_max_seq_len`");
  expect(t5, [](Package& p) { p.encoder->graphs[0].outputs.clear(); }, "one output");
  expect(
      t5, [](Package& p) { TypeNamed(p.encoder->graphs[0], "input_ids").shape = {64}; },
      "`input_ids` is i32[64], not i32[1,64]");
}

}  // namespace
}  // namespace npukit
