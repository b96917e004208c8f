// blau-seeds and blau-tracks.

#include "commands/collisions.hpp"
#include "commands/commands.hpp"
#include "commands/driver.hpp"
#include "commands/plain_tracking.hpp"
#include "packing.hpp"

namespace blau::inline atlas {
namespace {

Workload read_points(const char* job, const CsvTable& table) {
  const auto column = [&](const char* name) {
    return table.numbers(name, -RawSpacePoints::max_coordinate, RawSpacePoints::max_coordinate);
  };
  const std::vector<double> x = column("x"), y = column("y"), z = column("z");
  Workload workload{atlas_job(job)};
  for (const auto& [number, rows] : rows_by_event(table)) {
    std::vector<Position> points;
    for (const size_t row : rows) points.push_back(position_at(x[row], y[row], z[row]));
    workload.add(number, {pack_space_points(points)});
  }
  return workload;
}

void print_points(uint32_t events, uint64_t seed) {
  Dice dice(seed);
  fmt::print("event,x,y,z,particle,true_pt,true_phi,true_cot_theta,true_z0\n");
  for (uint32_t event = 0; event < events; ++event) {
    const std::vector<TrueParticle> particles = simulate_pile_up(dice);
    for (const auto& [at, index] : simulate_tracker(particles, dice).points) {
      const TrueParticle particle = index < 0 ? TrueParticle{} : particles[index];
      fmt::print("{},{:.4f},{:.4f},{:.4f},{},{:.1f},{:.5f},{:.5f},{:.3f}\n", event, at.x, at.y, at.z, index,
                 particle.charge * particle.pt, particle.phi, std::sinh(particle.eta), particle.z);
    }
  }
}

Workload simulated_workload(const char* job) {
  Dice dice(1);
  Workload workload{atlas_job(job)};
  for (int event = 0; event < 30; ++event) {
    std::vector<Position> points;
    for (const TruePoint& point : simulate_tracker(simulate_pile_up(dice), dice).points) points.push_back(point.at);
    workload.add(event, {pack_space_points(points)});
  }
  return workload;
}

TableCommand command_for(const char* job) {
  return {.name = fmt::format("blau-{}", job),
          .read = [job](const CsvTable& table) { return read_points(job, table); },
          .print_simulation = print_points,
          .simulate = [job] { return simulated_workload(job); }};
}

std::string seed_lines(const Results& results, uint32_t event, int64_t number) {
  const auto sources = results.rows<PointSources>(event);
  const auto seeds = results.rows<TripletSeeds>(event);
  std::string text;
  for (uint32_t row = 0; row < seeds.size(); ++row) {
    const TripletSeed seed = seeds[row];
    text += fmt::format("{},{},{},{},{:.1f},{:.2f}\n", number, sources[seed.inner], sources[seed.middle],
                        sources[seed.outer], Solenoid{}.signed_pt(seed.curvature), seed.chi2 / TripletSeed::chi2_steps);
  }
  return text;
}

std::string track_lines(const Results& results, uint32_t event, int64_t number) {
  const auto tracks = results.rows<HelixTracks>(event);
  std::string text;
  for (uint32_t row = 0; row < tracks.size(); ++row) {
    const auto [pt, phi, cot_theta, d0, z0, size, points] = tracks[row];
    text += fmt::format("{},{:.1f},{:.5f},{:.5f},{:.3f},{:.3f},", number, pt, phi, cot_theta, d0, z0);
    for (uint32_t left = size; left > 0; --left) text += fmt::format("{}{}", points[left - 1], left > 1 ? ' ' : '\n');
  }
  return text;
}

}  // namespace

int seeds_command(int count, char** words) {
  TableCommand command = command_for("seeds");
  command.description = "Finds triplets that fit a helix in 2 T, in a table of event,x,y,z in mm.";
  command.columns = "event,inner,middle,outer,pt,chi2";
  command.lines = seed_lines;
  command.benchmark = [](const Workload& workload, const HardwareChoice& hardware) {
    PlainTracking plain;
    benchmark_against<TripletSeeds>(workload, hardware,
                                    [&](const EventWords& event) -> auto& { return plain.seeds(event[0]); });
  };
  return command.run(count, words);
}

int tracks_command(int count, char** words) {
  TableCommand command = command_for("tracks");
  command.description = "Finds tracks in 2 T, in a table of event,x,y,z in mm.";
  command.columns = "event,pt,phi,cot_theta,d0,z0,points";
  command.lines = track_lines;
  command.benchmark = [](const Workload& workload, const HardwareChoice& hardware) {
    PlainTracking plain;
    benchmark_against<HelixTracks>(workload, hardware,
                                   [&](const EventWords& event) -> auto& { return plain.tracks(event[0]); });
  };
  return command.run(count, words);
}

}  // namespace blau::inline atlas
