#include "checker/plots_json.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

namespace blau {
namespace {

using Json = nlohmann::ordered_json;

/// So that an edge at 0.1 is written as that.
double rounded(double value) { return Json::parse(fmt::format("{:.6g}", value)).get<double>(); }

Json axis_json(const Axis& axis) {
  Json json{{"axis", axis.name}, {"axis_unit", axis.unit}};
  for (const float edge : axis.edges) json["edges"].push_back(rounded(edge));
  return json;
}

Json to_json(const BinnedFigure& figure) {
  Json json = axis_json(figure.ratio.axis());
  for (const Ratio& bin : figure.ratio.bins()) json["numerators"].push_back(bin.numerator);
  for (const Ratio& bin : figure.ratio.bins()) json["denominators"].push_back(bin.denominator);
  return json;
}

Json to_json(const BinnedResolution& figure) {
  Json json = axis_json(figure.residuals.axis());
  json["unit"] = figure.unit;
  for (const Residuals& bin : figure.residuals.bins()) {
    const bool has_width = bin.entries() >= min_resolution_entries;
    json["values"].push_back(has_width ? Json(rounded(bin.resolution())) : Json());
    json["uncertainties"].push_back(has_width ? Json(rounded(bin.resolution_uncertainty())) : Json());
    json["entries"].push_back(bin.entries());
  }
  return json;
}

Json to_json(const NamedHistogram& figure) {
  const Distribution& histogram = figure.histogram;
  Json json{{"axis", figure.axis}, {"axis_unit", figure.unit}};
  for (size_t bin = 0; bin <= histogram.counts().size(); ++bin) json["edges"].push_back(rounded(histogram.edge(bin)));
  json["counts"] = histogram.counts();
  json["below"] = histogram.below();
  json["above"] = histogram.above();
  return json;
}

Json to_json(const NamedCounts& row) {
  Json json = Json::object();
  for (const auto& [name, count] : row.counts) json[name] = count;
  return json;
}

Json by_name(const auto& figures) {
  Json json = Json::object();
  for (const auto& figure : figures) json[figure.name] = to_json(figure);
  return json;
}

}  // namespace

std::string binned_json(const PhysicsReport& report) { return by_name(report.binned).dump(); }

std::string plots_json(const PhysicsReport& report) {
  return Json{{"binned_resolutions", by_name(report.binned_resolutions)},
              {"histograms", by_name(report.histograms)},
              {"line_overlaps", by_name(report.line_overlaps)},
              {"losses", by_name(report.losses)}}
      .dump();
}

}  // namespace blau
