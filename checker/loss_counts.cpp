#include "checker/loss_counts.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "checker/track_types.hpp"
#include "device/event/units.hpp"

namespace blau {
namespace {

struct Column {
  const TrackType* type;
  const char *category_name, *label;

  std::string name() const { return fmt::format("{}/{}", type->name, category_name); }
};

constexpr std::array<Column, 3> columns{{{&long_track_type, "01_long", "long"},
                                         {&long_track_type, "02_long_P>5GeV", "long, P>5GeV"},
                                         {&downstream_track_type, "05_noVelo+UT+T_strange", "downstream"}}};

bool is_in(const Column& column, const TrueParticle& particle) {
  const auto is_named = [&](const Category& category) {
    return std::string_view(category.name) == column.category_name;
  };
  // One that is long as well is judged as that.
  return std::ranges::find_if(column.type->categories, is_named)->holds(particle) &&
         particle.is_long == column.type->has_velo;
}

/// 0 if the report has no such efficiency.
uint64_t particles_in(const Column& column, const PhysicsReport& report) {
  const auto figure = std::ranges::find(report.figures, column.name() + "/efficiency", &Figure::name);
  return figure == report.figures.end() ? 0 : figure->denominator;
}

/// The signal's and those that the table counts, from the highest pT down.
std::string list_particles(const Truth& truth, std::span<const Loss> losses) {
  std::vector<size_t> listed;
  for (size_t index = 0; index < losses.size(); ++index) {
    const TrueParticle& particle = truth.particles[index];
    const bool is_counted = std::ranges::any_of(columns, [&](const Column& column) { return is_in(column, particle); });
    if (losses[index] != Loss::none && (is_counted || particle.from_signal)) listed.push_back(index);
  }
  if (listed.empty()) return "";
  std::ranges::stable_sort(listed, std::greater(), [&](size_t index) { return truth.particles[index].pt; });
  std::string text = fmt::format("{:>8}{:>7}{:>10}{:>9}{:>6}  {:<19}{}\n", "Key", "PDG", "pT / MeV", "p / GeV", "eta",
                                 "Type", "Stage");
  for (const size_t index : listed) {
    const TrueParticle& particle = truth.particles[index];
    const std::string type =
        std::string(particle.is_long ? "long" : "downstream") + (particle.from_signal ? ", signal" : "");
    text += fmt::format("{:8}{:7}{:10.0f}{:9.1f}{:6.2f}  {:<19}{}\n", particle.key, particle.pdg_code,
                        particle.pt / MeV, particle.p / GeV, particle.eta, type, stage_of(losses[index]));
  }
  return text;
}

}  // namespace

void LossCounts::add(const Odin& odin, const Truth& truth, std::span<const Loss> losses) {
  if (++events_ > most_listed_events) {
    listings_.clear();
  } else if (std::string text = list_particles(truth, losses); !text.empty()) {
    listings_.emplace_back(odin.run, odin.event, std::move(text));
  }
  for (size_t index = 0; index < losses.size(); ++index) {
    // The efficiencies leave out the events that were filtered.
    if (losses[index] == Loss::none || losses[index] == Loss::filtered) continue;
    for (size_t column = 0; column < column_count; ++column) {
      if (is_in(columns[column], truth.particles[index])) ++counts_[losses[index]][column];
    }
  }
}

void LossCounts::merge(const LossCounts& other) {
  add_to(counts_, other.counts_);
  events_ += other.events_;
  listings_.insert(listings_.end(), other.listings_.begin(), other.listings_.end());
  if (events_ > most_listed_events) listings_.clear();
}

void LossCounts::write(PhysicsReport& report) const {
  for (size_t column = 0; column < column_count; ++column) {
    if (particles_in(columns[column], report) == 0) continue;
    NamedCounts row{columns[column].name()};
    for (const auto& [loss, counts] : counts_) {
      if (counts[column] > 0) row.counts.emplace_back(stage_of(loss), counts[column]);
    }
    report.losses.push_back(std::move(row));
  }
  if (!counts_.empty()) write_table(report);

  std::vector<Listing> listings = listings_;
  std::ranges::sort(listings);
  for (const auto& [run, event, text] : listings)
    report.text += fmt::format("\nLost in event {}:{}\n{}", run, event, text);
}

void LossCounts::write_table(PhysicsReport& report) const {
  const auto write_row = [&](std::string_view label, auto&& cell) {
    report.text += fmt::format("{:<58}", label);
    for (size_t column = 0; column < column_count; ++column) {
      const uint64_t particles = particles_in(columns[column], report);
      if (particles > 0) report.text += fmt::format("{:>16}", cell(column, particles));
    }
    report.text += '\n';
  };
  report.text += '\n';
  write_row("Particles without a track, by the stage that lost them",
            [](size_t column, uint64_t /*particles*/) { return columns[column].label; });
  for (const auto& row : counts_) {
    write_row(stage_of(row.first), [&](size_t column, uint64_t particles) {
      const Ratio lost{row.second[column], particles};
      return lost.numerator == 0 ? "-" : fmt::format("{} {:5.1f}%", lost.numerator, 100 * lost.value());
    });
  }
}

}  // namespace blau
