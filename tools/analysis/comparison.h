// Measured times beside predicted ones, and the tables of their errors.
#ifndef NPUKIT_TOOLS_ANALYSIS_COMPARISON_H_
#define NPUKIT_TOOLS_ANALYSIS_COMPARISON_H_

#include <map>
#include <string>
#include <vector>

#include "sdk/base/json.h"

namespace npukit {

struct Comparison {
  // The signed share by which the prediction is off.
  double error() const { return predicted / measured - 1; }

  std::string suite;  // The set of like measurements that the row is one of.
  std::string name;
  std::string unit;
  double measured = 0;
  double predicted = 0;

  // Whether the row was kept out of the fit of the presets.
  bool held_out = false;

  // The longer of its products and its DRAM traffic, at the chip's peak rates.
  double roofline = 0;
};

struct Validation {
  // In Markdown: the mean errors of each suite, and every row.
  std::string SummaryTable() const;
  std::string RowTable() const;
  Json ToJson() const;

  std::vector<Comparison> rows;

  // Rows that were measured faster than DRAM allows. They count in no mean.
  std::vector<Comparison> left_out;

  // What each source's harness adds to a time. The predictions include it.
  std::map<std::string, double> offsets_us;

  // The names of rows whose work npukit cannot express.
  std::vector<std::string> skipped;

  // The files of measurements that the folder lacks.
  std::vector<std::string> absent;

  // The folder's other tables, which are not read.
  std::vector<std::string> unknown;
};

}  // namespace npukit

#endif  // NPUKIT_TOOLS_ANALYSIS_COMPARISON_H_
