#include "input/simulation/hepmc.hpp"

#ifdef BLAU_HAVE_HEPMC3

#include <HepMC3/GenParticle.h>
#include <HepMC3/GenVertex.h>
#include <HepMC3/ReaderAscii.h>

#include <algorithm>
#include <sstream>

#include "device/event/units.hpp"
#include "input/simulation/species.hpp"

namespace blau::simulated {
namespace {

using Entry = HepMC3::ConstGenParticlePtr;

constexpr int final_status = 1, decayed_status = 2;
constexpr int32_t first_nucleus = 1'000'000'000;
/// A particle nearer to the beam than this stays in the pipe. It is a pseudorapidity of 8.
constexpr double least_slope = 0.00067;
constexpr double highest_momentum = 1e6 * GeV;

Vector to_vector(const HepMC3::FourVector& vector) { return {vector.x(), vector.y(), vector.z()}; }

// A change of units disturbs the last bits of a number. Rounding takes that away, so all units give the same events.
double rounded_energy(double energy) { return static_cast<float>(energy); }
double rounded_length(double length) { return std::round(length * 0x1p20) * 0x1p-20; }
Vector rounded(const Vector& vector, double (*round)(double)) {
  // Adding zero makes a negative zero positive.
  return {round(vector.x) + 0., round(vector.y) + 0., round(vector.z) + 0.};
}

bool is_visible(const Entry& entry) {
  const int32_t code = abs(entry->pid());
  const Vector momentum = rounded(to_vector(entry->momentum()), rounded_energy);
  return !is_neutrino(code) && code < first_nucleus && transverse(momentum) > least_slope * abs(momentum.z);
}

/// A decayed hadron or lepton, or the last copy of a heavy boson.
bool is_ancestor(const Entry& entry) {
  if (!entry->end_vertex()) return false;
  const auto& daughters = entry->end_vertex()->particles_out();
  const auto is_copy = [&](const Entry& daughter) { return daughter->pid() == entry->pid(); };
  if (is_heavy_boson(entry->pid())) return std::none_of(daughters.begin(), daughters.end(), is_copy);
  return entry->status() == decayed_status && entry->momentum().length() > 0;
}

/// Walks from the beams down to the final particles, so that mothers come before their daughters.
class Walk {
public:
  Walk(const HepMC3::GenEvent& event, const HepMcText& text) : text_(text), visited_(event.vertices().size()) {
    for (const Entry& entry : event.particles()) {
      const auto vertex = entry->production_vertex();
      if (vertex && !vertex->particles_in().empty()) continue;
      const bool has_place = vertex && vertex->has_set_position();
      waiting_.push_back({entry, to_vector(has_place ? vertex->data().position : event.event_pos())});
    }
    for (size_t next = 0; next < waiting_.size(); ++next) visit(waiting_[next]);
    if (waiting_.size() != event.particles().size()) throw text.event_error("has particles that descend from no beam");
  }

  Collision take() { return std::move(collision_); }

private:
  struct Step {
    Entry entry;
    Vector origin;
    int32_t mother = Particle::no_mother;
    bool signal = false;
  };

  void visit(Step step) {
    const Entry entry = step.entry;
    if (length(to_vector(entry->momentum())) > highest_momentum) {
      throw text_.event_error("has a particle of more than 1000 TeV", "Check the units on its line U.");
    }
    const auto mark = entry->attribute<HepMC3::IntAttribute>("signal");
    step.signal |= mark && mark->value() != 0;
    const auto vertex = entry->end_vertex();
    const Vector end = vertex && vertex->has_set_position() ? to_vector(vertex->data().position) : step.origin;
    if (entry->status() == final_status) {
      if (vertex) throw text_.event_error(fmt::format("lets its final particle {} decay", entry->id()));
      if (is_visible(entry)) add_final(step);
    } else if (is_ancestor(entry)) {
      add_decayed(step, end);
      step.mother = static_cast<int32_t>(collision_.size() - 1);
    }
    if (!vertex || visited_.at(-vertex->id() - 1)) return;
    visited_[-vertex->id() - 1] = true;
    for (const Entry& daughter : vertex->particles_out()) waiting_.push_back({daughter, end, step.mother, step.signal});
  }

  void add_final(const Step& step) {
    const int32_t code = step.entry->pid();
    if (!is_known(code)) {
      throw text_.event_error(fmt::format("has a final particle of code {}, which the simulation cannot follow", code),
                              "Have the generator decay it.");
    }
    add(step).mass = species(code).mass;
  }

  void add_decayed(const Step& step, const Vector& end) {
    Particle& particle = add(step);
    particle.decayed = true;
    particle.mass = rounded_energy(step.entry->generated_mass());
    const double flight = length(rounded(end - step.origin, rounded_length));
    if (flight > 0) particle.lifetime = flight * particle.mass / length(particle.momentum) / speed_of_light;
  }

  Particle& add(const Step& step) {
    const Vector momentum = to_vector(step.entry->momentum());
    if (collision_.empty()) collision_point_ = step.origin;
    return collision_.emplace_back(Particle{.pdg_code = step.entry->pid(),
                                            .momentum = rounded(momentum, rounded_energy),
                                            .origin = rounded(step.origin - collision_point_, rounded_length),
                                            .mother = step.mother,
                                            .signal = step.signal});
  }

  const HepMcText& text_;
  std::vector<bool> visited_;
  std::vector<Step> waiting_;
  /// Where the first particle starts.
  Vector collision_point_;
  Collision collision_;
};

}  // namespace

bool can_read_hepmc() { return true; }

std::optional<Collision> HepMcReader::next() {
  const std::optional<std::string> lines = text_.next_event();
  if (!lines) return std::nullopt;
  HepMC3::Setup::set_print_errors(false);
  HepMC3::Setup::set_print_warnings(false);
  HepMC3::Setup::set_debug_level(0);
  std::istringstream stream(*lines);
  HepMC3::GenEvent event;
  if (!HepMC3::ReaderAscii(stream).read_event(event)) throw text_.event_error("has vertices that do not fit together");
  event.set_units(HepMC3::Units::MEV, HepMC3::Units::MM);
  return Walk(event, text_).take();
}

}  // namespace blau::simulated

#else

bool blau::simulated::can_read_hepmc() { return false; }

std::optional<blau::simulated::Collision> blau::simulated::HepMcReader::next() {
  throw Error("this Blau was built without HepMC3. Install libhepmc3-dev, and build it again.");
}

#endif
