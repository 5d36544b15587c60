// `npukit run` alone, which builds without libtorch.
#include <string>
#include <vector>

#include "tools/cli/command.h"

int main(int argc, char** argv) {
  std::vector<std::string> arguments(argv, argv + argc);
  arguments[0] = "run";
  return npukit::RunCommandLine(arguments);
}
