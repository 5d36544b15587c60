#include "tools/cli/command.h"

int main(int argc, char** argv) { return npukit::RunCommandLine({argv + 1, argv + argc}); }
