#include "checker/reference.hpp"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "host/json/json_node.hpp"
#include "stream/error.hpp"

namespace blau {
namespace {

using Json = nlohmann::json;

constexpr std::string_view format_name = "blau-physics-reference";
constexpr int format_version = 1;

std::string_view name_of(Better better) {
  if (better == Better::nearer_one) return "nearer_one";
  return better == Better::higher ? "higher" : "lower";
}

/// One figure to a line, so that a change reads well as a diff.
std::string figure_lines(const PhysicsReport& report, Figure::Use use) {
  std::string lines;
  for (const Figure& figure : report.figures) {
    if (use == Figure::Use::reference && figure.use != use) continue;
    const std::string better =
        use == Figure::Use::summary ? fmt::format(R"(, "better": "{}")", name_of(figure.better)) : "";
    lines += fmt::format(R"({}    "{}": {{"numerator": {}, "denominator": {}, "value": {}, "uncertainty": {:.3g}{}}})",
                         lines.empty() ? "" : ",\n", figure.name, figure.numerator, figure.denominator, figure.value,
                         figure.uncertainty, better);
  }
  return lines;
}

double read_number(const Json& object, const std::string& key, const std::string& owner) {
  if (!object.contains(key) || !object[key].is_number() || object[key].get<double>() < 0) {
    throw Error("{} needs a \"{}\" that is a number, 0 or more", owner, key);
  }
  return object[key].get<double>();
}

Reference parse_reference(const std::filesystem::path& path) {
  const Json json = Json::parse(read_json_text(path), nullptr, /*allow_exceptions=*/true, /*ignore_comments=*/true);
  if (!json.contains("format") || json["format"] != format_name) {
    throw Error(R"(its "format" is not "{}")", format_name);
  }
  if (const double version = read_number(json, "version", "it"); version != format_version) {
    throw Error("its version is {}, and this Blau reads version {}", version, format_version);
  }
  if (!json.contains("physics") || !json["physics"].is_object() || json["physics"].empty()) {
    throw Error(R"(it has no figures under "physics")");
  }

  constexpr double most_events = 1e18;
  const auto events = static_cast<uint64_t>(std::min(read_number(json, "events", "it"), most_events));
  Reference reference{path, events, read_number(json, "tolerance", "it")};
  for (const auto& item : json["physics"].items()) {
    reference.entries.push_back({item.key(), read_number(item.value(), "value", item.key()),
                                 read_number(item.value(), "uncertainty", item.key())});
  }
  return reference;
}

/// Negative for an improvement.
double worsening(const Figure& figure, double before) {
  if (figure.better == Better::nearer_one) return std::abs(figure.value - 1) - std::abs(before - 1);
  return figure.better == Better::lower ? figure.value - before : before - figure.value;
}

std::string table_row(const Reference::Entry& entry, const std::string& now, std::string_view verdict) {
  return fmt::format("{:<52}{:>11.5f} +/- {:<9.5f}{:>11}  {}\n", entry.name, entry.value, entry.uncertainty, now,
                     verdict);
}

}  // namespace

std::string physics_json(const PhysicsReport& report, Figure::Use use) {
  return "{\n" + figure_lines(report, use) + "\n  }";
}

std::string reference_json(const PhysicsReport& report) {
  if (report.figures.empty()) {
    throw Error("no reference is written, because there are no figures. Check events that have Monte Carlo truth.");
  }
  return fmt::format(
      "{{\n  \"format\": \"{}\",\n  \"version\": {},\n  \"events\": {},\n  \"tolerance\": {},\n  \"physics\": {}\n}}\n",
      format_name, format_version, report.events, Reference().tolerance, physics_json(report, Figure::Use::reference));
}

Reference read_reference(const std::filesystem::path& path) {
  std::string cause;
  try {
    return parse_reference(path);
  } catch (const Json::exception& error) {
    cause = fmt::format("it is not JSON in UTF-8 ({:.200})", error.what());
  } catch (const Error& error) {
    cause = error.what();
    if (cause.ends_with('.')) cause.pop_back();
  }
  throw Error("Cannot use {} as a reference: {}. 'blau check --write-reference' makes one.", path.string(), cause);
}

Comparison compare(const Reference& reference, const PhysicsReport& report) {
  std::string rows;
  size_t moved = 0, failed = 0;
  for (const Reference::Entry& entry : reference.entries) {
    const auto figure = std::find_if(report.figures.begin(), report.figures.end(),
                                     [&](const Figure& candidate) { return candidate.name == entry.name; });
    const bool is_gone = figure == report.figures.end();
    if (!is_gone && figure->value == entry.value) continue;
    const bool fails = is_gone || worsening(*figure, entry.value) > reference.tolerance * entry.uncertainty;
    ++moved;
    failed += fails ? 1 : 0;
    if (is_gone) {
      rows += table_row(entry, "-", "GONE");
    } else {
      const std::string_view verdict = worsening(*figure, entry.value) < 0 ? "better" : "worse, within the tolerance";
      rows += table_row(entry, fmt::format("{:.5f}", figure->value), fails ? "REGRESSION" : verdict);
    }
  }

  std::string text = fmt::format("Against {}, with a tolerance of {} times each figure's uncertainty:\n",
                                 reference.path.string(), reference.tolerance);
  if (moved > 0) text += fmt::format("{:<52}{:>11}{:>25}\n{}", "Figure", "Reference", "Now", rows);
  if (report.events != reference.events) {
    text += fmt::format(
        "The reference is of {} events and this run of {}, so figures also differ by chance. "
        "Check the same events to compare them.\n",
        reference.events, report.events);
  }
  text += fmt::format("{}: {} of {} figures moved, and {} are gone or worse beyond the tolerance.\n",
                      failed == 0 ? "Passed" : "FAILED", moved, reference.entries.size(), failed);
  return {text, failed == 0};
}

}  // namespace blau
