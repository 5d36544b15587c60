#ifndef NPUKIT_TOOLS_ANALYSIS_TRAFFIC_COST_H_
#define NPUKIT_TOOLS_ANALYSIS_TRAFFIC_COST_H_

namespace npukit::traffic {

struct Cost {
  Cost operator+(const Cost& other) const {
    return {seconds + other.seconds, joules + other.joules};
  }
  Cost operator*(double factor) const { return {seconds * factor, joules * factor}; }

  double seconds = 0;

  // Without what the chips draw when idle.
  double joules = 0;
};

}  // namespace npukit::traffic

#endif  // NPUKIT_TOOLS_ANALYSIS_TRAFFIC_COST_H_
