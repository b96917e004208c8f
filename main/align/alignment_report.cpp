#include "main/align/alignment_report.hpp"

#include <fmt/format.h>

namespace blau {
namespace {

constexpr uint32_t format_version = 1;

std::vector<std::string> full_names(const std::vector<uint32_t>& parts) {
  std::vector<std::string> names;
  for (const uint32_t part : parts) names.push_back(fmt::format("{}.{}", kind_of(part).name, part_name(part)));
  return names;
}

std::string verdict(const Solution& solution) {
  return fmt::format("The change is {}: chi2 {:.0f} for {} constants, of which the largest is {:.1f} errors.\n",
                     solution.is_significant() ? "significant" : "not significant, so the geometry is left as it was",
                     solution.chi2, solution.degrees_of_freedom, solution.largest_constant);
}

std::string quality_table(const Alignment& alignment) {
  const auto text_of = [](std::optional<double> value) { return value ? fmt::format("{:.2f}", *value) : "-"; };
  std::string text = fmt::format("{:<50}{:>10}{:>10}\n", "", "before", "after");
  for (size_t row = 0; row < alignment.after.size(); ++row) {
    text += fmt::format("{:<50}{:>10}{:>10}\n", alignment.after[row].label, text_of(alignment.before[row].value),
                        text_of(alignment.after[row].value));
  }
  return text;
}

std::string kind_rows(const Solution& solution, const PartKind& kind) {
  std::string text;
  for (const Freedom freedom : aligned_freedoms) {
    double squares = 0;
    std::vector<double> errors;
    for (const Constant& constant : solution.constants) {
      if (!kind.contains(constant.part) || constant.freedom != freedom) continue;
      squares += square(constant.value);
      errors.push_back(constant.error);
    }
    if (errors.empty()) continue;
    std::ranges::sort(errors);
    text += fmt::format("{:<16}{:<10}{:>12.3f}{:>16.3f}\n", kind.name, freedom_names[freedom],
                        sqrt(squares / static_cast<double>(errors.size())) / movement_file_unit,
                        errors[errors.size() / 2] / movement_file_unit);
  }
  return text;
}

std::string movement_tables(const Solution& solution) {
  std::string text = fmt::format("{:<26}{:>12}{:>16}\n", "Movements", "r.m.s.", "median error");
  for (const PartKind& kind : {velo_modules, ut_layers, scifi_modules}) text += kind_rows(solution, kind);
  text += fmt::format("\n{:<26}{:>12}{:>16}\n", "Common to a VELO half", "amount", "error");
  for (const Constant& constant : solution.constants) {
    if (!velo_halves.contains(constant.part)) continue;
    text += fmt::format("{:<16}{:<10}{:>12.3f}{:>16.3f}\n", part_name(constant.part), freedom_names[constant.freedom],
                        constant.value / movement_file_unit, constant.error / movement_file_unit);
  }
  return text;
}

/// None of the texts needs an escape.
std::string list_json(const std::vector<std::string>& texts) {
  return texts.empty() ? "[]" : fmt::format("[\n    \"{}\"\n  ]", fmt::join(texts, "\",\n    \""));
}

std::string figures_json(const std::vector<TrackQuality::Figure>& figures) {
  std::vector<std::string> members;
  for (const auto& [key, label, value] : figures) {
    members.push_back(fmt::format("\"{}\": {}", key, value ? fmt::format("{:.7g}", *value) : "null"));
  }
  return fmt::format("{{\n    {}\n  }}", fmt::join(members, ",\n    "));
}

std::string kind_json(const Solution& solution, const PartKind& kind) {
  std::vector<std::string> parts;
  for (uint32_t part = kind.first; part < kind.end(); ++part) {
    std::vector<std::string> members;
    for (const Constant& constant : solution.constants) {
      if (constant.part != part) continue;
      members.push_back(fmt::format(R"("{}": {{"value": {:.6g}, "error": {:.3g}}})", freedom_names[constant.freedom],
                                    constant.value / movement_file_unit, constant.error / movement_file_unit));
    }
    parts.push_back(fmt::format("\"{}\": {{{}}}", part_name(part), fmt::join(members, ", ")));
  }
  return fmt::format("{{\n    {}\n  }}", fmt::join(parts, ",\n    "));
}

}  // namespace

std::string alignment_text(const Alignment& alignment) {
  std::string text = fmt::format("Fitted {} long tracks, {} VELO tracks and {} vertices of {} events, in {} pass{}.\n",
                                 alignment.long_tracks, alignment.velo_tracks, alignment.vertices, alignment.events,
                                 alignment.passes, alignment.passes == 1 ? "" : "es");
  text += fmt::format("{}\n{}\n{}\nConstrained:\n  {}\n", verdict(alignment.solution), quality_table(alignment),
                      movement_tables(alignment.solution), fmt::join(constrained_movements(), "\n  "));
  if (const size_t count = alignment.parts_without_hits.size(); count > 0) {
    text += fmt::format("  Parts without hits: {}, named in alignment.json\n", count);
  }
  return text;
}

std::string alignment_json(const Alignment& alignment) {
  const Solution& solution = alignment.solution;
  std::vector<std::string> members;
  const auto add = [&](std::string_view key, const auto& value) {
    members.push_back(fmt::format("\"{}\": {}", key, value));
  };
  add("format", "\"blau-alignment\"");
  add("version", format_version);
  add("is_significant", solution.is_significant());
  add("chi2", fmt::format("{:.1f}", solution.chi2));
  add("degrees_of_freedom", solution.degrees_of_freedom);
  add("passes", alignment.passes);
  add("events", alignment.events);
  add("long_tracks", alignment.long_tracks);
  add("velo_tracks", alignment.velo_tracks);
  add("vertices", alignment.vertices);
  add("constrained", list_json(constrained_movements()));
  add("parts_without_hits", list_json(full_names(alignment.parts_without_hits)));
  add("before", figures_json(alignment.before));
  add("after", figures_json(alignment.after));
  for (const PartKind& kind : part_kinds) add(kind.name, kind_json(solution, kind));
  return fmt::format("{{\n  {}\n}}\n", fmt::join(members, ",\n  "));
}

}  // namespace blau
