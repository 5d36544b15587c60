// Small graphs that reach every lowering, with seeded parameters.
#ifndef NPUKIT_SIMULATOR_TEST_GRAPHS_H_
#define NPUKIT_SIMULATOR_TEST_GRAPHS_H_

#include <string>
#include <vector>

#include "sdk/ir/graph.h"
#include "sdk/tensor/tensor.h"

namespace npukit::sim {

struct TestGraph {
  Graph graph;
  TensorMap parameters;
};

// Most float operands have type `dtype`. Outputs that are computed are f32.
std::vector<TestGraph> TestGraphs(DType dtype);

// A decoder layer over `tokens` new tokens that end at position `context`, in a pool of `capacity`.
TestGraph DecoderLayer(int64_t tokens, int64_t context, int64_t capacity);

// [m,k] x [k,n] in bf16, without parameters.
Graph GemmGraph(int64_t m, int64_t k, int64_t n);

// In f32: deep and narrow products, a large one, experts, and few queries over many keys.
TestGraph SharedWork();

}  // namespace npukit::sim

#endif  // NPUKIT_SIMULATOR_TEST_GRAPHS_H_
