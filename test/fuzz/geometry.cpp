// The geometry's files. They are long, and nearly all of them is coordinates, so an input is a list of edits to one.

#include <utility>

#include "fuzz/detectors.hpp"
#include "host/conditions/detector_files.hpp"
#include "host/conditions/muon_lookup.hpp"

namespace blau::fuzz {
namespace {

FileCursor open(const GeometryFiles& files, const std::string& name) { return {files.at(name), name}; }

template <class Part>
Part& zeroed(Part& part) {
  return *std::construct_at(&part);
}

/// The file's ends, and where small integers give way to other values or back: counts and versions are found there.
std::vector<size_t> landmarks_of(Bytes file) {
  std::vector<size_t> landmarks{0, file.size()};
  bool was_small = true;
  for (size_t offset = 0; offset + 4 <= file.size(); offset += 4) {
    const auto word = load<uint32_t>(file, offset);
    const bool is_small = word < 1 << 20;
    if (word != 0 && std::exchange(was_small, is_small) != is_small) landmarks.push_back(offset);
  }
  return landmarks;
}

struct Edit {
  enum Action : uint8_t { set, add, set_anywhere, resize, actions };

  uint16_t landmark;
  int8_t words_away;
  uint8_t action;
  uint32_t value;

  void apply(Buffer& file, const std::vector<size_t>& landmarks) const {
    if (file.size() < sizeof value) return;
    const size_t near = (landmarks[landmark % landmarks.size()] + file.size() + 4 * words_away) % file.size();
    const size_t offset = std::min(near, file.size() - sizeof value);
    if (action % actions == set) store(file, offset, value);
    if (action % actions == add) store(file, offset, load<uint32_t>(file, offset) + static_cast<int8_t>(value));
    if (action % actions == set_anywhere) {
      store(file, 4 * ((landmark << 8 | static_cast<uint8_t>(words_away)) % (file.size() / 4)), value);
    }
    if (action % actions == resize) file.resize(offset + value % 1024);
  }
};

/// The first byte of an input chooses among the files of all these.
const std::array<GeometryVersions, 3> all_versions{{{}, run_3_geometry, {.scifi = 1, .ecal = 4}}};

struct Choice {
  std::shared_ptr<GeometryFiles> files;
  std::string name;
  Buffer nominal;
  std::vector<size_t> landmarks;
};

Seeds edit_seeds() {
  constexpr size_t most_files = 2;
  Seeds seeds(most_files * all_versions.size());
  for (size_t choice = 0; choice < seeds.size(); ++choice) {
    append_values(seeds[choice], static_cast<uint8_t>(choice), Edit{.action = Edit::add});
  }
  return seeds;
}

/// `derive` makes what the decoder needs besides, from any geometry that is accepted.
Trial prepare_edits(const Detector& detector, const std::function<void(const Geometry&)>& derive = {}) {
  const auto geometry = std::make_shared<Geometry>();
  std::vector<Choice> choices;
  for (const GeometryVersions& versions : all_versions) {
    const auto files = std::make_shared<GeometryFiles>(detector.nominal_files(versions));
    for (const auto& [name, bytes] : *files) choices.push_back({files, name, bytes, landmarks_of(bytes)});
  }
  return [=](Bytes input) {
    if (input.empty()) return;
    const Choice& choice = choices[load<uint8_t>(input, 0) % choices.size()];
    Buffer& file = choice.files->at(choice.name);
    for (size_t offset = 1; offset + sizeof(Edit) <= input.size(); offset += sizeof(Edit)) {
      load<Edit>(input, offset).apply(file, choice.landmarks);
    }
    if (is_accepted([&] { detector.parse(*choice.files, *geometry); }) && derive)
      is_accepted([&] { derive(*geometry); });
    file = choice.nominal;
  };
}

/// The model of the dipole on a grid of 2 by 2 by 3 nodes.
Seeds field_seeds() {
  constexpr float spacing = 3000, stored_units_per_tesla = 1e-3F;
  const FieldMap model = FieldMap::dipole_model(-1);
  Buffer file;
  append_values(file, std::array<float, 4>{1 / spacing, 1 / spacing, 1 / spacing}, std::array<int32_t, 4>{2, 2, 3},
                std::array<float, 4>{});
  for (int node = 0; node < 12; ++node) {
    const std::array place{node % 2, node / 2 % 2, node / 4};
    const FieldVector field = model.at(spacing * place[0], spacing * place[1], spacing * place[2]);
    for (const float value : {field.x, field.y, field.z, 0.F}) append_values(file, value * stored_units_per_tesla);
  }
  return {file};
}

void try_field(Bytes input) {
  FieldMap map;
  if (!is_accepted([&] { map = FieldMap::parse(input, "magfield.bin"); })) return;
  for (const float place : {-1e4F, 0.F, 1.F, 2999.999F, 3000.F, 5999.999F, 1e4F}) {
    const FieldVector field = map.at(place / 2, place / 2, place);
    require(is_finite(field.x + field.y + field.z), "the field is finite");
  }
}

}  // namespace

const Detector velo{add_nominal_velo, [](const GeometryFiles& files, Geometry& geometry) {
                      parse_velo_geometry(open(files, "velo_geometry.bin"), zeroed(geometry.velo));
                    }};
const Detector ut{add_nominal_ut, [](const GeometryFiles& files, Geometry& geometry) {
                    parse_ut_sectors(open(files, "ut_geometry.bin"), zeroed(geometry.ut));
                    parse_ut_boards(open(files, "ut_boards.bin"), geometry.ut);
                  }};
const Detector scifi{add_nominal_scifi, [](const GeometryFiles& files, Geometry& geometry) {
                       parse_scifi_geometry(open(files, "scifi_geometry.bin"), zeroed(geometry.scifi));
                     }};
const Detector ecal{add_nominal_ecal, [](const GeometryFiles& files, Geometry& geometry) {
                      parse_ecal_geometry(open(files, "ecal_geometry.bin"), zeroed(geometry.ecal));
                    }};
const Detector muon{add_nominal_muon, [](const GeometryFiles& files, Geometry& geometry) {
                      parse_muon_tables(open(files, "muon_tables.bin"), zeroed(geometry.muon));
                      parse_muon_cabling(open(files, "muon_geometry.bin"), geometry.muon);
                    }};

std::vector<Target> geometry_targets() {
  return {{"velo_geometry", 1000, edit_seeds, [] { return prepare_edits(velo); }},
          {"ut_geometry", 500, edit_seeds, [] { return prepare_edits(ut); }},
          {"scifi_geometry", 100, edit_seeds, [] { return prepare_edits(scifi); }},
          {"ecal_geometry", 100, edit_seeds, [] { return prepare_edits(ecal); }},
          {"muon_geometry", 100, edit_seeds, [] { return prepare_edits(muon, make_muon_cells); }},
          {"field_map", 5000, field_seeds, [] { return try_field; }}};
}

}  // namespace blau::fuzz
