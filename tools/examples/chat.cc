// A chat in the terminal, on the simulator. Each line of input is one turn of the user's.
//
//   chat [MODEL [IMAGE...]]
//
// The images, for a model that takes them, go with the first turn.
#include <iostream>
#include <string>

#include "models/session/session.h"
#include "simulator/plugin.h"

int main(int argc, char** argv) {
  const char* model = argc > 1 ? argv[1] : "HuggingFaceTB/SmolLM2-135M-Instruct";
  auto session = npukit::Session::Open(model, {.device = npukit::SimulatorPlugin()});
  absl::Status status = session.status();

  npukit::Session::Input input;
  for (int i = 2; i < argc; ++i) input.images.emplace_back(argv[i]);
  const auto print = [](std::string_view text) { std::cout << text << std::flush; };
  while (status.ok() && std::cerr << "> " && std::getline(std::cin, input.text)) {
    status = session->Chat(input, print).status();
    std::cout << '\n';
    input.images.clear();
  }
  std::cerr << status.message() << '\n';
  return status.ok() ? 0 : 1;
}
