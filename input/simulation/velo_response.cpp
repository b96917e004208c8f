#include "input/simulation/velo_response.hpp"

#include <algorithm>

#include "device/event/units.hpp"
#include "input/simulation/sort_by_key.hpp"
#include "input/simulation/velo_banks.hpp"

namespace blau::simulated {
namespace {

constexpr double thickness = 0.2 * mm;
constexpr double pitch = VeloGeometry::row_pitch;
/// Charge drifts to the corners of a square of this half-width.
constexpr double diffusion = 3 * um;
/// The path in silicon that leaves just enough charge to fire a pixel.
constexpr double threshold_path = thickness / 15;
constexpr double efficiency = 0.998;
/// Knock-on electrons that stay in the sensor, which make the large clusters.
constexpr double knock_on_chance = 0.045, knock_on_range = 0.12 * mm;
/// The firmware reports a cluster that is longer than this in pieces.
constexpr uint32_t longest_whole_cluster = 5;

/// The parts along a sensor's columns, its rows and its normal.
Vector in_frame(const VeloSensor& frame, const Vector& vector) {
  return {dot(vector, {frame.x.along_u, frame.y.along_u, frame.z.along_u}),
          dot(vector, {frame.x.along_v, frame.y.along_v, frame.z.along_v}),
          dot(vector, {frame.x.normal, frame.y.normal, frame.z.normal})};
}

Vector local_point(const VeloSensor& frame, const Vector& point) {
  return in_frame(frame, point - Vector{frame.x.origin, frame.y.origin, frame.z.origin});
}

bool is_active(const VeloGeometry& geometry, double u, double v) {
  return v >= 0 && v < VeloGeometry::row_count * pitch && u >= 0 && u < geometry.columns.back().centre + pitch / 2;
}

/// Where a column ends. Wide columns come in pairs, and the others are as wide as a row.
double end_of_column(const VeloGeometry& geometry, uint32_t column) {
  const VeloColumn place = geometry.columns[column];
  const double step = place.distance_to_next;
  const bool between_chips = column % 256 == 255, is_wide = column % 256 == 0 && column > 0;
  return place.centre + (between_chips ? step / 2 : is_wide ? step - pitch / 2 : pitch / 2);
}

/// The column that covers u, or the nearest.
uint32_t column_at(const VeloGeometry& geometry, double u) {
  uint32_t column = to_bin(static_cast<float>(u * (1 / pitch)), VeloGeometry::column_count);
  while (column > 0 && u < end_of_column(geometry, column - 1)) --column;
  return column;
}

struct FiredPixel {
  /// Ordered as an LHCb ID is: by sensor, column and row.
  uint32_t id;
  uint32_t particle;

  VeloPixel place() const { return {bit_field(id, 18, 8), bit_field(id, 8, 10), bit_field(id, 0, 8)}; }
};

/// Collects the charge of one crossing, measured as a path in silicon.
class ChargeCollector {
public:
  explicit ChargeCollector(const VeloGeometry& geometry) : geometry_(geometry) {}

  /// `start` and `path` are in the sensor's frame.
  void add_path(const Vector& start, const Vector& path, double ionisation) {
    const int points = 4 + static_cast<int>(transverse(path) / (12 * um));
    const double charge = ionisation * length(path) / (2 * points);
    const Vector step = (1. / points) * path;
    // Most points fall in the same column as the last.
    uint32_t column = 0;
    double begin = 0, end = 0;
    for (int point = 0; point < points; ++point) {
      const Vector centre = start + (point + 0.5) * step;
      for (const double side : {-diffusion, diffusion}) {
        const double u = centre.x + side, v = centre.y + (point % 2 == 0 ? side : -side);
        if (!is_active(geometry_, u, v)) continue;
        if (u < begin || u >= end) {
          column = column_at(geometry_, u);
          begin = column == 0 ? 0 : end_of_column(geometry_, column - 1);
          end = end_of_column(geometry_, column);
        }
        add(column, static_cast<uint32_t>(v * (1 / pitch)), charge);
      }
    }
  }

  /// Also empties the collector.
  void fire(const Crossing& crossing, std::vector<FiredPixel>& pixels) {
    for (const Charge& charge : charges_) {
      if (charge.size < threshold_path) continue;
      pixels.push_back({VeloGeometry::lhcb_id(crossing.plane, charge.column, charge.row), crossing.particle});
    }
    charges_.clear();
  }

private:
  struct Charge {
    uint32_t column, row;
    double size;
  };

  void add(uint32_t column, uint32_t row, double size) {
    const auto found = std::find_if(charges_.rbegin(), charges_.rend(),
                                    [&](const Charge& charge) { return charge.column == column && charge.row == row; });
    if (found == charges_.rend()) {
      charges_.push_back({column, row, size});
    } else {
      found->size += size;
    }
  }

