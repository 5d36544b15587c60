// From a hub id to text, on the simulator.
#include <iostream>

#include "models/pipeline/pipeline.h"
#include "simulator/plugin.h"

int main(int argc, char** argv) {
  const char* model = argc > 1 ? argv[1] : "HuggingFaceTB/SmolLM2-135M-Instruct";
  auto pipeline = npukit::Pipeline::Open(model, {.device = npukit::SimulatorPlugin()});
  absl::Status status = pipeline.status();
  if (status.ok()) {
    const auto print = [](std::string_view text) { std::cout << text << std::flush; };
    status = pipeline->Generate({.text = "What is an NPU?", .chat = true}, print).status();
  }
  std::cout << status.message() << '\n';
  return status.ok() ? 0 : 1;
}
