// Recurrent layers, unrolled along their sequence.
#include <algorithm>
#include <span>
#include <utility>

#include "sdk/frontend/arithmetic.h"
#include "sdk/frontend/call.h"
#include "sdk/frontend/movement.h"

namespace npukit::frontend {
namespace {

// The hidden state, and then an LSTM's cell state, each [B,H].
using State = std::vector<Term>;

// The next state, from the products with the input and with the hidden state.
using Cell = State (*)(Term fed, Term recurred, const State& state);

Term Gate(Term gates, int64_t index, int64_t count) {
  const int64_t size = gates.dim(1) / count;
  return Slice(gates, 1, index * size, size);
}

State Lstm(Term fed, Term recurred, const State& state) {
  const auto gate = [gates = fed + recurred](int64_t index) { return Gate(gates, index, 4); };
  const Term cell = Sigmoid(gate(1)) * state.back() + Sigmoid(gate(0)) * Tanh(gate(2));
  return {Sigmoid(gate(3)) * Tanh(cell), cell};
}

State Gru(Term fed, Term recurred, const State& state) {
  const Term gates = Sigmoid(fed + recurred);
  const Term fresh = Tanh(Gate(fed, 2, 3) + Gate(gates, 0, 3) * Gate(recurred, 2, 3));
  return {fresh + Gate(gates, 1, 3) * (state[0] - fresh)};
}

State TanhCell(Term fed, Term recurred, const State& state) { return {Tanh(fed + recurred)}; }
State ReluCell(Term fed, Term recurred, const State& state) { return {Max(fed + recurred, 0)}; }

Term Linear(Term x, Term weight, Term bias) {
  const Term product = Matmul(x, SwapLastAxes(weight));
  return bias ? product + bias : product;
}

Term Entry(Term x, int64_t index) { return Reshape(Slice(x, 0, index, 1), Axes(x.shape(), 1)); }

// The hidden states [T,B,H] of one layer in one direction. `parameters` are the two weights, and
// then perhaps their biases.
Term Sweep(Cell cell, Term x, std::span<const Term> parameters, bool backwards, State& state) {
  const bool biased = parameters.size() == 4;
  const Term fed = Linear(x, parameters[0], biased ? parameters[2] : Term());
  std::vector<Term> steps;
  do {
    const int64_t step = std::ssize(steps);
    state = cell(Entry(fed, backwards ? x.dim(0) - 1 - step : step),
                 Linear(state[0], parameters[1], biased ? parameters[3] : Term()), state);
    steps.push_back(Unsqueeze(state[0], 0));
  } while (std::ssize(steps) < x.dim(0) && !x.graph().failed());
  if (backwards) std::ranges::reverse(steps);
  return Concat(steps, 0);
}

template <Cell kCell>
Results Layers(const Call& call) {
  constexpr int64_t kMaxSteps = 4096;
  const std::vector<Term> parameters = call.Operands("params");
  const std::vector<Term> initial = call.Operands("hx");
  const int64_t directions = call.Bool("bidirectional") ? 2 : 1;
  const int64_t sweeps = call.Int("num_layers") * directions;
  const int64_t each = call.Bool("has_biases") ? 4 : 2;
  const int64_t time_axis = call.Bool("batch_first") ? 1 : 0;
  if (call.Has("batch_sizes")) return call.Fail("on a packed sequence");
  if (call.Bool("train") && call.Float("dropout") != 0)
    return call.Fail("in training mode; call model.eval() before the export");
  if (std::ssize(parameters) != sweeps * each) return call.Fail("with `proj_size`");
  if (call.self().dim(time_axis) > kMaxSteps) return call.Fail("over more than 4096 steps");
  Term x = MoveAxis(call.self(), time_axis, 0);
  std::vector<Term> outputs;
  std::vector<std::vector<Term>> finals(kCell == Lstm ? 2 : 1);
  for (int64_t sweep = 0; sweep < sweeps; ++sweep) {
    State state;
    for (const Term all : initial) state.push_back(Entry(all, sweep));
    outputs.push_back(Sweep(kCell, x, std::span(parameters).subspan(sweep * each, each),
                            sweep % directions == 1, state));
    for (size_t i = 0; i < finals.size(); ++i) finals[i].push_back(Unsqueeze(state[i], 0));
    if (std::ssize(outputs) == directions) x = Concat(std::exchange(outputs, {}), 2);
  }
  std::vector<Term> results = {MoveAxis(x, 0, time_axis)};
  // For a batch, PyTorch 2.10 records an LSTM's last states with an axis too many, and so traces
  // what follows with the wrong shapes.
  if (call.results() > 1 && call.shape(1).size() != 3) return results;
  for (const std::vector<Term>& parts : finals) results.push_back(Concat(parts, 0));
  return results;
}

template <Cell kCell>
Results Step(const Call& call) {
  const State state = call.Operands("hx");
  return kCell(Linear(call.self(), call.Operand("w_ih"), call.OptionalOperand("b_ih")),
               Linear(state[0], call.Operand("w_hh"), call.OptionalOperand("b_hh")), state);
}

}  // namespace

std::vector<Rule> RecurrentRules() {
  return {
      {"lstm", Layers<Lstm>},         {"lstm_cell", Step<Lstm>},
      {"gru", Layers<Gru>},           {"gru_cell", Step<Gru>},
      {"rnn_tanh", Layers<TanhCell>}, {"rnn_tanh_cell", Step<TanhCell>},
      {"rnn_relu", Layers<ReluCell>}, {"rnn_relu_cell", Step<ReluCell>},
  };
}

}  // namespace npukit::frontend