  const VeloGeometry& geometry_;
  std::vector<Charge> charges_;
};

std::vector<FiredPixel> fire_pixels(const VeloGeometry& geometry, const std::vector<Crossing>& crossings,
                                    Random& random) {
  std::vector<FiredPixel> pixels;
  pixels.reserve(3 * crossings.size());
  ChargeCollector collector(geometry);
  for (const Crossing& crossing : crossings) {
    if (!random.chance(efficiency)) continue;
    const VeloSensor& frame = geometry.sensors[crossing.plane];
    const Vector middle = local_point(frame, crossing.position);
    const Vector direction = in_frame(frame, crossing.direction);
    const Vector path = (thickness / max(abs(direction.z), 0.1)) * direction;
    collector.add_path(middle - 0.5 * path, path, 0.8 + 0.3 * random.quick_exponential());
    if (random.chance(knock_on_chance)) {
      const SineAndCosine angle = random.azimuth();
      collector.add_path(middle, knock_on_range * random.exponential() * Vector{angle.cosine, angle.sine, 0}, 2);
    }
    collector.fire(crossing, pixels);
  }
  sort_by_key(pixels, [](const FiredPixel& pixel) { return pixel.id; });
  return pixels;
}

bool touch(const VeloPixel& a, const VeloPixel& b) {
  return a.sensor == b.sensor && a.column + 1 - b.column <= 2 && a.row + 1 - b.row <= 2;
}

/// The unused pixels that connect to pixels[seed], which is the first unused one, as far as the firmware looks.
void grow_cluster(const std::vector<FiredPixel>& pixels, size_t seed, std::vector<bool>& used,
                  std::vector<FiredPixel>& members) {
  const VeloPixel corner = pixels[seed].place();
  const uint32_t end_id = VeloGeometry::lhcb_id(corner.sensor, corner.column + longest_whole_cluster, 0);
  members = {pixels[seed]};
  used[seed] = true;
  for (size_t member = 0; member < members.size(); ++member) {
    for (size_t other = seed + 1; other < pixels.size() && pixels[other].id < end_id; ++other) {
      const VeloPixel place = pixels[other].place();
      if (used[other] || !touch(place, members[member].place())) continue;
      if (max(place.row, corner.row) - min(place.row, corner.row) >= longest_whole_cluster) continue;
      used[other] = true;
      members.push_back(pixels[other]);
    }
  }
}

/// A pixel that two particles fired is there twice, in a row, and counts once.
RetinaCluster centre_of(const std::vector<FiredPixel>& members) {
  uint32_t count = 0, columns = 0, rows = 0;
  for (size_t k = 0; k < members.size(); ++k) {
    if (k > 0 && members[k].id == members[k - 1].id) continue;
    ++count;
    columns += members[k].place().column;
    rows += members[k].place().row;
  }
  return {members.front().place().sensor, (4 * columns + count / 2) / count, (4 * rows + count / 2) / count};
}

}  // namespace

SensorsMet meet_sensors(const VeloGeometry& geometry, uint32_t module, const Vector& position,
                        const Vector& direction) {
  // A coordinate of a frame holds its parts along u, v and the normal, so one register turns a vector into the frame.
  using Row = float __attribute__((vector_size(sizeof(VeloSensor::Coordinate))));
  constexpr int u = 0, v = 1, normal = 3;
  const auto narrow = [](double value) { return static_cast<float>(value); };
  const float length = geometry.columns.back().centre + narrow(pitch / 2), width = VeloGeometry::row_count * pitch;
  SensorsMet met;
  for (uint32_t k = 0; k < VeloGeometry::sensors_per_module; ++k) {
    const VeloSensor& frame = geometry.sensors[module * VeloGeometry::sensors_per_module + k];
    const auto turned = [&](float x, float y, float z) {
      return x * bit_cast<Row>(frame.x) + y * bit_cast<Row>(frame.y) + z * bit_cast<Row>(frame.z);
    };
    const Row start = turned(narrow(position.x) - frame.x.origin, narrow(position.y) - frame.y.origin,
                             narrow(position.z) - frame.z.origin);
    const Row heading = turned(narrow(direction.x), narrow(direction.y), narrow(direction.z));
    met.distances[k] = -start[normal] / heading[normal];
    const Row point = start + met.distances[k] * heading;
    met.mask |= (min(min(point[u], length - point[u]), min(point[v], width - point[v])) > 0 ? 1U : 0U) << k;
  }
  return met;
}

std::vector<TrueHit> digitise_velo(const VeloGeometry& geometry, const BankVersions& versions, const DeadParts& dead,
                                   const std::vector<Crossing>& crossings, Random& random, EventBuilder& event) {
  const std::vector<FiredPixel> pixels = fire_pixels(geometry, crossings, random);
  std::vector<VeloPixel> places;
  std::vector<RetinaCluster> clusters;
  std::vector<TrueHit> hits;
  places.reserve(pixels.size());
  hits.reserve(pixels.size());
  std::vector<bool> used(pixels.size());
  std::vector<FiredPixel> members;
  for (size_t seed = 0; seed < pixels.size(); ++seed) {
    places.push_back(pixels[seed].place());
    if (used[seed]) continue;
    grow_cluster(pixels, seed, used, members);
    const RetinaCluster cluster = clusters.emplace_back(centre_of(members));
    const uint32_t id = lhcb_id(cluster, versions.velo_clusters.value_or(3));
    for (const FiredPixel& member : members) hits.push_back({member.particle, cluster.sensor, id});
  }
  std::erase_if(places, [&](const VeloPixel& pixel) { return dead.has_velo_sensor(pixel.sensor); });
  std::erase_if(clusters, [&](const RetinaCluster& cluster) { return dead.has_velo_sensor(cluster.sensor); });
  if (versions.velo_pixels) add_velo_pixel_banks(event, places, *versions.velo_pixels);
  if (versions.velo_clusters) add_velo_cluster_banks(event, clusters, *versions.velo_clusters);
  return hits;
}

}  // namespace blau::simulated
